//! What a back end does for the engine: allocate, compile, and run work in order.
//!
//! Everything that a back end is given has been checked. Events, barriers and the order between
//! queues never reach it.

mod claims;
pub(crate) mod cpu;
pub(crate) mod cuda;
mod image_shape;
mod jit;
mod printer;
mod properties;
mod root_barrier;
#[cfg(test)]
pub(crate) mod scripted;
mod transfer;
mod traps;
mod virtual_memory;
pub(crate) mod ze;

use std::any::Any;
use std::fs::File;
use std::sync::Arc;

use zerun_spirv::GlobalVariable;
use zerun_types::{Address, AllocationRequest, MemoryKind, Range, Span};

use crate::checking::Checker;
use crate::compile::ProgramSource;
use crate::error::{Result, unsupported};
use crate::process::Interval;

pub use cpu::CpuOptions;
pub use image_shape::{ImageFormat, ImageKind, ImageShape};
pub use properties::{
    ImageLimits, KernelResources, LaunchLimits, MemoryProperties, PciAddress, Properties,
};
pub(crate) use transfer::Transfer;
pub use virtual_memory::{PhysicalMemory, VirtualMemory};

/// A back end's own object, which the engine keeps and hands back.
pub(crate) type Opaque = Box<dyn Any + Send + Sync>;

/// Devices, or why there is none and what to install.
pub(crate) type Discovered<T> = std::result::Result<T, String>;

/// Takes back what a back end handed to the engine.
fn recover<T: Any>(object: &Opaque) -> Result<&T> {
    let object = object.downcast_ref();
    object
        .ok_or_else(|| crate::error::Error::Invalid("an object of another device was used".into()))
}

/// One device.
pub(crate) trait Backend: Any + Send + Sync {
    fn properties(&self) -> &Properties;

    /// What checks the device's memory and kernels, if anything does.
    fn checker(&self) -> Option<&'static Checker> {
        None
    }

    /// None if the device cannot tell.
    fn free_bytes(&self) -> Option<u64>;

    fn allocate(&self, request: &AllocationRequest) -> Result<Memory>;

    /// The kind of memory at an address that someone else allocated, if kernels reach it.
    fn locate(&self, address: Address) -> Option<MemoryKind>;

    /// Copies at once, beside whatever the streams are doing.
    ///
    /// # Safety
    /// Both regions are live, and nothing else writes them or reads the destination.
    unsafe fn transfer(&self, transfer: &Transfer) -> Result<()>;

    /// Whether [`Backend::transfer`] may have to wait for work that streams have started.
    fn transfers_wait_for_streams(&self) -> bool {
        false
    }

    /// None if the device keeps its images in pitched memory.
    fn create_image(&self, _shape: &ImageShape) -> Result<Option<Opaque>> {
        Ok(None)
    }

    /// Lets this device's kernels and copies reach the memory of another, if they can.
    fn enable_access_to(&self, _peer: &dyn Backend) -> bool {
        false
    }

    fn virtual_memory(&self) -> Option<&dyn VirtualMemory> {
        None
    }

    /// Lets other processes open an allocation, for as long as the second result lives.
    ///
    /// # Safety
    /// The allocation is padded, is this device's, and outlives that result.
    unsafe fn share(&self, _allocation: Span, _kind: MemoryKind) -> Result<(SharedMemory, Opaque)> {
        Err(unsupported!(
            "the device cannot share memory with other processes"
        ))
    }

    /// Opens what a device of the same family has shared, in any process.
    fn open(&self, _shared: &SharedMemory, _kind: MemoryKind, _bytes: u64) -> Result<Memory> {
        Err(unsupported!(
            "the device cannot open memory of other processes"
        ))
    }

    fn load(&self, source: ProgramSource) -> Result<Box<dyn Program>>;

    fn create_stream(&self) -> Result<Box<dyn Stream>>;
}

/// Memory that lives as long as its owner.
pub(crate) struct Memory {
    pub address: Address,
    _owner: Opaque,
}

impl Memory {
    pub fn new(address: Address, owner: impl Any + Send + Sync) -> Self {
        let _owner = Box::new(owner);
        Self { address, _owner }
    }
}

/// What a process needs to open memory of another.
pub struct SharedMemory {
    /// It holds the memory itself, or tells a GPU's driver where that is.
    pub file: File,
    pub offset: u64,
}

/// Those of one launch, which seldom need the heap.
pub(crate) type Arguments<T> = smallvec::SmallVec<[T; 16]>;

/// A kernel's argument, with the engine's objects taken apart.
#[derive(Clone, Copy)]
pub(crate) enum Argument<'a> {
    Plain(zerun_spirv::Argument<'a>),
    /// From [`Backend::create_image`], and the shape as which it is seen.
    NativeImage(&'a Opaque, &'a ImageShape),
}

/// A [`ProgramSource`] on a device. Kernels are named by their index in the source's module.
pub(crate) trait Program: Send + Sync {
    /// Where one of the source's program-scope variables lies.
    fn variable(&self, variable: &GlobalVariable) -> Option<Address> {
        Some(Address(
            self.variables_at(variable.module)?.0 + variable.offset,
        ))
    }

    /// Where the variables of the source's module at this index start, if zerun has placed them.
    fn variables_at(&self, _module: usize) -> Option<Address> {
        None
    }

    /// Fails if the kernel cannot be compiled, as far as that is quick to tell.
    fn begin(&self, _kernel: usize, _how_far: Preparation) -> Result<()> {
        Ok(())
    }

    /// How many groups of this size run together, each with so much local memory for its arguments.
    fn concurrent_groups(&self, _kernel: usize, _size: [u32; 3], _local_bytes: u64) -> Result<u32> {
        Ok(1)
    }

    fn resources(&self, kernel: usize) -> Result<KernelResources>;

    /// Makes a launch that any of the device's streams can start, any number of times.
    fn prepare(
        &self,
        kernel: usize,
        range: &Range,
        arguments: &[Argument],
        allocations: AllocationIds<'_>,
    ) -> Result<Opaque>;

    /// The indices of pointer parameters that the kernel is known not to use.
    fn unused_pointers(&self, _kernel: usize, _range: &Range) -> Result<Vec<usize>> {
        Ok(Vec::new())
    }
}

/// Names the allocation that holds an address, if it is one of zerun's.
pub(crate) type AllocationIds<'a> = &'a dyn Fn(Address) -> Option<u64>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Preparation {
    Check,
    /// The kernel will probably be launched.
    CompileAhead,
}

pub(crate) enum Work {
    /// From [`Program::prepare`].
    Launch(Opaque),
    Transfer(Transfer),
    /// Only marks a place in the stream.
    Nothing,
}

/// What a piece of work needs a marker for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tracking {
    None,
    End,
    Times,
}

/// Runs work in order.
pub(crate) trait Stream: Send + Sync {
    /// Whether [`Stream::start`] runs the work to its end, on the calling thread.
    fn is_synchronous(&self) -> bool;

    /// Whether [`Stream::start`] may wait for this work, or for earlier work, on a stream that is
    /// otherwise asynchronous.
    fn waits_for(&self, _work: &Work) -> bool {
        false
    }

    /// Whether this work is sure to end within microseconds, and waits for nothing.
    fn is_brief(&self, _work: &Work) -> bool {
        false
    }

    /// Starts `work` once all earlier work has ended. There is one call at a time. An asynchronous
    /// stream returns a marker unless `tracking` is `None`.
    ///
    /// # Safety
    /// The work and the memory that it uses stay alive until it has ended.
    unsafe fn start(&self, work: &Work, tracking: Tracking) -> Result<Option<Arc<dyn Marker>>>;

    /// Whether the stream has [`Stream::follow`].
    fn can_follow(&self) -> bool {
        false
    }

    /// Keeps all later work back until another stream of the same device has reached `marker`.
    fn follow(&self, _marker: &dyn Marker) -> Result<()> {
        Err(unsupported!("the stream cannot wait for another"))
    }

    /// Whether all work started so far has ended, and its writes are visible to the host. Once some
    /// of it has failed, this is an error for good.
    fn drain(&self, block: bool) -> Result<bool>;

    /// Prints what work that has ended has to say, and tells whether it reported a failure of its
    /// own, which the stream did not notice.
    fn outcome(&self, _work: &Work) -> Result<()> {
        Ok(())
    }
}

/// The end of one piece of work.
pub(crate) trait Marker: Any + Send + Sync {
    /// As [`Stream::drain`], up to this piece.
    fn reach(&self, block: bool) -> Result<bool>;

    /// When the work ran, once it has ended and if its times were tracked.
    fn times(&self) -> Result<Option<Interval>>;
}

impl Marker for Interval {
    fn reach(&self, _block: bool) -> Result<bool> {
        Ok(true)
    }

    fn times(&self) -> Result<Option<Interval>> {
        Ok(Some(*self))
    }
}
