//! Sizes, offsets and pitches that do not fit 32 bits.

use zerun::Device;

use crate::Random;
use crate::case::{Case, Check, expect_equal};
use crate::memory::{Output, large};

pub(crate) const CASES: &[Case] = cases![
    at_offsets_past_4_gib,
    more_than_4_gib_at_once,
    pitches_past_4_gib
];

const FAR: usize = 1 << 32;

fn at_offsets_past_4_gib(device: &Device) -> Check {
    let buffer = large(device, FAR + 4096)?;
    let data = Random::new(5).bytes(16);
    let mut list = device.immediate_list()?;
    list.fill(&buffer, &[0x5au8])?;
    list.copy(
        &buffer.slice(FAR + 1..FAR + 17)?,
        &device.buffer_from(&data)?,
    )?;
    let mut expected = [0x5a; 4096];
    expect_equal(&buffer.slice(..4096)?.to_vec()?, &expected)?;
    expected[1..17].copy_from_slice(&data);
    expect_equal(&buffer.slice(FAR..)?.to_vec()?, &expected)
}

/// Only the ends and the 2 GiB mark hold data, so that a CPU need not back the source with memory.
fn more_than_4_gib_at_once(device: &Device) -> Check {
    const BYTES: usize = FAR + 3000;
    const PART: usize = 4000;
    let both = large(device, 2 * BYTES + 3)?;
    let (source, destination) = (both.slice(..BYTES)?, both.slice(BYTES + 3..)?);
    let parts = [0, FAR / 2 - 2000, BYTES - PART].map(|start| start..start + PART);
    let data = Random::new(6).bytes(parts.len() * PART);
    for (part, data) in parts.iter().zip(data.chunks(PART)) {
        source.slice(part.clone())?.write(data)?;
    }
    device
        .immediate_list()?
        .copy_elements::<u8>(&destination, &source, BYTES)?;
    for (part, data) in parts.iter().zip(data.chunks(PART)) {
        expect_equal(&destination.slice(part.clone())?.to_vec()?, data)?;
    }
    Ok(())
}

fn pitches_past_4_gib(device: &Device) -> Check {
    const PITCH: usize = FAR + 5;
    let buffer = large(device, PITCH + 4096)?;
    let mut list = device.immediate_list()?;
    for width in [7, 999] {
        let data = Random::new(width as u64).bytes(2 * width);
        let (source, output) = (
            device.buffer_from(&data)?,
            Output::new(device, 0, 2 * width)?,
        );
        list.copy_box(buffer.pitched(PITCH), &source, [width, 2, 1])?;
        expect_equal(
            &buffer.slice(PITCH..PITCH + width)?.to_vec()?,
            &data[width..],
        )?;
        list.copy_box(
            &output.buffer,
            buffer.pitched(0).slice_pitch(PITCH),
            [width, 1, 2],
        )?;
        output.expect(&data)?;
    }
    Ok(())
}
