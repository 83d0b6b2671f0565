//! Events, which order queues among each other and with the host. A fence is a plain event.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::clock::now;
use crate::signal::Signal;
use crate::{Interval, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EventOptions {
    /// Measures when the command that signals it ran.
    pub timestamps: bool,
    /// Needs no reset. It starts out signalled, submitting a signal arms it afresh, and a wait
    /// binds to the latest signal submitted before it.
    pub counter_based: bool,
}

/// An event of no particular device. Clones are the same event.
#[derive(Clone)]
pub struct Event(Arc<Inner>);

struct Inner {
    options: EventOptions,
    /// Only a counter-based event ever replaces it.
    current: Mutex<Arc<Signal>>,
}

impl Event {
    pub fn new(options: EventOptions) -> Self {
        let signal = Signal::default();
        if options.counter_based {
            signal.set(Ok(None));
        }
        let current = Mutex::new(Arc::new(signal));
        Self(Arc::new(Inner { options, current }))
    }

    pub fn options(&self) -> EventOptions {
        self.0.options
    }

    /// Signals it from the host.
    pub fn signal(&self) {
        let times = self.options().timestamps.then(|| Interval::since(now()));
        self.current().set(Ok(times));
    }

    /// Resets it from the host.
    pub fn reset(&self) {
        self.arm().reset();
    }

    /// Whether it was signalled within `timeout`. A zero timeout only asks, and None waits for
    /// ever. It is an error if the work before the signal failed.
    pub fn wait(&self, timeout: Option<Duration>) -> Result<bool> {
        self.current().wait(timeout.into())
    }

    /// Waits for the signal that was submitted last, even if an earlier one still stands.
    pub fn wait_for_latest(&self) -> Result<()> {
        let signal = self.current();
        signal
            .source()
            .map(|source| source.wait(None))
            .transpose()?;
        self.wait(None).map(drop)
    }

    /// When the command that signalled it ran, if it is signalled and has timestamps.
    pub fn times(&self) -> Option<Interval> {
        self.current().outcome()?.ok()?
    }

    /// What a wait that is submitted now waits for.
    pub(crate) fn current(&self) -> Arc<Signal> {
        self.0.current.lock().clone()
    }

    /// What a signal that is submitted now sets.
    pub(crate) fn arm(&self) -> Arc<Signal> {
        let mut current = self.0.current.lock();
        if self.options().counter_based {
            *current = Arc::default();
        }
        current.clone()
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let signalled = self.current().is_set();
        let mut event = f.debug_struct("Event");
        event.field("signalled", &signalled).finish()
    }
}
