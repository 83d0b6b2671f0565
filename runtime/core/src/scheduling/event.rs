//! Events, which order queues among each other and with the host. A fence is a plain event.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::signal::Signal;
use crate::checking::history;
use crate::error::Result;
use crate::process::{Interval, fork, now};
use crate::sync::Mutex;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EventOptions {
    /// Measures when the command that signals it ran.
    pub timestamps: bool,
    /// Needs no reset. It starts out signalled, submitting a signal arms it afresh, and a wait
    /// binds to the latest signal submitted before it.
    pub counter_based: bool,
}

/// An event of no particular device. Clones are the same event.
///
/// Once the last clone is gone, a command that waits for it fails, unless it is signalled or a
/// submitted command can still signal it.
#[derive(Clone)]
pub struct Event(Arc<Handle>);

struct Handle(Arc<EventState>);

/// What commands hold of an event. It gives no right to signal it.
pub(crate) struct EventState {
    pub options: EventOptions,
    /// Only a counter-based event ever replaces it.
    current: Mutex<Arc<Signal>>,
}

impl Event {
    pub fn new(options: EventOptions) -> Self {
        let signal = Signal::default();
        if options.counter_based {
            signal.set(Ok(Ok(None)));
        }
        Self::with_signal(options, Arc::new(signal))
    }

    pub(super) fn with_signal(options: EventOptions, signal: Arc<Signal>) -> Self {
        let current = Mutex::new(signal);
        Self(Arc::new(Handle(Arc::new(EventState { options, current }))))
    }

    pub fn options(&self) -> EventOptions {
        self.0.0.options
    }

    /// Signals it from the host.
    pub fn signal(&self) {
        if let Ok(signal) = self.current() {
            let times = self.options().timestamps.then(|| Interval::since(now()));
            if history::is_kept() {
                signal.come_after(&history::known_to_host());
            }
            signal.set(Ok(Ok(times)));
        }
    }

    /// Resets it from the host.
    pub fn reset(&self) {
        if !fork::is_unusable_child() {
            self.0.0.arm().reset();
        }
    }

    /// Whether it was signalled within `timeout`. A zero timeout only asks, and None waits for
    /// ever. It is an error if the work before the signal failed.
    pub fn wait(&self, timeout: Option<Duration>) -> Result<bool> {
        let signal = self.current()?;
        match signal.wait(timeout.into()) {
            Ok(true) if history::is_kept() => Ok(signal.show_host(timeout == Some(Duration::ZERO))),
            outcome => outcome,
        }
    }

    /// Waits for the signal that was submitted last, even if an earlier one still stands.
    pub fn wait_for_latest(&self) -> Result<()> {
        if let Some(source) = self.current()?.latest_source() {
            source.wait(None)?;
        }
        self.wait(None).map(drop)
    }

    /// When the command that signalled it ran, if it is signalled and has timestamps.
    pub fn times(&self) -> Result<Option<Interval>> {
        self.current()?.outcome().map_or(Ok(None), Result::flatten)
    }

    /// Converts its [times](Event::times) to the clock of `raw_now`.
    pub fn raw_times(&self, times: Interval) -> Result<Interval> {
        let lead = self.current()?.raw_lead();
        let [start_ns, end_ns] = [times.start_ns, times.end_ns].map(|ns| ns.wrapping_add(lead));
        Ok(Interval { start_ns, end_ns })
    }

    pub(crate) fn state(&self) -> Arc<EventState> {
        Arc::clone(&self.0.0)
    }

    fn current(&self) -> Result<Arc<Signal>> {
        fork::check().map(|()| self.0.0.current())
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if !fork::is_unusable_child() {
            self.0.current().orphan();
        }
    }
}

impl EventState {
    /// What a wait that is submitted now waits for.
    pub fn current(&self) -> Arc<Signal> {
        self.current.lock().clone()
    }

    /// What a signal that is submitted now sets.
    pub fn arm(&self) -> Arc<Signal> {
        let mut current = self.current.lock();
        if self.options.counter_based {
            *current = Arc::default();
        }
        current.clone()
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let signalled = self.current().is_ok_and(|signal| signal.is_set());
        let mut event = f.debug_struct("Event");
        event.field("signalled", &signalled).finish()
    }
}
