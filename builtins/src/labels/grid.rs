//! How the steps of a launch are divided among groups.

use zerun_types::Region;

use super::interface::{self, constant};
use crate::DeviceTraits;

const MOST_GROUPS: u64 = 1 << 30;
const LINE_BYTES: u64 = 64;
/// An output this large would not stay in a CPU's cache.
const STREAMING_BYTES: u64 = 16 << 20;

/// The most chunks that the table is cut into for counting.
const CHUNKS: u64 = interface::CHUNKS as u64;

/// The specialization constant for the least words in a chunk. On a CPU the lanes take a chunk
/// each, and at a power of two they would evict each other's cache lines.
pub(crate) fn chunk_constant(device: &DeviceTraits) -> (u32, u64) {
    (
        constant::LEAST_CHUNK_WORDS,
        if device.serial_groups { 264 } else { 8 },
    )
}

/// Whether stores of 32-bit ids to `output` should bypass the cache.
pub(crate) fn streams(device: &DeviceTraits, output: &Region) -> bool {
    device.serial_groups
        && output.alignment(LINE_BYTES) == LINE_BYTES
        && output.bytes() >= STREAMING_BYTES
}

#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub group_size: u32,
    pub groups: u32,
    /// The steps of one group.
    pub share: u64,
}

impl Grid {
    /// The fastest way through `steps`.
    pub fn dense(device: &DeviceTraits, steps: u64) -> Self {
        // Long shares stream better, as long as there are enough for every core.
        let cpu_share = (steps / 256).clamp(512, 4096) as u32;
        Self::new(device, steps, [16, cpu_share], 32)
    }

    /// Few groups, which cost little when there turns out to be nothing to do.
    pub fn sparse(device: &DeviceTraits, steps: u64) -> Self {
        Self::new(device, steps, [16, 32 << 10], 8)
    }

    /// For steps that branch too much for vectors, so that a CPU's group is one work-item.
    pub fn branching(device: &DeviceTraits, steps: u64) -> Self {
        Self::new(device, steps, [1, 1024], 128)
    }

    /// Groups of one work-item, each of which takes `share` steps.
    pub fn serial(steps: u64, share: u64) -> Self {
        Self {
            group_size: 1,
            groups: steps.div_ceil(share).max(1) as u32,
            share,
        }
    }

    /// For a step to each bit of a table. A CPU's group takes one word at a time.
    pub fn of_words(device: &DeviceTraits, bits: u64) -> Self {
        Self::new(device, bits, [32, 2048], 32)
    }

    /// Each vector of a CPU's group passes over the whole share. So the group is narrow, and the
    /// share stays in the cache.
    fn new(
        device: &DeviceTraits,
        steps: u64,
        [cpu_group, cpu_share]: [u32; 2],
        groups_per_gpu_unit: u64,
    ) -> Self {
        let gpu_groups = groups_per_gpu_unit * u64::from(device.compute_units);
        let (group_size, share) = match device.serial_groups {
            true => (cpu_group, cpu_share.into()),
            false => (256, steps.div_ceil(gpu_groups)),
        };
        let group_size = device.max_group_size.min(group_size);
        let share = share
            .max(steps / MOST_GROUPS + 1)
            .next_multiple_of(group_size.into());
        let groups = steps.div_ceil(share).max(1) as u32;
        Self {
            group_size,
            groups,
            share,
        }
    }

    /// A work-item for each chunk that a table of up to `words` can have.
    pub fn of_chunks(device: &DeviceTraits, words: u64) -> Self {
        let chunks = words.div_ceil(chunk_constant(device).1).clamp(1, CHUNKS) as u32;
        let group_size = device.max_group_size.min(128);
        Self {
            group_size,
            groups: chunks.div_ceil(group_size),
            share: 0,
        }
    }
}
