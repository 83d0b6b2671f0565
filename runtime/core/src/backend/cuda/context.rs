//! A GPU's primary context, which zerun shares with any CUDA code in the process, and errors.

use std::marker::PhantomData;
use std::ptr::null_mut;

use super::api::{self as cu, CUresult};
use super::events::Events;
use crate::error::{Error, Result};
use crate::process::exit;

/// Calls a function of the driver, and names it in the error.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::backend::cuda::context::check(
            stringify!($function),
            $crate::backend::cuda::api::$function($($argument),*),
        )
    };
}

pub(super) use call;

pub(super) fn check(call: &'static str, code: CUresult) -> Result<()> {
    if code == cu::CUDA_SUCCESS {
        return Ok(());
    }
    let mut text = std::ptr::null();
    // SAFETY: the driver gives a static C string, or null for a code that it does not know.
    let text = unsafe {
        _ = cu::cuGetErrorString(code, &mut text);
        (!text.is_null()).then(|| std::ffi::CStr::from_ptr(text).to_string_lossy())
    };
    let text = text.unwrap_or("unknown error".into());
    let cause = format!("{text} (CUDA error {code})");
    if is_sticky(code) {
        return Err(Error::DeviceLost(cause));
    }
    Err(Error::System { call, cause })
}

/// Whether the context refuses everything from now on: after a fault in memory or on a link (2xx),
/// in a kernel (7xx), or when MPS (810) or another device (911) has ended its work.
fn is_sticky(code: CUresult) -> bool {
    matches!(
        code,
        214 | 220 | 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911
    )
}

/// The driver's exit handler ends all work. A program's own handler may run later and still wait
/// for a queue before it destroys that.
pub(super) fn has_shut_down() -> bool {
    // SAFETY: the result is live.
    let status = || unsafe { cu::cuCtxGetCurrent(&mut null_mut()) };
    exit::is_exiting() && status() == cu::CUDA_ERROR_DEINITIALIZED
}

/// One of the driver's objects.
pub(super) struct Handle<T>(pub *mut T);

// SAFETY: the driver API is thread-safe, and its handles work on any thread with their context.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

pub(super) struct Context {
    pub device: cu::CUdevice,
    handle: Handle<cu::CUctx_st>,
    /// For work outside any queue. It does not wait for other streams.
    service: Handle<cu::CUstream_st>,
    pub events: Events,
}

/// Keeps a context current on this thread, then restores the program's own.
pub(super) struct Entered {
    was_pushed: bool,
    _on_this_thread: PhantomData<*const ()>,
}

impl Context {
    /// The context lives as long as the process, as do the devices.
    pub fn retain(device: cu::CUdevice) -> Result<&'static Self> {
        let mut context = Self {
            device,
            handle: Handle(null_mut()),
            service: Handle(null_mut()),
            events: Events::default(),
        };
        // SAFETY: the result is live.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut context.handle.0, device)) }?;
        exit::watch();
        context.service = context.create_stream()?;
        Ok(Box::leak(Box::new(context)))
    }

    pub fn enter(&self) -> Result<Entered> {
        let mut current = null_mut();
        // SAFETY: the result is live, and the context is never released.
        unsafe {
            call!(cuCtxGetCurrent(&mut current))?;
            // The CUDA runtime would bind this very context, so it may stay, which saves each call
            // a push and a pop.
            if current.is_null() && self.device == 0 {
                call!(cuCtxSetCurrent(self.handle.0))?;
                current = self.handle.0;
            } else if current != self.handle.0 {
                call!(cuCtxPushCurrent_v2(self.handle.0))?;
            }
        }
        Ok(Entered {
            was_pushed: current != self.handle.0,
            _on_this_thread: PhantomData,
        })
    }

    /// Lets this GPU reach the memory of `peer`.
    pub fn enable_access_to(&self, peer: &Self) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: contexts are never released.
        match unsafe { cu::cuCtxEnablePeerAccess(peer.handle.0, 0) } {
            cu::CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED => Ok(()),
            status => check("cuCtxEnablePeerAccess", status),
        }
    }

    pub fn create_stream(&self) -> Result<Handle<cu::CUstream_st>> {
        let _entered = self.enter()?;
        let mut stream = null_mut();
        let flags = cu::CU_STREAM_NON_BLOCKING;
        // SAFETY: the result is live.
        unsafe { call!(cuStreamCreate(&mut stream, flags)) }?;
        Ok(Handle(stream))
    }

    /// Lets `start` put work on the service stream, and waits for it.
    pub fn run_now<T>(&self, start: impl FnOnce(cu::CUstream) -> Result<T>) -> Result<T> {
        let _entered = self.enter()?;
        let started = start(self.service.0);
        // SAFETY: the stream is never destroyed.
        unsafe { call!(cuStreamSynchronize(self.service.0)) }.and(started)
    }

    /// Whether the work that `ask` queries or waits for has ended.
    pub fn has_ended(&self, call: &'static str, ask: impl FnOnce() -> CUresult) -> Result<bool> {
        if has_shut_down() {
            return Ok(true);
        }
        let _entered = self.enter()?;
        match ask() {
            cu::CUDA_ERROR_NOT_READY => Ok(false),
            // Work that was accepted and then fails has faulted, whatever a newer driver calls it.
            status => check(call, status)
                .map(|()| true)
                .map_err(|error| match error {
                    Error::System { .. } => Error::DeviceLost(error.to_string()),
                    error => error,
                }),
        }
    }

    /// Lets `release` free something, unless the process is about to free everything.
    pub fn release(&self, release: impl FnOnce() -> Result<()>) {
        if exit::is_exiting() {
            return;
        }
        if let Err(error) = self.enter().and_then(|_entered| release()) {
            tracing::debug!(%error, "cannot release a CUDA object");
        }
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        if self.was_pushed {
            // SAFETY: this thread pushed the context, and the result is live.
            _ = unsafe { cu::cuCtxPopCurrent_v2(&mut null_mut()) };
        }
    }
}
