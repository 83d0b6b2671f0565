//! CUDA events, and their times on the host's clock.

use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::api as cu;
use super::context::{Context, Handle, call};
use crate::error::Result;
use crate::process::now;

/// The driver gives differences as `f32` milliseconds, which lose precision as they grow.
const ANCHOR_LIFE_NS: u64 = 1_000_000_000;

/// What a context keeps for its events.
#[derive(Default)]
pub(super) struct Events {
    /// Those without and with timing.
    spare: [Mutex<Vec<Handle<cu::CUevent_st>>>; 2],
    anchor: Mutex<Option<Arc<Anchor>>>,
}

/// An event that has been recorded. The context must be current to make one.
pub(super) struct Recorded {
    context: &'static Context,
    handle: Handle<cu::CUevent_st>,
    is_timed: bool,
    /// Spares asking the driver again for each step that shares it.
    has_passed: AtomicBool,
}

/// One moment by both clocks.
pub(super) struct Anchor {
    pub event: Recorded,
    pub host_ns: u64,
}

impl Recorded {
    pub fn new(context: &'static Context, stream: cu::CUstream, is_timed: bool) -> Result<Self> {
        let spare = context.events.spare[usize::from(is_timed)].lock().pop();
        let mut handle = spare.unwrap_or(Handle(null_mut()));
        let flags = if is_timed {
            cu::CU_EVENT_DEFAULT
        } else {
            cu::CU_EVENT_DISABLE_TIMING
        };
        // SAFETY: the result and the stream are live, and nobody else has the event.
        unsafe {
            if handle.0.is_null() {
                call!(cuEventCreate(&mut handle.0, flags))?;
            }
            let event = Self {
                context,
                handle,
                is_timed,
                has_passed: AtomicBool::new(false),
            };
            call!(cuEventRecord(event.handle.0, stream))?;
            Ok(event)
        }
    }

    /// Whether anyone has found that it has ended.
    pub fn has_passed(&self) -> bool {
        self.has_passed.load(Ordering::Acquire)
    }

    pub fn has_ended(&self, block: bool) -> Result<bool> {
        let (context, event) = (self.context, self.handle.0);
        if self.has_passed() {
            return Ok(true);
        }
        // SAFETY: the event is live.
        let has_ended = unsafe {
            match block {
                true => context.has_ended("cuEventSynchronize", || cu::cuEventSynchronize(event)),
                false => context.has_ended("cuEventQuery", || cu::cuEventQuery(event)),
            }
        }?;
        self.has_passed.fetch_or(has_ended, Ordering::Release);
        Ok(has_ended)
    }

    /// Keeps the later work of `stream` back until then. The context must be current.
    pub fn hold_back(&self, stream: cu::CUstream) -> Result<()> {
        // SAFETY: the event and the stream are live. The wait is for this recording, not a later one.
        unsafe { call!(cuStreamWaitEvent(stream, self.handle.0, 0)) }
    }

    pub fn nanoseconds_since(&self, earlier: &Self) -> Result<u64> {
        let mut milliseconds = 0.0;
        // SAFETY: the result and both events are live.
        unsafe {
            call!(cuEventElapsedTime(
                &mut milliseconds,
                earlier.handle.0,
                self.handle.0
            ))
        }?;
        Ok((f64::from(milliseconds) * 1e6) as u64)
    }
}

impl Drop for Recorded {
    fn drop(&mut self) {
        let spare = &self.context.events.spare[usize::from(self.is_timed)];
        spare.lock().push(Handle(self.handle.0));
    }
}

impl Anchor {
    /// An anchor that lies shortly before now.
    pub fn recent(context: &'static Context) -> Result<Arc<Self>> {
        let mut anchor = context.events.anchor.lock();
        if let Some(recent) = anchor
            .as_ref()
            .filter(|a| now() - a.host_ns < ANCHOR_LIFE_NS)
        {
            return Ok(Arc::clone(recent));
        }
        let event = context.run_now(|stream| Recorded::new(context, stream, true))?;
        let host_ns = now();
        Ok(Arc::clone(anchor.insert(Arc::new(Self { event, host_ns }))))
    }
}
