//! The labelling of connected pieces, beside connected-components-3d and CuPy.

use anyhow::{Error, Result, ensure};
use zerun::{Connectivity, Scalar};
use zerun_conformance::Random;
use zerun_conformance::components::{Problem, patterns};

use crate::Row;
use crate::bench::Bench;

type Pattern = fn(&mut Random, [usize; 3]) -> Vec<u32>;

const BALLS: Pattern = |random, extent| patterns::balls(random, extent, 12, &[1]);
const NOISE: Pattern = |random, extent| patterns::noise(random, extent, &[0, 1]);
const SPECKS: Pattern =
    |random, extent| patterns::noise(random, extent, &[0, 0, 0, 0, 0, 0, 0, 0, 0, 1]);
const SPIRAL: Pattern = |_, [side, ..]| patterns::spiral(side);
const CELLS: Pattern =
    |random, extent| patterns::balls(random, extent, 12, &Vec::from_iter(1..=1000));
const NOISY_IDS: Pattern = |random, extent| patterns::noise(random, extent, &[0, 1, 2, 3]);

/// A name, the number of dimensions, and the input. Those of `u8` are masks.
const WORKLOADS: [(&str, usize, Scalar, Pattern, Connectivity); 11] = {
    use Connectivity::{Corners, Faces};
    use Scalar::{U8, U32};
    [
        ("2d-discs", 2, U8, BALLS, Corners),
        ("2d-noise", 2, U8, NOISE, Corners),
        ("2d-noise-faces", 2, U8, NOISE, Faces),
        ("2d-spiral", 2, U8, SPIRAL, Corners),
        ("3d-balls", 3, U8, BALLS, Corners),
        ("3d-balls-faces", 3, U8, BALLS, Faces),
        ("3d-specks", 3, U8, SPECKS, Corners),
        ("3d-noise", 3, U8, NOISE, Corners),
        ("3d-noise-faces", 3, U8, NOISE, Faces),
        ("3d-ids", 3, U32, CELLS, Corners),
        ("3d-noisy-ids", 3, U32, NOISY_IDS, Corners),
    ]
};

pub fn rows(bench: &mut Bench<'_>) -> Result<()> {
    for (name, dimensions, id_type, pattern, connectivity) in WORKLOADS {
        bench.add(&format!("components/{name}"), |bench| {
            let extent = if dimensions == 2 {
                [4096, 4096, 1]
            } else {
                [256; 3]
            };
            let problem = Problem::new(id_type, extent, pattern(&mut Random::new(1), extent));
            label(
                bench,
                &Problem {
                    connectivity,
                    ..problem
                },
            )
        })?;
    }
    Ok(())
}

fn label(bench: &Bench<'_>, problem: &Problem) -> Result<Row> {
    let input = bench.device.buffer_from(&problem.bytes())?;
    let output = bench.device.buffer(4 * problem.ids.len())?;
    let mut list = bench.device.list();
    let count = problem.append(&mut list, &input, &output)?;
    let mut row = bench.measure(&list, input.len() + output.len(), || {
        problem
            .check(&output.to_vec()?, count.get()?)
            .map_err(Error::msg)
    })?;

    // CuPy cannot keep different ids apart.
    let peer = match bench.on_cpu() {
        true => bench.peer("components_cc3d.py"),
        false => bench
            .peer("components_cupy.py")
            .filter(|_| bench.on_cuda() && problem.id_type == Scalar::U8),
    };
    if let Some(peer) = peer {
        let settings = [
            problem.id_type.bytes() as usize,
            problem.connectivity as usize,
        ];
        peer.arguments(problem.extent.into_iter().chain(settings))
            .input("ids", &input.to_vec::<u8>()?)
            .compare(&mut row, |labels| {
                ensure!(
                    labels == bytemuck::cast_slice::<u32, u8>(&output.to_vec()?),
                    "the pieces differ"
                );
                Ok(())
            })?;
    }
    Ok(row)
}
