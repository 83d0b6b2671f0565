//! Seeded scenes against the reference. The scenes of a case share their kernels, since each set of
//! features is compiled anew.

use std::array;

use zerun::Device;
use zerun::raycast::{Camera, Guard, Mode, PixelFormat, Sampling, Transfer};

use super::scene::Stage::{Add, Length, Mul, Pow, Sum};
use super::scene::{Field, Scene, Stage, places};
use super::upload::{Stored, draw, pixels_of, store};
use super::{expect_close, reference};
use crate::Random;
use crate::case::{Check, expect_equal};

const CHAINS: [&[Stage]; 9] = [
    &[],
    &[Length],
    &[Mul(&[-1.0]), Add(&[0.75])],
    &[Mul(&[0.5, 2.0]), Sum],
    &[Add(&[-0.25, 0.0]), Pow(&[2.0]), Sum, Pow(&[0.5])],
    &[Add(&[-0.25]), Pow(&[0.5, 1.0])],
    &[Add(&[-0.5, 1.0, 2.0, 3.0]), Pow(&[3.0]), Mul(&[4.0])],
    &[Add(&[0.5]), Length, Pow(&[-1.5])],
    &[
        Sum,
        Add(&[-0.3]),
        Length,
        Mul(&[2.0]),
        Pow(&[1.0]),
        Add(&[1.0]),
        Sum,
        Pow(&[2.0]),
    ],
];

fn between(random: &mut Random, low: f64, high: f64) -> f64 {
    low + (high - low) * f64::from(random.unit())
}

pub(super) fn vector(random: &mut Random, low: f64, high: f64) -> [f64; 3] {
    array::from_fn(|_| between(random, low, high))
}

/// A hill for each component, on flat ground, with now and then a voxel that is not finite.
pub(super) fn hills(random: &mut Random, extent: [u32; 3], components: usize) -> Field {
    let tops: Vec<_> = (0..components).map(|_| vector(random, 0.1, 0.9)).collect();
    let radius = between(random, 0.3, 0.8);
    let height = |at: [u32; 3], top: &[f64; 3]| {
        let offset =
            |axis: usize| (f64::from(at[axis]) + 0.5) / f64::from(extent[axis]) - top[axis];
        let distance = (0..3).map(offset).fold(0.0, f64::hypot);
        (1.0 - distance / radius).max(0.0) as f32
    };
    let cells = places(extent).flat_map(|at| tops.iter().map(move |top| height(at, top)));
    let mut values: Vec<f32> = cells.collect();
    for _ in 0..values.len().min(2000) / 500 {
        let index = random.within(0..=values.len() - 1);
        values[index] = random.pick(&[f32::NAN, f32::INFINITY, f32::NEG_INFINITY]);
    }
    let points = [(0.1, 0.0), (0.4, 0.7), (1.0, 1.0)].map(|(at, alpha)| {
        let [red, green, blue] = vector(random, 0.0, 1.0);
        [at, red, green, blue, alpha]
    });
    Field {
        extent,
        components,
        values,
        weight: random.pick(&[0.5, 2.0, 2.0, 30.0]),
        range: random.pick(&[None, Some([0.0, 1.0]), Some([-0.05, 0.7])]),
        transfer: Transfer::from_points(&points).expect("the points are valid"),
        ..Field::new([0; 3], |_| 0.0)
    }
}

/// Sources of each number of components, with chains, and one that is off.
fn several_hills(random: &mut Random, extent: [u32; 3]) -> Vec<Field> {
    let field = |components| Field {
        chain: Some(random.pick(&CHAINS)),
        ..hills(random, extent, components)
    };
    let mut fields = [3, 1, 1, 4, 2].map(field);
    fields[1].weight = 0.0;
    fields.into()
}

/// The eye is outside the volume or in it, and the far plane may cut it.
pub(super) fn scene_of(random: &mut Random, fields: Vec<Field>) -> Scene {
    let distance = random.pick(&[0.5, 2.0, 2.0]);
    let eye = vector(random, 0.3, 1.0).map(|x| x * distance * random.pick(&[-1.0, 1.0]));
    let camera = Camera::default()
        .eye(eye)
        .target(vector(random, -0.1, 0.1))
        .up(vector(random, -1.0, 1.0))
        .fov(between(random, 35.0, 60.0))
        .orthographic(random.pick(&[false, false, true]))
        .far(random.pick(&[1.5 * distance, 5.0, 5.0]));
    let clip_count = random.pick(&[0, 0, 1, 2]);
    let clip = |_| [vector(random, -0.2, 0.2), vector(random, -1.0, 1.0)];
    Scene {
        clips: (0..clip_count).map(clip).collect(),
        spacing: vector(random, 0.7, 1.5),
        camera,
        step: random.pick(&[0.3, 0.5, 1.7]),
        specular: random.pick(&[false, true]),
        background: random.pick(&[[0.0; 4], [0.1, 0.2, 0.3, 0.5]]),
        bricks: fields[0]
            .extent
            .map(|side| side.min(random.pick(&[1, 1, 2, 3]))),
        show_bricks: random.pick(&[false, false, true]),
        ..Scene::new([21, 19], fields)
    }
}

pub(super) fn sweep(
    device: &Device,
    count: u64,
    make: impl Fn(&mut Random, [u32; 3]) -> Scene,
) -> Check {
    let mut drawn = 0;
    for seed in 0..count {
        let random = &mut Random::new(seed);
        let extent = array::from_fn(|_| random.pick(&[1, 2, 5, 8, 9, 12, 17]));
        let scene = make(random, extent);
        let got = draw(device, &scene)?;
        expect_close(&got, &reference::picture(&scene)).map_err(|it| it.given(&scene))?;
        drawn += got
            .iter()
            .filter(|&&pixel| pixel != scene.background)
            .count() as u64;
    }
    ensure!(drawn > 20 * count, "only {drawn} pixels show anything");
    Ok(())
}

pub(super) fn one_hill(random: &mut Random, extent: [u32; 3]) -> Scene {
    let fields = vec![hills(random, extent, 1)];
    scene_of(random, fields)
}

fn all_hills(random: &mut Random, extent: [u32; 3]) -> Scene {
    let fields = several_hills(random, extent);
    scene_of(random, fields)
}

pub(super) fn clouds(device: &Device) -> Check {
    sweep(device, 24, one_hill)
}

pub(super) fn lit_clouds(device: &Device) -> Check {
    sweep(device, 6, |random, extent| Scene {
        lighting: true,
        ..one_hill(random, extent)
    })
}

pub(super) fn clouds_of_several_sources(device: &Device) -> Check {
    sweep(device, 8, all_hills)
}

pub(super) fn projections(device: &Device) -> Check {
    sweep(device, 12, |random, extent| Scene {
        mode: Mode::Maximum,
        ..one_hill(random, extent)
    })
}

pub(super) fn projections_of_several_sources(device: &Device) -> Check {
    sweep(device, 8, |random, extent| Scene {
        mode: Mode::Maximum,
        ..all_hills(random, extent)
    })
}

pub(super) fn surfaces(device: &Device) -> Check {
    sweep(device, 16, |random, extent| Scene {
        mode: Mode::Iso,
        ..one_hill(random, extent)
    })
}

pub(super) fn surfaces_of_several_sources(device: &Device) -> Check {
    sweep(device, 12, |random, extent| Scene {
        mode: Mode::Iso,
        sampling: Sampling::Nearest,
        ..all_hills(random, extent)
    })
}

/// Lone voxels on flat ground. Only a band of the table shows, so most of what is seen lies
/// between two voxels that are both transparent.
fn specks(random: &mut Random, field: Field) -> Field {
    let mut values = vec![0.0; field.values.len()];
    for _ in 0..12 {
        let index = random.within(0..=values.len() - 1);
        values[index] = random.pick(&[1.0, 1.0, 0.4, -1.0, f32::NAN, f32::INFINITY]);
    }
    let middle = between(random, 0.2, 0.8);
    let band = [(-0.1, 0.0), (0.0, 1.0), (0.1, 0.0)].map(|(at, a)| [middle + at, 1.0, 0.5, 0.2, a]);
    Field {
        values,
        transfer: Transfer::from_points(&band).expect("the points are valid"),
        ..field
    }
}

pub(super) fn skipping_changes_no_bit(device: &Device) -> Check {
    let mut list = device.immediate_list()?;
    for seed in 0..42 {
        let random = &mut Random::new(seed);
        let is_simple = seed % 3 > 0;
        let extent = array::from_fn(|_| random.within(15..=if is_simple { 48 } else { 26 }) as u32);
        let mut scene = if is_simple {
            one_hill(random, extent)
        } else {
            all_hills(random, extent)
        };
        scene.fields = scene
            .fields
            .into_iter()
            .map(|it| specks(random, it))
            .collect();
        scene.size = [64, 48];
        if seed >= 30 {
            scene.mode = Mode::Maximum;
        }
        let volume = scene.volume();
        let stored = store(device, &scene, volume.held(), Guard::None)?;
        let sources: Vec<_> = stored.iter().map(Stored::source).collect();
        let mut bits = |skip, variant: &str| -> Check<Vec<u32>> {
            let frame = scene.frame().skip_empty_space(skip);
            let pixels = pixels_of(&mut list, &volume, &sources, &frame, PixelFormat::RgbaF32)?;
            let chosen = list.last_choices().pop().map(|choice| choice.variant);
            ensure!(
                chosen.as_deref() == Some(variant),
                "{chosen:?} is not {variant}"
            );
            Ok(pixels)
        };
        let (skipping, dense) = (
            bits(true, "raycast_skipping")?,
            bits(false, "raycast_dense")?,
        );
        expect_equal(&skipping, &dense).map_err(|it| it.given(&scene))?;
    }
    Ok(())
}
