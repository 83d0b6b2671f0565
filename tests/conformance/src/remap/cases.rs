//! Each kind of remap is another kernel to compile, so the cases share as many as they can.

use zerun::Interpolation::{Cubic, Linear, Nearest};
use zerun::Scalar::{F32, I32, U8, U16, U32};
use zerun::{CommandList, Device, Edge, Picture, Pod, Positions, RemapOptions};

use super::generate::INTERPOLATIONS;
use super::{Kind, Placement, Plane, Problem};
use crate::case::{Case, Check, expect_equal, expect_refusal, expect_variants, is_cpu};
use crate::memory::{Output, large};
use crate::{Outcome, Random};

pub(crate) const CASES: &[Case] = cases![
    every_filter_under_every_border,
    bytes_of_any_channels_in_any_placement,
    smooth_maps,
    more_than_four_channels,
    labels_of_32_bits,
    every_alignment_of_the_images,
    the_border_blends_into_the_edge,
    positions_that_are_not_finite,
    positions_are_used_exactly,
    pixels_that_are_not_finite,
    sides_over_32767,
    larger_than_the_cache,
    rows_past_4_gib,
    variants_follow_alignment,
    refusals,
];

/// Checks the result against the reference, and gives it with the list that made it.
fn solve<T: Pod>(
    device: &Device,
    problem: &Problem,
    guard: Option<Edge>,
) -> Check<(Vec<T>, CommandList)> {
    let uploaded = problem.upload(device, guard)?;
    let mut list = device.list();
    uploaded.append(&mut list)?;
    device.queue()?.run(&list)?;
    let result = uploaded.destination.to_vec()?;
    problem
        .check(bytemuck::cast_slice(&result))
        .map_err(Outcome::Failed)?;
    Ok((result, list))
}

/// Samples the top row of `source` at each of `xs`.
fn along_top<T: Pod>(device: &Device, kind: Kind, source: &Plane, xs: &[f32]) -> Check<Vec<T>> {
    let positions: Vec<_> = xs.iter().map(|&x| [x, 0.0]).collect();
    let problem = Problem::tight(kind, source.clone(), &positions, xs.len());
    Ok(solve(device, &problem, Some(Edge::End))?.0)
}

fn sweep(device: &Device, random: &mut Random, kind: Kind, placement: Placement) -> Check {
    for guard in [None, Some(Edge::Start), None, Some(Edge::End)] {
        solve::<u8>(device, &Problem::random(random, kind, placement), guard)?;
    }
    solve::<u8>(
        device,
        &Problem::smooth(&mut Random::new(8), kind, placement),
        None,
    )?;
    Ok(())
}

/// The full sweep also has every filter on every kind of pixel in every placement.
fn every_filter_under_every_border(device: &Device) -> Check {
    let is_full = std::env::var("ZERUN_TEST_FULL").is_ok_and(|it| !matches!(&*it, "" | "0"));
    let kinds = if is_full { 192 } else { 24 };
    let random = &mut Random::new(1);
    (0..kinds).try_for_each(|number| {
        sweep(
            device,
            random,
            Kind::numbered(number),
            Placement::ALL[number % 3],
        )
    })
}

fn bytes_of_any_channels_in_any_placement(device: &Device) -> Check {
    let random = &mut Random::new(2);
    for channels in 1..=4 {
        for placement in Placement::ALL {
            sweep(device, random, Kind::new(U8, channels, Linear), placement)?;
        }
    }
    Ok(())
}

/// A device may load the taps of many pixels at once, but never from outside the source.
fn smooth_maps(device: &Device) -> Check {
    let random = &mut Random::new(7);
    for (element_type, channels) in [(U8, 1), (U16, 1), (U8, 3), (F32, 1)] {
        for (interpolation, placement) in [Nearest, Linear, Cubic].into_iter().zip(Placement::ALL) {
            let kind = Kind::new(element_type, channels, interpolation);
            for edge in [Edge::Start, Edge::End, Edge::End] {
                solve::<u8>(
                    device,
                    &Problem::smooth(random, kind, placement),
                    Some(edge),
                )?;
            }
        }
    }
    Ok(())
}

fn more_than_four_channels(device: &Device) -> Check {
    let random = &mut Random::new(5);
    for (number, channels) in [(0, 7), (1, 6), (6, 8), (17, 13)] {
        let kind = Kind {
            channels,
            ..Kind::numbered(number)
        };
        sweep(device, random, kind, Placement::ALL[number % 3])?;
    }
    Ok(())
}

/// No float holds these border values.
fn labels_of_32_bits(device: &Device) -> Check {
    for (element_type, border_value) in [(I32, -16_777_217.0), (U32, 4_294_967_295.0)] {
        let mut kind = Kind::new(element_type, 1, Nearest);
        kind.sampling.border_value[0] = border_value;
        sweep(device, &mut Random::new(6), kind, Placement::Aligned)?;
    }
    Ok(())
}

/// An identity map copies ten RGB pixels a row, between views with a pitch of 32 bytes.
fn every_alignment_of_the_images(device: &Device) -> Check {
    let pixels = Random::new(3).bytes(64 + 3 * 32);
    let source = device.buffer_from(&pixels)?;
    let x = device.buffer_from(&[[0f32, 1., 2., 3., 4., 5., 6., 7., 8., 9.]; 3])?;
    let y = device.buffer_from(&[[0f32; 10], [1.; 10], [2.; 10]])?;
    let mut list = device.immediate_list()?;
    for (to, from) in (0..=64).flat_map(|offset| [(offset, offset), (offset, 64 - offset)]) {
        let output = Output::new(device, to, 3 * 32)?;
        let picture = |rows| Picture::new(rows, [10, 3], U8).channels(3);
        let (written, read) = (output.buffer.pitched(32), source.pitched(32).offset(from));
        let options = RemapOptions::default();
        list.remap(
            picture(written),
            picture(read),
            Positions::planes(&x, &y),
            options,
        )?;
        let mut expected = output.initial();
        for row in [0, 32, 64] {
            expected[row..][..30].copy_from_slice(&pixels[from + row..][..30]);
        }
        output
            .expect(&expected)
            .map_err(|failure| failure.given((to, from)))?;
    }
    Ok(())
}

fn the_border_blends_into_the_edge(device: &Device) -> Check {
    let source = Plane::tight(&[100u8; 4], 2, 1);
    let xs = [-1.0, -0.5, 0.0, 1.0, 1.5, 2.0];
    let got = along_top::<u8>(device, Kind::new(U8, 1, Linear), &source, &xs)?;
    expect_equal(&got, &[0, 50, 100, 100, 50, 0])
}

fn positions_that_are_not_finite(device: &Device) -> Check {
    let source = Plane::tight(&[100u8; 4], 2, 1);
    let xs = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e30, 0.0];
    for interpolation in INTERPOLATIONS {
        let mut kind = Kind::new(U8, 1, interpolation);
        kind.sampling.border_value[0] = 7.0;
        let got = along_top::<u8>(device, kind, &source, &xs)?;
        expect_equal(&got, &[7, 7, 7, 7, 100]).map_err(|failure| failure.given(interpolation))?;
    }
    Ok(())
}

fn positions_are_used_exactly(device: &Device) -> Check {
    let (source, xs) = (Plane::tight(&[0f32, 1.0], 2, 1), [0.01, 0.3, 0.99]);
    expect_equal(
        &along_top(device, Kind::new(F32, 1, Linear), &source, &xs)?,
        &xs,
    )
}

/// Taps are weighted and summed, so infinity spreads as itself, and as NaN where its weight is 0.
fn pixels_that_are_not_finite(device: &Device) -> Check {
    let row = [f32::MAX, f32::MIN, 1.0, f32::INFINITY, 1.0, 1.0];
    let source = Plane::tight([row, [0.0; 6]].as_flattened(), 6, 1);
    let got = along_top::<f32>(
        device,
        Kind::new(F32, 1, Linear),
        &source,
        &[0.5, 3.5, 4.0, 2.0],
    )?;
    ensure!(got[3].is_nan(), "0 times infinity gave {}", got[3]);
    expect_equal(&got[..3], &[0.0, f32::INFINITY, 1.0])
}

fn sides_over_32767(device: &Device) -> Check {
    let kind = Kind::new(U8, 1, Linear);
    let ramp: Vec<u8> = (0..40_000).map(|x| (x % 251) as u8).collect();
    let wide = Plane::tight(&ramp, 40_000, 1);
    let got = along_top::<u8>(device, kind, &wide, &[32766.0, 32768.0, 39999.0])?;
    expect_equal(&got, &[136, 138, 90])?;

    // A row becomes a column, and a column a row.
    for (source, axis, width) in [(wide, 0, 1), (Plane::tight(&ramp, 1, 1), 1, 40_000)] {
        let mut positions = vec![[0.0; 2]; 40_000];
        (0..40_000).for_each(|at| positions[at][axis] = at as f32);
        let problem = Problem::tight(kind, source, &positions, width);
        let uploaded = problem.upload(device, None)?;
        uploaded.append(&mut device.immediate_list()?)?;
        expect_equal(&uploaded.destination.to_vec()?, &ramp)?;
    }
    Ok(())
}

/// Such a destination is stored past the cache. Every row of it is the source, and some border.
fn larger_than_the_cache(device: &Device) -> Check {
    const SIZE: [usize; 2] = [2048, 1024];
    let mut row: Vec<f32> = (0..SIZE[0]).map(|x| x as f32).collect();
    let x = device.buffer_from(&row.repeat(SIZE[1]))?;
    let [y, destination] = [device.buffer(x.len())?, device.buffer(x.len())?];
    let (to, from) = (
        Picture::new(&destination, SIZE, F32),
        Picture::new(&x, [2001, 2], F32),
    );
    let options = RemapOptions::default().border_value([-1.0; 4]);
    device
        .immediate_list()?
        .remap(to, from, Positions::planes(&x, &y), options)?;
    row[2001..].fill(-1.0);
    let expected = row.repeat(SIZE[1]);
    destination.view(|got: &[u8]| expect_equal(got, bytemuck::cast_slice(&expected)))?
}

/// The source, the map and the destination are columns of one buffer, with a pitch of 2 GiB.
fn rows_past_4_gib(device: &Device) -> Check {
    const PITCH: usize = (1 << 31) + 16;
    let buffer = large(device, 2 * PITCH + 64)?;
    let columns = |row: usize, start: usize, bytes: usize| {
        buffer.slice(row * PITCH + start..row * PITCH + start + bytes)
    };
    for (row, y) in [1.5f32, 2.0, 0.0].into_iter().enumerate() {
        columns(row, 0, 8)?.write(&[10 + 20 * row as u8; 8])?;
        columns(row, 16, 8)?.write(&[1.25, y])?;
    }
    let rows = |start| buffer.pitched(PITCH).offset(start);
    let (to, from) = (
        Picture::new(rows(32), [1, 3], U8),
        Picture::new(rows(0), [8, 3], U8),
    );
    let mut list = device.immediate_list()?;
    list.remap(
        to,
        from,
        Positions::pairs(rows(16)),
        RemapOptions::default(),
    )?;
    for (row, expected) in [40u8, 50, 10].into_iter().enumerate() {
        expect_equal(&columns(row, 32, 2)?.to_vec()?, &[expected, 0])?;
    }
    Ok(())
}

fn variants_follow_alignment(device: &Device) -> Check {
    let on_gpus = ["remap.quads", "remap.pixels", "remap.bytes"];
    for (placement, on_gpu) in Placement::ALL.into_iter().zip(on_gpus) {
        let problem = Problem::random(&mut Random::new(4), Kind::new(U8, 1, Nearest), placement);
        let (_, list) = solve::<u8>(device, &problem, None)?;
        expect_variants(
            &list,
            &[if is_cpu(device) {
                "remap.lanes"
            } else {
                on_gpu
            }],
        )?;
    }
    Ok(())
}

fn refusals(device: &Device) -> Check {
    let (source, map) = (device.buffer(16)?, device.buffer(16 * 8)?);
    let output = Output::new(device, 0, 16)?;
    let (to, from) = (
        Picture::new(&output.buffer, [4, 4], U8),
        Picture::new(&source, [4, 4], U8),
    );
    let mut list = device.immediate_list()?;
    let mut remap = |to, from, map| list.remap(to, from, map, RemapOptions::default());
    let (pairs, short) = (Positions::pairs(&map), map.slice(1..)?);
    expect_refusal(
        remap(to, to, pairs),
        "the destination and the source overlap",
    )?;
    expect_refusal(
        remap(to, from.channels(2), pairs),
        "must be the source's, 2 x U8",
    )?;
    expect_refusal(
        remap(to.channels(0), from.channels(0), pairs),
        "channels is 0",
    )?;
    let labels = |buffer| Picture::new(buffer, [2, 2], U32);
    expect_refusal(
        remap(labels(&output.buffer), labels(&source), pairs),
        "only be sampled as nearest",
    )?;
    expect_refusal(
        remap(to, Picture::new(&source, [0, 4], U8), pairs),
        "must not be empty",
    )?;
    expect_refusal(
        remap(to, from, Positions::pairs(&short)),
        "the map needs 128 bytes",
    )?;
    expect_refusal(
        remap(to, from, Positions::pairs(map.pitched(31))),
        "row pitch of the map",
    )?;
    remap(Picture::new(&output.buffer, [0, 4], U8), from, pairs)?;
    output.expect_untouched()
}
