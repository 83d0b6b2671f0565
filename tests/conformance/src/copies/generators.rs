//! Fills, sequences and packed tasks.

use std::ops::Range;

use zerun::{Device, Pod, SequenceElement, TaskElement};

use crate::Random;
use crate::case::{Case, Check, expect_equal, expect_refusal, expect_variants};
use crate::memory::Output;

pub(crate) const CASES: &[Case] = cases![
    fill_with_a_short_pattern,
    fill_with_every_pattern_at_every_alignment,
    fill_more_than_the_cache,
    sequences_of_every_type,
    sequences_of_floats_round_once,
    tasks_up_to_each_limit,
    refusals,
];

fn fill_with_a_short_pattern(device: &Device) -> Check {
    let buffer = device.buffer(16)?;
    device
        .immediate_list()?
        .fill(&buffer.slice(2..8)?, &[0x34u8, 0x12])?;
    let mut expected = [0u8; 16];
    expected[2..8].copy_from_slice(&[0x34, 0x12, 0x34, 0x12, 0x34, 0x12]);
    expect_equal(&buffer.to_vec()?, &expected)
}

fn fill_with_every_pattern_at_every_alignment(device: &Device) -> Check {
    const SLOT: usize = 8192;
    let mut random = Random::new(1);
    for period in (0..=7).map(|log| 1 << log) {
        let output = Output::new(device, 0, 65 * SLOT)?;
        let mut expected = output.initial();
        let mut list = device.list();
        for offset in 0..=64 {
            let most = random.pick(&[128, 512, SLOT - 256]) / period;
            let (pattern, count) = (random.bytes(period), random.within(1..=most));
            let start = offset * SLOT + offset;
            let filled = start..start + count * period;
            list.fill(&output.buffer.slice(filled.clone())?, &pattern)?;
            expect_variants(&list, &["fill"])?;
            expected[filled].copy_from_slice(&pattern.repeat(count));
        }
        device.queue()?.run(&list)?;
        output
            .expect(&expected)
            .map_err(|failure| failure.given(period))?;
    }
    Ok(())
}

fn fill_more_than_the_cache(device: &Device) -> Check {
    let pattern = Random::new(2).bytes(128);
    let expected = pattern.repeat((32 << 20) / 128 + 3);
    let output = Output::new(device, 77, expected.len())?;
    device.immediate_list()?.fill(&output.buffer, &pattern)?;
    output.expect(&expected)
}

fn sequence<T: SequenceElement + Pod>(
    device: &Device,
    variant: &str,
    range: Range<i64>,
    convert: fn(i64) -> T,
) -> Check {
    let expected: Vec<T> = range.clone().map(convert).collect();
    let output = Output::new(device, size_of::<T>(), size_of_val(&expected[..]))?;
    let mut list = device.immediate_list()?;
    list.sequence::<T>(&output.buffer, range.clone())?;
    expect_variants(&list, &[variant])?;
    output
        .expect(&expected)
        .map_err(|failure| failure.given(range))
}

fn sequences_of_every_type(device: &Device) -> Check {
    sequence(device, "sequence.8", -128..128, |n| n as i8)?;
    sequence(device, "sequence.8", 255..256, |n| n as u8)?;
    sequence(device, "sequence.16", -32_768..32_768, |n| n as i16)?;
    sequence(device, "sequence.16", 1..65_536, |n| n as u16)?;
    sequence(device, "sequence.32", -5000..5001, |n| n as i32)?;
    sequence(device, "sequence.32", (1 << 32) - 999..1 << 32, |n| {
        n as u32
    })?;
    sequence(device, "sequence.64", i64::MIN..i64::MIN + 77, |n| n)?;
    sequence(device, "sequence.64", (1 << 32) - 50..(1 << 32) + 50, |n| {
        n as u64
    })
}

fn sequences_of_floats_round_once(device: &Device) -> Check {
    // Rounding to a double first would turn the number after this one into a tie.
    let past_a_tie = (1 << 60) + (1 << 36);
    for middle in [0, 1 << 24, -(1 << 25), past_a_tie, i64::MAX - 100] {
        sequence(device, "sequence.f32", middle - 100..middle + 100, |n| {
            n as f32
        })?;
    }
    Ok(())
}

fn tasks<T: TaskElement + Pod>(device: &Device, limit: i64, convert: fn(u64) -> T) -> Check {
    let mut list = device.immediate_list()?;
    for (indices, level) in [(0..3001, 0), (limit - 77..limit, 255)] {
        let packed = |index: i64| convert(index.cast_unsigned() << 8 | u64::from(level));
        let expected: Vec<T> = indices.clone().map(packed).collect();
        let output = Output::new(device, size_of::<T>(), size_of_val(&expected[..]))?;
        let too_far = limit - 1..limit + 1;
        expect_refusal(
            list.tasks::<T>(&output.buffer, too_far, 0),
            &limit.to_string(),
        )?;
        list.tasks::<T>(&output.buffer, indices.clone(), level)?;
        expect_variants(&list, &[&format!("tasks.{}", 8 * size_of::<T>())])?;
        output
            .expect(&expected)
            .map_err(|failure| failure.given(indices))?;
    }
    Ok(())
}

fn tasks_up_to_each_limit(device: &Device) -> Check {
    tasks(device, 1 << 23, |bits| bits as i32)?;
    tasks(device, 1 << 24, |bits| bits as u32)?;
    tasks(device, 1 << 55, |bits| bits as i64)?;
    tasks(device, 1 << 56, |bits| bits)
}

fn refusals(device: &Device) -> Check {
    let output = Output::new(device, 0, 300)?;
    let out = &output.buffer;
    let mut list = device.immediate_list()?;
    list.sequence::<u8>(out, 9..9)?;
    expect_refusal(list.fill(out, &[0u8; 3]), "power of two")?;
    expect_refusal(list.fill(out, &[0u64]), "300")?;
    expect_refusal(list.sequence::<u8>(out, 0..257), "256")?;
    expect_refusal(list.sequence::<u32>(out, -1..5), "-1")?;
    expect_refusal(list.sequence::<i32>(out, 0..76), "304")?;
    expect_refusal(
        list.sequence::<i32>(out, Range { start: 5, end: 4 }),
        "end is 4",
    )?;
    expect_refusal(
        list.sequence::<i32>(&out.slice(1..)?, 0..1),
        "multiple of 4",
    )?;
    expect_refusal(list.tasks::<i32>(out, -1..1, 0), "-1")?;
    list.finish()?;
    output.expect_untouched()
}
