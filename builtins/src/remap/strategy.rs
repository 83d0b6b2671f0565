//! Chooses how a device moves the bytes of a remap. No choice changes the result.

use zerun_types::{Region, Scalar};

use super::{Regions, Request, interface};
use crate::registry::kernel_module;
use crate::{DeviceTraits, KernelModule, Variant};

static MODULE: KernelModule = kernel_module!("remap");

const fn variant(name: &'static str, chosen_when: &'static str) -> Variant {
    Variant {
        operation: "remap",
        name,
        module: &MODULE,
        entry_point: "remap",
        chosen_when,
    }
}

static LANES: Variant = variant("remap.lanes", "on a CPU otherwise, at any alignment");
static WINDOWS: Variant = Variant {
    module: &kernel_module!("remap_windows"),
    entry_point: "remap_windows",
    ..variant(
        "remap.windows",
        "on a CPU with AVX-512, for pixels of up to 4 bytes and filters up to cubic",
    )
};
static QUADS: Variant = variant(
    "remap.quads",
    "on a GPU, for small pixels, if maps and destination are aligned to four of them",
);
static PIXELS: Variant = variant(
    "remap.pixels",
    "on a GPU, if maps and images are aligned to their elements",
);
static BYTES: Variant = variant("remap.bytes", "on a GPU, at any alignment");
static CHANNEL_GROUPS: Variant = variant("remap.channel_groups", "for more than four channels");

pub(crate) static VARIANTS: &[&Variant] =
    &[&WINDOWS, &LANES, &QUADS, &PIXELS, &BYTES, &CHANNEL_GROUPS];

const CPU_GROUP_ITEMS: u64 = 1024;
/// A multiple of the lanes of every CPU.
const WIDEST_VECTOR: u64 = 32;
const LINE_BYTES: u64 = 64;
/// With its map and its source, a destination this large would not stay in a CPU's cache.
const STREAMING_BYTES: u64 = 8 << 20;
/// What a work-item of the kernel can hold of the destination.
const MOST_BLOCK_BYTES: u64 = 32;

/// How one row of taps is loaded.
#[derive(Clone, Copy)]
pub(super) struct Fetch {
    /// At least the bytes of the taps.
    pub run_bytes: u64,
    pub alignment: u64,
    /// Whether it takes the aligned words around the taps, and shifts them.
    pub realigned: bool,
}

pub(super) struct Strategy {
    pub variant: &'static Variant,
    pub reason: String,
    /// The columns and rows of pixels that one work-item covers.
    pub block: [u32; 2],
    pub group_size: [u32; 2],
    pub fetch: Fetch,
    pub map_alignment: u64,
    pub destination_alignment: u64,
    pub as_lanes: bool,
    /// Whether stores bypass the cache.
    pub streaming: bool,
    /// Whether it takes only some of a pixel's channels.
    pub in_groups: bool,
}

pub(super) fn choose(request: &Request, regions: &Regions, device: &DeviceTraits) -> Strategy {
    let mut strategy = if device.serial_groups {
        for_cpu(request, regions, device)
    } else {
        for_gpu(request, regions)
    };
    strategy.group_size = fit_group(strategy.group_size, device);
    strategy
}

fn fit_group([width, height]: [u32; 2], device: &DeviceTraits) -> [u32; 2] {
    let width = width.min(device.max_group_size);
    [width, height.min(device.max_group_size / width)]
}

/// `part` has the channels of one group. They lie apart from those of the next pixel, so no access
/// is wider than a pixel's share of them.
pub(super) fn for_channel_groups(
    part: &Request,
    regions: &Regions,
    device: &DeviceTraits,
) -> Strategy {
    let alignment = |image| match device.serial_groups {
        true => 1,
        false => usable_alignment(image, part, part.element_type.bytes()),
    };
    let (group_size, map_alignment) = match device.serial_groups {
        true => (cpu_group_size(part.size[0]), 1),
        false => ([16, 8], map_alignment(part, regions, 1)),
    };
    Strategy {
        variant: &CHANNEL_GROUPS,
        reason: CHANNEL_GROUPS.chosen_when.into(),
        block: [1, 1],
        group_size: fit_group(group_size, device),
        fetch: Fetch {
            run_bytes: part.taps() * part.pixel_bytes(),
            alignment: alignment(&regions.source),
            realigned: false,
        },
        map_alignment,
        destination_alignment: alignment(&regions.destination),
        as_lanes: device.serial_groups,
        streaming: false,
        in_groups: true,
    }
}

/// A CPU takes any access at any address, and a gather costs it one load for each lane, whatever
/// the size. So a row of taps is rounded up to the fewest loads.
fn for_cpu(request: &Request, regions: &Regions, device: &DeviceTraits) -> Strategy {
    let run_bytes = match request.taps() * request.pixel_bytes() {
        bytes @ ..=16 => bytes.next_power_of_two().max(4),
        bytes => bytes.next_multiple_of(16),
    };
    // Three elements are stored as one access only if each is aligned.
    let destination_alignment = match request.channels {
        3 => usable_alignment(&regions.destination, request, request.element_type.bytes()),
        _ => 1,
    };
    let (variant, reason) = match suits_windows(request, device) {
        true => (&WINDOWS, "a register holds 16 pixels of the source"),
        false => (
            &LANES,
            "the device runs work-items as the lanes of a vector",
        ),
    };
    Strategy {
        variant,
        reason: reason.into(),
        block: [1, 1],
        group_size: cpu_group_size(request.size[0]),
        fetch: Fetch {
            run_bytes,
            alignment: 1,
            realigned: false,
        },
        map_alignment: 1,
        destination_alignment,
        as_lanes: true,
        streaming: request.pixel_bytes() == 4
            && regions.destination.alignment(LINE_BYTES) == LINE_BYTES
            && regions.destination.bytes() >= STREAMING_BYTES,
        in_groups: false,
    }
}

/// Shuffles across two registers cost more than the loads that they save.
fn suits_windows(request: &Request, device: &DeviceTraits) -> bool {
    let ([width, height], pixel_bytes) = (request.source_size, request.pixel_bytes());
    device.wide_shuffles
        && device
            .max_group_size
            .is_multiple_of(interface::WINDOW_LANES)
        && pixel_bytes <= 4
        && request.taps() <= 4
        && request.taps() < height
        && width * pixel_bytes >= interface::MOST_WINDOW_BYTES.into()
}

/// A CPU streams along a row, which it cuts into equal parts. Only short rows share a group.
fn cpu_group_size(width: u64) -> [u32; 2] {
    let part = width.div_ceil(width.div_ceil(CPU_GROUP_ITEMS));
    let part = part.next_multiple_of(WIDEST_VECTOR);
    [part, CPU_GROUP_ITEMS / part].map(|items| items as u32)
}

/// A GPU needs aligned accesses, and several pixels to a work-item to hide their latency.
fn for_gpu(request: &Request, regions: &Regions) -> Strategy {
    let (taps, pixel_bytes) = (request.taps(), request.pixel_bytes());
    // Many taps of whole words load faster if adjacent work-items take adjacent pixels.
    let is_load_bound = taps == 4 && request.element_type == Scalar::F32;
    let wants_quads = 4 * pixel_bytes <= MOST_BLOCK_BYTES && taps < 8 && !is_load_bound;
    let quad_obstacle = obstacle(request, regions, 4).filter(|_| wants_quads);
    let (variant, reason) = match (misaligned_element(request, regions), quad_obstacle) {
        (Some(reason), _) => (&BYTES, reason),
        (None, Some(reason)) => (&PIXELS, reason),
        (None, None) if wants_quads => (&QUADS, "maps and destination are aligned".into()),
        (None, None) => (&PIXELS, "wider accesses would gain nothing".into()),
    };
    // A warp covers a tile, so that its taps lie in few cache lines whichever way the map turns.
    let (block, group_size) = match taps {
        _ if std::ptr::eq(variant, &QUADS) => ([4, 1], [8, 16]),
        8 => ([1, 1], [16, 8]),
        _ => (
            [
                1,
                (MOST_BLOCK_BYTES / (taps * pixel_bytes)).clamp(1, 4) as u32,
            ],
            [16, 8],
        ),
    };
    let columns = u64::from(block[0]);
    let widest_store = widest_access(columns * pixel_bytes);
    Strategy {
        variant,
        reason,
        block,
        group_size,
        fetch: gpu_fetch(request, &regions.source),
        map_alignment: map_alignment(request, regions, columns),
        destination_alignment: usable_alignment(&regions.destination, request, widest_store),
        as_lanes: false,
        streaming: false,
        in_groups: false,
    }
}

fn gpu_fetch(request: &Request, source: &Region) -> Fetch {
    let tap_bytes = request.taps() * request.pixel_bytes();
    let alignment = usable_alignment(source, request, widest_access(request.pixel_bytes()));
    // The first word may start up to `4 - alignment` bytes early, but never before the source.
    let words = (tap_bytes + 4u64.saturating_sub(alignment)).div_ceil(4);
    let realigned = source.start().0.is_multiple_of(4) && words < tap_bytes / alignment;
    Fetch {
        run_bytes: if realigned { 4 * words } else { tap_bytes },
        alignment,
        realigned,
    }
}

/// The largest power of two up to 16 that divides `bytes`.
fn widest_access(bytes: u64) -> u64 {
    1 << (bytes | 16).trailing_zeros()
}

/// The alignment of an image up to `most`, or 1 if it is less than that of an element.
fn usable_alignment(image: &Region, request: &Request, most: u64) -> u64 {
    let alignment = image.alignment(most);
    if alignment < request.element_type.bytes() {
        1
    } else {
        alignment
    }
}

/// The widest access to `columns` pixels of a region that has the destination's width.
fn access_to(region: &Region, request: &Request, columns: u64) -> u64 {
    widest_access(columns * region.extent()[0] / request.size[0])
}

/// One constant serves both maps, so it is the alignment of the one that falls short, if any does.
fn map_alignment(request: &Request, regions: &Regions, columns: u64) -> u64 {
    let widest = access_to(&regions.map, request, columns);
    let falls_short = |map: &&Region| map.alignment(16) < access_to(map, request, columns);
    let alignments = regions
        .maps()
        .filter(falls_short)
        .map(|map| map.alignment(16));
    alignments.fold(widest, u64::min)
}

/// What keeps `columns` pixels of the maps or the destination from moving in the widest accesses.
fn obstacle(request: &Request, regions: &Regions, columns: u64) -> Option<String> {
    let mut regions = regions.maps().chain([&regions.destination]);
    regions.find_map(|region| region.misalignment(access_to(region, request, columns)))
}

fn misaligned_element(request: &Request, regions: &Regions) -> Option<String> {
    let element_bytes = request.element_type.bytes();
    let images = [&regions.source, &regions.destination].map(|image| (image, element_bytes));
    let maps = regions.maps().map(|map| (map, request.map.element_bytes()));
    let mut regions = images.into_iter().chain(maps);
    regions.find_map(|(region, bytes)| region.misalignment(bytes))
}
