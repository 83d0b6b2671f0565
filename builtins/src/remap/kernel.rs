//! The constants and arguments of `kernels/remap.cl`.

use bytemuck::NoUninit;
use zerun_types::{Address, Region};

use super::strategy::{self, Strategy};
use super::{Map, Regions, Request};
use crate::{Argument, DeviceTraits, Launch};

/// The kernel clamps positions to this, the last float from which all integers below are exact.
const FARTHEST_POSITION: u64 = 1 << 24;

pub(super) const CHANNELS_AT_ONCE: u32 = 4;

#[repr(C)]
#[derive(Clone, Copy, NoUninit)]
struct Layout {
    /// Of the source, the destination, the map and the second map.
    pitch_bytes: [u64; 4],
    source_size: [u32; 2],
    size: [u32; 2],
    inside_end: [f32; 2],
    border_pixel: [u32; 4],
    zero: u32,
    pixel_pitch_bytes: u32,
}

mirrors!(
    Layout,
    "remap.cl",
    Layout,
    pitch_bytes = source_pitch_bytes..second_map_pitch_bytes,
    source_size = source_width..source_height,
    size = width..height,
    inside_end = inside_right..inside_bottom
);

pub(super) fn launch(
    request: &Request,
    regions: &Regions,
    strategy: Strategy,
    border_pixel: [u32; 4],
) -> Launch {
    let second_map = regions.second_map.unwrap_or(regions.map);
    let in_order = [regions.source, regions.destination, regions.map, second_map];
    let size = request.size.map(|side| side as u32);
    let layout = Layout {
        pitch_bytes: in_order.map(|region| region.row_pitch()),
        source_size: request.source_size.map(|side| side as u32),
        size,
        inside_end: inside_end(request, strategy.fetch.run_bytes),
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
        constants: (0..).zip(constants(request, regions, &strategy)).collect(),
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

/// In the order of their ids in `kernels/remap/settings.h`.
fn constants(request: &Request, regions: &Regions, strategy: &Strategy) -> [u64; 18] {
    let map_form = match request.map {
        Map::Pairs(_) => 0,
        Map::Planes { .. } => 1,
        Map::Whole(_) => 2,
        Map::FixedPoint { .. } => 3,
    };
    // Some CPUs gather with signed offsets.
    let long_offsets = i32::try_from(regions.source.hull().bytes).is_err();
    [
        request.taps(),
        request.element_type as u64,
        request.channels.into(),
        map_form,
        request.sampling.border as u64,
        request.is_on_grid().into(),
        request.sampling.relative.into(),
        strategy.block[0].into(),
        strategy.block[1].into(),
        strategy.fetch.alignment,
        strategy.map_alignment,
        strategy.destination_alignment,
        strategy.fetch.run_bytes,
        strategy.fetch.realigned.into(),
        long_offsets.into(),
        strategy.as_lanes.into(),
        strategy.streaming.into(),
        strategy.in_groups.into(),
    ]
}
