//! A queue's CUDA stream.

use std::any::Any;
use std::collections::VecDeque;
use std::ptr::null_mut;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use zerun_spirv::StreamMemory;
use zerun_types::Region;

use super::context::{Context, call, has_shut_down};
use super::events::Recorded;
use super::launch::PtxLaunch;
use super::tail::{EventMarker, Tail};
use super::{Gpu, api as cu, memory};
use crate::backend::root_barrier::RootBarrier;
use crate::backend::{Marker, Memory, Stream, Tracking, Transfer, Work, recover};
use crate::error::{Result, invalid};

/// The driver refuses pitches beyond this.
const MAX_PITCH: u64 = i32::MAX as u64;
/// The driver takes this much ordinary host memory along with a command. For more it waits.
const MAX_STAGED_BYTES: u64 = 64 << 10;
/// Starting a further launch that may print waits for the oldest, and takes over its buffer.
const MAX_PRINTING: usize = 32;

pub(super) struct GpuStream {
    gpu: Gpu,
    context: &'static Context,
    tail: Arc<Tail>,
    root_barrier: RootBarrier,
    /// The buffer and the end of each launch whose text is still to be printed, oldest first.
    printing: Mutex<VecDeque<(Memory, Arc<Recorded>)>>,
}

impl GpuStream {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let context = gpu.context()?;
        Ok(Self {
            gpu: gpu.clone(),
            context,
            tail: Tail::new(context)?,
            root_barrier: RootBarrier::default(),
            printing: Mutex::default(),
        })
    }

    /// # Safety
    /// The context is current, and the launch is sound and lives until it has ended.
    unsafe fn launch(&self, launch: &PtxLaunch) -> Result<()> {
        if !launch.is_cooperative() && !launch.prints() {
            // SAFETY: the caller's promise.
            return unsafe { self.tail.launch(launch) };
        }
        let (mut memory, stream) = (StreamMemory::default(), self.tail.stream()?);
        if launch.is_cooperative() {
            memory.root_barrier = self.root_barrier.address(&self.gpu)?;
        }
        if !launch.prints() {
            // SAFETY: the caller's promise.
            return unsafe { launch.start(stream, memory) };
        }
        self.print(MAX_PRINTING - 1)?;
        let buffer = self.gpu.0.printer.lend(&self.gpu)?;
        memory.print_buffer = buffer.address.0;
        // SAFETY: as above, and the buffer is kept until the launch has ended. Freeing it waits for that too.
        unsafe { launch.start(stream, memory) }?;
        let end = Arc::new(Recorded::new(self.context, stream, false)?);
        self.printing.lock().push_back((buffer, end));
        Ok(())
    }

    /// Prints the text of the launches that have ended, and waits until at most so many are left.
    fn print(&self, most_left: usize) -> Result<()> {
        let mut printing = self.printing.lock();
        while let Some((_, end)) = printing.front() {
            if end.has_ended(false)? {
                let (buffer, _) = printing.pop_front().expect("it was just seen");
                // SAFETY: the launch has ended.
                unsafe { self.gpu.0.printer.print(buffer) };
            } else if printing.len() > most_left {
                let end = Arc::clone(end);
                MutexGuard::unlocked(&mut printing, || end.has_ended(true))?;
            } else {
                break;
            }
        }
        Ok(())
    }
}

impl Stream for GpuStream {
    fn is_synchronous(&self) -> bool {
        false
    }

    fn waits_for(&self, work: &Work) -> bool {
        let is_pageable = |side: &Region| memory::locate(self.context, side.start()).is_none();
        match work {
            Work::Transfer(Transfer {
                destination,
                source,
            }) => {
                is_pageable(destination) || source.bytes() > MAX_STAGED_BYTES && is_pageable(source)
            }
            Work::Launch(_) | Work::Nothing => false,
        }
    }

    unsafe fn start(&self, work: &Work, tracking: Tracking) -> Result<Option<Arc<dyn Marker>>> {
        if matches!(work, Work::Nothing) && has_shut_down() {
            return Ok(None);
        }
        let _entered = self.context.enter()?;
        // SAFETY: the caller keeps the work and its memory alive.
        let start = || unsafe {
            match work {
                Work::Launch(launch) => self.launch(recover(launch)?),
                Work::Transfer(transfer) => copy(self.context, self.tail.stream()?, transfer),
                Work::Nothing => Ok(()),
            }
        };
        self.tail.extend(self.is_brief(work), tracking, start)
    }

    fn is_brief(&self, work: &Work) -> bool {
        match work {
            Work::Launch(launch) => recover(launch).is_ok_and(PtxLaunch::is_brief),
            Work::Transfer(transfer) => transfer.source.bytes() <= MAX_STAGED_BYTES,
            Work::Nothing => true,
        }
    }

    fn can_follow(&self) -> bool {
        true
    }

    fn follow(&self, marker: &dyn Marker) -> Result<()> {
        let marker = (marker as &dyn Any).downcast_ref::<EventMarker>();
        let marker = marker.ok_or_else(|| invalid!("the marker is another device's"))?;
        let (end, _entered) = (marker.end()?, self.context.enter()?);
        let wait = || end.hold_back(self.tail.stream()?);
        self.tail.extend(false, Tracking::None, wait).map(drop)
    }

    fn outcome(&self, work: &Work) -> Result<()> {
        let Work::Launch(launch) = work else {
            return Ok(());
        };
        let launch: &PtxLaunch = recover(launch)?;
        let outcome = launch.outcome();
        match &outcome {
            Ok(()) if launch.prints() => self.print(usize::MAX),
            Ok(()) => Ok(()),
            // A later launch of the kernel may have failed, and nobody will ask about that one.
            Err(_) => outcome.and(self.print(0)),
        }
    }

    fn drain(&self, block: bool) -> Result<bool> {
        self.tail.drain(block)
    }
}

/// # Safety
/// The context is current, and both regions stay live until the stream has passed the copy.
pub(super) unsafe fn copy(
    context: &Context,
    stream: cu::CUstream,
    transfer: &Transfer,
) -> Result<()> {
    let Transfer {
        destination,
        source,
    } = transfer;
    let [row_bytes, rows, slices] = source.extent();
    let pitch = destination.row_pitch().max(source.row_pitch());
    // Within the device, where only a few bytes are sent, a 2D copy may refuse odd pitches.
    if transfer.is_dense() || rows <= 8 || pitch > MAX_PITCH {
        return transfer.runs().try_for_each(|run| {
            // SAFETY: the caller vouches for the memory.
            unsafe {
                call!(cuMemcpyAsync(
                    run.destination,
                    run.source,
                    run.bytes as usize,
                    stream
                ))
            }
        });
    }
    let memory_type = |side: &Region| match memory::locate(context, side.start()) {
        Some(_) => cu::CU_MEMORYTYPE_UNIFIED,
        None => cu::CU_MEMORYTYPE_HOST,
    };
    let types = (memory_type(destination), memory_type(source));
    (0..slices)
        .map(|z| transfer.row(0, z))
        .try_for_each(|first| {
            let slice = cu::CUDA_MEMCPY2D {
                srcXInBytes: 0,
                srcY: 0,
                srcMemoryType: types.1,
                srcHost: first.source as _,
                srcDevice: first.source,
                srcArray: null_mut(),
                srcPitch: source.row_pitch() as usize,
                dstXInBytes: 0,
                dstY: 0,
                dstMemoryType: types.0,
                dstHost: first.destination as _,
                dstDevice: first.destination,
                dstArray: null_mut(),
                dstPitch: destination.row_pitch() as usize,
                WidthInBytes: row_bytes as usize,
                Height: rows as usize,
            };
            // SAFETY: the caller vouches for the memory, and the type says which address is read.
            unsafe { call!(cuMemcpy2DAsync_v2(&slice, stream)) }
        })
}
