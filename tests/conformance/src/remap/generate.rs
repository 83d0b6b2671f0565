//! Seeded remaps that reach every path of the kernel.

use zerun::Scalar;
use zerun_builtins::remap::{Border, Interpolation, Precision, Sampling};

use super::problem::{Kind, MapForm, Plane, Problem};
use crate::Random;

pub(super) const INTERPOLATIONS: [Interpolation; 4] = {
    use Interpolation::*;
    [Nearest, Linear, Cubic, Lanczos4]
};
const BORDERS: [Border; 6] = {
    use Border::*;
    [Constant, Replicate, Reflect, Reflect101, Wrap, Transparent]
};
const ELEMENT_TYPES: [Scalar; 4] = {
    use Scalar::*;
    [U8, U16, I16, F32]
};

impl Kind {
    /// Any 24 consecutive kinds pair each filter with each border, and any 64 pair each filter
    /// with each type and number of channels. The rest is drawn at random.
    pub fn numbered(number: usize) -> Self {
        use MapForm::*;
        let random = &mut Random::new(number as u64);
        let (filter, turn) = (number % 4, number / 4);
        let element_type = ELEMENT_TYPES[(turn + filter) % 4];
        let map_form = match filter {
            0 => [Pairs, Whole, Planes, FixedPoint, Whole][turn % 5],
            _ => [Pairs, Planes, FixedPoint][(turn + turn / 6 + filter) % 3],
        };
        let nan = if element_type == Scalar::F32 {
            f64::NAN
        } else {
            2.5
        };
        let sampling = Sampling {
            // A map of whole pixels overrides the filter.
            interpolation: INTERPOLATIONS[if map_form == Whole { turn % 4 } else { filter }],
            border: BORDERS[(turn + filter) % 6],
            border_value: [(); 4].map(|()| random.pick(&[0.0, 7.5, 200.25, -3.0, 1e6, nan])),
            precision: random.pick(&[None, None, Some(Precision::Exact), Some(Precision::Grid32)]),
            relative: random.within(0..=3) == 0,
        };
        let channels = 1 + (turn + turn / 4) % 4;
        Self {
            element_type,
            channels,
            map_form,
            sampling,
        }
    }
}

/// How the planes of a problem lie in their buffers.
#[derive(Clone, Copy, Debug)]
pub enum Placement {
    /// Every row starts at a multiple of 16 bytes.
    Aligned,
    /// Rows start at odd multiples of an element.
    Elements,
    /// Rows start at odd bytes.
    Bytes,
}

impl Placement {
    pub const ALL: [Self; 3] = [Self::Aligned, Self::Elements, Self::Bytes];

    /// Spreads the rows of `tight` over a buffer of noise that ends with the last of them.
    fn place(self, random: &mut Random, tight: Plane, element_bytes: usize) -> Plane {
        let unit = match self {
            Self::Aligned => 16,
            Self::Elements => element_bytes,
            Self::Bytes => 1,
        };
        let offset = unit * (random.within(0..=3) | usize::from(unit < 16));
        let row_pitch = tight.row_pitch.next_multiple_of(unit) + unit * random.within(0..=2);
        let mut bytes = Vec::new();
        for (y, row) in tight.bytes.chunks(tight.row_pitch).enumerate() {
            bytes.extend(random.bytes(offset + y * row_pitch - bytes.len()));
            bytes.extend(row);
        }
        Plane {
            bytes,
            offset,
            row_pitch,
            ..tight
        }
    }
}

impl Problem {
    pub fn random(random: &mut Random, kind: Kind, placement: Placement) -> Self {
        let large = [random.within(40..=90), random.within(12..=30)];
        let small = [random.within(1..=9), random.within(1..=9)];
        let source_size = random.pick(&[large, large, small]);
        let size = [random.within(1..=150), random.within(1..=8)];
        let size = random.pick(&[size, size, size, [size[0] / 8 + 1, 70]]);
        let positions = random_positions(random, &kind, source_size, size);
        Self::placed(random, kind, placement, [source_size, size], &positions)
    }

    /// Adjacent pixels sample adjacent places, as under a lens. Rows run up to and along every edge.
    pub fn smooth(random: &mut Random, kind: Kind, placement: Placement) -> Self {
        let width = random.within(70..=200).div_ceil(kind.pixel_bytes());
        let source_size = [width, random.within(2..=12)];
        let size = [random.within(16..=100), 200];
        let mut positions = Vec::new();
        for y in 0..size[1] {
            let scale = random.pick(&[0.0, 0.4, 0.9, 1.0, 1.05, 1.3, 2.1, 4.2, -1.0]);
            let steps = [scale, random.pick(&[0.0, 0.03, -0.03, 0.1, -0.1])];
            let start = source_size.map(|side| (side + 2) as f32 * random.unit() - 2.0);
            positions.extend((0..size[0]).map(|x| {
                [0, 1].map(|axis| {
                    let origin = if kind.sampling.relative {
                        [x, y][axis]
                    } else {
                        0
                    };
                    start[axis] + steps[axis] * x as f32 - origin as f32
                })
            }));
        }
        Self::placed(random, kind, placement, [source_size, size], &positions)
    }

    fn placed(
        random: &mut Random,
        kind: Kind,
        placement: Placement,
        [source_size, size]: [[usize; 2]; 2],
        positions: &[[f32; 2]],
    ) -> Self {
        let map_bytes = match kind.map_form {
            MapForm::Pairs | MapForm::Planes => 4,
            MapForm::Whole | MapForm::FixedPoint => 2,
        };
        let maps = map_planes(kind.map_form, positions, size[0]);
        let maps = maps
            .into_iter()
            .map(|map| placement.place(random, map, map_bytes))
            .collect();
        let [source, mut destination] = [source_size, size].map(|size| {
            let image = random_image(random, &kind, size);
            placement.place(random, image, kind.element_type.bytes() as usize)
        });
        destination.bytes.extend(random.bytes(64));
        Self {
            kind,
            source_size,
            size,
            source,
            maps,
            destination,
        }
    }
}

/// Floats are any bits under the nearest filter, and otherwise finite.
fn random_image(random: &mut Random, kind: &Kind, [width, height]: [usize; 2]) -> Plane {
    let count = width * height * kind.channels;
    let is_copied = kind.sampling.interpolation == Interpolation::Nearest;
    if kind.element_type == Scalar::F32 && !is_copied {
        let floats: Vec<f32> = (0..count)
            .map(|_| random.unit() * 2000.0 - 1000.0)
            .collect();
        return Plane::tight(&floats, width, kind.channels);
    }
    Plane::tight(
        &random.bytes(width * height * kind.pixel_bytes()),
        width,
        kind.pixel_bytes(),
    )
}

/// Bands of rows are wholly inside the source, cross its edges, lie far outside or are awkward.
fn random_positions(
    random: &mut Random,
    kind: &Kind,
    source_size: [usize; 2],
    [width, height]: [usize; 2],
) -> Vec<[f32; 2]> {
    let band_height = height / 4 + 1;
    let first_style = random.within(0..=4);
    let mut position = |x: usize, y: usize, axis: usize| {
        let side = source_size[axis] as f32;
        let mut between = |low: f32, high: f32| low + (high - low) * random.unit();
        let position = match (first_style + y / band_height) % 5 {
            0 => between(3.0, side - 8.0),
            1 => between(-6.0, side + 6.0),
            2 => (between(-3.0, side + 3.0) * 2.0).floor() / 2.0,
            3 => between(-4.0 * side, 5.0 * side),
            _ => awkward_position(random, side),
        };
        position
            - if kind.sampling.relative {
                [x, y][axis] as f32
            } else {
                0.0
            }
    };
    let pixels = 0..width * height;
    pixels
        .map(|at| [0, 1].map(|axis| position(at % width, at / width, axis)))
        .collect()
}

fn awkward_position(random: &mut Random, side: f32) -> f32 {
    let last = side - 1.0;
    let near = [
        0.0,
        -0.0,
        -1e-9,
        1e-9,
        1.0f32.next_down(),
        last,
        last.next_up(),
        last / 2.0,
    ];
    let far = [
        f32::NAN,
        f32::INFINITY,
        f32::NEG_INFINITY,
        1e30,
        -3e9,
        16_777_215.0,
        -40_000.5,
    ];
    match random.within(0..=2) {
        0 => random.pick(&far),
        _ => random.pick(&near),
    }
}

/// Tight maps of `width` pixels that hold `positions` as nearly as their form can.
pub(super) fn map_planes(form: MapForm, positions: &[[f32; 2]], width: usize) -> Vec<Plane> {
    fn plane<T: bytemuck::Pod>(pixels: impl Iterator<Item = T>, width: usize) -> Plane {
        Plane::tight(&pixels.collect::<Vec<T>>(), width, 1)
    }
    let positions = || positions.iter().copied();
    let whole = || plane(positions().map(|at| at.map(|at| at.floor() as i16)), width);
    // The bits above the fractions must be ignored.
    let fractions = |[x, y]: [f32; 2]| {
        let [x, y] = [x, y].map(|at| (at.rem_euclid(1.0) * 32.0) as u16 & 31);
        x | y << 5 | x << 10
    };
    match form {
        MapForm::Pairs => vec![plane(positions(), width)],
        MapForm::Planes => (0..2)
            .map(|axis| plane(positions().map(|at| at[axis]), width))
            .collect(),
        MapForm::Whole => vec![whole()],
        MapForm::FixedPoint => vec![whole(), plane(positions().map(fractions), width)],
    }
}
