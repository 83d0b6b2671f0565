//! Exclusion of labels on edges, beside two copies of the volume and beside CuPy.

use std::hint::black_box;

use anyhow::{Result, ensure};
use zerun::{ExcludeOptions, Labels, Scalar};

use crate::Row;
use crate::bench::{Bench, best_seconds};

/// The objects are cubes of this side, which fill the volume.
const CUBE: usize = 16;
/// Spreads the ids of the cubes, in their order, over most of a `u32`.
const HUGE_ID_STEP: u32 = 131_063;

pub fn rows(bench: &mut Bench<'_>) -> Result<()> {
    bench.add("labels/small-ids", |bench| exclude(bench, 1))?;
    bench.add("labels/huge-ids", |bench| exclude(bench, HUGE_ID_STEP))
}

/// A volume of `cubes` along each axis, with the ids that `id` gives for their x, y and z.
fn volume(cubes: usize, id: impl Fn([usize; 3]) -> usize) -> Vec<u32> {
    let mut voxels = Vec::with_capacity((cubes * CUBE).pow(3));
    for z in 0..cubes {
        let row = |y| {
            (0..cubes * CUBE)
                .map(|x| id([x / CUBE, y, z]) as u32)
                .collect::<Vec<_>>()
        };
        let rows: Vec<_> = (0..cubes).map(|y| row(y).repeat(CUBE)).collect();
        voxels.extend(rows.concat().repeat(CUBE));
    }
    voxels
}

fn exclude(bench: &Bench<'_>, id_step: u32) -> Result<Row> {
    let side = if bench.on_cpu() { 256 } else { 512 };
    let (cubes, inner) = (side / CUBE, side / CUBE - 2);
    let ids = volume(cubes, |[x, y, z]| {
        (1 + (z * cubes + y) * cubes + x) * id_step as usize
    });
    let expected = volume(cubes, |cube| match cube.map(|at| at.wrapping_sub(1)) {
        [x, y, z] if x.max(y).max(z) < inner => 1 + (z * inner + y) * inner + x,
        _ => 0,
    });
    let is_right = |result: &[u8]| {
        ensure!(
            result == bytemuck::cast_slice::<_, u8>(&expected),
            "the ids are wrong"
        );
        Ok(())
    };

    let input = bench.device.buffer_from(&ids)?;
    let output = bench.device.buffer(input.len())?;
    let mut list = bench.device.list();
    let labels = Labels::new(&input, [side; 3], Scalar::U32);
    list.exclude_edges(&output, labels, ExcludeOptions::default())?;
    let mut row = bench.measure(&list, 2 * input.len(), || output.view(is_right)?)?;

    // Only small ids have peers: a table indexed by huge ones would take 16 GiB.
    let Some(cupy) = bench.peer("labels_cupy.py").filter(|_| id_step == 1) else {
        return Ok(row);
    };
    if bench.on_cuda() {
        cupy.arguments([side])
            .input("labels", &ids)
            .compare(&mut row, is_right)?;
    } else if bench.on_cpu() {
        let mut copy = ids.clone();
        let seconds = best_seconds(1, |_| {
            black_box(&mut copy).copy_from_slice(&ids);
            Ok(())
        })?;
        row.compare("two memcpys on one thread", 2.0 * seconds);
    }
    Ok(row)
}
