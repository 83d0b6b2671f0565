//! What a builtin becomes once its arguments are checked: a fixed sequence of launches.

use bytemuck::NoUninit;
use zerun_types::{Address, Span};

/// What variant choice may know about a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceTraits {
    /// Each group runs from start to end on one core, a vector of work-items at a time, so
    /// launches want few groups that stream through memory. False on GPUs.
    pub serial_groups: bool,
    /// A CPU shuffles the words of 16 work-items within one register.
    pub wide_shuffles: bool,
    /// A CPU copies faster from several pages by turns, as Intel's do.
    pub interleaves_pages: bool,
    /// Cores on a CPU, multiprocessors on a GPU.
    pub compute_units: u32,
    pub max_group_size: u32,
    pub images: bool,
}

/// One checked-in SPIR-V module.
#[derive(Debug)]
pub struct KernelModule {
    /// The stem of its `.cl` file.
    pub name: &'static str,
    pub spirv: &'static [u8],
}

/// An entry of the registry: one way to carry out an operation, or one step of it.
#[derive(Debug)]
pub struct Variant {
    pub operation: &'static str,
    /// Unique in the registry.
    pub name: &'static str,
    pub module: &'static KernelModule,
    pub entry_point: &'static str,
    pub chosen_when: &'static str,
}

/// The value of one kernel parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    Pointer(Address),
    /// A pointer this many bytes into the plan's scratch memory.
    Scratch(u64),
    /// A pointer this many bytes into the device's copy of [`Plan::tables`].
    Table(u64),
    /// The request's first image (0) or its second (1), seen as unsigned integers.
    Image(usize),
    /// The memory of image 0, which must be pitched, seen as unsigned texels of 1 or 16 bytes. The
    /// pitches stay, and the width is the least that covers each row.
    ImageRows {
        texel_bytes: u32,
    },
    /// A scalar, vector or struct passed by value.
    Value(Vec<u8>),
    /// Local memory of this many bytes.
    Local(u32),
}

impl Argument {
    pub fn value<T: NoUninit>(value: T) -> Self {
        Self::Value(bytemuck::bytes_of(&value).to_vec())
    }
}

/// One kernel launch. A kernel touches only allocations that its arguments point into.
#[derive(Clone, Debug)]
pub struct Launch {
    pub variant: &'static Variant,
    /// Why the variant was chosen, naming the pointer or pitch that ruled out a faster one.
    pub reason: String,
    /// Specialization constants, as id and bits.
    pub constants: Vec<(u32, u64)>,
    pub group_size: [u32; 3],
    pub group_count: [u32; 3],
    pub arguments: Vec<Argument>,
    /// Bytes read plus bytes written, for profiles.
    pub traffic_bytes: u64,
}

/// A builtin, ready to be appended to any command list and replayed.
///
/// Each launch starts after the one before it has ended. Nothing is read back in between.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// None for an empty request.
    pub launches: Vec<Launch>,
    /// Device memory, 256-byte aligned, whose contents are undefined when a run starts.
    pub scratch_bytes: u64,
    /// Read-only data that is uploaded once, 256-byte aligned, when the plan is recorded.
    pub tables: Vec<u8>,
    /// The hull of each region of the caller's memory that is read.
    pub reads: Vec<Span>,
    /// The hull of each region of the caller's memory that is written.
    pub writes: Vec<Span>,
}

impl Plan {
    /// Appends `items` to the tables, aligned for any vector, and gives their offset.
    pub(crate) fn add_table<T: NoUninit>(&mut self, items: &[T]) -> u32 {
        let offset = self.tables.len().next_multiple_of(16);
        self.tables.resize(offset, 0);
        self.tables.extend_from_slice(bytemuck::cast_slice(items));
        offset as u32
    }

    /// Sets scratch memory aside, and gives its offset.
    pub(crate) fn add_scratch(&mut self, bytes: u64) -> u64 {
        let offset = self.scratch_bytes.next_multiple_of(256);
        self.scratch_bytes = offset + bytes;
        offset
    }
}
