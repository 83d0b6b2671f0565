//! Remaps by a lens map and by a rotation, beside OpenCV and NPP.

use std::cell::LazyCell;

use anyhow::{Error, Result, ensure};
use zerun::Interpolation::{self, Cubic, Linear, Nearest};
use zerun::Scalar::{self, F32, U8, U16};
use zerun_conformance::Random;
use zerun_conformance::remap::{Kind, Plane, Problem, values};

use crate::Row;
use crate::bench::Bench;

/// Takes an offset from the centre, in half widths, to that of the source's pixel.
type Warp = fn(f32, f32) -> [f32; 2];

const WARPS: [(&str, Warp); 2] = [("remap-lens", lens), ("remap-rotation", rotation)];
const FILTERS: [(&str, Interpolation); 3] =
    [("nearest", Nearest), ("linear", Linear), ("cubic", Cubic)];
/// With NumPy's name for the type.
const PIXELS: [(&str, Scalar, usize); 5] = [
    ("uint8", U8, 1),
    ("uint8", U8, 3),
    ("uint8", U8, 4),
    ("uint16", U16, 1),
    ("float32", F32, 1),
];
const CHECKED_PIXELS: usize = 20_000;

fn lens(u: f32, v: f32) -> [f32; 2] {
    let r2 = u * u + v * v;
    let scale = 1.0 - 0.2 * r2 + 0.05 * r2 * r2;
    [u * scale, v * scale]
}

/// By 30 degrees.
fn rotation(u: f32, v: f32) -> [f32; 2] {
    let (sin, cos) = (0.5, 0.75f32.sqrt());
    [u * cos - v * sin, u * sin + v * cos]
}

pub fn rows(bench: &mut Bench<'_>) -> Result<()> {
    let size = if bench.on_cpu() {
        [3840, 2160]
    } else {
        [7680, 4320]
    };
    for (group, warp) in WARPS {
        let maps = LazyCell::new(|| maps(warp, size));
        for (filter, interpolation) in FILTERS {
            for (dtype, element_type, channels) in PIXELS {
                bench.add(&format!("{group}/{filter}-{dtype}x{channels}"), |bench| {
                    let kind = Kind::new(element_type, channels, interpolation);
                    let source = source(&kind, size, bench.on_cuda());
                    let destination = Plane {
                        bytes: vec![0; source.bytes.len()],
                        ..source
                    };
                    let maps = maps.to_vec();
                    let problem = Problem {
                        kind,
                        source_size: size,
                        size,
                        source,
                        maps,
                        destination,
                    };
                    measure(bench, &problem, [filter, dtype])
                })?;
            }
        }
    }
    Ok(())
}

fn maps(warp: Warp, [width, height]: [usize; 2]) -> [Plane; 2] {
    let [middle_x, middle_y] = [width, height].map(|side| (side - 1) as f32 / 2.0);
    let half = width as f32 / 2.0;
    let position = |at: usize| {
        let (x, y) = ((at % width) as f32, (at / width) as f32);
        let [u, v] = warp((x - middle_x) / half, (y - middle_y) / half);
        (middle_x + u * half, middle_y + v * half)
    };
    let planes: (Vec<f32>, Vec<f32>) = (0..width * height).map(position).unzip();
    [planes.0, planes.1].map(|plane| Plane::tight(&plane, width, 1))
}

/// Levels from 0 to 255. NPP's filters differ from OpenCV's, and agree only on a smooth picture.
fn source(kind: &Kind, [width, height]: [usize; 2], is_smooth: bool) -> Plane {
    let (row, mut random) = (width * kind.channels, Random::new(1));
    let levels = (0..row + height).map(|at| match is_smooth {
        true => (128.0 + 120.0 * (at as f32 / 400.0).sin()) as u8,
        false => random.bits() as u8,
    });
    let strip = match kind.element_type {
        U8 => levels.collect(),
        U16 => levels
            .flat_map(|level| u16::from(level).to_le_bytes())
            .collect(),
        _ => levels
            .flat_map(|level| f32::from(level).to_le_bytes())
            .collect::<Vec<u8>>(),
    };
    // Each row is the one above it, moved on by an element.
    let element_bytes = kind.element_type.bytes() as usize;
    let rows = strip
        .windows(row * element_bytes)
        .step_by(element_bytes)
        .take(height);
    Plane::tight(
        &rows.collect::<Vec<_>>().concat(),
        width,
        kind.pixel_bytes(),
    )
}

fn measure(bench: &Bench<'_>, problem: &Problem, [filter, dtype]: [&str; 2]) -> Result<Row> {
    let uploaded = problem.upload(bench.device, None)?;
    let mut list = bench.device.list();
    uploaded.append(&mut list)?;
    let result = &uploaded.destination;
    let bytes = 2 * (problem.source.bytes.len() + problem.maps[0].bytes.len());
    let check = |result: &[u8]| {
        problem
            .spot_check(result, CHECKED_PIXELS)
            .map_err(Error::msg)
    };
    let mut row = bench.measure(&list, bytes, || result.view(check)?)?;

    let file = if bench.on_cuda() {
        "remap_npp.cu"
    } else {
        "remap_opencv.py"
    };
    if let Some(peer) = bench
        .peer(file)
        .filter(|_| bench.on_cpu() || bench.on_cuda())
    {
        let is_avx2 = bench.device.description().starts_with("AVX2");
        peer.arguments([filter, dtype])
            .arguments([problem.kind.channels, problem.size[0], problem.size[1]])
            .arguments(is_avx2.then_some("avx2"))
            .input("source", &problem.source.bytes)
            .input("x", &problem.maps[0].bytes)
            .input("y", &problem.maps[1].bytes)
            .compare(&mut row, |theirs| {
                result.view(|ours| agree(&problem.kind, [ours, theirs], bench.on_cuda()))?
            })?;
    }
    Ok(row)
}

/// OpenCV is within a level everywhere. NPP is within two, but does not blend into the border.
fn agree(kind: &Kind, results: [&[u8]; 2], is_npp: bool) -> Result<()> {
    let (levels, most_apart) = if is_npp {
        (2.0, CHECKED_PIXELS / 100)
    } else {
        (1.0, 0)
    };
    ensure!(results[0].len() == results[1].len(), "it has another size");
    let step = results[0].len() / kind.pixel_bytes() / CHECKED_PIXELS;
    let [ours, theirs] = results.map(|bytes| {
        let pixels = bytes.chunks(kind.pixel_bytes()).step_by(step | 1);
        pixels.flat_map(|pixel| values(kind.element_type, pixel))
    });
    let apart = ours
        .zip(theirs)
        .filter(|(a, b)| (a - b).abs() > levels)
        .count();
    ensure!(
        apart <= most_apart,
        "{apart} sampled values are over {levels} apart"
    );
    Ok(())
}
