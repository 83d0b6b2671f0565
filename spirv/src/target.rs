//! The machines that a kernel can be compiled for.

use zerun_types::Isa;

use crate::checking::Checks;

/// The size of a sub-group on NVIDIA, unless another is asked for.
pub const WARP_SIZE: u32 = 32;

/// What to compile for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Cpu(CpuTarget),
    Ptx(PtxTarget),
}

impl Target {
    /// The sizes of sub-group that a kernel can require. Intel's GPUs have 8 and 16, so programs do.
    pub const SUB_GROUP_SIZES: [u32; 4] = [4, 8, 16, 32];

    /// The size of a sub-group.
    pub fn lanes(self) -> u32 {
        match self {
            Self::Cpu(CpuTarget { lanes, .. }) | Self::Ptx(PtxTarget { lanes, .. }) => lanes,
        }
    }

    /// For the usual launch of groups of `group_size` on NVIDIA.
    pub fn ptx(lanes: u32, group_size: [u32; 3]) -> Self {
        Self::Ptx(PtxTarget::new(lanes, group_size))
    }

    /// Whether no sub-group is short.
    pub(crate) fn is_whole(self) -> bool {
        match self {
            Self::Cpu(cpu) => cpu.layout == LaneLayout::WholeRows,
            Self::Ptx(ptx) => ptx.is_whole,
        }
    }
}

/// LLVM's `nvptx64-nvidia-cuda`, and what a launch promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PtxTarget {
    /// A sub-group is a warp, or an equal part of one.
    pub lanes: u32,
    /// Whether the groups are whole sub-groups.
    pub is_whole: bool,
    /// Whether the launch is one grid with no offset, and at most [`Self::SMALL_IDS`] work-items
    /// along each axis.
    pub has_small_ids: bool,
    /// Whether each [restricted](crate::Interface::restricted) argument points into an allocation
    /// that no other pointer argument does.
    pub keeps_restricted_apart: bool,
    /// Whether the GPU has `sm_90`, so that a kernel can [start early](crate::Interface::starts_early).
    pub may_start_early: bool,
}

impl PtxTarget {
    pub const SMALL_IDS: u64 = 1 << 31;

    /// The target for the usual launch of groups of `group_size`.
    pub fn new(lanes: u32, group_size: [u32; 3]) -> Self {
        Self {
            lanes,
            is_whole: group_size.iter().product::<u32>().is_multiple_of(lanes),
            has_small_ids: true,
            keeps_restricted_apart: true,
            may_start_early: false,
        }
    }
}

/// A CPU, and how work-items fill its vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CpuTarget {
    pub isa: Isa,
    /// Work-items to a vector, and so the size of a sub-group: one of [`CpuTarget::LANES`].
    pub lanes: u32,
    pub layout: LaneLayout,
    /// If the compiler may take other lanes, a power of two that divides the launch's sizes and
    /// offset in x.
    pub free_within: Option<u32>,
    /// Whether the kernel is [checked](crate::checking), and how far.
    pub checks: Option<Checks>,
    /// Whether the gather instruction beats loading lane by lane.
    pub fast_gather: bool,
    /// Whether the scatter instruction beats storing lane by lane.
    pub fast_scatter: bool,
}

/// AVX512-FP16 marks the Intel cores whose gathers no microcode update has slowed. AMD's are slow.
fn has_fast_gather(isa: Isa) -> bool {
    #[cfg(target_arch = "x86_64")]
    let recent = is_x86_feature_detected!("avx512fp16");
    #[cfg(not(target_arch = "x86_64"))]
    let recent = false;
    recent && isa == Isa::Avx512
}

/// AMD's cores run it as long microcode.
fn has_fast_scatter(isa: Isa) -> bool {
    // Asked once, since a virtual machine takes microseconds to answer.
    #[cfg(target_arch = "x86_64")]
    let is_intel = {
        static IS_INTEL: std::sync::OnceLock<bool> = std::sync::OnceLock::new();
        *IS_INTEL.get_or_init(|| std::arch::x86_64::__cpuid(0).ebx.to_le_bytes() == *b"Genu")
    };
    #[cfg(not(target_arch = "x86_64"))]
    let is_intel = false;
    is_intel && isa == Isa::Avx512
}

impl CpuTarget {
    /// The vector widths that every instruction set can run. One lane is unvectorised.
    pub const LANES: [u32; 5] = [1, 4, 8, 16, 32];

    /// The target for launching groups of `group_size` on this machine.
    pub fn new(isa: Isa, lanes: u32, group_size: [u32; 3]) -> Self {
        Self {
            isa,
            lanes,
            layout: LaneLayout::new(lanes, group_size),
            free_within: None,
            fast_gather: has_fast_gather(isa),
            fast_scatter: has_fast_scatter(isa),
            checks: None,
        }
    }

    /// For a kernel that does not care how many lanes it gets.
    pub fn with_free_lanes(isa: Isa, group_size: [u32; 3]) -> Self {
        let fitting = match group_size {
            [1, 1, 1] => 1,
            [x, 1, 1] => x.next_power_of_two().max(4),
            _ => u32::MAX,
        };
        let target = Self::new(isa, fitting.min(isa.preferred_lanes()), group_size);
        // Only AVX-512 has the registers for 32 lanes.
        let most = if isa == Isa::Avx512 { 32 } else { target.lanes };
        let free_within = Some(dividing(most, group_size[0].into()));
        Self {
            free_within,
            ..target
        }
    }

    /// The same for a kernel that [regroups](crate::Interface::regroups), in rows of `width`. The
    /// target must be one for whole rows.
    #[must_use]
    pub fn regrouped(self, width: u64) -> Self {
        self.starting_at(width)
    }

    /// The same for a launch whose first global id in x is `offset`.
    #[must_use]
    pub fn starting_at(mut self, offset: u64) -> Self {
        if self.layout == LaneLayout::WholeRows && !offset.is_multiple_of(self.lanes.into()) {
            self.layout = LaneLayout::Rows;
        }
        self.free_within = self.free_within.map(|most| dividing(most, offset));
        self
    }

    /// What the sizes and the offset in x are known to be multiples of.
    pub(crate) fn row_multiple(self) -> u32 {
        let is_whole = self.layout == LaneLayout::WholeRows;
        self.free_within
            .unwrap_or(if is_whole { self.lanes } else { 1 })
    }

    /// The same with another number of lanes, which must divide [`Self::row_multiple`].
    pub(crate) fn in_rows_of(self, lanes: u32) -> Self {
        let layout = LaneLayout::WholeRows;
        Self {
            lanes,
            layout,
            ..self
        }
    }
}

/// The greatest power of two, up to `most`, that divides `number`.
fn dividing(most: u32, number: u64) -> u32 {
    1 << (number | u64::from(most)).trailing_zeros()
}

/// Where the lanes of a vector lie in a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaneLayout {
    /// As `Rows`. The sizes and the offset in x are multiples of the lanes, so all of them run, and
    /// lane 0 has ids in x that are such multiples.
    WholeRows,
    /// In one row, so y and z are the same in all lanes.
    Rows,
    /// Across rows, for groups whose rows are not a whole number of vectors.
    Packed,
}

impl LaneLayout {
    fn new(lanes: u32, group_size: [u32; 3]) -> Self {
        match group_size {
            [x, ..] if x.is_multiple_of(lanes) => Self::WholeRows,
            [_, 1, 1] => Self::Rows,
            _ => Self::Packed,
        }
    }
}
