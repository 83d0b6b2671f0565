//! The contract between a checked kernel and the runtime that judges what it does.
//!
//! All memory that such a kernel may use lies in one heap of three regions. The first holds host
//! and shared memory. The second has the addresses of device memory, but is never mapped, so that
//! the host cannot touch it. Its bytes lie in the third, one region further on.
//!
//! Each byte of the heap and of a workspace has a *mirror*, whose bits are set where its own are defined.

use std::ffi::c_void;
use std::mem::offset_of;

use serde::{Deserialize, Serialize};

/// The size of each region of the heap.
pub const REGION_BYTES: u64 = 1 << 40;
/// From where a byte of the heap lies to its mirror.
pub const MIRROR_BYTES: u64 = 3 * REGION_BYTES;
/// The first two regions are cut into granules, and no two allocations share one.
pub const GRANULE_BYTES: u64 = 1 << 16;
/// The table has an entry for each granule, then an empty one for all other addresses.
pub const GRANULES: u64 = 2 * REGION_BYTES / GRANULE_BYTES;
/// An entry holds an allocation's start and size, and then all ones if its mirror counts.
pub const ENTRY_BYTES: u64 = 32;
/// No access is longer.
pub const SPARE_BYTES: u64 = 1 << 20;
/// The undefined bits of a byte that was computed from undefined ones, and not merely copied.
pub const COMPUTED: u8 = 0xef;

/// What is compiled in beside the checks of bounds, alignment, division and barriers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Checks {
    /// Tells of each access to memory that others can reach, and of all that orders them.
    pub watches: bool,
    pub tracks_definedness: bool,
    /// Leaves out the accesses that [`Event::Outside`] stops.
    pub goes_on: bool,
}

/// What [`StreamMemory::checker`](crate::StreamMemory::checker) points to.
#[repr(C)]
pub struct CheckHooks {
    /// Takes the workspace and the group's id. Gives what `notify` takes first.
    pub enter:
        unsafe extern "C" fn(*const CheckHooks, Phase, *mut u8, u32, u32, u32) -> *mut c_void,
    /// Takes the index of the [`Site`], the sub-group, a bit for each lane, the first lane's first
    /// operand if that has a stride, and the operands, each for all lanes. Gives the lanes to stop.
    pub notify: unsafe extern "C" fn(*mut c_void, u32, u32, u32, u64, *const u64) -> u32,
    pub heap: u64,
    pub table: u64,
    /// From a byte of a workspace to its mirror.
    pub workspace_mirror: u64,
    /// Where stopped accesses go: [`SPARE_BYTES`] for reads, then as many for writes.
    pub spare: u64,
}

impl CheckHooks {
    pub(crate) const NOTIFY: u64 = offset_of!(Self, notify) as u64;
    pub(crate) const HEAP: u64 = offset_of!(Self, heap) as u64;
    pub(crate) const TABLE: u64 = offset_of!(Self, table) as u64;
    pub(crate) const WORKSPACE_MIRROR: u64 = offset_of!(Self, workspace_mirror) as u64;
    pub(crate) const SPARE: u64 = offset_of!(Self, spare) as u64;
}

/// Where in its run a group is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Phase {
    Start,
    AfterBarrier,
    /// For the turn of a further sub-group.
    SameRound,
}

/// The kind of object that a pointer was derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Memory {
    /// An allocation, or nothing if the pointer is wild.
    Heap,
    Private,
    Local,
    Constant,
    /// A program-scope variable.
    Variable,
    Arguments,
}

impl Memory {
    pub fn from_operand(operand: u64) -> Self {
        use Memory::*;
        let mut kinds = [Private, Local, Constant, Variable, Arguments].into_iter();
        kinds.find(|&kind| kind as u64 == operand).unwrap_or(Heap)
    }
}

/// A place in a kernel that notifies the runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    pub event: Event,
    /// One more than an index into [`Interface::lines`](crate::Interface::lines), or 0 if unknown.
    pub line: u32,
    /// How the first operand advances from lane to lane, if it does so evenly.
    pub stride: Option<i64>,
}

/// An address is the program's own, or zero for private memory that has none. Scopes and semantics
/// are SPIR-V's, and are operands since unoptimised SYCL computes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Event {
    /// An access leaves its object. Takes the address, the offset, the object's size and its [`Memory`].
    Outside {
        bytes: u32,
        writes: bool,
    },
    /// Takes the address.
    Misaligned {
        bytes: u32,
        align: u32,
        writes: bool,
    },
    DividesByZero,
    /// Takes the address.
    Reads {
        bytes: u32,
        is_volatile: bool,
    },
    /// Comes before the store, and takes the address and `count` elements.
    Writes {
        element_bytes: u32,
        count: u32,
        is_volatile: bool,
    },
    /// Comes before an atomic, and takes the address, the scope and the semantics.
    Atomic {
        bytes: u32,
        effect: Effect,
    },
    /// Comes after an atomic or a volatile load, and takes the same.
    HasRead,
    /// Takes the scope.
    Fence,
    /// Takes the scope and the semantics of the barrier that follows. Without it, that fences all memory.
    BarrierFences,
    Barrier,
    SubGroupBarrier,
    /// The lanes meet in a collective.
    Collective {
        needs_all: bool,
    },
    /// A load finds undefined bits. Takes the address.
    ReadsUndefined,
    /// Takes the address, and the undefined bits of an element.
    WritesUndefined,
    BranchesOnUndefined,
    UndefinedAddress,
}

/// What an atomic does with its word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Effect {
    Reads,
    /// The old value need not be defined.
    Replaces,
    Updates,
}
