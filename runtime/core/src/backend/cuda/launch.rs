//! A launch on an NVIDIA GPU, as one or more grids.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use smallvec::SmallVec;
use zerun_spirv::StreamMemory;

use super::api as cu;
use super::code::Code;
use super::context::call;
use super::program::PtxModule;
use crate::error::{Result, invalid};

pub(super) const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
/// Enough for the longest range along any one axis.
const MAX_GRIDS: u64 = 1 << 17;
/// About as many as a GPU runs at once.
const MOST_BRIEF_GROUPS: u64 = 1024;

pub(super) struct PtxLaunch {
    pub code: Arc<Code>,
    pub group_size: [u32; 3],
    pub local_bytes: u32,
    pub grids: SmallVec<[Grid; 1]>,
    pub start: Start,
    pub kernel: usize,
    /// Holds the program-scope variables.
    pub module: Arc<PtxModule>,
}

pub(super) struct Grid {
    pub group_count: [u32; 3],
    /// Padded to whole words, as the kernel's parameter may be.
    pub arguments: Vec<u128>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    Plain,
    /// While the kernel before it ends, which hides about a microsecond. The code waits for that.
    Early,
    /// With all its groups together, since it has a barrier of them all.
    Cooperative,
}

/// The first group and the group count of each grid that a range takes.
pub(super) fn split(count: [u32; 3]) -> Result<impl Iterator<Item = ([u32; 3], [u32; 3])>> {
    let [x, y, z] = [0, 1, 2].map(|axis| u64::from(count[axis].div_ceil(MAX_GRID[axis])));
    if x * y * z > MAX_GRIDS {
        return Err(invalid!(
            "{count:?} groups are more than a GPU could ever run"
        ));
    }
    Ok((0..x * y * z).map(move |grid| {
        let place = [grid % x, grid / x % y, grid / x / y];
        let first = [0, 1, 2].map(|axis| place[axis] as u32 * MAX_GRID[axis]);
        (
            first,
            [0, 1, 2].map(|axis| MAX_GRID[axis].min(count[axis] - first[axis])),
        )
    }))
}

impl PtxLaunch {
    /// Once it has ended, the error if it trapped or failed an assertion.
    pub fn outcome(&self) -> Result<()> {
        self.module.outcome(self.kernel)
    }

    pub fn is_brief(&self) -> bool {
        let groups = |grid: &Grid| grid.group_count.map(u64::from).iter().product::<u64>();
        let is_small = |grid| groups(grid) <= MOST_BRIEF_GROUPS;
        !self.code.interface.loops && !self.prints() && self.grids.iter().all(is_small)
    }

    pub fn prints(&self) -> bool {
        self.code.interface.prints
    }

    pub fn is_cooperative(&self) -> bool {
        self.start == Start::Cooperative
    }

    /// # Safety
    /// The context is current, and the kernel is sound with these arguments and this memory.
    pub unsafe fn start(&self, stream: cu::CUstream, memory: StreamMemory) -> Result<()> {
        let (function, [width, height, depth]) = (self.code.function.0, self.group_size);
        self.grids.iter().try_for_each(|grid| {
            let ([x, y, z], arguments) = (grid.group_count, memory.lent_to(&grid.arguments));
            let (mut block, local) = (arguments.as_ptr() as *mut c_void, self.local_bytes);
            let early = cu::CUlaunchConfig {
                gridDim: grid.group_count,
                blockDim: self.group_size,
                sharedMemBytes: local,
                hStream: stream,
                attrs: &cu::CUlaunchAttribute {
                    id: cu::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                    value: [1, 0, 0, 0, 0, 0, 0, 0],
                },
                numAttrs: 1,
            };
            // SAFETY: the block is the kernel's one parameter, which the driver only copies.
            unsafe {
                match self.start {
                    Start::Plain => call!(cuLaunchKernel(
                        function,
                        x,
                        y,
                        z,
                        width,
                        height,
                        depth,
                        local,
                        stream,
                        &mut block,
                        null_mut()
                    )),
                    Start::Early => {
                        call!(cuLaunchKernelEx(&early, function, &mut block, null_mut()))
                    }
                    Start::Cooperative => call!(cuLaunchCooperativeKernel(
                        function, x, y, z, width, height, depth, local, stream, &mut block
                    )),
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grids_cover_the_range_once() {
        assert!(
            split([7, 65_535, 1])
                .unwrap()
                .eq([([0; 3], [7, 65_535, 1])])
        );
        let grids: Vec<_> = split([1, 65_536, 70_000]).unwrap().collect();
        let expected = [
            ([0, 0, 0], [1, 65_535, 65_535]),
            ([0, 65_535, 0], [1, 1, 65_535]),
            ([0, 0, 65_535], [1, 65_535, 4465]),
            ([0, 65_535, 65_535], [1, 1, 4465]),
        ];
        assert_eq!(grids, expected);
        let longest = split([u32::MAX, 1, 1]).unwrap();
        assert_eq!(longest.map(|(_, count)| count[0]).sum::<u32>(), u32::MAX);
        assert!(split([u32::MAX; 3]).is_err());
    }
}
