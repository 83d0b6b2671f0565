//! Copies of boxes.

use zerun::{Device, Edge};

use super::reference::{Layout, copy_box};
use crate::Random;
use crate::case::{Case, Check, expect_equal, expect_refusal, expect_variants, is_cpu};
use crate::memory::{EDGES, Output, guarded};

pub(crate) const CASES: &[Case] = cases![
    a_small_box_between_origins,
    wide_rows_at_any_pitch,
    narrow_rows_at_any_pitch,
    many_rows_and_slices,
    larger_than_the_cache,
    interleaved_in_one_buffer,
    refusals,
];

/// Copies from a source that ends with the box, and checks the variant and every byte of the
/// destination, padding included.
fn check(device: &Device, [to, from]: [Layout; 2], extent: [usize; 3], edge: Edge) -> Check {
    let copy = || {
        let data = Random::new(1).bytes(from.bytes(extent));
        let source = guarded(device, &data, edge)?;
        let output = Output::new(device, 0, to.bytes(extent))?;
        let mut list = device.immediate_list()?;
        list.copy_box(to.within(&output.buffer), from.within(&source), extent)?;
        let offset = from.offset + source.address() as usize % 16;
        let variant = variant(device, [to, Layout { offset, ..from }], extent);
        expect_variants(&list, &[variant])?;
        let mut expected = output.initial();
        copy_box((&mut expected, to), (&data, from), extent);
        output.expect(&expected)
    };
    copy().map_err(|failure| failure.given((to, from, extent, edge)))
}

/// For a box of several rows and slices that are not tight on both sides.
fn variant(device: &Device, sides: [Layout; 2], [width, ..]: [usize; 3]) -> &'static str {
    let [to, from] = sides.map(|side| [side.offset, side.row_pitch, side.slice_pitch]);
    let all_bits = to
        .iter()
        .chain(&from)
        .fold(width | 16, |bits, step| bits | step);
    if is_cpu(device) {
        "box.serial"
    } else if width >> all_bits.trailing_zeros() < 32 {
        "box.narrow"
    } else if to.map(|step| step % 16) == from.map(|step| step % 16) {
        "box.aligned"
    } else {
        "box.shifted"
    }
}

fn sweep(device: &Device, seed: u64, widths: impl Iterator<Item = usize>) -> Check {
    let random = &mut Random::new(seed);
    for width in widths {
        let extent = [width, random.within(2..=5), random.within(2..=3)];
        let alignment = random.pick(&[1, 1, 2, 4, 8, 16]);
        // Spare room keeps the box from being tight, which would make it a plain copy.
        let room = [width + 8, extent[1], extent[2]];
        let sides = [(); 2].map(|()| Layout::random(random, 1, room, alignment));
        check(device, sides, extent, random.pick(&EDGES))?;
    }
    Ok(())
}

fn a_small_box_between_origins(device: &Device) -> Check {
    let source = device.buffer_from(&(0..105).collect::<Vec<u8>>())?;
    let destination = device.buffer(40)?;
    let from = source.pitched(7).slice_pitch(35).offset(1 + 2 * 7 + 35);
    let to = destination.pitched(5).slice_pitch(20).offset(2 + 5);
    device.immediate_list()?.copy_box(to, from, [3, 2, 2])?;
    let mut expected = [0u8; 40];
    for (start, first) in [(7, 50), (12, 57), (27, 85), (32, 92)] {
        expected[start..start + 3].copy_from_slice(&[first, first + 1, first + 2]);
    }
    expect_equal(&destination.to_vec()?, &expected)
}

fn wide_rows_at_any_pitch(device: &Device) -> Check {
    let long = [512, 1024, 1042, 2000, 4099, 16_400, 70_000];
    sweep(device, 2, (128..=200).chain(long.repeat(8)))
}

fn narrow_rows_at_any_pitch(device: &Device) -> Check {
    sweep(device, 3, (1..128).chain([2, 4, 8, 16, 48].repeat(8)))
}

/// More groups than one CUDA grid holds in y and in z.
fn many_rows_and_slices(device: &Device) -> Check {
    let layout = |offset, row_pitch, slice_pitch| Layout {
        offset,
        texel_bytes: 1,
        row_pitch,
        slice_pitch,
    };
    let rows = [layout(1, 33, 33 * 70_001 + 1), layout(0, 31, 31 * 70_001)];
    check(device, rows, [31, 70_001, 2], Edge::End)?;
    let slices = [layout(0, 2, 5), layout(1, 1, 3)];
    check(device, slices, [1, 2, 70_001], Edge::End)
}

fn larger_than_the_cache(device: &Device) -> Check {
    let random = &mut Random::new(4);
    let extent = [1042, 4096, 4];
    let sides = [(); 2].map(|()| Layout::random(random, 1, extent, 1));
    check(device, sides, extent, Edge::End)
}

fn interleaved_in_one_buffer(device: &Device) -> Check {
    let output = Output::new(device, 1, 600 * 9)?;
    let left = output.buffer.pitched(600);
    device
        .immediate_list()?
        .copy_box(left.offset(300), left, [300, 9, 1])?;
    let mut expected = output.initial();
    expected
        .chunks_mut(600)
        .for_each(|row| row.copy_within(..300, 300));
    output.expect(&expected)
}

fn refusals(device: &Device) -> Check {
    let output = Output::new(device, 0, 100)?;
    let (to, source) = (&output.buffer, device.buffer(1000)?);
    let mut list = device.immediate_list()?;
    list.copy_box(to, &source, [5, 0, 5])?;
    expect_refusal(
        list.copy_box(to.pitched(9), &source, [10, 2, 1]),
        "row pitch",
    )?;
    let thin = source.pitched(10).slice_pitch(19);
    expect_refusal(list.copy_box(to, thin, [10, 2, 2]), "slice pitch")?;
    expect_refusal(
        list.copy_box(to.pitched(91), &source, [10, 2, 1]),
        "needs 101 bytes",
    )?;
    let rows = to.pitched(20);
    expect_refusal(list.copy_box(rows.offset(11), rows, [10, 2, 1]), "overlap")?;
    list.finish()?;
    output.expect_untouched()
}
