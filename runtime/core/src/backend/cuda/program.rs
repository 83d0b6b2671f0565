//! Modules on an NVIDIA GPU, and the variant of a kernel that each launch gets.

use std::collections::BTreeSet;
use std::sync::Arc;

use smallvec::SmallVec;
use zerun_spirv::{Argument as Plain, PtxTarget, Target};
use zerun_types::{Address, Range};

use super::Gpu;
use super::code::Code;
use super::launch::{Grid, MAX_GRID, PtxLaunch, Start, split};
use crate::backend::jit::{JitModule, Variant};
use crate::backend::{AllocationIds, Argument, KernelResources, Opaque, Preparation, Program};
use crate::compile::ProgramSource;
use crate::error::Result;

const REGISTERS_PER_GROUP: u32 = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PtxVariant {
    target: PtxTarget,
    /// The most that a work-item may have, if groups of some size need a limit.
    registers: Option<u32>,
}

impl Variant for PtxVariant {
    fn target(self) -> Target {
        Target::Ptx(self.target)
    }
}

pub(super) type PtxModule = JitModule<PtxVariant, Code>;

pub(super) struct PtxProgram {
    gpu: Gpu,
    module: Arc<PtxModule>,
}

impl PtxProgram {
    pub fn new(gpu: &Gpu, source: ProgramSource) -> Result<Self> {
        let module = Arc::new(JitModule::new(gpu, &gpu.0.compiler, source)?);
        let gpu = gpu.clone();
        Ok(Self { gpu, module })
    }

    /// For the usual launch, of the groups that the kernel requires, or else of whole warps.
    fn likely_variant(&self, kernel: usize) -> PtxVariant {
        let warp = self.gpu.0.properties.limits.preferred_sub_group_size;
        let lanes = self.module.sub_group_size(kernel, None).unwrap_or(warp);
        let group_size = self.module.signature(kernel).required_group_size;
        PtxVariant {
            target: PtxTarget {
                may_start_early: self.gpu.0.compiler.machine.starts_kernels_early(),
                ..PtxTarget::new(lanes, group_size.unwrap_or([warp, 1, 1]))
            },
            registers: None,
        }
    }

    /// The likely variant, less what it promises that matters to the kernel and does not hold.
    fn variant(
        &self,
        kernel: usize,
        range: &Range,
        are_apart: impl FnOnce(&BTreeSet<usize>) -> bool,
    ) -> Result<PtxVariant> {
        let likely = self.likely_variant(kernel);
        let mut target = likely.target;
        self.module.translated(kernel, likely, |interface| {
            if interface.counts_lanes {
                target.is_whole = PtxTarget::new(target.lanes, range.group_size).is_whole;
            }
            target.keeps_restricted_apart = are_apart(&interface.restricted);
        })?;
        target.has_small_ids = (0..3).all(|axis| {
            let (size, count) = (range.group_size[axis], range.group_count[axis]);
            range.global_offset[axis] == 0
                && count <= MAX_GRID[axis]
                && u64::from(size) * u64::from(count) <= PtxTarget::SMALL_IDS
        });
        Ok(PtxVariant { target, ..likely })
    }

    fn code(&self, kernel: usize, variant: PtxVariant) -> Result<Arc<Code>> {
        let load = |built| Code::load(&self.gpu, built, variant.registers);
        self.module.code(kernel, variant, load)
    }

    /// Level Zero lets any kernel run the largest groups, so a kernel that needs too many registers
    /// for that is built again with a limit. The GPU rounds a work-item's registers up to a multiple
    /// of 8, and a group up to a multiple of four warps (128 work-items).
    fn code_for_group(
        &self,
        kernel: usize,
        mut variant: PtxVariant,
        group_size: [u32; 3],
    ) -> Result<Arc<Code>> {
        let items: u32 = group_size.iter().product();
        let code = self.code(kernel, variant)?;
        if items <= code.max_group_items {
            return Ok(code);
        }
        variant.registers = Some(REGISTERS_PER_GROUP / items.next_multiple_of(128) / 8 * 8);
        self.code(kernel, variant)
    }
}

/// Whether no other pointer among the arguments leads into the allocation of a `restricted` one.
fn are_apart(
    restricted: &BTreeSet<usize>,
    arguments: &[Argument],
    allocations: AllocationIds<'_>,
) -> bool {
    if restricted.is_empty() {
        return true;
    }
    let allocation = |(index, argument): (usize, &Argument)| match argument {
        Argument::Plain(Plain::Pointer(address @ 1..)) => {
            Some((index, allocations(Address(*address))))
        }
        _ => None,
    };
    let pointers: SmallVec<[_; 16]> = arguments
        .iter()
        .enumerate()
        .filter_map(allocation)
        .collect();
    let mut checked = pointers
        .iter()
        .filter(|(index, _)| restricted.contains(index));
    checked.all(|&(index, own)| {
        let mut others = pointers.iter().filter(|(other, _)| *other != index);
        others.all(|&(_, theirs)| own.zip(theirs).is_some_and(|(own, theirs)| own != theirs))
    })
}

impl Program for PtxProgram {
    fn variables_at(&self, module: usize) -> Option<Address> {
        self.module.variables_at(module)
    }

    fn begin(&self, kernel: usize, how_far: Preparation) -> Result<()> {
        self.module
            .begin(kernel, self.likely_variant(kernel), how_far)
    }

    fn concurrent_groups(&self, kernel: usize, size: [u32; 3], local_bytes: u64) -> Result<u32> {
        let range = Range {
            group_size: size,
            group_count: [1; 3],
            global_offset: [0; 3],
        };
        let code = self.code_for_group(kernel, self.variant(kernel, &range, |_| true)?, size)?;
        let local_bytes = code.interface.local_bytes.saturating_add(local_bytes);
        code.concurrent_groups(&self.gpu, size, local_bytes)
    }

    fn resources(&self, kernel: usize) -> Result<KernelResources> {
        let variant = self.likely_variant(kernel);
        let most = self.code(kernel, variant)?.max_group_items;
        self.module.resources(kernel, variant, most)
    }

    fn prepare(
        &self,
        kernel: usize,
        range: &Range,
        arguments: &[Argument],
        allocations: AllocationIds<'_>,
    ) -> Result<Opaque> {
        let (gpu, module) = (&self.gpu, &self.module);
        let variant = self.variant(kernel, range, |it| are_apart(it, arguments, allocations))?;
        let code = self.code_for_group(kernel, variant, range.group_size)?;
        let mut shape = module.shape(gpu, kernel, &code.interface, range)?;
        let (mut grids, mut local_bytes) = (SmallVec::new(), 0);
        for (first_group, group_count) in split(range.group_count)? {
            shape.first_group = first_group;
            let packed = module.pack(gpu, kernel, &code.interface, &shape, arguments)?;
            grids.push(Grid {
                group_count,
                arguments: packed.arguments,
            });
            local_bytes = packed.local_bytes as u32;
        }
        code.allow_local_bytes(gpu, local_bytes.into())?;
        let groups = range.group_count.map(u128::from).iter().product::<u128>();
        let is_cooperative = code.interface.joins_groups
            && groups
                <= code
                    .concurrent_groups(gpu, range.group_size, local_bytes.into())?
                    .into();
        let start = match (is_cooperative, code.interface.starts_early) {
            (true, _) => Start::Cooperative,
            (false, true) => Start::Early,
            (false, false) => Start::Plain,
        };
        Ok(Box::new(PtxLaunch {
            code,
            group_size: range.group_size,
            local_bytes,
            grids,
            start,
            kernel,
            module: Arc::clone(module),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restricted_pointer_must_have_a_known_allocation_to_itself() {
        let by_hundreds = |Address(address)| (address < 900).then_some(address / 100);
        for (addresses, expected) in [
            ([100, 200, 300], true),
            ([100, 200, 250], true),
            ([100, 0, 300], true),
            ([900, 0, 0], true),
            ([100, 200, 150], false),
            ([100, 200, 900], false),
            ([900, 200, 300], false),
        ] {
            let arguments = addresses.map(|address| Argument::Plain(Plain::Pointer(address)));
            assert_eq!(
                are_apart(&[0].into(), &arguments, &by_hundreds),
                expected,
                "{addresses:?}"
            );
        }
    }
}
