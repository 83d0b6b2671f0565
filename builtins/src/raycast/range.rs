//! The least and greatest value of a source: for the caller, or as the range to draw with.

use std::slice;

use zerun_types::{Region, Result, View};

use super::source::{Field, constants_for};
use super::style::ROUND_UP;
use super::vector::{padded, signed};
use super::{Brick, LARGEST_GROUP, Source, Volume, interface, launch_over, row_group};
use crate::registry::kernel_module;
use crate::{Argument, DeviceTraits, KernelModule, Launch, Plan, Variant};

static MODULE: KernelModule = kernel_module!("raycast_range");

pub(super) static SCAN: Variant = Variant {
    operation: "min_max",
    name: "min_max_scan",
    module: &MODULE,
    entry_point: "raycast_scan_range",
    chosen_when: "always: the first step",
};

pub(super) static JOIN: Variant = Variant {
    operation: "min_max",
    name: "min_max_join",
    module: &MODULE,
    entry_point: "raycast_join_ranges",
    chosen_when: "always: the second step",
};

pub(super) static FIT_RANGES: Variant = Variant {
    operation: "raycast",
    name: "raycast_fit_ranges",
    module: &MODULE,
    entry_point: "raycast_fit_ranges",
    chosen_when: "a source has no range, so min_max measures one",
};

const RANGE_BYTES: u64 = 8;
/// About what one group scans. On a CPU, all vectors of the group find it in the cache.
const GROUP_BYTES: u32 = 64 << 10;

/// Writes two f32 to `result`: the least and greatest finite value of the source's chain over the
/// brick, or +∞ and −∞ if there is none.
pub fn min_max(
    device: &DeviceTraits,
    volume: &Volume,
    source: &Source<'_>,
    result: View,
) -> Result<Plan> {
    volume.check()?;
    let field = Field::new(volume, source)?;
    let output = Region::new("the result", result, RANGE_BYTES, [1; 3])?;
    output.check_alignment(4)?;
    output.check_apart(&field.region)?;
    let mut plan = Plan {
        reads: vec![field.region.hull()],
        writes: vec![output.hull()],
        ..Plan::default()
    };
    let result = Argument::Pointer(output.start());
    measure(&mut plan, device, &volume.brick, &field, result);
    Ok(plan)
}

/// Measures the sources that have no range. Gives the offset in scratch memory of a copy of the
/// `described` sources with those ranges filled in, or `None` if all have one.
pub(super) fn fit_ranges(
    plan: &mut Plan,
    device: &DeviceTraits,
    brick: &Brick,
    fields: &[Field<'_>],
    described: Argument,
) -> Option<u64> {
    if fields.iter().all(|field| field.style.range.is_some()) {
        return None;
    }
    let count = fields.len() as u32;
    let ranges = plan.add_scratch(u64::from(count) * RANGE_BYTES);
    let mut measured = 0_u32;
    for (index, field) in (0..).zip(fields) {
        if field.style.range.is_none() {
            let result = Argument::Scratch(ranges + index * RANGE_BYTES);
            measure(plan, device, brick, field, result);
            measured |= 1 << index;
        }
    }
    let fitted = plan.add_scratch((fields.len() * size_of::<interface::Source>()) as u64);
    let arguments = vec![
        Argument::Scratch(fitted),
        described,
        Argument::Scratch(ranges),
        Argument::value(count),
        Argument::value(measured),
        Argument::value(ROUND_UP),
    ];
    let launch = launch_over(device, &FIT_RANGES, [count, 1, 1], arguments);
    plan.launches.push(launch);
    Some(fitted)
}

fn measure(
    plan: &mut Plan,
    device: &DeviceTraits,
    brick: &Brick,
    field: &Field<'_>,
    result: Argument,
) {
    let [width, rows, slices] = brick.extent;
    let row_bytes = width * field.voxel_bytes() as u32;
    let rows_per_group = GROUP_BYTES.div_ceil(row_bytes);
    let group_count = [rows.div_ceil(rows_per_group), slices, 1];
    let groups = u64::from(group_count[0]) * u64::from(slices);
    let ranges = Argument::Scratch(plan.add_scratch(groups * RANGE_BYTES));
    let described = field.values(plan);
    let arguments = vec![
        ranges.clone(),
        Argument::Table(0),
        Argument::Table(plan.add_table(&[described]).into()),
        Argument::value(interface::Scan {
            first: padded(field.place_of(brick)),
            extent: signed(brick.extent),
            rows_per_group: rows_per_group.cast_signed(),
            padding: [0; 3],
        }),
        Argument::Pointer(field.region.start()),
    ];
    let group = row_group(device, if device.serial_groups { 1 } else { width });
    plan.launches.push(Launch {
        constants: constants_for(slice::from_ref(field)),
        group_count,
        traffic_bytes: u64::from(row_bytes) * u64::from(rows) * u64::from(slices),
        ..launch_over(device, &SCAN, [group, 1, 1], arguments)
    });
    let arguments = vec![result, ranges, Argument::value(groups)];
    let group = row_group(device, LARGEST_GROUP);
    plan.launches.push(Launch {
        traffic_bytes: (groups + 1) * RANGE_BYTES,
        ..launch_over(device, &JOIN, [group, 1, 1], arguments)
    });
}
