//! The colours of the scenes that zerun chooses.

/// A position, red, green, blue and alpha.
pub type Row = [f64; 5];

/// From dark red through amber to white, ever more opaque.
pub const TISSUE: [Row; 5] = [
    [0.0, 0.45, 0.12, 0.1, 0.0],
    [0.15, 0.8, 0.36, 0.2, 0.05],
    [0.4, 0.96, 0.7, 0.42, 0.25],
    [0.7, 1.0, 0.93, 0.78, 0.6],
    [1.0, 1.0, 1.0, 1.0, 1.0],
];

pub const GREY: [Row; 2] = [[0.0, 0.0, 0.0, 0.0, 1.0], [1.0; 5]];

/// Blue below zero and orange above.
pub const DIVERGING: [Row; 6] = [
    [0.0, 0.7, 0.9, 1.0, 1.0],
    [0.25, 0.15, 0.5, 0.95, 0.3],
    [0.42, 0.1, 0.2, 0.7, 0.0],
    [0.58, 0.7, 0.15, 0.1, 0.0],
    [0.75, 1.0, 0.5, 0.15, 0.3],
    [1.0, 1.0, 0.92, 0.7, 1.0],
];

/// Dark brown to cream, opaque enough for a cut face to read as a picture.
pub const SECTION: [Row; 5] = [
    [0.0, 0.1, 0.04, 0.03, 0.0],
    [0.1, 0.35, 0.18, 0.12, 0.3],
    [0.22, 0.78, 0.55, 0.42, 0.7],
    [0.45, 1.0, 0.88, 0.72, 1.0],
    [1.0, 1.0, 1.0, 1.0, 1.0],
];

/// Red, green, blue and yellow.
pub const STAINS: [[f64; 3]; 4] = [
    [1.0, 0.2, 0.25],
    [0.2, 1.0, 0.3],
    [0.25, 0.45, 1.0],
    [1.0, 0.85, 0.2],
];

/// One colour, from clear to opaque.
pub fn ramp([red, green, blue]: [f64; 3]) -> Vec<Row> {
    vec![[0.0, red, green, blue, 0.0], [1.0, red, green, blue, 1.0]]
}

/// The tissue table's opacity, in one colour that pales towards the top.
pub fn tinted(colour: [f64; 3]) -> Vec<Row> {
    let tint = |&[at, .., alpha]: &Row| {
        let [red, green, blue] = colour.map(|c| c + (1.0 - c) * 0.4 * at * at);
        [at, red, green, blue, alpha]
    };
    TISSUE.iter().map(tint).collect()
}

pub fn alpha_at(transfer: &[Row], at: f64) -> f64 {
    let next = transfer.partition_point(|row| row[0] <= at);
    let next = next.clamp(1, transfer.len() - 1);
    let (a, b) = (transfer[next - 1], transfer[next]);
    a[4] + (b[4] - a[4]) * ((at - a[0]) / (b[0] - a[0])).clamp(0.0, 1.0)
}

/// A soft colour, at `turns` around the colour wheel.
pub fn hue(turns: f64) -> [f64; 3] {
    let wave = |phase: f64| (std::f64::consts::TAU * (turns - phase / 3.0)).cos();
    [0.0, 1.0, 2.0].map(|phase| 0.66 + 0.32 * wave(phase))
}
