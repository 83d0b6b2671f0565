//! The contract between compiled code and the back end that launches it.
//!
//! A kernel takes one block of bytes: a header that describes the launch, then its parameters.
//!
//! - On a CPU the entry point is `extern "C" fn(arguments: *const u8, workspace: *mut u8,
//!   first: u64, end: u64)`. It runs the units `first..end` of [`Packed::units`]. The arguments are
//!   16-byte aligned. Each thread has its own workspace, 256-byte aligned and uninitialised.
//! - On PTX the block is the entry point's only parameter. A group is a thread block, with
//!   [`Packed::local_bytes`] of dynamic shared memory.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::reflect::{Kernel, ParameterKind};

/// The symbol of every compiled kernel, so that no user's text reaches LLVM.
pub const ENTRY_POINT: &str = "zerun_kernel";

/// The size of the buffer that `printf` writes to. Its first 8 bytes are zero before a launch.
pub const PRINT_BUFFER_BYTES: u64 = 1 << 20;

/// Byte offsets of the header's fields.
pub(crate) mod header {
    /// 3 × u32.
    pub const GROUP_SIZE: u32 = 0;
    pub const DIMENSIONS: u32 = 12;
    /// 3 × u32.
    pub const GROUP_COUNT: u32 = 16;
    /// u32: how far apart the sub-groups' saved states lie is fixed; this is where they start.
    pub const STATE_OFFSET: u32 = 28;
    /// 3 × u64.
    pub const GLOBAL_OFFSET: u32 = 32;
    /// 3 × u64.
    pub const GLOBAL_SIZE: u32 = 56;
    pub const GLOBALS: u32 = 80;
    pub const PRINT_BUFFER: u32 = 88;
    /// 3 × u32.
    pub const FIRST_GROUP: u32 = 96;
    pub const BYTES: u32 = 112;
}

const LOCAL_ALIGNMENT: u64 = 128;

/// What a compiled kernel needs at launch. It is cached beside the machine code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interface {
    /// Local memory that the kernel declares itself.
    pub local_bytes: u64,
    /// Private memory of one work-item that did not fit in registers.
    pub private_bytes: u64,
    pub sub_group_size: u32,
    /// Whether the kernel calls `printf`, and so needs [`LaunchShape::print_buffer`].
    pub prints: bool,
}

/// The range of a launch, and the memory that the runtime lends it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LaunchShape {
    pub group_size: [u32; 3],
    pub group_count: [u32; 3],
    pub global_offset: [u64; 3],
    /// On PTX, the id of thread block (0, 0, 0), for ranges that take several grids.
    pub first_group: [u32; 3],
    /// The address of the module's program-scope variables.
    pub globals: u64,
    pub print_buffer: u64,
}

/// The value of one parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument<'a> {
    Value(&'a [u8]),
    Pointer(u64),
    /// Local memory of this many bytes.
    Local(u64),
    Image(ImageDescriptor),
    Sampler(Sampler),
}

/// An image in pitched memory. `library/image.cl` declares the same layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImageDescriptor {
    pub address: u64,
    pub row_pitch_bytes: u64,
    /// The distance between slices, or between the layers of a 1D or 2D array.
    pub slice_pitch_bytes: u64,
    /// Width, height, and depth or number of layers; 1 on an unused axis.
    pub extent: [u32; 3],
    /// A value of SPIR-V's Image Channel Order.
    pub channel_order: u32,
    /// A value of SPIR-V's Image Channel Data Type.
    pub channel_type: u32,
    pub texel_bytes: u32,
}

impl ImageDescriptor {
    pub(crate) const BYTES: u32 = 48;

    fn to_bytes(self) -> Vec<u8> {
        let wide = [self.address, self.row_pitch_bytes, self.slice_pitch_bytes];
        let format = [self.channel_order, self.channel_type, self.texel_bytes];
        let narrow = self.extent.into_iter().chain(format);
        let wide = wide.into_iter().flat_map(u64::to_le_bytes);
        wide.chain(narrow.flat_map(u32::to_le_bytes)).collect()
    }
}

/// How an image is sampled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    /// A value of SPIR-V's Sampler Addressing Mode.
    pub addressing: u32,
    pub normalized: bool,
    pub linear: bool,
}

impl Sampler {
    /// The bits of an OpenCL C `sampler_t`.
    pub(crate) fn bits(self) -> u32 {
        let filter = if self.linear { 0x20 } else { 0x10 };
        u32::from(self.normalized) | (self.addressing & 7) << 1 | filter
    }
}

/// A launch, ready for the entry point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packed {
    pub arguments: Vec<u8>,
    /// All the local memory of one group.
    pub local_bytes: u64,
    /// On a CPU, the size of each thread's workspace.
    pub workspace_bytes: u64,
    /// On a CPU, the number of units of work, which may run in any order on any thread.
    pub units: u64,
}

impl Interface {
    /// Lays out one launch of `kernel`.
    pub fn pack(
        &self,
        kernel: &Kernel,
        shape: &LaunchShape,
        arguments: &[Argument<'_>],
    ) -> Result<Packed> {
        let _ = (kernel, shape, arguments);
        Err(Error::Unsupported("launching".into()))
    }

    /// The text that a finished launch left in its print buffer.
    pub fn printed(&self, print_buffer: &[u8]) -> Vec<u8> {
        let _ = print_buffer;
        Vec::new()
    }
}
