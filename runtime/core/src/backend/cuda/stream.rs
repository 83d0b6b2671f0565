//! A queue's CUDA stream.

use std::ptr::null_mut;
use std::sync::Arc;

use zerun_types::Region;

use super::context::{Context, Handle, call, has_shut_down};
use super::marker::{Anchor, EventMarker, Recorded};
use super::program::PtxLaunch;
use super::{Gpu, api as cu, memory};
use crate::backend::{Marker, Stream, Tracking, Transfer, Work, recover};
use crate::error::Result;

/// The driver refuses pitches beyond this.
const MAX_PITCH: u64 = i32::MAX as u64;
/// The driver takes this much ordinary host memory along with a command. For more it waits.
const MAX_STAGED_BYTES: u64 = 64 << 10;

pub(super) struct GpuStream {
    gpu: Gpu,
    context: &'static Context,
    handle: Handle<cu::CUstream_st>,
}

impl GpuStream {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let context = gpu.context()?;
        Ok(Self {
            gpu: gpu.clone(),
            context,
            handle: context.create_stream()?,
        })
    }
}

impl Stream for GpuStream {
    fn is_synchronous(&self) -> bool {
        false
    }

    fn waits_for(&self, work: &Work) -> bool {
        let is_pageable = |side: &Region| memory::locate(self.context, side.start()).is_none();
        match work {
            Work::Launch(launch) => recover::<PtxLaunch>(launch).is_ok_and(PtxLaunch::prints),
            Work::Transfer(Transfer {
                destination,
                source,
            }) => {
                is_pageable(destination) || source.bytes() > MAX_STAGED_BYTES && is_pageable(source)
            }
            Work::Nothing => false,
        }
    }

    unsafe fn start(&self, work: &Work, tracking: Tracking) -> Result<Option<Arc<dyn Marker>>> {
        if matches!(work, Work::Nothing) && has_shut_down() {
            return Ok(None);
        }
        let (context, stream) = (self.context, self.handle.0);
        let _entered = context.enter()?;
        let is_timed = tracking == Tracking::Times;
        let mut start = None;
        if is_timed {
            start = Some((
                Anchor::recent(context)?,
                Recorded::new(context, stream, true)?,
            ));
        }
        // SAFETY: the caller keeps the work and its memory alive.
        unsafe {
            match work {
                Work::Launch(launch) => recover::<PtxLaunch>(launch)?.start(&self.gpu, stream)?,
                Work::Transfer(transfer) => copy(context, stream, transfer)?,
                Work::Nothing => {}
            }
        }
        if tracking == Tracking::None {
            return Ok(None);
        }
        let end = Recorded::new(context, stream, is_timed)?;
        Ok(Some(Arc::new(EventMarker { end, start })))
    }

    fn outcome(&self, work: &Work) -> Result<()> {
        match work {
            Work::Launch(launch) => recover::<PtxLaunch>(launch)?.outcome(),
            Work::Transfer(_) | Work::Nothing => Ok(()),
        }
    }

    fn drain(&self, block: bool) -> Result<bool> {
        let (context, stream) = (self.context, self.handle.0);
        // SAFETY: the stream is live.
        unsafe {
            match block {
                true => {
                    context.has_ended("cuStreamSynchronize", || cu::cuStreamSynchronize(stream))
                }
                false => context.has_ended("cuStreamQuery", || cu::cuStreamQuery(stream)),
            }
        }
    }
}

impl Drop for GpuStream {
    fn drop(&mut self) {
        // SAFETY: the stream is not used again.
        self.context
            .release(|| unsafe { call!(cuStreamDestroy_v2(self.handle.0)) });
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
