//! Bricks in buffers of their own: guard cells, snapshots, min/max and compositing.

use std::array;

use zerun::raycast::{Brick, Guard, Mode, PixelFormat, Pixels, Source, front_to_back};
use zerun::{Buffer, Device};

use super::exact::haze;
use super::random_scenes::{hills, scene_of};
use super::scene::{Field, Scene, Stage, places};
use super::upload::{Stored, draw, draw_brick, pixels_of};
use super::{expect_close, expect_within, reference};
use crate::Random;
use crate::case::{Check, expect_equal};
use crate::memory::{EDGES, Output, guarded};

/// Draws each brick on its own, from its own memory, and composites the pictures.
fn composited(device: &Device, scene: &Scene, parts: [u32; 3]) -> Check<Vec<[f32; 4]>> {
    let volume = scene.volume();
    let bricks = volume.split(parts).map_err(zerun::Error::from)?;
    let clear = Scene {
        background: [0.0; 4],
        ..scene.clone()
    };
    let mut buffers: Vec<Buffer> = Vec::new();
    for index in front_to_back(&volume, &scene.frame(), &bricks)? {
        let layer = draw_brick(device, &clear, bricks[index], Guard::Neighbours)?;
        buffers.push(guarded(device, &layer, EDGES[index % 2])?);
    }
    let pixels = |buffer| Pixels::new(buffer, PixelFormat::RgbaF32);
    let layers: Vec<_> = buffers.iter().map(pixels).collect();
    let output = Output::new(device, 4, buffers[0].len())?;
    let mut list = device.immediate_list()?;
    list.composite(
        pixels(&output.buffer),
        scene.size,
        &layers,
        scene.background,
    )?;
    output.read()
}

pub(super) fn rays_in_the_faces_of_bricks_leave_no_line(device: &Device) -> Check {
    let scene = Scene::new([65, 65], vec![haze([32; 3], 0.5, 1.0)?]);
    let whole = draw(device, &scene)?;
    let middle = 65 * 65 / 2;
    let around = [middle - 66, middle - 65, middle - 1].map(|index| whole[index]);
    ensure!(whole[middle][3] > 0.5, "the middle is {:?}", whole[middle]);
    expect_within(&around, &[whole[middle]; 3], 1.0 / 255.0)?;
    expect_within(&composited(device, &scene, [2; 3])?, &whole, 1e-5)?;
    let bricks = [2; 3];
    expect_within(&draw(device, &Scene { bricks, ..scene })?, &whole, 1e-5)
}

/// A scene of one scalar source that is fit for drawing a brick at a time.
fn ranged_scene(random: &mut Random, mode: Mode) -> Scene {
    let field = Field {
        range: Some([0.0, 1.0]),
        ..hills(random, [13, 9, 11], 1)
    };
    Scene {
        mode,
        bricks: [1; 3],
        show_bricks: false,
        ..scene_of(random, vec![field])
    }
}

pub(super) fn composited_bricks_equal_the_whole(device: &Device) -> Check {
    for seed in 0..10 {
        let random = &mut Random::new(seed);
        // In volume mode each brick stops on its own.
        let (mode, tolerance) = [(Mode::Volume, 0.01), (Mode::Iso, 1e-6)][seed as usize % 2];
        let scene = ranged_scene(random, mode);
        let parts = array::from_fn(|_| random.within(1..=3) as u32);
        let (joined, whole) = (composited(device, &scene, parts)?, draw(device, &scene)?);
        expect_within(&joined, &whole, tolerance).map_err(|it| it.given((parts, &scene)))?;
    }
    Ok(())
}

/// Lies against the volume's face, or one cell from it, or further in.
pub(super) fn some_brick(random: &mut Random, whole: [u32; 3]) -> Brick {
    let mut margin = |_| random.pick(&[0, 1, 3]);
    let (origin, beyond): ([u32; 3], [u32; 3]) = (whole.map(&mut margin), whole.map(margin));
    let extent = array::from_fn(|axis| whole[axis] - origin[axis] - beyond[axis]);
    Brick { origin, extent }
}

pub(super) fn expected_snapshot(field: &Field, brick: Brick, guard: Guard) -> Vec<f32> {
    let [first, last] = reference::readable_box(field.extent, brick, guard == Guard::Neighbours);
    let voxel = |cell: [u32; 3]| {
        let at = |axis: usize| (brick.origin[axis] + cell[axis]).saturating_sub(2);
        field.cell(array::from_fn(|axis| {
            at(axis).clamp(first[axis], last[axis])
        }))
    };
    let cells = places(brick.extent.map(|side| side + 4));
    cells.flat_map(voxel).copied().collect()
}

pub(super) const GUARDS: [Guard; 3] = [Guard::None, Guard::Neighbours, Guard::Unused];

pub(super) fn a_snapshot_draws_as_its_source_does(device: &Device) -> Check {
    let mut list = device.immediate_list()?;
    for seed in 0..9 {
        let (random, guard) = (&mut Random::new(seed), GUARDS[seed as usize % 3]);
        let scene = ranged_scene(random, [Mode::Iso, Mode::Volume][seed as usize % 2]);
        let brick = some_brick(random, scene.extent);
        let volume = scene.volume().brick(brick);
        let mut snapshot_of = |field| -> Check<Buffer> {
            let expected = expected_snapshot(field, brick, guard);
            let output = Output::new(device, 4, 4 * expected.len())?;
            let stored = Stored::new(device, field, brick, guard)?;
            list.update_guard(&output.buffer, &volume, &stored.source())?;
            output
                .expect(&expected)
                .map_err(|it| it.given((brick, guard)))?;
            Ok(output.buffer)
        };
        let vectors = hills(random, scene.extent, 2 + seed as usize / 3);
        snapshot_of(&vectors)?;

        let (snapshot, is_guarded) = (snapshot_of(&scene.fields[0])?, guard == Guard::Neighbours);
        let kept = if is_guarded { guard } else { Guard::Unused };
        let sources = [Source::new(&snapshot)
            .guard(kept)
            .style(scene.fields[0].style())];
        let got = pixels_of(
            &mut list,
            &volume,
            &sources,
            &scene.frame(),
            PixelFormat::RgbaF32,
        )?;
        expect_equal(&got, &draw_brick(device, &scene, brick, guard)?)?;
        let expected = reference::brick_picture(&scene, brick, is_guarded);
        expect_close(&got, &expected).map_err(|it| it.given((brick, guard, &scene)))?;
    }
    Ok(())
}

pub(super) fn min_max_leaves_out_guards_and_what_is_not_finite(device: &Device) -> Check {
    const CHAIN: &[Stage] = &[Stage::Mul(&[-4.0, 0.0]), Stage::Sum];
    let random = &mut Random::new(1);
    let mut list = device.immediate_list()?;
    let vectors = Field {
        chain: Some(CHAIN),
        ..hills(random, [9, 8, 7], 3)
    };
    let fields = [
        Field::new([7, 7, 7], |_| random.unit() - 2.0),
        Field::new([300, 70, 7], |[x, y, z]| {
            (x + 300 * y) as f32 - 0.5 * z as f32
        }),
        Field::new([7, 7, 7], |[x, ..]| {
            [f32::NAN, f32::INFINITY][x as usize % 2]
        }),
        vectors,
    ];
    for (field, guard) in fields
        .iter()
        .flat_map(|field| GUARDS.map(|guard| (field, guard)))
    {
        let brick = some_brick(random, field.extent);
        let volume = zerun::raycast::Volume::new(field.extent).brick(brick);
        let (stored, output) = (
            Stored::new(device, field, brick, guard)?,
            Output::new(device, 4, 8)?,
        );
        list.min_max(&output.buffer, &volume, &stored.source())?;
        let expected = reference::min_max(field, brick).map(|x| x as f32);
        expect_equal(&output.read()?, &expected).map_err(|it| it.given((field, brick, guard)))?;
    }
    Ok(())
}
