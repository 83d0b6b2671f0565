//! Copies between a buffer and a 3D image, for every size of texel.

use anyhow::Result;
use zerun::{Channel, ImageFormat};

use crate::Row;
use crate::bench::Bench;
use crate::copies::{PlainCopy, Rows, check_rows, noise};

const SIDE: usize = 512;
const FORMATS: [ImageFormat; 7] = [
    ImageFormat::new(Channel::U8, 1),
    ImageFormat::new(Channel::U16, 1),
    ImageFormat::new(Channel::U8, 3),
    ImageFormat::new(Channel::F32, 1),
    ImageFormat::new(Channel::U16, 3),
    ImageFormat::new(Channel::F32, 2),
    ImageFormat::new(Channel::F32, 4),
];

pub fn rows(bench: &mut Bench<'_>) -> Result<()> {
    if !bench.device.has_images() {
        return Ok(());
    }
    // Made for the first workload that is wanted.
    let mut copy = None;
    for (group, to_image) in [("to-image", true), ("from-image", false)] {
        for format in FORMATS {
            for (alignment, odd) in [("aligned", 0), ("odd", 1)] {
                let name = format!("{group}/{}B-{alignment}", format.texel_bytes());
                let rows = Rows::new(odd, SIDE * format.texel_bytes() + odd);
                bench.add(&name, |bench| {
                    if copy.is_none() {
                        copy = Some(PlainCopy::new(bench, 0, 0)?);
                    }
                    measure(bench, copy.as_ref(), format, rows, to_image)
                })?;
            }
        }
    }
    Ok(())
}

/// Times one direction, and checks the trip there and back.
fn measure(
    bench: &Bench<'_>,
    copy: Option<&PlainCopy>,
    format: ImageFormat,
    rows: Rows,
    to_image: bool,
) -> Result<Row> {
    let (device, texel_bytes) = (bench.device, format.texel_bytes());
    let image_bytes = if bench.on_cuda() {
        512 << 20
    } else {
        256 << 20
    };
    let depth = image_bytes / (SIDE * SIDE * texel_bytes.next_power_of_two());
    let image = device.image(format, &[SIDE, SIDE, depth].map(|side| side as u32))?;
    let source = noise(bench, rows.bytes(SIDE * depth))?;
    let destination = device.buffer(source.len())?;
    let (mut there, mut back) = (device.list(), device.list());
    there.copy_to_image(&image, rows.within(&source))?;
    back.copy_from_image(rows.within(&destination), &image)?;
    bench.queue.run(&there)?;
    bench.queue.run(&back)?;
    let bytes = image_bytes + SIDE * SIDE * depth * texel_bytes;
    let check = || check_rows([(&destination, rows), (&source, rows)], SIDE * texel_bytes);
    let list = if to_image { &there } else { &back };
    bench.measure_beside(copy, list, bytes, check)
}
