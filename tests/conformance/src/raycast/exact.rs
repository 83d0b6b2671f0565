//! Answers that are known, and details that a comparison of pictures cannot see.

use zerun::Device;
use zerun::raycast::{
    Camera, Frame, Guard, Mode, PixelFormat, Pixels, Source, Style, Transfer, Viewport, Volume,
};

use super::expect_within;
use super::scene::{Field, Scene};
use super::upload::{Stored, draw, pixels_of};
use crate::Random;
use crate::case::{Check, expect_equal, expect_refusal, expect_variants};
use crate::memory::{Output, large};

/// A constant volume, all of whose table is white with this alpha.
pub(super) fn haze(extent: [u32; 3], alpha: f32, weight: f64) -> Check<Field> {
    Ok(Field {
        transfer: table(&[[1.0, 1.0, 1.0, alpha]; 2])?,
        weight,
        ..Field::new(extent, |_| 0.5)
    })
}

fn table(entries: &[[f32; 4]]) -> zerun::Result<Transfer> {
    Ok(Transfer::from_entries(entries)?)
}

/// The one pixel of a ray along the z axis.
fn middle_ray(device: &Device, field: Field) -> Check<[f32; 4]> {
    Ok(draw(device, &Scene::new([1, 1], vec![field]))?[0])
}

pub(super) fn a_cube_has_its_known_alpha(device: &Device) -> Check {
    let pixel = middle_ray(device, haze([32; 3], 1.0, 0.5)?)?;
    let alpha = 1.0 - (63.0_f64 / 64.0).powi(64);
    expect_within(&[pixel], &[[alpha as f32; 4]], 1e-5)
}

pub(super) fn a_projection_shows_the_greatest_value(device: &Device) -> Check {
    let column = |values: [f32; 6], colour: [f32; 3]| -> Check<Field> {
        let entries = [0.0, 0.25, 0.5, 0.0].map(|alpha| [colour[0], colour[1], colour[2], alpha]);
        Ok(Field {
            range: Some([0.0, 3.0]),
            transfer: table(&entries)?,
            ..Field::new([1, 1, 6], |[.., z]| values[z as usize])
        })
    };
    let (red, yellow) = ([1.0, 0.0, 0.0], [1.0, 1.0, 0.0]);
    let scene = Scene {
        mode: Mode::Maximum,
        bricks: [1, 1, 3],
        ..Scene::new(
            [1, 1],
            vec![
                column([1.0, 2.0, 2.0, 0.0, f32::NAN, 1.0], red)?,
                column([0.0, 0.0, -5.0, 0.0, 1.0, 1.0], yellow)?,
                // The greatest value is transparent, and hides the others.
                column([2.0, 2.0, 3.0, 3.0, 1.0, 1.0], yellow)?,
                column([f32::NAN; 6], yellow)?,
            ],
        )
    };
    expect_equal(&draw(device, &scene)?, &[[0.75, 0.25, 0.0, 0.75]])
}

pub(super) fn a_distant_far_plane_changes_nothing(device: &Device) -> Check {
    for orthographic in [false, true] {
        let [near_by, distant] = [7.0, 1e30].map(|far| Scene {
            camera: Camera::default().orthographic(orthographic).far(far),
            ..Scene::new([9, 9], vec![noise([7, 6, 5])])
        });
        expect_within(&draw(device, &distant)?, &draw(device, &near_by)?, 2e-3)?;
    }
    Ok(())
}

pub(super) fn bytes_round_half_up(device: &Device) -> Check {
    let voxel = device.buffer(4)?;
    let off = [Source::new(&voxel).style(Style::default().weight(0.0))];
    let (volume, mut list) = (Volume::new([1; 3]), device.immediate_list()?);
    let levels = |levels: [f32; 4]| levels.map(|level| level / 255.0);
    let cases = [
        (PixelFormat::Rgba8, [0.5, 0.0, 1.0, 1.0], [128, 0, 255, 255]),
        (
            PixelFormat::Rgba8,
            levels([0.49, 0.51, 2.501, 254.49]),
            [0, 1, 3, 254],
        ),
        (
            PixelFormat::Rgba8Straight,
            [0.125, 0.25, 0.0, 0.25],
            [128, 255, 0, 64],
        ),
        (PixelFormat::Rgba8Straight, [0.0; 4], [0; 4]),
    ];
    for (format, colour, bytes) in cases {
        let frame = Frame::new([1, 1]).background(colour);
        expect_equal(
            &pixels_of::<u8>(&mut list, &volume, &off, &frame, format)?,
            &bytes,
        )?;
    }
    Ok(())
}

/// Each sample has an alpha of ½, so the seventh is the first to pass 0.99.
pub(super) fn a_ray_stops_past_99_percent(device: &Device) -> Check {
    let pixel = middle_ray(device, haze([32; 3], 1.0, 16.0)?)?;
    expect_within(&[pixel], &[[127.0 / 128.0; 4]], 1e-6)
}

/// The first sample is opaque, and its red tells which entry it took.
pub(super) fn tables_of_any_size_round_to_the_nearest_entry(device: &Device) -> Check {
    for size in [2, 3, 42, 1024, 65536] {
        let red = |entry: u32| entry as f32 / 65536.0;
        let entries: Vec<_> = (0..size).map(|entry| [red(entry), 0.0, 0.0, 1.0]).collect();
        let (transfer, last) = (table(&entries)?, size - 1);
        let cases = [
            (-5.0, 0),
            (0.4, 0),
            (0.5, 1),
            (last as f32 - 0.5, last),
            (1e9, last),
        ];
        for (position, entry) in cases {
            let field = Field {
                transfer: transfer.clone(),
                weight: 1000.0,
                range: Some([7.0, 7.0 + 82.0 * f64::from(last)]),
                ..Field::new([2; 3], |_| 7.0 + 82.0 * position)
            };
            let (pixel, expected) = (middle_ray(device, field)?, [red(entry), 0.0, 0.0, 1.0]);
            expect_within(&[pixel], &[expected], 1e-6).map_err(|it| it.given((size, position)))?;
        }
    }
    Ok(())
}

pub(super) fn opacity_does_not_depend_on_spacing_or_step(device: &Device) -> Check {
    let alphas = |eye, step| -> Check<Vec<f32>> {
        let scene = Scene {
            spacing: [1.0, 1.0, 4.0],
            camera: Camera::default().eye(eye),
            step,
            ..Scene::new([33, 33], vec![haze([32, 32, 8], 0.5, 0.5)?])
        };
        Ok(draw(device, &scene)?.iter().map(|pixel| pixel[3]).collect())
    };
    let outline = |alphas: &[f32]| alphas.iter().map(|&alpha| alpha > 0.0).collect::<Vec<_>>();
    let along_z = alphas([0.0, 0.0, 4.5], 0.5)?;
    for other in [
        alphas([4.5, 0.0, 0.0], 0.5)?,
        alphas([0.0, 0.0, 4.5], 0.25)?,
    ] {
        expect_equal(&outline(&other), &outline(&along_z))?;
        let ratio = other[33 * 33 / 2] / along_z[33 * 33 / 2];
        ensure!(
            (ratio - 1.0).abs() < 0.02,
            "the opacity changed by a factor of {ratio}"
        );
    }
    Ok(())
}

fn noise(extent: [u32; 3]) -> Field {
    let mut random = Random::new(1);
    Field::new(extent, |_| random.unit())
}

pub(super) fn a_viewport_changes_no_pixel_and_writes_no_other(device: &Device) -> Check {
    let (field, volume) = (noise([7, 6, 5]), Volume::new([7, 6, 5]));
    let stored = Stored::new(device, &field, volume.held(), Guard::None)?;
    let (sources, mut list) = ([stored.source()], device.immediate_list()?);
    let frame = Frame::new([41, 37]).background([0.1, 0.2, 0.3, 0.5]);
    for format in [PixelFormat::Rgba8, PixelFormat::RgbaF32] {
        let bytes = format.bytes() as usize;
        let whole: Vec<u8> = pixels_of(&mut list, &volume, &sources, &frame, format)?;
        let output = Output::new(device, 4, whole.len())?;
        let rows = output
            .buffer
            .pitched(41 * bytes)
            .offset((3 * 41 + 9) * bytes);
        let (corner, size) = ([9, 3], [19, 33]);
        let part = frame.clone().viewport(Viewport { corner, size });
        list.raycast(Pixels::new(rows, format), &volume, &sources, &part)?;
        let mut expected = output.initial();
        for row in 3..36 {
            let inside = (row * 41 + 9) * bytes..(row * 41 + 28) * bytes;
            expected[inside.clone()].copy_from_slice(&whole[inside]);
        }
        output.expect(&expected)?;
    }
    Ok(())
}

/// Neither the measured range nor the empty space may be left over from the run before.
pub(super) fn a_replay_draws_what_the_source_holds_then(device: &Device) -> Check {
    let (volume, frame) = (Volume::new([40, 8, 8]), Frame::new([32, 16]));
    let (voxels, pixels) = (device.buffer(4 * 40 * 8 * 8)?, device.buffer(4 * 32 * 16)?);
    let (sources, format) = ([Source::new(&voxels)], PixelFormat::Rgba8);
    let (mut recorded, mut fresh) = (device.list(), device.immediate_list()?);
    recorded.raycast(Pixels::new(&pixels, format), &volume, &sources, &frame)?;
    for (first, peak) in [(0, 1.0), (30, 500.0)] {
        let block = |[x, ..]: [u32; 3]| {
            if (first..first + 8).contains(&x) {
                peak
            } else {
                0.0
            }
        };
        voxels.write(&Field::new([40, 8, 8], block).values)?;
        device.queue()?.run(&recorded)?;
        let plain = [Source::new(&voxels).style(Style::default().range(0.0, peak.into()))];
        let frame = frame.clone().skip_empty_space(false);
        let expected: Vec<u32> = pixels_of(&mut fresh, &volume, &plain, &frame, format)?;
        ensure!(
            expected.iter().any(|&pixel| pixel != 0),
            "nothing was drawn"
        );
        expect_equal(&pixels.to_vec()?, &expected)?;
    }
    Ok(())
}

pub(super) fn slices_may_lie_4_gib_apart(device: &Device) -> Check {
    const SLICE_BYTES: usize = 4 * 6 * 5;
    const PITCH: usize = (1 << 31) + 4;
    let field = Field {
        range: None,
        ..noise([6, 5, 3])
    };
    let buffer = large(device, 2 * PITCH + SLICE_BYTES)?;
    for (z, slice) in field.values.chunks(SLICE_BYTES / 4).enumerate() {
        buffer
            .slice(z * PITCH..z * PITCH + SLICE_BYTES)?
            .write(slice)?;
    }
    let sources = [Source::new(buffer.pitched(0).slice_pitch(PITCH))];
    let scene = Scene::new([16, 16], vec![field]);
    let (volume, frame, format) = (scene.volume(), scene.frame(), PixelFormat::RgbaF32);
    let got = pixels_of(
        &mut device.immediate_list()?,
        &volume,
        &sources,
        &frame,
        format,
    )?;
    expect_equal(&got, &draw(device, &scene)?)
}

pub(super) fn refusals_write_nothing(device: &Device) -> Check {
    let (volume, frame) = (Volume::new([4; 3]), Frame::new([8, 8]));
    let (voxels, output) = (device.buffer(256)?, Output::new(device, 0, 256)?);
    let (source, pixels) = (
        Source::new(&voxels),
        Pixels::new(&output.buffer, PixelFormat::Rgba8),
    );
    let mut list = device.immediate_list()?;
    let mut refuse = |source: Source<'_>, frame: Frame, words| {
        expect_refusal(list.raycast(pixels, &volume, &[source], &frame), words)
    };
    refuse(
        source.clone().components(2),
        frame.clone(),
        "needs 512 bytes",
    )?;
    refuse(source.clone(), Frame::new([9, 8]), "needs 288 bytes")?;
    refuse(source.clone(), frame.clone().step(0.0), "step")?;
    refuse(Source::new(&output.buffer), frame.clone(), "overlap")?;
    expect_refusal(
        list.update_guard(&output.buffer, &volume, &source),
        "snapshot",
    )?;
    expect_refusal(
        list.composite(pixels, [2, 2], &[pixels], [0.0; 4]),
        "RgbaF32",
    )?;
    output.expect_untouched()?;
    let plain = [source.style(Style::default().range(0.0, 1.0))];
    list.raycast(pixels, &volume, &plain, &frame.skip_empty_space(false))?;
    expect_variants(&list, &["raycast_dense"])
}
