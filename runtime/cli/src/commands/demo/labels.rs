//! A field of cells, in which those that were excluded for touching an edge are painted grey.

use anyhow::{Error, Result};
use zerun_conformance::Random;
use zerun_conformance::labels::Problem;
use zerun_formats::{Layout, Scalar};

use super::Stage;

const WIDTH: usize = 640;
const HEIGHT: usize = 400;

pub fn run(stage: &mut Stage) -> Result<()> {
    let problem = Problem::new(Scalar::U16, [WIDTH, HEIGHT, 1], cells());
    let input = stage.device.buffer_from(&problem.bytes())?;
    let output = stage.device.buffer(input.len())?;
    let job = format!("exclude edges, {WIDTH} x {HEIGHT} u16");
    let counts = stage.run(&job, |list| problem.append(list, &input, &output))?;
    let counts = [counts.kept()?, counts.removed()?];
    output
        .view(|bytes| problem.check(bytes, counts))?
        .map_err(Error::msg)?;

    let paint = |(&before, after): (&i64, u16)| match (before, after) {
        (0, _) => [16; 3],
        (_, 0) => [70; 3],
        (_, id) => [97, 53, 29].map(|step| 80 + (id * step % 176) as u8),
    };
    let pixels: Vec<[u8; 3]> = problem
        .ids
        .iter()
        .zip(output.to_vec()?)
        .map(paint)
        .collect();
    let layout = Layout::image(WIDTH, HEIGHT, 3, Scalar::U8);
    stage.picture("labels", &layout, &stage.device.buffer_from(&pixels)?)
}

/// Discs with gaps between their ids. Later ones cover earlier ones.
fn cells() -> Vec<i64> {
    let mut ids = vec![0; WIDTH * HEIGHT];
    let mut random = Random::new(1);
    for id in (5..).step_by(3).take(160) {
        let (x, y) = (random.within(0..=WIDTH), random.within(0..=HEIGHT));
        let radius = random.within(9..=24);
        for row in y.saturating_sub(radius)..HEIGHT.min(y + radius) {
            let half = (radius.pow(2) - row.abs_diff(y).pow(2)).isqrt();
            ids[row * WIDTH..][x.saturating_sub(half)..WIDTH.min(x + half)].fill(id);
        }
    }
    ids
}
