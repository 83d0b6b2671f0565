//! An orbital of the hydrogen atom, as a cloud and as surfaces.

use anyhow::{Result, ensure};
use zerun::raycast::{Camera, Mode, PixelFormat, Pixels, Source, Transfer};
use zerun_conformance::raycast::reference;
use zerun_conformance::raycast::scene::{Field, Scene};
use zerun_formats::{Layout, SampleType};

use super::Stage;

const SIDE: u32 = 96;
const PICTURE_SIDE: u32 = 480;
/// The reference is slow, so it checks a smaller picture of the same scene.
const CHECKED_SIDE: u32 = 32;

/// Blue below zero and amber above, each as a thin veil around a bright core.
const COLOURS: [[f64; 5]; 12] = [
    [0.0, 0.85, 1.0, 1.0, 1.0],
    [0.2, 0.2, 0.75, 1.0, 0.9],
    [0.3, 0.1, 0.4, 1.0, 0.02],
    [0.41, 0.15, 0.3, 1.0, 0.02],
    [0.44, 0.3, 0.45, 1.0, 0.16],
    [0.47, 0.3, 0.3, 1.0, 0.0],
    [0.53, 1.0, 0.2, 0.4, 0.0],
    [0.56, 1.0, 0.3, 0.4, 0.16],
    [0.59, 1.0, 0.2, 0.2, 0.02],
    [0.7, 1.0, 0.35, 0.1, 0.02],
    [0.8, 1.0, 0.65, 0.15, 0.9],
    [1.0, 1.0, 1.0, 0.8, 1.0],
];

pub fn run(stage: &mut Stage) -> Result<()> {
    let field = Field {
        range: None,
        weight: 12.0,
        transfer: Transfer::from_points(&COLOURS)?,
        ..Field::new([SIDE; 3], orbital)
    };
    let camera = Camera::default().eye([3.6, -1.5, 1.3]).up([0.0, 0.25, 1.0]);
    let cloud = Scene {
        camera: camera.fov(26.0).near(2.0).far(6.0),
        lighting: true,
        background: [0.03, 0.035, 0.06, 1.0],
        ..Scene::new([PICTURE_SIDE; 2], vec![field])
    };
    draw(stage, "raycast", "lit cloud", &cloud)?;
    let mode = Mode::Iso;
    draw(stage, "raycast-iso", "surfaces", &Scene { mode, ..cloud })
}

/// The wave function of the state with n = 5, l = 3 and m = 0, up to a factor.
fn orbital(voxel: [u32; 3]) -> f32 {
    let [x, y, z] = voxel.map(|at| ((2 * at + 1) as f32 / SIDE as f32 - 1.0) * 24.0);
    let squared = x * x + y * y + z * z;
    let radius = squared.sqrt();
    z * (5.0 * z * z - 3.0 * squared) * (8.0 - radius) * (-radius / 2.0).exp()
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
    stage.picture(name, &Layout::image(side, side, 4, SampleType::U8), &buffer)?;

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
