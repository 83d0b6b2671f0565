//! Launch shapes, and the choices that copies, fills and image copies share.

use zerun_types::{Region, Result, check_limit};

use super::interface::{self, constant};
use crate::{Argument, DeviceTraits, Launch, Plan, Variant};

pub(super) const WORD_BYTES: u64 = interface::WORD_BYTES as u64;

/// A multiple of the width of every CPU's vectors.
pub(super) const VECTOR_ITEMS: u64 = 32;
/// CUDA's limit, which is the lowest.
const MAX_GROUP_DEPTH: u64 = 64;
const CPU_LINE_BYTES: u64 = 64;
const GPU_LINE_BYTES: u64 = 128;
/// What one group of `copy_serial.cl` copies.
pub(super) const SERIAL_GROUP_BYTES: u64 = interface::BOX_PART_BYTES as u64;
/// Past this much traffic a CPU's cache would keep little of the output anyway.
const STREAMING_TRAFFIC_BYTES: u64 = 32 << 20;
/// The lines at a row's ends go through the cache, so shorter rows gain nothing from streaming.
const STREAMING_ROW_BYTES: u64 = 512;

/// Whether work with this much traffic, in rows this long, should store past the cache.
pub(super) fn streams(device: &DeviceTraits, row_bytes: u64, traffic_bytes: u64) -> bool {
    device.serial_groups
        && traffic_bytes >= STREAMING_TRAFFIC_BYTES
        && row_bytes >= STREAMING_ROW_BYTES
}

/// Rows that are split into a head, a middle and a tail, as `copy_rows.h` describes.
#[derive(Clone, Copy)]
pub(super) struct SplitRows {
    extent: [u64; 3],
    middle_alignment: u64,
}

impl SplitRows {
    /// A lone row can afford a long head, to start its middle on a cache line.
    pub fn new(device: &DeviceTraits, extent: [u64; 3]) -> Self {
        let middle_alignment = match extent {
            [_, 1, 1] if device.serial_groups => CPU_LINE_BYTES,
            [_, 1, 1] => GPU_LINE_BYTES,
            _ => WORD_BYTES,
        };
        Self {
            extent,
            middle_alignment,
        }
    }

    pub fn at_words(extent: [u64; 3]) -> Self {
        Self {
            extent,
            middle_alignment: WORD_BYTES,
        }
    }

    pub fn constant(self) -> (u32, u64) {
        (constant::MIDDLE_ALIGNMENT, self.middle_alignment)
    }

    /// Enough work-items for the longest head or tail, and one for each `words_each` words.
    pub fn items(self, device: &DeviceTraits, words_each: u64) -> [u64; 3] {
        let [row_bytes, rows, slices] = self.extent;
        let for_edges = row_bytes.min(self.middle_alignment + WORD_BYTES - 1);
        let for_middle = (row_bytes / WORD_BYTES).div_ceil(words_each);
        [
            whole_vectors(device, for_edges.max(for_middle)),
            rows,
            slices,
        ]
    }
}

/// The groups of `copy_serial.cl` for a box of bytes whose rows go in parts of `part_bytes`, and
/// the argument that tells them how many rows to take.
pub(super) fn serial_groups(
    [row_bytes, rows, slices]: [u64; 3],
    part_bytes: u64,
) -> (Shape, Argument) {
    let rows_per_group = (SERIAL_GROUP_BYTES / row_bytes.min(part_bytes)).max(1);
    let shape = Shape {
        group_size: [1; 3],
        items: [
            row_bytes.div_ceil(part_bytes),
            rows.div_ceil(rows_per_group),
            slices,
        ],
    };
    (shape, Argument::value(rows_per_group as u32))
}

/// On a CPU, accesses are wide only when no vector of work-items spans two rows.
pub(super) fn whole_vectors(device: &DeviceTraits, row_items: u64) -> u64 {
    if device.serial_groups {
        row_items.next_multiple_of(VECTOR_ITEMS)
    } else {
        row_items
    }
}

/// A variant, and how it is to be launched.
pub(super) struct Choice {
    pub variant: &'static Variant,
    pub reason: String,
    pub constants: Vec<(u32, u64)>,
    pub shape: Shape,
    pub arguments: Vec<Argument>,
}

impl Choice {
    pub fn plan(self, traffic: Traffic<'_>) -> Result<Plan> {
        let Shape {
            group_size: size,
            items,
        } = self.shape;
        let count = [0, 1, 2].map(|axis| items[axis].div_ceil(size[axis]));
        for groups in count {
            check_limit("the number of groups on an axis", groups, u32::MAX.into())?;
        }
        Ok(Plan {
            launches: vec![Launch {
                variant: self.variant,
                reason: self.reason,
                constants: self.constants,
                group_size: size.map(|items| items as u32),
                group_count: count.map(|groups| groups as u32),
                arguments: self.arguments,
                traffic_bytes: traffic.bytes,
            }],
            reads: traffic.read.map(Region::hull).into_iter().collect(),
            writes: traffic.written.map(Region::hull).into_iter().collect(),
            ..Plan::default()
        })
    }
}

/// The memory that a launch touches. Images count only towards `bytes`.
pub(super) struct Traffic<'a> {
    pub read: Option<&'a Region>,
    pub written: Option<&'a Region>,
    pub bytes: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub group_size: [u64; 3],
    /// The least number of work-items along each axis.
    pub items: [u64; 3],
}

impl Shape {
    /// Cuts long rows into equal groups and stacks short ones, so that few work-items idle.
    pub fn over(device: &DeviceTraits, items @ [width, rows, slices]: [u64; 3]) -> Self {
        let wanted = if device.serial_groups { 1024 } else { 256 };
        let most = u64::from(device.max_group_size.min(wanted));
        let x = if width <= most {
            width
        } else {
            let share = width.div_ceil(width.div_ceil(most));
            share.next_multiple_of(VECTOR_ITEMS).min(most)
        };
        let y = rows.min(most / x);
        let z = slices.min(most / (x * y)).min(MAX_GROUP_DEPTH);
        Self {
            group_size: [x, y, z],
            items,
        }
    }
}
