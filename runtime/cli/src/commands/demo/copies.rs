//! Copies, fills, generators and images.

use anyhow::{Result, ensure};
use zerun::{Buffer, Channel, ImageFormat, Pod};
use zerun_formats::{Layout, Scalar};

use super::Stage;

const BYTES: usize = 16 << 20;
const WIDTH: usize = 768;
const HEIGHT: usize = 512;
const ROW_BYTES: usize = 3 * WIDTH;

pub(super) fn run(stage: &mut Stage) -> Result<()> {
    let (source, destination) = (stage.device.buffer(BYTES)?, stage.device.buffer(BYTES)?);
    generators(stage, &source, &destination)?;
    copies(stage, &source, &destination)?;
    picture(stage)
}

/// Leaves a sequence in `numbers`, so that a misplaced copy of it shows.
fn generators(stage: &mut Stage, numbers: &Buffer, other: &Buffer) -> Result<()> {
    const COUNT: i64 = BYTES as i64 / 4;
    stage.run("Fill 16 MiB", |list| list.fill(other, &[0x1234_5678_u32]))?;
    check("the fill", other, std::iter::repeat(0x1234_5678_u32))?;
    stage.run("Pack 4 Mi tasks", |list| {
        list.tasks::<u32>(other, 0..COUNT, 7)
    })?;
    check("the tasks", other, (0_u32..).map(|index| index << 8 | 7))?;
    stage.run("Count to 4 Mi", |list| {
        list.sequence::<u32>(numbers, 0..COUNT)
    })?;
    check("the sequence", numbers, 0_u32..)
}

fn copies(stage: &mut Stage, source: &Buffer, destination: &Buffer) -> Result<()> {
    for (job, from, to) in [("Copy 16 MiB", 0, 0), ("Copy 16 MiB, misaligned", 1, 3)] {
        let (from, to) = (
            source.slice(from..from + BYTES - to)?,
            destination.slice(to..)?,
        );
        stage.run(job, |list| list.copy(&to, &from))?;
        ensure!(
            to.to_vec::<u8>()? == from.to_vec::<u8>()?,
            "the copy differs from its source"
        );
    }
    Ok(())
}

/// Takes an RGB picture through an image and back, then copies a box of it over its middle.
fn picture(stage: &mut Stage) -> Result<()> {
    let mut expected = rings();
    let source = stage.device.buffer_from(&expected)?;
    let result = stage.device.buffer_from(&expected)?;
    if stage.device.has_images() {
        let format = ImageFormat::new(Channel::U8, 3);
        let image = stage.device.image(format, &[WIDTH as u32, HEIGHT as u32])?;
        stage.run("RGB buffer to image", |list| {
            list.copy_to_image(&image, &source)
        })?;
        result.update(|bytes: &mut [u8]| bytes.fill(0))?;
        stage.run("Image to RGB buffer", |list| {
            list.copy_from_image(&result, &image)
        })?;
    }

    let (box_row_bytes, rows) = (ROW_BYTES / 3, HEIGHT / 3);
    let offset = rows * ROW_BYTES + box_row_bytes + 3;
    let (to, from) = (
        result.pitched(ROW_BYTES).offset(offset),
        source.pitched(ROW_BYTES),
    );
    stage.run("Copy a box", |list| {
        list.copy_box(to, from, [box_row_bytes, rows, 1])
    })?;
    for start in (0..rows).map(|row| row * ROW_BYTES) {
        expected.copy_within(start..start + box_row_bytes, offset + start);
    }
    check("the picture", &result, expected)?;
    stage.picture(
        "copies",
        &Layout::image(WIDTH, HEIGHT, 3, Scalar::U8),
        &result,
    )
}

/// Coloured rings around the picture's centre.
fn rings() -> Vec<u8> {
    let pixel = |index: usize| {
        let (x, y) = (
            (index % WIDTH).abs_diff(WIDTH / 2),
            (index / WIDTH).abs_diff(HEIGHT / 2),
        );
        let phase = (x as f32).hypot(y as f32) / 24.0;
        [0.0, 1.0, 2.0].map(|shift: f32| (140.0 + 100.0 * (phase + shift).sin()) as u8)
    };
    (0..WIDTH * HEIGHT).flat_map(pixel).collect()
}

fn check<T: Pod + PartialEq>(
    what: &str,
    buffer: &Buffer,
    expected: impl IntoIterator<Item = T>,
) -> Result<()> {
    let wrong = buffer.view(|found: &[T]| found.iter().zip(expected).position(|(a, b)| *a != b))?;
    ensure!(
        wrong.is_none(),
        "{what} is wrong at element {}",
        wrong.unwrap_or_default()
    );
    Ok(())
}
