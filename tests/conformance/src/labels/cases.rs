use zerun::Scalar::{I32, U8, U16, U32};
use zerun::{Device, Edge, ExcludeOptions, Labels};

use super::{Problem, Spread};
use crate::case::{Case, Check, expect_equal, expect_refusal, expect_variants, is_cpu};
use crate::memory::{EDGES, Output, guarded};
use crate::{Outcome, Random};

pub(crate) const CASES: &[Case] = cases![
    every_type_and_shape,
    huge_ids_take_several_rounds,
    ids_around_the_limit_of_one_round,
    axes_choose_the_edges,
    survivors_are_renumbered_in_order,
    an_id_goes_wherever_it_occurs,
    every_pixel_has_its_own_id,
    a_replay_starts_afresh,
    variants_follow_alignment,
    refusals,
];

/// Checks the device against the reference, and gives the ids that remain, in the voxels' order.
fn solve(device: &Device, problem: &Problem, edge: Edge) -> Check<Vec<i64>> {
    let input = guarded(device, &problem.bytes(), edge)?;
    let output = Output::new(device, 0, input.len())?;
    let counts = problem.append(&mut device.immediate_list()?, &input, &output.buffer)?;
    let counts = [counts.kept()?, counts.removed()?];
    problem
        .check(&output.read()?, counts)
        .map_err(Outcome::Failed)?;
    Ok(problem
        .solve()
        .0
        .into_iter()
        .filter(|&id| id != 0)
        .collect())
}

/// Background, but for some ids at their x, y and z.
fn sparse(id_type: zerun::Scalar, extent: [usize; 3], objects: &[(i64, [usize; 3])]) -> Problem {
    let mut ids = vec![0; extent.iter().product()];
    for &(id, [x, y, z]) in objects {
        ids[(z * extent[1] + y) * extent[0] + x] = id;
    }
    Problem::new(id_type, extent, ids)
}

fn every_type_and_shape(device: &Device) -> Check {
    let random = &mut Random::new(1);
    let thin = [
        [0, 5, 5],
        [1, 1, 1],
        [2, 2, 2],
        [301, 1, 1],
        [1, 77, 1],
        [1, 13, 14],
        [23, 1, 9],
    ];
    for id_type in [U8, U16, U32, I32] {
        for extent in thin.into_iter().chain([[37, 29, 1], [19, 14, 11]]) {
            for (spread, edge) in [Spread::Small, Spread::Wide].into_iter().zip(EDGES) {
                solve(
                    device,
                    &Problem::random(random, id_type, extent, spread),
                    edge,
                )?;
            }
        }
    }
    Ok(())
}

fn huge_ids_take_several_rounds(device: &Device) -> Check {
    let random = &mut Random::new(2);
    for extent in [[7, 5, 1], [33, 31, 1], [25, 24, 23]] {
        for spread in [Spread::Noise, Spread::Clustered] {
            for (id_type, keep_ids) in [(U32, false), (I32, true)] {
                let problem = Problem::random(random, id_type, extent, spread);
                solve(
                    device,
                    &Problem {
                        keep_ids,
                        ..problem
                    },
                    Edge::Start,
                )?;
            }
        }
    }
    Ok(())
}

fn ids_around_the_limit_of_one_round(device: &Device) -> Check {
    for largest in (14..=32).flat_map(|bits| [(1 << bits) - 1, 1 << (bits - 1)]) {
        let ids = vec![largest - 1, largest, 5, largest - 1, largest - 2, 0];
        let remaining = solve(device, &Problem::new(U32, [6, 1, 1], ids), Edge::Start)?;
        expect_equal(&remaining, &[3, 1, 2])?;
    }
    Ok(())
}

fn axes_choose_the_edges(device: &Device) -> Check {
    let remaining = |problem| {
        solve(
            device,
            &Problem {
                keep_ids: true,
                ..problem
            },
            Edge::Start,
        )
    };
    let stack = sparse(
        U16,
        [5, 5, 3],
        &[(1, [2, 2, 0]), (2, [0, 2, 1]), (3, [2, 2, 1])],
    );
    expect_equal(&remaining(stack.clone())?, &[3])?;
    expect_equal(
        &remaining(Problem {
            axes: [true, true, false],
            ..stack
        })?,
        &[1, 3],
    )?;
    let slice = sparse(U16, [5, 5, 1], &[(1, [2, 2, 0]), (2, [4, 4, 0])]);
    expect_equal(&remaining(slice)?, &[1])
}

fn survivors_are_renumbered_in_order(device: &Device) -> Check {
    let problem = sparse(
        U16,
        [7, 5, 1],
        &[(3, [0, 0, 0]), (9, [2, 2, 0]), (500, [4, 2, 0])],
    );
    let remaining = |problem| solve(device, &problem, Edge::Start);
    expect_equal(&remaining(problem.clone())?, &[1, 2])?;
    expect_equal(
        &remaining(Problem {
            keep_ids: true,
            ..problem.clone()
        })?,
        &[9, 500],
    )?;
    expect_equal(
        &remaining(Problem {
            axes: [false; 3],
            ..problem
        })?,
        &[1, 2, 3],
    )
}

fn an_id_goes_wherever_it_occurs(device: &Device) -> Check {
    let problem = sparse(U8, [7, 5, 1], &[(3, [0, 0, 0]), (3, [3, 2, 0])]);
    expect_equal(&solve(device, &problem, Edge::Start)?, &[])
}

fn every_pixel_has_its_own_id(device: &Device) -> Check {
    let problem = Problem::new(U32, [300, 300, 1], (1..=90_000).collect());
    let expected: Vec<i64> = (1..=88_804).collect();
    expect_equal(&solve(device, &problem, Edge::Start)?, &expected)
}

/// One recorded list sees huge ids, then small ones, then huge ones again.
fn a_replay_starts_afresh(device: &Device) -> Check {
    let (random, extent) = (&mut Random::new(3), [21, 20, 9]);
    let problems = [Spread::Noise, Spread::Small, Spread::Wide].map(|spread| {
        Problem::new(
            U32,
            extent,
            Problem::random(random, U32, extent, spread).ids,
        )
    });
    let input = device.buffer_from(&problems[0].bytes())?;
    let output = Output::new(device, 0, input.len())?;
    let mut list = device.list();
    let counts = problems[0].append(&mut list, &input, &output.buffer)?;
    for problem in &problems {
        input.write(&problem.bytes())?;
        device.queue()?.run(&list)?;
        let counts = [counts.kept()?, counts.removed()?];
        problem
            .check(&output.read()?, counts)
            .map_err(Outcome::Failed)?;
    }
    Ok(())
}

fn variants_follow_alignment(device: &Device) -> Check {
    let problem = Problem::random(&mut Random::new(4), U16, [23, 9, 5], Spread::Small);
    let problem = Problem {
        axes: [true; 3],
        ..problem
    };
    let input = device.buffer_from(&problem.bytes())?;
    let mut list = device.immediate_list()?;
    for offset in (0..=64).step_by(2) {
        let output = Output::new(device, offset, input.len())?;
        let counts = problem.append(&mut list, &input, &output.buffer)?;
        let [mark, relabel] = match !is_cpu(device) && offset % 8 == 0 {
            true => ["labels.mark.quads", "labels.relabel.quads"],
            false => ["labels.mark", "labels.relabel"],
        };
        let unmark = "labels.unmark_edges";
        expect_variants(
            &list,
            &[
                "labels.clear",
                mark,
                unmark,
                "labels.count",
                "labels.rank",
                "labels.tabulate",
                relabel,
            ],
        )?;
        let counts = [counts.kept()?, counts.removed()?];
        problem
            .check(&output.read()?, counts)
            .map_err(Outcome::Failed)?;
    }
    Ok(())
}

fn refusals(device: &Device) -> Check {
    let (input, output) = (device.buffer(65)?, Output::new(device, 0, 64)?);
    let mut list = device.immediate_list()?;
    let mut exclude = |input, extent| {
        let labels = Labels::new(input, extent, U32);
        list.exclude_edges(&output.buffer, labels, ExcludeOptions::default())
    };
    let odd = input.slice(1..)?;
    expect_refusal(exclude(&input, [17, 1, 1]), "the input needs 68 bytes")?;
    expect_refusal(exclude(&odd, [4, 4, 1]), "must be a multiple of 4")?;
    expect_refusal(exclude(&output.buffer, [4, 4, 1]), "overlap")?;
    output.expect_untouched()
}
