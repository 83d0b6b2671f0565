//! The machines that a kernel can be compiled for.

use zerun_types::Isa;

use crate::checking::Checks;

/// The size of a sub-group on NVIDIA, unless another is asked for.
pub const WARP_SIZE: u32 = 32;

/// What to compile for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Cpu(CpuTarget),
    /// LLVM's `nvptx64-nvidia-cuda`. A sub-group is a warp, or an equal part of one.
    Ptx {
        lanes: u32,
    },
}

impl Target {
    /// The sizes of sub-group that a kernel can require. Intel's GPUs have 8 and 16, so programs do.
    pub const SUB_GROUP_SIZES: [u32; 4] = [4, 8, 16, 32];

    /// The size of a sub-group.
    pub fn lanes(self) -> u32 {
        match self {
            Self::Cpu(CpuTarget { lanes, .. }) | Self::Ptx { lanes } => lanes,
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
    /// Whether the kernel is [checked](crate::checking), and how far.
    pub checks: Option<Checks>,
    /// Whether the gather instruction beats loading lane by lane.
    pub fast_gather: bool,
}

/// AVX512-FP16 marks the Intel cores whose gathers no microcode update has slowed. AMD's are slow.
fn has_fast_gather(isa: Isa) -> bool {
    #[cfg(target_arch = "x86_64")]
    let recent = is_x86_feature_detected!("avx512fp16");
    #[cfg(not(target_arch = "x86_64"))]
    let recent = false;
    recent && isa == Isa::Avx512
}

impl CpuTarget {
    /// The vector widths that every instruction set can run. One lane is unvectorised.
    pub const LANES: [u32; 5] = [1, 4, 8, 16, 32];

    /// The target for launching groups of `group_size` on this machine.
    pub fn new(isa: Isa, lanes: u32, group_size: [u32; 3]) -> Self {
        let [x, y, z] = group_size;
        let layout = if x.is_multiple_of(lanes) || (y, z) == (1, 1) {
            LaneLayout::Rows
        } else {
            LaneLayout::Packed
        };
        Self {
            isa,
            lanes,
            layout,
            fast_gather: has_fast_gather(isa),
            checks: None,
        }
    }
}

/// Where the lanes of a vector lie in a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaneLayout {
    /// In one row, so y and z are the same in all lanes.
    Rows,
    /// Across rows, for groups whose rows are not a whole number of vectors.
    Packed,
}
