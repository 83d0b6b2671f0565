//! Adds work to a CUDA stream, and marks its ends.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use zerun_spirv::StreamMemory;

use super::api as cu;
use super::context::{Context, Handle, call, has_shut_down};
use super::events::{Anchor, Recorded};
use super::feeder::{Feeder, Sink};
use super::launch::PtxLaunch;
use crate::backend::{Marker, Tracking};
use crate::error::Result;
use crate::process::Interval;

/// A stream, and the end of its latest work if that is not recorded yet.
///
/// Few ends are ever asked about. So an end is recorded only when it is needed, or before work that
/// may be long. Brief work shares one end.
pub(super) struct Tail {
    context: &'static Context,
    stream: Handle<cu::CUstream_st>,
    /// It must have caught up before any other thread passes the stream to the driver.
    feeder: Feeder<Calls>,
    open_end: Mutex<Option<Arc<End>>>,
    /// The markers that it has given, and how many of them the stream is known to have passed.
    given: AtomicU64,
    passed: AtomicU64,
}

#[derive(Default)]
struct End {
    event: OnceLock<Recorded>,
    /// Set if the feeder records it. While that is awake it also polls it, as a query from another
    /// thread would contend for the driver's lock.
    is_fed: OnceLock<()>,
}

pub(super) struct EventMarker {
    tail: Arc<Tail>,
    number: u64,
    end: Arc<End>,
    start: Option<(Arc<Anchor>, Recorded)>,
}

/// The feeder's side of the stream.
struct Calls {
    context: &'static Context,
    stream: Handle<cu::CUstream_st>,
    unpassed: VecDeque<Arc<End>>,
}

enum Call {
    Launch(Lent),
    Record(Arc<End>),
}

/// A launch that lives until it has ended.
struct Lent(*const PtxLaunch);

// SAFETY: a launch is only read, and any thread may start it.
unsafe impl Send for Lent {}

impl Tail {
    pub fn new(context: &'static Context) -> Result<Arc<Self>> {
        let stream = context.create_stream()?;
        let calls = Calls {
            context,
            stream: Handle(stream.0),
            unpassed: VecDeque::new(),
        };
        Ok(Arc::new(Self {
            context,
            stream,
            feeder: Feeder::new(calls),
            open_end: Mutex::default(),
            given: AtomicU64::new(0),
            passed: AtomicU64::new(0),
        }))
    }

    /// The stream, once it has all earlier work.
    pub fn stream(&self) -> Result<cu::CUstream> {
        self.feeder.catch_up(true).map(|_| self.stream.0)
    }

    /// Starts a launch that needs no memory of the stream's, or leaves that to the feeder.
    ///
    /// # Safety
    /// The context is current, and the launch is sound and lives until it has ended.
    pub unsafe fn launch(&self, launch: &PtxLaunch) -> Result<()> {
        if self.feeder.wants_launch() {
            self.feeder.send(Call::Launch(Lent(launch)));
            return Ok(());
        }
        // SAFETY: the caller's promise.
        unsafe { launch.start(self.stream()?, StreamMemory::default()) }
    }

    /// Has `start` add work to the stream. The context must be current.
    pub fn extend(
        self: &Arc<Self>,
        is_brief: bool,
        tracking: Tracking,
        start: impl FnOnce() -> Result<()>,
    ) -> Result<Option<Arc<dyn Marker>>> {
        let record_time = || {
            self.feeder.end_burst();
            Recorded::new(self.context, self.stream()?, true)
        };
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
            Tracking::Times => Arc::new(End {
                event: record_time()?.into(),
                is_fed: OnceLock::new(),
            }),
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
        let (context, stream) = (self.context, self.stream.0);
        let given = self.given.load(Ordering::Acquire);
        if block {
            self.feeder.end_burst();
        }
        if !self.catch_up(block)? {
            return Ok(false);
        }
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

    /// A driver that has shut down refuses the feeder's calls, which is no failure.
    fn catch_up(&self, block: bool) -> Result<bool> {
        let outcome = self.feeder.catch_up(block);
        outcome.or_else(|error| has_shut_down().then_some(true).ok_or(error))
    }

    /// Has the open end recorded, if there is one.
    fn close(&self) -> Result<()> {
        let mut open_end = self.open_end.lock();
        open_end.take_if(|end| Arc::strong_count(end) == 1);
        let Some(end) = &*open_end else {
            return Ok(());
        };
        if self.feeder.is_awake() || !self.feeder.catch_up(false)? {
            _ = end.is_fed.set(());
            self.feeder.send(Call::Record(Arc::clone(end)));
        } else {
            let _entered = self.context.enter()?;
            _ = end
                .event
                .set(Recorded::new(self.context, self.stream.0, false)?);
        }
        *open_end = None;
        Ok(())
    }
}

impl Drop for Tail {
    fn drop(&mut self) {
        // SAFETY: the stream is not used again.
        self.context.release(|| unsafe {
            _ = self.feeder.catch_up(true);
            call!(cuStreamDestroy_v2(self.stream.0))
        });
    }
}

impl Sink for Calls {
    type Item = Call;

    fn feed(&mut self, call: Call) -> Result<()> {
        let (_entered, stream) = (self.context.enter()?, self.stream.0);
        let outcome = match call {
            // SAFETY: whoever sent it vouches for the launch, which cannot have ended yet.
            Call::Launch(launch) => unsafe { (*launch.0).start(stream, StreamMemory::default()) },
            Call::Record(end) => Recorded::new(self.context, stream, false).map(|event| {
                _ = end.event.set(event);
                self.unpassed.push_back(end);
            }),
        };
        // SAFETY: the stream is live until the feeder has caught up.
        outcome.inspect_err(|_| _ = unsafe { cu::cuStreamSynchronize(stream) })
    }

    fn poll(&mut self) {
        // A fault is for those who wait to report.
        let has_passed = |end: &mut Arc<End>| {
            end.event
                .get()
                .is_some_and(|event| event.has_ended(false) == Ok(true))
        };
        while self.unpassed.pop_front_if(has_passed).is_some() {}
    }
}

impl EventMarker {
    /// Waits until its end has been recorded.
    pub fn end(&self) -> Result<&Recorded> {
        if self.end.event.get().is_none() {
            self.tail.close()?;
            self.tail.feeder.catch_up(true)?;
        }
        Ok(self.end.event.get().expect("a closed end is recorded"))
    }

    /// Asks without waiting for the feeder or the stream.
    fn query(&self) -> Result<bool> {
        let (End { event, is_fed }, feeder) = (&*self.end, &self.tail.feeder);
        if event.get().is_none() && is_fed.get().is_none() {
            self.tail.close()?;
        }
        match event.get() {
            Some(event) if is_fed.get().is_some() && feeder.is_awake() => Ok(event.has_passed()),
            Some(event) => event.has_ended(false),
            None => feeder.catch_up(false).map(|_| false),
        }
    }
}

impl Marker for EventMarker {
    fn reach(&self, block: bool) -> Result<bool> {
        let tail = &self.tail;
        if self.number <= tail.passed.load(Ordering::Acquire) {
            return Ok(true);
        }
        match (block, self.end.event.get(), self.end.is_fed.get()) {
            _ if has_shut_down() => tail.catch_up(block),
            (false, ..) => self.query(),
            // Only brief work has come since.
            (true, None, None) => tail.drain(true),
            (true, ..) => {
                tail.feeder.end_burst();
                self.end()?.has_ended(true)
            }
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
