//! What LLVM is told about the processor.

use zerun_types::Isa;

use super::Llvm;

/// A triple, a processor and its features.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Machine {
    pub architecture: Architecture,
    pub processor: String,
    pub features: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Architecture {
    X86,
    Arm,
    Ptx,
}

impl Architecture {
    pub(super) const HOST: Self = if cfg!(target_arch = "aarch64") {
        Self::Arm
    } else {
        Self::X86
    };

    pub(super) fn back_end(self) -> &'static str {
        match self {
            Self::X86 => "X86",
            Self::Arm => "AArch64",
            Self::Ptx => "NVPTX",
        }
    }

    pub(super) fn triple(self) -> &'static str {
        match self {
            Self::X86 => "x86_64-unknown-linux-gnu",
            Self::Arm => "aarch64-unknown-linux-gnu",
            Self::Ptx => "nvptx64-nvidia-cuda",
        }
    }
}

impl Machine {
    /// This very processor if `isa` is its best, else the plainest one that has `isa`.
    pub fn cpu(llvm: &Llvm, isa: Isa) -> Self {
        if isa == best_isa() {
            // SAFETY: both functions return a new message.
            return unsafe {
                Self {
                    architecture: Architecture::HOST,
                    processor: llvm.take_text((llvm.api.LLVMGetHostCPUName)()),
                    features: llvm.take_text((llvm.api.LLVMGetHostCPUFeatures)()),
                }
            };
        }
        match isa {
            Isa::Avx512 => Self::new(Architecture::X86, "x86-64-v4", ""),
            Isa::Avx2 => Self::new(Architecture::X86, "x86-64-v3", ""),
            Isa::Neon => Self::new(Architecture::Arm, "generic", "+neon"),
            _ => Self::new(Architecture::X86, "x86-64-v2", ""),
        }
    }

    /// The newest PTX target that both LLVM and a GPU of this major compute capability know.
    pub fn ptx(llvm: &Llvm, capability: u32) -> Self {
        let (processor, features) = match capability {
            9.. if llvm.version >= 16 => ("sm_90", "+ptx78"),
            8.. => ("sm_80", "+ptx70"),
            7 => ("sm_70", "+ptx70"),
            _ => ("sm_60", "+ptx70"),
        };
        Self::new(Architecture::Ptx, processor, features)
    }

    /// Whether its PTX has `griddepcontrol`.
    pub fn starts_kernels_early(&self) -> bool {
        self.processor == "sm_90"
    }

    fn new(architecture: Architecture, processor: &str, features: &str) -> Self {
        Self {
            architecture,
            processor: processor.into(),
            features: features.into(),
        }
    }
}

/// The widest instruction set that this processor runs.
pub(crate) fn best_isa() -> Isa {
    let mut widest_first = [Isa::Avx512, Isa::Avx2, Isa::Sse].into_iter();
    widest_first.find(|&isa| supports(isa)).unwrap_or(Isa::Neon)
}

#[cfg(target_arch = "x86_64")]
pub(crate) fn supports(isa: Isa) -> bool {
    macro_rules! has {
        ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    match isa {
        Isa::Avx512 => supports(Isa::Avx2) && has!("avx512f", "avx512bw", "avx512dq", "avx512vl"),
        Isa::Avx2 => has!("avx2", "fma", "f16c"),
        Isa::Sse => true,
        _ => false,
    }
}

#[cfg(target_arch = "aarch64")]
pub(crate) fn supports(isa: Isa) -> bool {
    isa == Isa::Neon
}
