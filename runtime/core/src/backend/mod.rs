//! What a back end does for the engine: allocate, compile, and run work in order.
//!
//! Everything that a back end is given has been checked. Events, barriers and the order between
//! queues never reach it.

mod cpu;
mod cuda;
mod jit;
#[cfg(test)]
pub(crate) mod scripted;
mod transfer;
mod traps;
mod ze;

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use zerun_spirv::Specialization;
use zerun_types::{Address, Span};

use crate::{
    AllocationRequest, Argument, Family, ImageShape, Interval, KernelResources, MemoryKind,
    Properties, Range, Result,
};

pub use cpu::CpuOptions;
pub(crate) use cpu::open as open_cpu;
pub(crate) use transfer::Transfer;

/// A back end's own object, which the engine keeps and hands back.
pub(crate) type Opaque = Box<dyn Any + Send + Sync>;

/// Devices, or why there is none and what to install.
pub(crate) type Discovered<T> = std::result::Result<T, String>;

pub(crate) fn discover(family: Family) -> Discovered<Vec<Box<dyn Backend>>> {
    match family {
        Family::Cpu => Ok(vec![cpu::open(CpuOptions::default())?]),
        Family::Cuda => cuda::discover(),
        Family::Ze => ze::discover(),
    }
}

/// Takes back what a back end handed to the engine.
fn recover<T: Any>(object: &Opaque) -> Result<&T> {
    let object = object.downcast_ref();
    object.ok_or_else(|| crate::Error::Invalid("an object of another device was used".into()))
}

/// One device.
pub(crate) trait Backend: Send + Sync {
    fn properties(&self) -> &Properties;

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

    /// Whether the device has a compiler of its own, which may take what zerun's does not.
    fn has_own_compiler(&self) -> bool {
        false
    }

    fn load(&self, source: Source) -> Result<Box<dyn Program>>;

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

/// SPIR-V modules that make up one program.
pub(crate) struct Source {
    pub binaries: Vec<Cow<'static, [u8]>>,
    pub module: Arc<zerun_spirv::Module>,
    /// For each of the binaries.
    pub constants: Vec<Specialization>,
    /// Whether a kernel may touch an allocation that none of its arguments points into.
    pub follows_stored_pointers: bool,
}

/// A [`Source`] on a device. Kernels are named by their index in the source's module.
pub(crate) trait Program: Send + Sync {
    /// Where a program-scope variable lies.
    fn variable(&self, name: &str) -> Option<Span>;

    fn resources(&self, kernel: usize) -> Result<KernelResources>;

    /// Makes a launch that any of the device's streams can start, any number of times.
    fn prepare(&self, kernel: usize, range: &Range, arguments: &[Argument]) -> Result<Opaque>;

    /// The indices of pointer parameters that the kernel is known not to use.
    fn unused_pointers(&self, _kernel: usize, _range: &Range) -> Result<Vec<usize>> {
        Ok(Vec::new())
    }
}

pub(crate) enum Work {
    /// From [`Program::prepare`].
    Launch(Opaque),
    Transfer(Transfer),
    /// Only marks a place in the stream.
    Nothing,
}

/// What the engine will ask about a piece of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interest {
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

    /// Starts `work` once all earlier work has ended. There is one call at a time. An asynchronous
    /// stream returns a marker unless the interest is `None`.
    ///
    /// # Safety
    /// The work and the memory that it uses stay alive until it has ended.
    unsafe fn start(&self, work: &Work, interest: Interest) -> Result<Option<Arc<dyn Marker>>>;

    /// Whether all work started so far has ended, and its writes are visible to the host. Once some
    /// of it has failed, this is an error for good.
    fn drain(&self, block: bool) -> Result<bool>;

    /// Whether work that has ended reported a failure of its own, which the stream did not notice.
    fn outcome(&self, _work: &Work) -> Result<()> {
        Ok(())
    }
}

/// The end of one piece of work.
pub(crate) trait Marker: Send + Sync {
    /// As [`Stream::drain`], up to this piece.
    fn reach(&self, block: bool) -> Result<bool>;

    /// When the work ran, once it has ended and if that was of interest.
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
