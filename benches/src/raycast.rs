//! The raycaster, on a volume that shows throughout and on one that is mostly empty.

use std::f64::consts::PI;

use anyhow::{Result, ensure};
use zerun::raycast::{PixelFormat, Pixels, Source, Transfer};
use zerun_conformance::Random;
use zerun_conformance::raycast::reference;
use zerun_conformance::raycast::scene::{Field, Scene};

use crate::Row;
use crate::bench::Bench;

/// What the sparse volume holds outside its spheres, and where the transfer table starts.
const EMPTY: f32 = -0.125;
const SPHERES: usize = 20;

pub fn rows(bench: &mut Bench<'_>) -> Result<()> {
    let (side, size) = if bench.on_cpu() {
        (256, [512, 512])
    } else {
        (512, [1920, 1080])
    };
    bench.add("raycast/translucent", |bench| {
        let scene = Scene::new(size, vec![translucent(side)?]);
        let (mut row, picture) = measure(bench, &scene, true)?;
        compare_with_peers(bench, &scene, &picture, &mut row)?;
        Ok(row)
    })?;
    bench.add("raycast/sparse", |bench| {
        let scene = Scene::new(size, vec![sparse(side)?]);
        let (mut row, picture) = measure(bench, &scene, true)?;
        let (dense, same) = measure(bench, &scene, false)?;
        ensure!(picture == same, "skipping changes the picture");
        row.compare("zerun without skipping", dense.seconds);
        compare_with_peers(bench, &scene, &picture, &mut row)?;
        Ok(row)
    })
}

/// An opacity of 0.001 to 0.008 for each voxel that a ray crosses, so that no ray stops early.
fn translucent(side: u32) -> Result<Field> {
    let wave = |of: fn(f32) -> f32, rate: f32| -> Vec<f32> {
        (0..side).map(|at| of(rate * at as f32)).collect()
    };
    let (xs, ys, zs) = (
        wave(f32::sin, 0.1),
        wave(f32::cos, 0.07),
        wave(f32::sin, 0.05),
    );
    let value = |[x, y, z]: [u32; 3]| 0.5 + 0.5 * xs[x as usize] * ys[y as usize] * zs[z as usize];
    let points = [[0.0, 0.1, 0.3, 1.0, 0.001], [1.0, 1.0, 0.7, 0.1, 0.008]];
    Ok(Field {
        weight: f64::from(side) / 2.0,
        transfer: Transfer::from_points(&points)?,
        ..Field::new([side; 3], value)
    })
}

/// The translucent volume within spheres that lie apart and together fill a tenth of it.
fn sparse(side: u32) -> Result<Field> {
    let mut field = translucent(side)?;
    let full = std::mem::take(&mut field.values);
    field.values = vec![EMPTY; full.len()];
    let (length, side) = (f64::from(side), side as usize);
    let radius = length * (0.1 / SPHERES as f64 * 3.0 / (4.0 * PI)).cbrt();
    let around = |centre: f64, reach: f64| {
        (centre - reach).round() as usize..(centre + reach).round() as usize
    };
    for [x, y, z] in sphere_centres(length, radius) {
        for slice in around(z, radius) {
            for row in around(y, radius) {
                let off_axis = (slice as f64 + 0.5 - z).hypot(row as f64 + 0.5 - y);
                let columns = around(x, (radius * radius - off_axis * off_axis).max(0.0).sqrt());
                let first = (slice * side + row) * side;
                let run = first + columns.start..first + columns.end;
                field.values[run.clone()].copy_from_slice(&full[run]);
            }
        }
    }
    let zero = f64::from(EMPTY / (EMPTY - 1.0));
    let points = [
        [0.0, 0.1, 0.3, 1.0, 0.0],
        [zero, 0.1, 0.3, 1.0, 0.001],
        [1.0, 1.0, 0.7, 0.1, 0.008],
    ];
    field.range = Some([EMPTY.into(), 1.0]);
    field.transfer = Transfer::from_points(&points)?;
    Ok(field)
}

fn sphere_centres(side: f64, radius: f64) -> Vec<[f64; 3]> {
    let mut random = Random::new(1);
    let mut centres: Vec<[f64; 3]> = Vec::new();
    while centres.len() < SPHERES {
        let centre = [(); 3].map(|()| radius + f64::from(random.unit()) * (side - 2.0 * radius));
        let distance =
            |other: &[f64; 3]| (0..3).map(|i| centre[i] - other[i]).fold(0.0, f64::hypot);
        if centres.iter().all(|other| distance(other) > 2.0 * radius) {
            centres.push(centre);
        }
    }
    centres
}

/// Also gives the picture, in premultiplied bytes.
fn measure(bench: &Bench<'_>, scene: &Scene, skip: bool) -> Result<(Row, Vec<u8>)> {
    let field = &scene.fields[0];
    let voxels = bench.device.buffer_from(&field.values)?;
    let [width, height] = scene.size.map(|side| side as usize);
    let buffer = bench.device.buffer(width * height * 4)?;
    let mut list = bench.device.list();
    list.raycast(
        Pixels::new(&buffer, PixelFormat::Rgba8),
        &scene.volume(),
        &[Source::new(&voxels).style(field.style())],
        &scene.frame().skip_empty_space(skip),
    )?;
    let row = bench.measure(&list, 0, || check(scene, &buffer.to_vec()?))?;
    Ok((row, buffer.to_vec()?))
}

/// The reference is slow, so it follows a scattering of the rays.
fn check(scene: &Scene, picture: &[[u8; 4]]) -> Result<()> {
    let mut random = Random::new(2);
    let mut somewhere = |side: u32| random.within(0..=side as usize - 1) as u32;
    let places: Vec<_> = (0..400).map(|_| scene.size.map(&mut somewhere)).collect();
    for (&[x, y], expected) in places.iter().zip(reference::pixels(scene, &places)) {
        let got = picture[(y * scene.size[0] + x) as usize];
        let is_close = (0..4).all(|c| (f64::from(got[c]) - 255.0 * expected[c]).abs() <= 1.0);
        ensure!(is_close, "pixel ({x}, {y}) is {got:?}, not {expected:?}");
    }
    Ok(())
}

fn compare_with_peers(
    bench: &Bench<'_>,
    scene: &Scene,
    picture: &[u8],
    row: &mut Row,
) -> Result<()> {
    let runs: &[_] = match (bench.on_cpu(), bench.on_cuda()) {
        (true, _) => &[("raycast_ospray.cpp", "scivis")],
        (_, true) => &[("raycast.cu", "software"), ("raycast.cu", "texture")],
        _ => &[],
    };
    let field = &scene.fields[0];
    let ([width, height], [low, _]) = (scene.size, field.range.unwrap_or_default());
    for &(file, method) in runs {
        let Some(peer) = bench.peer(file) else { break };
        peer.arguments([method])
            .arguments([scene.extent[0], width, height])
            .arguments([low])
            .input("volume", &field.values)
            .input("table", field.transfer.entries())
            .compare(row, |theirs| check_peer(picture, theirs))?;
    }
    Ok(())
}

/// Peers place their samples differently, so the pictures agree only on average.
fn check_peer(ours: &[u8], theirs: &[u8]) -> Result<()> {
    ensure!(ours.len() == theirs.len(), "it has {} bytes", theirs.len());
    let levels = |bytes: &mut dyn Iterator<Item = u8>| bytes.map(f64::from).sum::<f64>();
    let error = levels(&mut ours.iter().zip(theirs).map(|(a, b)| a.abs_diff(*b)));
    let share = error / levels(&mut ours.iter().copied());
    ensure!(share < 0.03, "its pixels are off by {:.1} %", 100.0 * share);
    Ok(())
}
