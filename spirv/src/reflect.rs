//! What a module tells its user about its kernels and variables.

use std::sync::Arc;

use crate::header;
use crate::interface::ImageDescriptor;
use crate::target::WARP_SIZE;

/// An entry point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// Shared with the label of each launch.
    pub name: Arc<str>,
    /// The index of the module that declares it, among those that were linked.
    pub module: usize,
    pub parameters: Vec<Parameter>,
    pub required_group_size: Option<[u32; 3]>,
    pub group_size_hint: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    pub(crate) uses_sub_groups: bool,
}

impl Kernel {
    /// The size that the kernel requires, or else the user's choice, or else a warp's if the kernel
    /// can tell sizes apart: ports from CUDA assume that. With None, the device is free to choose.
    pub fn sub_group_size(&self, chosen: Option<u32>) -> Option<u32> {
        let assumed = self.uses_sub_groups.then_some(WARP_SIZE);
        self.required_sub_group_size.or(chosen).or(assumed)
    }

    /// The size of the packed arguments.
    pub(crate) fn argument_bytes(&self) -> u32 {
        let last = self.parameters.last();
        let end = last.map_or(header::BYTES, |last| last.offset + last.kind.packed_bytes());
        end.next_multiple_of(16)
    }
}

/// A kernel's parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub kind: ParameterKind,
    /// Where it lies in the packed arguments.
    pub(crate) offset: u32,
}

/// What a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ParameterKind {
    /// A scalar, vector or struct of this many bytes.
    Value(u32),
    /// A pointer to global or constant memory.
    Pointer,
    /// A pointer to local memory, given as a size.
    Local,
    Image,
    Sampler,
}

impl ParameterKind {
    pub(crate) fn packed_bytes(self) -> u32 {
        match self {
            Self::Value(bytes) => bytes,
            // Local memory is its offset and its size.
            Self::Pointer | Self::Local => 8,
            Self::Sampler => 4,
            Self::Image => ImageDescriptor::BYTES,
        }
    }
}

/// The block of device memory that holds a module's program-scope variables.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Globals {
    /// Zero for most modules. The block must be 256-byte aligned.
    pub bytes: u64,
    pub variables: Vec<GlobalVariable>,
}

/// A program-scope variable that the host can look up. One variable may have several names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlobalVariable {
    pub name: String,
    /// The index of the module that declares it.
    pub module: usize,
    /// From the start of that module's [variables](crate::Module::variables_at).
    pub offset: u64,
    pub bytes: u64,
}
