//! Sources of integers, with a scale and an offset, and with their axes in any order.

use std::array;

use zerun::raycast::{AxisOrder, Mode, Volume};
use zerun::{Device, Scalar};

use super::bricks::{GUARDS, expected_snapshot, some_brick};
use super::random_scenes::{hills, scene_of, sweep};
use super::reference;
use super::scene::{Field, Scene, Stage};
use super::upload::Stored;
use crate::Random;
use crate::case::{Check, expect_equal};
use crate::memory::Output;

/// Each with a scale and an offset that take all its numbers to 0..1, or 24 bits' worth of them.
const TYPES: [(Scalar, [f64; 2]); 6] = [
    (Scalar::U8, [1.0 / 256.0, 0.0]),
    (Scalar::U16, [-1.0 / 65536.0, 65535.0 / 65536.0]),
    (Scalar::I16, [1.0 / 65536.0, 0.5]),
    (Scalar::F32, [1.0 / 1024.0, -1.0]),
    (Scalar::I32, [1.0 / 16_777_216.0, 0.5]),
    (Scalar::U32, [1.0 / 16_777_216.0, -255.0]),
];

/// A field with nearly the same values, stored as whole numbers.
fn quantised(field: Field, (element_type, [scale, offset]): (Scalar, [f64; 2])) -> Field {
    let stored = |&value: &f32| {
        let finite = if value.is_finite() { value } else { 0.99 };
        ((f64::from(finite.min(0.99)) - offset) / scale).round() as f32
    };
    Field {
        values: field.values.iter().map(stored).collect(),
        element_type,
        scale_and_offset: [scale, offset],
        ..field
    }
}

/// Any order but the volume's own.
pub(super) fn some_order(random: &mut Random) -> AxisOrder {
    let (first, turn) = (random.within(0..=2), random.within(1..=2));
    let order = AxisOrder {
        along: array::from_fn(|axis| (first + axis * turn) % 3),
        reversed: array::from_fn(|_| random.pick(&[false, true])),
    };
    match order == AxisOrder::default() {
        true => some_order(random),
        false => order,
    }
}

pub(super) fn integers_are_read_in_place(device: &Device) -> Check {
    let modes = [Mode::Volume, Mode::Maximum, Mode::Volume];
    for (kind, mode) in TYPES.into_iter().zip(modes) {
        sweep(device, 8, |random, extent| {
            let fields = vec![quantised(hills(random, extent, 1), kind)];
            Scene {
                mode,
                ..scene_of(random, fields)
            }
        })?;
    }
    Ok(())
}

pub(super) fn sources_of_different_types_and_orders(device: &Device) -> Check {
    sweep(device, 10, |random, extent| {
        let field = |(index, kind)| Field {
            order: if index == 0 {
                AxisOrder::default()
            } else {
                some_order(random)
            },
            // An offset must not reach the components that a source lacks.
            chain: Some(&[Stage::Sum]),
            ..quantised(hills(random, extent, 1 + 2 * (index % 2)), kind)
        };
        let fields = TYPES.into_iter().enumerate().map(field).collect();
        scene_of(random, fields)
    })
}

pub(super) fn snapshots_and_ranges_of_every_type_and_order(device: &Device) -> Check {
    let mut list = device.immediate_list()?;
    for seed in 0..18 {
        let random = &mut Random::new(seed as u64);
        let (kind, guard) = (TYPES[seed / 3], GUARDS[seed % 3]);
        let is_reordered = kind.0 != Scalar::I16;
        let field = Field {
            order: if is_reordered {
                some_order(random)
            } else {
                AxisOrder::default()
            },
            ..quantised(hills(random, [13, 9, 11], 1 + seed / 3 % 4), kind)
        };
        let brick = some_brick(random, field.extent);
        let volume = Volume::new(field.extent).brick(brick);
        let stored = Stored::new(device, &field, brick, guard)?;

        let expected = field.encode(&expected_snapshot(&field, brick, guard));
        let snapshot = Output::new(device, kind.0.bytes() as usize, expected.len())?;
        list.update_guard(&snapshot.buffer, &volume, &stored.source())?;
        let range = Output::new(device, 4, 8)?;
        list.min_max(&range.buffer, &volume, &stored.source())?;
        let expected_range = reference::min_max(&field, brick).map(|x| x as f32);
        snapshot
            .expect(&expected)
            .and(expect_equal(&range.read()?, &expected_range))
            .map_err(|it| it.given((&field, brick, guard)))?;
    }
    Ok(())
}
