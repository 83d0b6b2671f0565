//! CUDA events as markers, and their times on the host's clock.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::api as cu;
use super::context::{Context, Handle, call, has_shut_down};
use crate::backend::{Marker, Tracking};
use crate::error::Result;
use crate::process::{Interval, now};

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
    event: Recorded,
    host_ns: u64,
}

/// A stream, and the end of its latest work if that is not recorded yet.
///
/// Recording costs half as much as a launch, and few ends are ever asked about. So an end is
/// recorded only when it is needed, or before work that may be long. Brief work shares one end.
pub(super) struct Tail {
    context: &'static Context,
    stream: Handle<cu::CUstream_st>,
    open_end: Mutex<Option<End>>,
    /// The markers that it has given, and how many of them the stream is known to have passed.
    given: AtomicU64,
    passed: AtomicU64,
}

type End = Arc<OnceLock<Recorded>>;

pub(super) struct EventMarker {
    tail: Arc<Tail>,
    number: u64,
    end: End,
    start: Option<(Arc<Anchor>, Recorded)>,
}

impl Tail {
    pub fn new(context: &'static Context) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            context,
            stream: context.create_stream()?,
            open_end: Mutex::default(),
            given: AtomicU64::new(0),
            passed: AtomicU64::new(0),
        }))
    }

    pub fn stream(&self) -> cu::CUstream {
        self.stream.0
    }

    /// Has `start` add work to the stream. The context must be current.
    pub fn extend(
        self: &Arc<Self>,
        is_brief: bool,
        tracking: Tracking,
        start: impl FnOnce() -> Result<()>,
    ) -> Result<Option<Arc<dyn Marker>>> {
        let record_time = || Recorded::new(self.context, self.stream(), true);
        if !is_brief {
            self.close()?;
        }
        let started = match tracking {
            Tracking::Times => Some((Anchor::recent(self.context)?, record_time()?)),
            _ => None,
        };
        start()?;
        let end = match tracking {
            Tracking::None => return Ok(None),
            Tracking::End => Arc::clone(self.open_end.lock().get_or_insert_default()),
            Tracking::Times => Arc::new(record_time()?.into()),
        };
        let (tail, start) = (Arc::clone(self), started);
        let number = self.given.fetch_add(1, Ordering::AcqRel) + 1;
        Ok(Some(Arc::new(EventMarker {
            tail,
            number,
            end,
            start,
        })))
    }

    /// Whether all work so far has ended.
    pub fn drain(&self, block: bool) -> Result<bool> {
        let (context, stream, given) = (
            self.context,
            self.stream(),
            self.given.load(Ordering::Acquire),
        );
        // SAFETY: the stream is live.
        let has_ended = unsafe {
            match block {
                true => {
                    context.has_ended("cuStreamSynchronize", || cu::cuStreamSynchronize(stream))
                }
                false => context.has_ended("cuStreamQuery", || cu::cuStreamQuery(stream)),
            }
        }?;
        if has_ended {
            self.passed.fetch_max(given, Ordering::AcqRel);
        }
        Ok(has_ended)
    }

    /// Records the open end, if there is one. The context must be current.
    fn close(&self) -> Result<()> {
        let mut open_end = self.open_end.lock();
        open_end.take_if(|end| Arc::strong_count(end) == 1);
        if let Some(end) = &*open_end {
            let recorded = Recorded::new(self.context, self.stream(), false)?;
            end.get_or_init(|| recorded);
            *open_end = None;
        }
        Ok(())
    }
}

impl Drop for Tail {
    fn drop(&mut self) {
        // SAFETY: the stream is not used again.
        self.context
            .release(|| unsafe { call!(cuStreamDestroy_v2(self.stream.0)) });
    }
}

impl EventMarker {
    pub fn end(&self) -> Result<&Recorded> {
        if self.end.get().is_none() {
            let _entered = self.tail.context.enter()?;
            self.tail.close()?;
        }
        Ok(self.end.get().expect("an end is open until it is recorded"))
    }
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

    pub fn has_ended(&self, block: bool) -> Result<bool> {
        let (context, event) = (self.context, self.handle.0);
        if self.has_passed.load(Ordering::Acquire) {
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

    fn nanoseconds_since(&self, earlier: &Self) -> Result<u64> {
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

impl Marker for EventMarker {
    fn reach(&self, block: bool) -> Result<bool> {
        if self.number <= self.tail.passed.load(Ordering::Acquire) || has_shut_down() {
            return Ok(true);
        }
        match self.end.get() {
            // Only brief work has come since.
            None if block => self.tail.drain(true),
            _ => self.end()?.has_ended(block),
        }
    }

    fn times(&self) -> Result<Option<Interval>> {
        let Some((anchor, start)) = &self.start else {
            return Ok(None);
        };
        let _entered = self.tail.context.enter()?;
        let start_ns = anchor.host_ns + start.nanoseconds_since(&anchor.event)?;
        let end_ns = start_ns + self.end()?.nanoseconds_since(start)?;
        Ok(Some(Interval { start_ns, end_ns }))
    }
}
