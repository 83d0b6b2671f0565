//! A chessboard, swirled with each filter.

use anyhow::{Error, Result};
use zerun::Interpolation;
use zerun_conformance::remap::{Kind, Plane, Problem};
use zerun_formats::{Layout, Scalar};

use super::Stage;

const WIDTH: usize = 960;
const HEIGHT: usize = 540;
const CHECKED_PIXELS: usize = 5000;

pub fn run(stage: &mut Stage) -> Result<()> {
    let places = || (0..WIDTH * HEIGHT).map(|index| (index % WIDTH, index / WIDTH));
    let pixels: Vec<[u8; 3]> = places().map(chessboard).collect();
    let positions: Vec<[f32; 2]> = places().map(swirl).collect();
    let source = Plane::tight(pixels.as_flattened(), WIDTH, 3);
    let mut problem = Problem::tight(
        Kind::new(Scalar::U8, 3, Interpolation::Nearest),
        source,
        &positions,
        WIDTH,
    );
    for (name, interpolation) in [
        ("nearest", Interpolation::Nearest),
        ("linear", Interpolation::Linear),
        ("cubic", Interpolation::Cubic),
    ] {
        problem.kind.sampling.interpolation = interpolation;
        let uploaded = problem.upload(&stage.device, None)?;
        let job = format!("remap {WIDTH} x {HEIGHT} RGB, {name}");
        stage.run(&job, |list| uploaded.append(list))?;
        let result = &uploaded.destination;
        result
            .view(|bytes| problem.spot_check(bytes, CHECKED_PIXELS))?
            .map_err(Error::msg)?;
        if interpolation == Interpolation::Cubic {
            stage.picture(
                "remap",
                &Layout::image(WIDTH, HEIGHT, 3, Scalar::U8),
                result,
            )?;
        }
    }
    Ok(())
}

fn chessboard((x, y): (usize, usize)) -> [u8; 3] {
    if (x / 30 + y / 30) % 2 == 0 {
        return [245, 240, 230];
    }
    [(x * 220 / WIDTH) as u8, (40 + y * 120 / HEIGHT) as u8, 150]
}

/// Turns the picture about its centre, by less and less further out.
fn swirl((x, y): (usize, usize)) -> [f32; 2] {
    let [middle_x, middle_y] = [WIDTH, HEIGHT].map(|side| (side - 1) as f32 / 2.0);
    let (u, v) = (x as f32 - middle_x, y as f32 - middle_y);
    let (sin, cos) = (2.5 * (-(u * u + v * v) / 30_000.0).exp()).sin_cos();
    [middle_x + u * cos - v * sin, middle_y + u * sin + v * cos]
}
