//! The contract between compiled code and the back end that launches it.
//!
//! A kernel takes one block of bytes: a header that describes the launch, then its parameters.
//!
//! - On a CPU the entry point is `extern "C" fn(arguments: *const u8, workspace: *mut u8,
//!   first: u64, end: u64)`. It runs the units `first..end` of [`Packed::units`]. The arguments are
//!   16-byte aligned. Each thread has its own workspace, 256-byte aligned and uninitialised.
//! - If the kernel [`waits`](Interface::waits), the last two are `unit: u64, turn: *mut Turn`. It
//!   runs one sub-group of that unit up to its next barrier. Each group has its own workspace.
//! - On PTX the block is the entry point's only parameter. A group is a thread block, with
//!   [`Packed::local_bytes`] of dynamic shared memory.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::mem::offset_of;
use std::ops::RangeInclusive;

use bytemuck::NoUninit;
use serde::{Deserialize, Serialize};
use zerun_types::Sampler;

use crate::divisors::Divisor;
use crate::error::{Error, Result, check_limit};
use crate::header::{self, Header};
use crate::reflect::{Kernel, ParameterKind};

/// The symbol of every compiled kernel, so that no user's text reaches LLVM.
pub const ENTRY_POINT: &str = "zerun_kernel";

/// The size of the buffer that `printf` writes to. Its first 8 bytes are zero before a launch.
pub const PRINT_BUFFER_BYTES: u64 = 1 << 20;

/// The most work-items in a group.
pub const MAX_GROUP_SIZE: u32 = 1024;

const LOCAL_ALIGNMENT: u64 = 128;
const MAX_LOCAL_BYTES: u64 = 1 << 24;
/// The bits that the offset of a local argument can have.
pub(crate) const LOCAL_OFFSET_BITS: u64 = 2 * MAX_LOCAL_BYTES - LOCAL_ALIGNMENT;
const WORKSPACE_ALIGNMENT: u64 = 256;

/// Where the kernel cannot tell, a launch gets groups of one row. They are as wide as leaves
/// enough of them to share among threads.
const REGROUPED_SIZES: RangeInclusive<u64> = 32..=256;
const ENOUGH_GROUPS: u64 = 64;

/// What a compiled kernel needs at launch. It is cached beside the machine code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Interface {
    /// Local memory that the kernel declares itself.
    pub local_bytes: u64,
    /// Private memory of one work-item that did not fit in registers.
    pub private_bytes: u64,
    pub sub_group_size: u32,
    /// Whether the kernel calls `printf`, and so needs [`StreamMemory::print_buffer`].
    pub prints: bool,
    /// Whether it has a barrier of all groups, and so needs [`StreamMemory::root_barrier`].
    pub joins_groups: bool,
    /// Whether its code depends on whether any sub-group is short.
    pub counts_lanes: bool,
    /// On PTX, the indices of the pointer parameters that the kernel treats as `restrict`.
    pub restricted: BTreeSet<usize>,
    /// On PTX, whether it waits for the kernel in front of it, and so may start before that ends.
    pub starts_early: bool,
    /// Whether any loop is left once the short ones are unrolled.
    pub loops: bool,
    /// On a CPU, whether a work-item may wait in a loop for another, so that they take turns.
    pub waits: bool,
    /// In a checked kernel, whether there are such loops, and none ends by itself after some trips.
    pub waits_endlessly: bool,
    /// Whether the kernel can fail its launch, and so needs [`LaunchShape::trap_flag`].
    pub traps: bool,
    /// The source lines that a checked kernel can name, as `file:line`.
    pub lines: Vec<String>,
    pub sites: Vec<crate::checking::Site>,
    /// Whether the code has line tables for a debugger.
    pub has_line_tables: bool,
    /// The indices of the pointer parameters that a checked kernel never looks at.
    pub unused_pointers: Vec<usize>,
    /// What is left free behind each local object, so that a pointer to its end is not another's.
    pub(crate) local_gap: u64,
    pub(crate) argument_bytes: u32,
    /// On PTX, those whose reciprocals follow the parameters.
    pub(crate) divisors: Vec<Divisor>,
    /// Whether the kernel can tell how the launch is divided into groups.
    pub(crate) uses_groups: bool,
    /// Whether a launch may be divided otherwise than it asks.
    pub regroups: bool,
    /// On a CPU, what one sub-group keeps in the workspace.
    pub(crate) state_bytes: u64,
    /// On a CPU, whether the sub-groups take turns, so that each needs a state of its own.
    pub(crate) suspends: bool,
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
    /// The address of a `u32` that is zero, and that the kernel sets to a [`Trap`] to fail.
    pub trap_flag: u64,
}

/// The memory that a launch has to itself while it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StreamMemory {
    pub print_buffer: u64,
    /// The address of a `u64` that is zero, and that a launch leaves so but for its upper half. Zero
    /// if the launch has more groups than run together.
    pub root_barrier: u64,
    /// For a checked kernel, the address of its [`CheckHooks`](crate::checking::CheckHooks).
    pub checker: u64,
}

impl StreamMemory {
    /// The [`Packed::arguments`] as they refer to this memory.
    pub fn lent_to(self, arguments: &[u128]) -> Cow<'_, [u128]> {
        if self == Self::default() {
            return arguments.into();
        }
        let mut copy = arguments.to_vec();
        let words: &mut [u64] = bytemuck::cast_slice_mut(&mut copy);
        words[header::PRINT_BUFFER as usize / size_of::<u64>()] = self.print_buffer;
        words[header::ROOT_BARRIER as usize / size_of::<u64>()] = self.root_barrier;
        words[header::CHECKER as usize / size_of::<u64>()] = self.checker;
        copy.into()
    }
}

/// One sub-group's run from a barrier to the next, in a kernel that [`waits`](Interface::waits).
#[repr(C)]
pub struct Turn {
    /// Called when `patience` has run out, which it must renew. Others may run before it returns.
    pub pause: unsafe extern "C" fn(*mut Turn),
    /// Falls by one with each trip of a loop that may be waiting.
    pub patience: u32,
    pub sub_group: u32,
    pub is_first: bool,
    /// The kernel sets this if the sub-group stops at a barrier.
    pub is_at_barrier: bool,
}

/// Why a kernel fails its launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[cfg_attr(test, derive(serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Trap {
    #[error("a work-item ran into a trap")]
    Explicit = 1,
    #[error("a work-item reached code that is marked as unreachable")]
    Unreachable,
    #[error("an assertion failed")]
    Assertion,
    #[error("a work-item's recursion overflowed its stack")]
    StackOverflow,
    #[error("a work-item called through a pointer that leads to no function of that type")]
    BadCall,
    #[error("a barrier of all groups was reached in a launch of more groups than run together")]
    TooManyGroups,
}

impl Trap {
    /// What a launch left in its [`LaunchShape::trap_flag`].
    pub fn from_flag(flag: u32) -> Option<Self> {
        use Trap::*;
        let mut all = [
            Unreachable,
            Assertion,
            StackOverflow,
            BadCall,
            TooManyGroups,
        ]
        .into_iter();
        (flag != 0).then(|| all.find(|&trap| trap as u32 == flag).unwrap_or(Explicit))
    }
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, NoUninit)]
#[repr(C)]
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
    pub(crate) const EXTENT: u64 = offset_of!(Self, extent) as u64;
    pub(crate) const CHANNEL_ORDER: u64 = offset_of!(Self, channel_order) as u64;
    pub(crate) const CHANNEL_TYPE: u64 = offset_of!(Self, channel_type) as u64;
    pub(crate) const BYTES: u32 = size_of::<Self>() as u32;
}

/// A launch, ready for the entry point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packed {
    /// In words that are as aligned as the kernel expects.
    pub arguments: Vec<u128>,
    /// All the local memory of one group.
    pub local_bytes: u64,
    /// On a CPU, the size of each thread's workspace.
    pub workspace_bytes: u64,
    /// On a CPU, the number of units of work, which may run in any order on any thread.
    pub units: u64,
    /// In each group.
    pub sub_groups: u32,
}

impl Interface {
    /// Lays out one launch of `kernel`.
    pub fn pack(
        &self,
        kernel: &Kernel,
        shape: &LaunchShape,
        arguments: &[Argument<'_>],
    ) -> Result<Packed> {
        let refuse = |problem| {
            let kernel = kernel.name.to_string();
            Error::Argument { kernel, problem }
        };
        if arguments.len() != kernel.parameters.len() {
            let (wanted, given) = (kernel.parameters.len(), arguments.len());
            return Err(refuse(format!("it takes {wanted} arguments, not {given}")));
        }
        let mut block = ArgumentBytes(vec![0; self.argument_bytes.div_ceil(16) as usize]);
        let mut local_bytes = self.local_bytes;
        for (index, (parameter, argument)) in kernel.parameters.iter().zip(arguments).enumerate() {
            let at = parameter.offset;
            match (parameter.kind, *argument) {
                (ParameterKind::Value(size), Argument::Value(bytes))
                    if bytes.len() == size as usize =>
                {
                    block.put(at, bytes)
                }
                (ParameterKind::Pointer, Argument::Pointer(address)) => block.put(at, &[address]),
                (ParameterKind::Image, Argument::Image(image)) => block.put(at, &[image]),
                (ParameterKind::Sampler, Argument::Sampler(how)) => block.put(at, &[how.bits()]),
                (ParameterKind::Local, Argument::Local(bytes)) => {
                    let offset = local_bytes.next_multiple_of(LOCAL_ALIGNMENT);
                    local_bytes = offset.saturating_add(bytes).saturating_add(self.local_gap);
                    check_limit("the bytes of local memory", local_bytes, MAX_LOCAL_BYTES)?;
                    block.put(at, &[offset as u32, bytes as u32]);
                }
                (kind, given) => {
                    return Err(refuse(format!(
                        "argument {index} is {given:?}, not {kind:?}"
                    )));
                }
            }
        }

        let global_size = [0, 1, 2]
            .map(|axis| u64::from(shape.group_size[axis]) * u64::from(shape.group_count[axis]));
        let (size, count) = self.grouping(shape, global_size);
        let (items, units) = (product(size), product(count));
        let (Some(items @ 1..=MAX_ITEMS), Some(units)) = (items, units) else {
            return Err(refuse(format!(
                "it cannot run {count:?} groups of {size:?}"
            )));
        };
        let dimensions = global_size.iter().rposition(|&size| size > 1).unwrap_or(0) + 1;
        let state_offset = local_bytes.next_multiple_of(WORKSPACE_ALIGNMENT);
        let header = Header {
            group_size: size,
            dimensions: dimensions as u32,
            group_count: count,
            state_offset: state_offset as u32,
            global_offset: shape.global_offset,
            global_size,
            globals: shape.globals,
            print_buffer: 0,
            root_barrier: 0,
            first_group: shape.first_group,
            group_items: items as u32,
            trap_flag: shape.trap_flag,
            checker: 0,
        };
        block.put(0, &[header]);
        for divisor in &self.divisors {
            let reciprocal = divisor.reciprocal(bytemuck::cast_slice(&block.0));
            block.put(divisor.offset, &[reciprocal]);
        }
        let sub_groups = items.div_ceil(self.sub_group_size.into());
        let states = if self.suspends { sub_groups } else { 1 };
        Ok(Packed {
            arguments: block.0,
            local_bytes,
            workspace_bytes: state_offset + states * self.state_bytes,
            units,
            sub_groups: sub_groups as u32,
        })
    }

    /// The size and number of the groups that really run.
    fn grouping(&self, shape: &LaunchShape, [x, y, z]: [u64; 3]) -> ([u32; 3], [u32; 3]) {
        let (asked, (least, most)) = (shape.group_size[0].into(), REGROUPED_SIZES.into_inner());
        let items = x.saturating_mul(y).saturating_mul(z);
        let size = 1 << (items / ENOUGH_GROUPS).clamp(least, most).ilog2();
        // Groups of several rows may have been chosen for the cache.
        let suits = asked >= least
            && u64::is_multiple_of(asked, self.sub_group_size.into())
            && product(shape.group_count).is_none_or(|groups| groups >= ENOUGH_GROUPS);
        match [x.div_ceil(size), y, z].map(u32::try_from) {
            [Ok(x), Ok(y), Ok(z)] if self.regroups && !suits => ([size as u32, 1, 1], [x, y, z]),
            _ => (shape.group_size, shape.group_count),
        }
    }
}

const MAX_ITEMS: u64 = MAX_GROUP_SIZE as u64;

fn product([x, y, z]: [u32; 3]) -> Option<u64> {
    (u64::from(x) * u64::from(y)).checked_mul(z.into())
}

/// The packed arguments, being filled in.
struct ArgumentBytes(Vec<u128>);

impl ArgumentBytes {
    fn put<T: NoUninit>(&mut self, at: u32, values: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        bytemuck::cast_slice_mut(&mut self.0)[at as usize..][..bytes.len()].copy_from_slice(bytes);
    }
}
