use zerun::Connectivity::{Corners, Edges, Faces};
use zerun::Scalar::{I32, U8, U16, U32};
use zerun::{Device, Edge, LabelOptions, Labels};

use super::Problem;
use super::patterns::{balls, comb, noise, spiral};
use crate::case::{Case, Check, expect_equal, expect_refusal, is_cpu};
use crate::memory::{EDGES, Output, guarded};
use crate::{Outcome, Random};

pub(crate) const CASES: &[Case] = cases![
    every_connectivity_and_shape,
    every_type_tells_its_ids_apart,
    connectivity_chooses_the_neighbours,
    rows_and_slices_do_not_wrap_around,
    long_winding_pieces,
    many_groups_unite_at_once,
    one_voxel_of_another_id_is_noticed,
    larger_than_the_cache,
    a_replay_starts_afresh,
    variants_follow_alignment,
    refusals,
];

/// Checks the device against the reference, and gives the number of pieces.
fn solve(device: &Device, problem: &Problem, edge: Edge) -> Check<u32> {
    let input = guarded(device, &problem.bytes(), edge)?;
    let output = Output::new(device, 4, 4 * problem.ids.len())?;
    let count = problem.append(&mut device.immediate_list()?, &input, &output.buffer)?;
    problem
        .check(&output.read()?, count.get()?)
        .map_err(Outcome::Failed)?;
    Ok(count.get()?)
}

fn every_connectivity_and_shape(device: &Device) -> Check {
    let random = &mut Random::new(1);
    #[rustfmt::skip]
    let extents = [
        [0, 5, 5], [1, 1, 1], [2, 2, 2], [301, 1, 1], [1, 77, 1], [1, 13, 14], [23, 1, 9], [2, 90, 1],
        [3, 2, 50], [31, 29, 1], [32, 16, 4], [33, 5, 7], [130, 21, 1], [67, 14, 11], [64, 5, 3],
    ];
    // Sparse, near where pieces grow across the whole, dense, and of several ids.
    let mixes: [&[u32]; 5] = [
        &[0, 0, 0, 0, 0, 0, 1],
        &[0, 0, 1],
        &[0, 1, 1],
        &[1],
        &[0, 1, 2, 3],
    ];
    for connectivity in [Faces, Edges, Corners] {
        for extent in extents {
            let mut volumes = mixes.map(|ids| noise(random, extent, ids)).to_vec();
            volumes.push(balls(random, extent, 9, &[1, 2]));
            for (ids, edge) in volumes.into_iter().zip(EDGES.into_iter().cycle()) {
                solve(
                    device,
                    &Problem {
                        connectivity,
                        ..Problem::new(U8, extent, ids)
                    },
                    edge,
                )?;
            }
        }
    }
    Ok(())
}

/// The ids differ in one bit only, at either end.
fn every_type_tells_its_ids_apart(device: &Device) -> Check {
    let (random, extent) = (&mut Random::new(2), [45, 11, 6]);
    for id_type in [U8, U16, U32, I32] {
        let top = 1 << (8 * id_type.bytes() - 1);
        for (binary, edge) in [false, true].into_iter().zip(EDGES) {
            let mix = [0, 0, 0, 0, 0, 0, 0, 1, top, top + 1, top + (top - 1)];
            for ids in [noise(random, extent, &mix), balls(random, extent, 4, &mix)] {
                let problem = Problem::new(id_type, extent, ids);
                solve(
                    device,
                    &Problem {
                        binary,
                        connectivity: Faces,
                        ..problem
                    },
                    edge,
                )?;
            }
        }
    }
    Ok(())
}

/// From the first voxel, the second lies across a face, the third across an edge from that, and the
/// fourth across a corner from the third.
fn connectivity_chooses_the_neighbours(device: &Device) -> Check {
    let mut ids = vec![0; 4 * 3 * 2];
    for [x, y, z] in [[0, 0, 0], [1, 0, 0], [2, 1, 0], [3, 2, 1]] {
        ids[(z * 3 + y) * 4 + x] = 1;
    }
    let problem = Problem::new(U8, [4, 3, 2], ids);
    let count = |connectivity| {
        solve(
            device,
            &Problem {
                connectivity,
                ..problem.clone()
            },
            Edge::Start,
        )
    };
    expect_equal(&[count(Faces)?, count(Edges)?, count(Corners)?], &[3, 2, 1])
}

/// The four edges along z are filled, and follow one another in memory.
fn rows_and_slices_do_not_wrap_around(device: &Device) -> Check {
    let ids = [1, 0, 1, 0, 0, 0, 1, 0, 1].repeat(20);
    expect_equal(
        &[solve(
            device,
            &Problem::new(U8, [3, 3, 20], ids),
            Edge::End,
        )?],
        &[4],
    )
}

fn long_winding_pieces(device: &Device) -> Check {
    for (side, pattern) in [(601, spiral as fn(usize) -> _), (600, spiral), (599, comb)] {
        let problem = Problem::new(U8, [side, side, 1], pattern(side));
        let count = solve(
            device,
            &Problem {
                connectivity: Faces,
                ..problem
            },
            Edge::End,
        )?;
        ensure!(
            count == 1,
            "a line in a picture {side} wide has {count} pieces"
        );
    }
    Ok(())
}

/// The noise is near the density at which one piece just spans it, so most unions matter.
fn many_groups_unite_at_once(device: &Device) -> Check {
    let random = &mut Random::new(3);
    let cases: [(_, _, &[u32]); 4] = [
        ([101, 99, 100], Faces, &[0, 0, 1]),
        ([1111, 900, 1], Corners, &[0, 0, 0, 1, 1]),
        ([101, 99, 100], Faces, &[1, 2, 3]),
        ([101, 99, 100], Corners, &[0, 0, 0, 0, 0, 0, 0, 0, 1]),
    ];
    for (extent, connectivity, ids) in cases {
        let problem = Problem::new(U8, extent, noise(random, extent, ids));
        solve(
            device,
            &Problem {
                connectivity,
                ..problem
            },
            Edge::Start,
        )?;
    }
    Ok(())
}

/// A mask is labelled without comparing ids, so nothing else may pass for one.
fn one_voxel_of_another_id_is_noticed(device: &Device) -> Check {
    for id_type in [U8, U16, U32] {
        let top = 1 << (8 * id_type.bytes() - 1);
        for voxel in [0, 1, 2, 3, 63, 69] {
            for (usual, other) in [(1, top + 1), (top + 1, top)] {
                let mut ids = vec![usual; 70];
                ids[voxel] = other;
                let count = solve(device, &Problem::new(id_type, [7, 5, 2], ids), Edge::End)?;
                ensure!(count == 2, "there are {count} pieces");
            }
        }
    }
    Ok(())
}

/// Such an output is stored past the cache. Every third column is a piece.
fn larger_than_the_cache(device: &Device) -> Check {
    const EXTENT: [usize; 3] = [2049, 2049, 1];
    let input = device.buffer_from(&[1_u8, 0, 0].repeat(EXTENT[0] / 3 * EXTENT[1]))?;
    let output = device.buffer(4 * input.len())?;
    let mask = Labels::new(&input, EXTENT, U8);
    device
        .immediate_list()?
        .label_components(&output, mask, LabelOptions::default())?;
    let row: Vec<u32> = (1..=683).flat_map(|label| [label, 0, 0]).collect();
    output.view(|got: &[u32]| {
        got.chunks(EXTENT[0])
            .try_for_each(|got| expect_equal(got, &row))
    })?
}

fn a_replay_starts_afresh(device: &Device) -> Check {
    let (random, extent) = (&mut Random::new(4), [41, 20, 9]);
    let mixes: [&[u32]; 4] = [
        &[1, 2, 3, 4, 5, 6, 7],
        &[0],
        &[0, 0, 0, 0, 0, 0, 7],
        &[0, 1, 2],
    ];
    let problems = mixes.map(|ids| Problem::new(U8, extent, noise(random, extent, ids)));
    let input = device.buffer_from(&problems[0].bytes())?;
    let output = Output::new(device, 0, 4 * input.len())?;
    let mut list = device.list();
    let count = problems[0].append(&mut list, &input, &output.buffer)?;
    for problem in &problems {
        input.write(&problem.bytes())?;
        device.queue()?.run(&list)?;
        problem
            .check(&output.read()?, count.get()?)
            .map_err(Outcome::Failed)?;
    }
    Ok(())
}

fn variants_follow_alignment(device: &Device) -> Check {
    let extent = [23, 9, 5];
    let problem = Problem::new(
        U8,
        extent,
        noise(&mut Random::new(5), extent, &[0, 0, 1, 2, 3]),
    );
    let (bytes, mut list) = (problem.bytes(), device.immediate_list()?);
    for offset in 0..=17 {
        let input = Output::new(device, offset, bytes.len())?.buffer;
        input.write(&bytes)?;
        let output = Output::new(device, 4 * offset, 4 * bytes.len())?;
        let count = problem.append(&mut list, &input, &output.buffer)?;
        let expected = match !is_cpu(device) && offset % 16 == 0 {
            true => "components.find_runs.aligned",
            false => "components.find_runs",
        };
        expect_equal(&[list.last_choices()[1].variant.as_str()], &[expected])?;
        problem
            .check(&output.read()?, count.get()?)
            .map_err(Outcome::Failed)?;
    }
    Ok(())
}

fn refusals(device: &Device) -> Check {
    let (input, output) = (device.buffer(65)?, Output::new(device, 0, 64)?);
    let mut list = device.immediate_list()?;
    let mut label = |input, extent| {
        let input = Labels::new(input, extent, U16);
        list.label_components(&output.buffer, input, LabelOptions::default())
    };
    let odd = input.slice(1..)?;
    expect_refusal(label(&input, [33, 1, 1]), "the input needs 66 bytes")?;
    expect_refusal(label(&input, [17, 1, 1]), "the output needs 68 bytes")?;
    expect_refusal(label(&odd, [4, 4, 1]), "must be a multiple of 2")?;
    expect_refusal(label(&output.buffer, [4, 4, 1]), "overlap")?;
    let too_many = label(&input, [usize::MAX; 3])
        .err()
        .map(|it| it.to_string());
    ensure!(
        too_many
            .as_ref()
            .is_some_and(|it| it.contains("exceeds the limit")),
        "{too_many:?} names no limit"
    );
    output.expect_untouched()
}
