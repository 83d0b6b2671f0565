//! Copies and fills of memory and of images.

use level_zero_sys::*;
use zerun_builtins::copy::MAX_PATTERN_BYTES;
use zerun_core::{Address, AllocationRequest, Dependencies, ImageRegion, MemoryKind, Span, View};
use zerun_types::Region;

use super::{CommandList, Context, Image, commands};
use crate::abi::{Events, NoExtension, PitchedRegion, array};
use crate::error::{Result, ensure};

/// Memory that ends with the allocation that holds `start`, if one does.
fn view(list: &CommandList, start: Address, row_pitch: u32, slice_pitch: u32) -> View {
    View {
        row_pitch: row_pitch.into(),
        slice_pitch: slice_pitch.into(),
        ..list.context.core.room_at(start).into()
    }
}

fn copy_box(
    list: &CommandList,
    destination: View,
    source: View,
    extent: [u64; 3],
    events: Events,
) -> Result<()> {
    // SAFETY: the program keeps the memory alive and orders its uses.
    list.append(events, |list, order| unsafe {
        list.append_copy(destination, source, extent, order)
    })
}

fn copy_bytes(
    list: &CommandList,
    destination: Address,
    source: Span,
    size: usize,
    events: Events,
) -> Result<()> {
    if destination == source.start {
        return commands::barrier(list, events);
    }
    let (destination, extent) = (view(list, destination, 0, 0), [size as u64, 1, 1]);
    copy_box(list, destination, source.into(), extent, events)
}

pub(crate) fn copy(
    list: &CommandList,
    destination: Address,
    source: Address,
    size: usize,
    events: Events,
) -> Result<()> {
    let source = list.context.core.room_at(source);
    copy_bytes(list, destination, source, size, events)
}

pub(crate) fn copy_extended(
    list: &CommandList,
    destination: Address,
    source: Address,
    size: usize,
    _: NoExtension,
    events: Events,
) -> Result<()> {
    copy(list, destination, source, size, events)
}

/// All contexts share one address space, so only the source's allocation is looked up elsewhere.
pub(crate) fn copy_from_context(
    list: &CommandList,
    destination: Address,
    source_context: &Context,
    source: Address,
    size: usize,
    events: Events,
) -> Result<()> {
    if let Some(allocation) = source_context.core.find(source)
        && !allocation.is_host_accessible()
    {
        let device = &list.device.core;
        device.check_reaches("the source", allocation.device())?;
    }
    let source = source_context.core.room_at(source);
    copy_bytes(list, destination, source, size, events)
}

impl PitchedRegion {
    /// A depth of 0 means one slice.
    fn extent(&self) -> [u64; 3] {
        let region = self.region;
        [region.width, region.height, region.depth.max(1)].map(u64::from)
    }

    fn view(&self, list: &CommandList) -> View {
        let (region, extent) = (self.region, self.extent());
        let origin = [region.originX, region.originY, region.originZ].map(u64::from);
        let mut view = view(list, self.start, self.row_pitch, self.slice_pitch);
        if region.depth == 0 {
            view.slice_pitch = 0;
            return view.at([origin[0], origin[1], 0], extent);
        }
        view.at(origin, extent)
    }
}

pub(crate) fn copy_region(
    list: &CommandList,
    destination: PitchedRegion,
    source: PitchedRegion,
    events: Events,
) -> Result<()> {
    let (extent, theirs) = (destination.extent(), source.extent());
    ensure!(
        extent == theirs,
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "the destination region is {extent:?} but the source region is {theirs:?}"
    );
    copy_box(
        list,
        destination.view(list),
        source.view(list),
        extent,
        events,
    )
}

pub(crate) fn fill(
    list: &CommandList,
    destination: Address,
    pattern: Address,
    pattern_size: usize,
    size: usize,
    events: Events,
) -> Result<()> {
    ensure!(
        pattern_size.is_power_of_two(),
        ZE_RESULT_ERROR_INVALID_SIZE,
        "pattern_size is {pattern_size}, but must be a power of two"
    );
    ensure!(
        size.is_multiple_of(pattern_size),
        ZE_RESULT_ERROR_INVALID_SIZE,
        "size is {size}, which is no multiple of pattern_size, {pattern_size}"
    );
    // SAFETY: the pattern is host memory of this size.
    let pattern = unsafe { array(pattern.0 as *const u8, pattern_size, "pattern") }?;
    let room = list.context.core.room_at(destination);
    if pattern_size > MAX_PATTERN_BYTES {
        return fill_by_doubling(list, room, pattern, size as u64, events);
    }
    // SAFETY: the program keeps the memory alive and orders its uses.
    list.append(events, |list, order| unsafe {
        list.append_fill(room, pattern, size as u64, order)
    })
}

/// Intel's driver takes patterns past its stated limit, so they are copied in and then doubled.
fn fill_by_doubling(
    list: &CommandList,
    room: Span,
    pattern: &[u8],
    bytes: u64,
    events: Events,
) -> Result<()> {
    Region::linear("the destination", room, 1, bytes)?;
    let (device, period) = (&list.device.core, pattern.len() as u64);
    let first = list
        .context
        .core
        .allocate(device, AllocationRequest::new(MemoryKind::Host, period))?;
    // SAFETY: the allocation is new and as long as the pattern.
    unsafe { device.write(first.span().start, pattern) }?;
    list.append_several(events, |list| {
        let (mut source, mut filled) = (first.span(), 0);
        while filled < bytes {
            let extent = [filled.max(period).min(bytes - filled), 1, 1];
            let rest = View {
                offset: filled,
                ..room.into()
            };
            // SAFETY: the program keeps the memory alive and orders its uses.
            unsafe { list.append_copy(rest, source.into(), extent, Dependencies::default()) }?;
            (source, filled) = (room, filled + extent[0]);
        }
        Ok(())
    })
}

pub(crate) fn fill_extended(
    list: &CommandList,
    destination: Address,
    pattern: Address,
    pattern_size: usize,
    size: usize,
    _: NoExtension,
    events: Events,
) -> Result<()> {
    fill(list, destination, pattern, pattern_size, size, events)
}

type Texels<'a> = Option<&'a ze_image_region_t>;

pub(crate) fn copy_image(
    list: &CommandList,
    destination: &Image,
    source: &Image,
    events: Events,
) -> Result<()> {
    copy_image_region(list, destination, source, None, None, events)
}

pub(crate) fn copy_image_region(
    list: &CommandList,
    destination: &Image,
    source: &Image,
    destination_texels: Texels,
    source_texels: Texels,
    events: Events,
) -> Result<()> {
    let (to, from) = (
        destination.region(destination_texels),
        source.region(source_texels),
    );
    list.append(events, |list, order| {
        list.append_image_copy(to, from, order)
    })
}

/// The layers of a 1D array are rows to Level Zero and slices to the core.
fn view_of(
    list: &CommandList,
    texels: &ImageRegion,
    start: Address,
    row_pitch: u32,
    slice_pitch: u32,
) -> View {
    match texels.image.shape().kind {
        zerun_core::ImageKind::D1Array => view(list, start, 0, row_pitch.max(slice_pitch)),
        _ => view(list, start, row_pitch, slice_pitch),
    }
}

pub(crate) fn image_to_memory(
    list: &CommandList,
    destination: Address,
    source: &Image,
    texels: Texels,
    events: Events,
) -> Result<()> {
    image_to_pitched_memory(list, destination, source, texels, 0, 0, events)
}

pub(crate) fn image_to_pitched_memory(
    list: &CommandList,
    destination: Address,
    source: &Image,
    texels: Texels,
    row_pitch: u32,
    slice_pitch: u32,
    events: Events,
) -> Result<()> {
    let from = source.region(texels);
    let to = view_of(list, &from, destination, row_pitch, slice_pitch);
    // SAFETY: the program keeps the memory alive and orders its uses.
    list.append(events, |list, order| unsafe {
        list.append_copy_from_image(to, from, order)
    })
}

pub(crate) fn memory_to_image(
    list: &CommandList,
    destination: &Image,
    source: Address,
    texels: Texels,
    events: Events,
) -> Result<()> {
    pitched_memory_to_image(list, destination, source, texels, 0, 0, events)
}

pub(crate) fn pitched_memory_to_image(
    list: &CommandList,
    destination: &Image,
    source: Address,
    texels: Texels,
    row_pitch: u32,
    slice_pitch: u32,
    events: Events,
) -> Result<()> {
    let to = destination.region(texels);
    let from = view_of(list, &to, source, row_pitch, slice_pitch);
    // SAFETY: the program keeps the memory alive and orders its uses.
    list.append(events, |list, order| unsafe {
        list.append_copy_to_image(to, from, order)
    })
}
