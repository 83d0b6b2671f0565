//! What a back end does for the engine: allocate, compile, and run work in order.
//!
//! Everything that a back end is given has been checked. Events, barriers and the order between
//! queues never reach it.

pub(crate) mod cpu;
pub(crate) mod cuda;
mod image_shape;
mod jit;
mod printer;
mod properties;
#[cfg(test)]
pub(crate) mod scripted;
mod transfer;
mod traps;
pub(crate) mod ze;

use std::any::Any;
use std::sync::Arc;

use zerun_types::{Address, AllocationRequest, MemoryKind, Range, Span};

use crate::checking::Checker;
use crate::compile::ProgramSource;
use crate::error::Result;
use crate::process::Interval;

pub use cpu::CpuOptions;
pub use image_shape::{ImageFormat, ImageKind, ImageShape};
pub use properties::{
    ImageLimits, KernelResources, LaunchLimits, MemoryProperties, PciAddress, Properties,
};
pub(crate) use transfer::Transfer;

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
pub(crate) trait Backend: Send + Sync {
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

    /// Whether the device has a compiler of its own, which may take what zerun's does not.
    fn has_own_compiler(&self) -> bool {
        false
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

/// A kernel's argument, with the engine's objects taken apart.
#[derive(Clone, Copy)]
pub(crate) enum Argument<'a> {
    Plain(zerun_spirv::Argument<'a>),
    /// From [`Backend::create_image`], and the shape as which it is seen.
    NativeImage(&'a Opaque, &'a ImageShape),
}

/// A [`ProgramSource`] on a device. Kernels are named by their index in the source's module.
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

    /// Starts `work` once all earlier work has ended. There is one call at a time. An asynchronous
    /// stream returns a marker unless `tracking` is `None`.
    ///
    /// # Safety
    /// The work and the memory that it uses stay alive until it has ended.
    unsafe fn start(&self, work: &Work, tracking: Tracking) -> Result<Option<Arc<dyn Marker>>>;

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
