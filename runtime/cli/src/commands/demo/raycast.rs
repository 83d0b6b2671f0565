//! The two interwoven labyrinths of a gyroid, as a cloud and as surfaces.

use anyhow::{Result, ensure};
use zerun::raycast::{Camera, Mode, PixelFormat, Pixels, Source, Transfer};
use zerun_conformance::raycast::reference;
use zerun_conformance::raycast::scene::{Field, Scene};
use zerun_formats::{Layout, Scalar};

use super::Stage;

const SIDE: u32 = 96;
const PICTURE_SIDE: u32 = 480;
/// The reference is slow, so it checks a smaller picture of the same scene.
const CHECKED_SIDE: u32 = 32;

/// Blue below zero and amber above, each with a faint glow around it.
const COLOURS: [[f64; 5]; 8] = [
    [0.0, 0.7, 1.0, 1.0, 1.0],
    [0.09, 0.15, 0.68, 1.0, 1.0],
    [0.14, 0.1, 0.4, 1.0, 0.04],
    [0.24, 0.1, 0.2, 0.9, 0.0],
    [0.76, 0.9, 0.1, 0.2, 0.0],
    [0.86, 1.0, 0.3, 0.15, 0.04],
    [0.91, 1.0, 0.62, 0.18, 1.0],
    [1.0, 1.0, 0.95, 0.6, 1.0],
];

pub fn run(stage: &mut Stage) -> Result<()> {
    let field = Field {
        range: None,
        weight: 80.0,
        transfer: Transfer::from_points(&COLOURS)?,
        ..Field::new([SIDE; 3], gyroid)
    };
    let camera = Camera::default().eye([3.3, -1.9, 1.6]).up([0.0, 0.0, 1.0]);
    let cloud = Scene {
        camera: camera.fov(29.0).near(2.0).far(6.0),
        lighting: true,
        background: [0.03, 0.035, 0.06, 1.0],
        ..Scene::new([PICTURE_SIDE; 2], vec![field])
    };
    draw(stage, "raycast", "lit cloud", &cloud)?;
    let mode = Mode::Iso;
    draw(stage, "raycast-iso", "surfaces", &Scene { mode, ..cloud })
}

/// Fades to zero at the surface of a ball.
fn gyroid(voxel: [u32; 3]) -> f32 {
    let [x, y, z] = voxel.map(|at| (2 * at + 1) as f32 / SIDE as f32 - 1.0);
    let wave = |a: f32, b: f32| (8.5 * a).sin() * (8.5 * b).cos();
    let fade = (1.0 - (x * x + y * y + z * z).powi(8)).max(0.0);
    (wave(x, y) + wave(y, z) + wave(z, x)) * fade
}

fn draw(stage: &mut Stage, name: &str, what: &str, scene: &Scene) -> Result<()> {
    let voxels = stage.device.buffer_from(&scene.fields[0].values)?;
    let sources = [Source::new(&voxels).style(scene.fields[0].style())];
    let side = PICTURE_SIDE as usize;
    let buffer = stage.device.buffer(side * side * 4)?;
    let pixels = Pixels::new(&buffer, PixelFormat::Rgba8);
    let job = format!("raycast {SIDE}³ to {side} × {side}, {what}");
    stage.run(&job, |list| {
        list.raycast(pixels, &scene.volume(), &sources, &scene.frame())
    })?;
    stage.picture(name, &Layout::image(side, side, 4, Scalar::U8), &buffer)?;

    let small = Scene {
        size: [CHECKED_SIDE; 2],
        ..scene.clone()
    };
    let mut list = stage.device.immediate_list()?;
    list.raycast(pixels, &small.volume(), &sources, &small.frame())?;
    let (got, expected) = (buffer.to_vec::<[u8; 4]>()?, reference::picture(&small));
    let is_off = |(got, expected): &(&[u8; 4], &[f64; 4])| {
        (0..4).any(|c| (f64::from(got[c]) - 255.0 * expected[c]).abs() > 2.0)
    };
    let off = got.iter().zip(&expected).filter(is_off).count();
    ensure!(
        off * 200 <= expected.len(),
        "{job}: {off} pixels differ from the reference"
    );
    Ok(())
}
