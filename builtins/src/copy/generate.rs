//! Fills, sequences and packed tasks.

use std::ops::{Range, RangeInclusive};

use zerun_types::{Error, Region, Result, Scalar, Span, check_scalar};

use super::interface::{self, constant};
use super::launch::{Choice, Shape, SplitRows, Traffic, VECTOR_ITEMS, WORD_BYTES, streams};
use super::variants::{FILL, SEQUENCE_F32, SEQUENCES, TASKS};
use crate::{Argument, DeviceTraits, Plan, Variant};

pub const MAX_PATTERN_BYTES: usize = size_of::<interface::Tile>();

/// The elements that one work-item of `generate.cl` writes.
const STEPS: u64 = interface::STEPS as u64;
const TILE_WORDS: u64 = MAX_PATTERN_BYTES as u64 / WORD_BYTES;
const LEVELS: i64 = 256;

/// The types of a sequence's numbers.
pub const SEQUENCE_TYPES: &[Scalar] = {
    use Scalar::*;
    &[U8, I8, U16, I16, U32, I32, U64, I64, F32]
};

/// The integers that a type takes. `f32` rounds them, and so takes them all.
fn values_of(number: Scalar) -> RangeInclusive<i128> {
    let count = 1 << (8 * number.bytes());
    match number {
        Scalar::F32 => values_of(Scalar::I64),
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => -count / 2..=count / 2 - 1,
        _ => 0..=count - 1,
    }
}

/// Repeats `pattern` over the first `bytes` of `destination`.
pub fn fill(device: &DeviceTraits, destination: Span, pattern: &[u8], bytes: u64) -> Result<Plan> {
    let period = pattern.len();
    if !period.is_power_of_two() || period > MAX_PATTERN_BYTES {
        let rule = format!("must be a power of two from 1 to {MAX_PATTERN_BYTES}");
        return Err(Error::invalid("the pattern's size", period, rule));
    }
    if !bytes.is_multiple_of(period as u64) {
        let rule = format!("must be a multiple of the pattern's size, {period}");
        return Err(Error::invalid("the size to fill", bytes, rule));
    }
    let region = Region::linear("the destination", destination, 1, bytes)?;
    if region.is_empty() {
        return Ok(Plan::default());
    }
    let mut tile = pattern.repeat(MAX_PATTERN_BYTES / period);
    tile.rotate_right((region.start().0 % MAX_PATTERN_BYTES as u64) as usize);
    let row = SplitRows::new(device, region.extent());
    let [items, ..] = row.items(device, STEPS);
    let choice = Choice {
        variant: &FILL,
        reason: format!("a pattern of {period} bytes"),
        constants: vec![
            (constant::STREAMING, streams(device, bytes, bytes).into()),
            row.constant(),
        ],
        shape: stepping(device, items.next_multiple_of(TILE_WORDS)),
        arguments: vec![
            Argument::Pointer(region.start()),
            Argument::value(bytes),
            Argument::Value(tile),
        ],
    };
    choice.plan(only_writing(&region))
}

/// Writes `out[i] = range.start + i`.
pub fn sequence(
    device: &DeviceTraits,
    out: Span,
    number: Scalar,
    range: Range<i64>,
) -> Result<Plan> {
    let count = length(&range)?;
    check_scalar("the type of a sequence", number, SEQUENCE_TYPES)?;
    let (name, values) = (number.rust_name(), values_of(number));
    if count > 0 {
        for (which, value) in [("first", range.start), ("last", range.end - 1)] {
            if !values.contains(&value.into()) {
                let rule = format!("{name} holds {} to {}", values.start(), values.end());
                return Err(Error::invalid(format!("the {which} value"), value, rule));
            }
        }
    }
    let variant = match number {
        Scalar::F32 => &SEQUENCE_F32,
        _ => &SEQUENCES[number.bytes().ilog2() as usize],
    };
    let steps = [count, range.start.cast_unsigned(), 1];
    progression(device, variant, out, number, steps)
}

/// Writes `out[i] = (range.start + i) * 256 + level`.
pub fn tasks(
    device: &DeviceTraits,
    out: Span,
    number: Scalar,
    range: Range<i64>,
    level: i64,
) -> Result<Plan> {
    let variant = match number {
        Scalar::I32 | Scalar::U32 => &TASKS[0],
        Scalar::I64 | Scalar::U64 => &TASKS[1],
        _ => {
            let rule = "must be i32, u32, i64 or u64";
            return Err(Error::invalid(
                "the type of a task",
                number.rust_name(),
                rule,
            ));
        }
    };
    if !(0..LEVELS).contains(&level) {
        return Err(Error::invalid("the level", level, "must be from 0 to 255"));
    }
    let count = length(&range)?;
    if range.start < 0 {
        return Err(Error::invalid("begin", range.start, "must not be negative"));
    }
    let most = (values_of(number).end() + 1) / i128::from(LEVELS);
    if i128::from(range.end) > most {
        let rule = format!("must be at most {most} for tasks of {}", number.rust_name());
        return Err(Error::invalid("end", range.end, rule));
    }
    // Only an empty range at the very limit wraps.
    let first = range.start.wrapping_mul(LEVELS) + level;
    let steps = [count, first.cast_unsigned(), LEVELS.cast_unsigned()];
    progression(device, variant, out, number, steps)
}

fn length(range: &Range<i64>) -> Result<u64> {
    if range.end < range.start {
        let rule = format!("must not be less than begin, {}", range.start);
        return Err(Error::invalid("end", range.end, rule));
    }
    Ok(range.end.abs_diff(range.start))
}

fn progression(
    device: &DeviceTraits,
    variant: &'static Variant,
    out: Span,
    number: Scalar,
    [count, first, stride]: [u64; 3],
) -> Result<Plan> {
    let region = Region::linear("the output", out, number.bytes(), count)?;
    if region.is_empty() {
        return Ok(Plan::default());
    }
    region.check_alignment(number.bytes())?;
    let mut arguments = vec![Argument::Pointer(region.start())];
    arguments.extend([count, first, stride].map(Argument::value));
    let choice = Choice {
        variant,
        reason: format!("elements of {}", number.rust_name()),
        constants: Vec::new(),
        shape: stepping(device, count.div_ceil(STEPS)),
        arguments,
    };
    choice.plan(only_writing(&region))
}

/// A work-item's steps lie a group apart, so on a CPU only small groups write memory in order.
fn stepping(device: &DeviceTraits, items: u64) -> Shape {
    let mut shape = Shape::over(device, [items, 1, 1]);
    if device.serial_groups {
        shape.group_size[0] = VECTOR_ITEMS;
    }
    shape
}

fn only_writing(region: &Region) -> Traffic<'_> {
    Traffic {
        read: None,
        written: Some(region),
        bytes: region.bytes(),
    }
}
