//! Launch shapes, and the choices that all kernels built on `copy_rows.h` share.

use crate::error::check_limit;
use crate::{Argument, DeviceTraits, Launch, Plan, Region, Result, Variant};

pub(super) const WORD_BYTES: u64 = 16;

/// Ids of specialization constants.
const STREAMING: u32 = 0;
const MIDDLE_ALIGNMENT: u32 = 1;
pub(super) const ELEMENT_BYTES: u32 = 2;
pub(super) const ACCESS_BYTES: u32 = 3;

/// A multiple of the width of every CPU's vectors.
const VECTOR_ITEMS: u64 = 32;
/// CUDA's limit, which is the lowest.
const MAX_GROUP_DEPTH: u64 = 64;
const CPU_LINE_BYTES: u64 = 64;
const GPU_LINE_BYTES: u64 = 128;
/// Past this much traffic a CPU's cache would keep little of the output anyway.
const STREAMING_TRAFFIC_BYTES: u64 = 32 << 20;
/// The lines at a row's ends go through the cache, so shorter rows gain nothing from streaming.
const STREAMING_ROW_BYTES: u64 = 512;

/// How the middle of each row is stored.
#[derive(Clone, Copy)]
pub(super) struct Stores {
    streaming: bool,
    alignment: u64,
}

impl Stores {
    pub const PLAIN: Self = Self {
        streaming: false,
        alignment: WORD_BYTES,
    };

    pub fn choose(device: &DeviceTraits, destination: [u64; 3], traffic_bytes: u64) -> Self {
        let [row_bytes, rows, slices] = destination;
        let streaming = device.serial_groups
            && traffic_bytes >= STREAMING_TRAFFIC_BYTES
            && row_bytes >= STREAMING_ROW_BYTES;
        let one_row = (rows, slices) == (1, 1);
        let alignment = match device.serial_groups {
            true if streaming || one_row => CPU_LINE_BYTES,
            false if one_row => GPU_LINE_BYTES,
            _ => WORD_BYTES,
        };
        Self {
            streaming,
            alignment,
        }
    }

    pub fn constants(self) -> Vec<(u32, u64)> {
        vec![
            (STREAMING, self.streaming.into()),
            (MIDDLE_ALIGNMENT, self.alignment),
        ]
    }

    /// The work-items that the longest head or tail needs.
    pub fn edge_items(self, row_bytes: u64) -> u64 {
        row_bytes.min(self.alignment + WORD_BYTES - 1)
    }

    /// The work-items that a box needs when each moves one word.
    pub fn items(self, device: &DeviceTraits, [row_bytes, rows, slices]: [u64; 3]) -> [u64; 3] {
        let items = self.edge_items(row_bytes).max(row_bytes / WORD_BYTES);
        [whole_vectors(device, items), rows, slices]
    }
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
    /// The least number of work-items along each axis.
    pub items: [u64; 3],
}

impl Choice {
    pub fn plan(
        self,
        device: &DeviceTraits,
        arguments: Vec<Argument>,
        traffic: Traffic<'_>,
    ) -> Result<Plan> {
        let size = group_size(device, self.items);
        let count = [0, 1, 2].map(|axis| self.items[axis].div_ceil(size[axis]));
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
                arguments,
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

/// Long rows are cut into equal groups, and short ones are stacked, so that few work-items idle.
fn group_size(device: &DeviceTraits, [width, rows, slices]: [u64; 3]) -> [u64; 3] {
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
    [x, y, z]
}
