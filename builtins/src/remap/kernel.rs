//! The constants and arguments of `kernels/remap.cl`.

use zerun_types::{Address, Region, Scalar};

use super::interface::{self, constant};
use super::strategy::{self, Strategy};
use super::{Border, Map, Regions, Request};
use crate::{Argument, DeviceTraits, Launch};

/// The kernel clamps positions to this, the last float from which all integers below are exact.
const FARTHEST_POSITION: u64 = 1 << 24;

pub(super) const CHANNELS_AT_ONCE: u32 = 4;

pub(super) fn launch(
    request: &Request,
    regions: &Regions,
    strategy: Strategy,
    border_pixel: [u32; 4],
) -> Launch {
    let second_map = regions.second_map.unwrap_or(regions.map);
    let in_order = [regions.source, regions.destination, regions.map, second_map];
    let size = request.size.map(|side| side as u32);
    let [inside_right, inside_bottom] = inside_end(request, strategy.fetch.run_bytes);
    let layout = interface::Layout {
        source_pitch_bytes: regions.source.row_pitch(),
        destination_pitch_bytes: regions.destination.row_pitch(),
        map_pitch_bytes: regions.map.row_pitch(),
        second_map_pitch_bytes: second_map.row_pitch(),
        source_width: request.source_size[0] as i32,
        source_height: request.source_size[1] as i32,
        width: size[0].cast_signed(),
        height: size[1].cast_signed(),
        inside_right,
        inside_bottom,
        border_pixel,
        zero: 0,
        pixel_pitch_bytes: (regions.source.extent()[0] / request.source_size[0]) as u32,
    };
    let pointers = in_order.map(|region| Argument::Pointer(region.start()));
    let groups =
        |axis: usize| size[axis].div_ceil(strategy.group_size[axis] * strategy.block[axis]);
    let read_bytes: u64 = regions.inputs().map(Region::bytes).sum();
    Launch {
        variant: strategy.variant,
        constants: constants(request, regions, &strategy),
        group_size: [strategy.group_size[0], strategy.group_size[1], 1],
        group_count: [groups(0), groups(1), 1],
        arguments: pointers
            .into_iter()
            .chain([Argument::value(layout)])
            .collect(),
        traffic_bytes: read_bytes + regions.destination.bytes(),
        reason: strategy.reason,
    }
}

/// One launch for all whole groups of channels, and one for any that are left.
pub(super) fn launches_in_groups(
    request: &Request,
    regions: &Regions,
    device: &DeviceTraits,
    border_pixel: [u32; 4],
) -> Vec<Launch> {
    let (groups, rest) = (
        request.channels / CHANNELS_AT_ONCE,
        request.channels % CHANNELS_AT_ONCE,
    );
    let part = |(first, channels, groups): (u32, u32, u32)| {
        let part = request.of_channels(channels);
        let strategy = strategy::for_channel_groups(&part, regions, device);
        let mut launch = launch(&part, regions, strategy, border_pixel);
        let to_first = u64::from(first) * request.element_type.bytes();
        for (argument, image) in launch
            .arguments
            .iter_mut()
            .zip([regions.source, regions.destination])
        {
            *argument = Argument::Pointer(Address(image.start().0 + to_first));
        }
        launch.group_count[2] = groups;
        launch.traffic_bytes =
            launch.traffic_bytes / u64::from(request.channels) * u64::from(channels * groups);
        launch
    };
    let parts = [
        (0, CHANNELS_AT_ONCE, groups),
        (request.channels - rest, rest, 1),
    ];
    parts
        .into_iter()
        .filter(|part| part.1 > 0)
        .map(part)
        .collect()
}

/// The least x and y from which the runs of taps would reach past the source's edge.
fn inside_end(request: &Request, run_bytes: u64) -> [f32; 2] {
    let [width, height] = request.source_size;
    let taps = request.taps();
    let run_pixels = run_bytes.div_ceil(request.pixel_bytes());
    [(width, run_pixels), (height, taps)].map(|(size, span)| {
        let first_taps = (size + 1).saturating_sub(span);
        (first_taps + (taps - 1) / 2).min(FARTHEST_POSITION) as f32
    })
}

fn constants(request: &Request, regions: &Regions, strategy: &Strategy) -> Vec<(u32, u64)> {
    let element_type = match request.element_type {
        Scalar::U8 => interface::U8,
        Scalar::U16 => interface::U16,
        Scalar::I16 => interface::I16,
        Scalar::I32 => interface::I32,
        Scalar::U32 => interface::U32,
        _ => interface::F32,
    };
    let map_form = match request.map {
        Map::Pairs(_) => interface::FLOAT_PAIRS,
        Map::Planes { .. } => interface::FLOAT_PLANES,
        Map::Whole(_) => interface::WHOLE_PAIRS,
        Map::FixedPoint { .. } => interface::FIXED_POINT,
    };
    let border = match request.sampling.border {
        Border::Constant => interface::CONSTANT,
        Border::Replicate => interface::REPLICATE,
        Border::Reflect => interface::REFLECT,
        Border::Reflect101 => interface::REFLECT_101,
        Border::Wrap => interface::WRAP,
        Border::Transparent => interface::TRANSPARENT,
    };
    // Some CPUs gather with signed offsets.
    let long_offsets = i32::try_from(regions.source.hull().bytes).is_err();
    vec![
        (constant::TAPS, request.taps()),
        (constant::TYPE, element_type.into()),
        (constant::CHANNELS, request.channels.into()),
        (constant::MAP_FORM, map_form.into()),
        (constant::BORDER, border.into()),
        (constant::GRID_32, request.is_on_grid().into()),
        (constant::RELATIVE, request.sampling.relative.into()),
        (constant::COLUMNS, strategy.block[0].into()),
        (constant::ROWS, strategy.block[1].into()),
        (constant::SOURCE_ALIGNMENT, strategy.fetch.alignment),
        (constant::MAP_ALIGNMENT, strategy.map_alignment),
        (
            constant::DESTINATION_ALIGNMENT,
            strategy.destination_alignment,
        ),
        (constant::RUN_BYTES, strategy.fetch.run_bytes),
        (constant::REALIGN, strategy.fetch.realigned.into()),
        (constant::LONG_OFFSETS, long_offsets.into()),
        (constant::AS_LANES, strategy.as_lanes.into()),
        (constant::STREAMING, strategy.streaming.into()),
        (constant::IN_GROUPS, strategy.in_groups.into()),
    ]
}
