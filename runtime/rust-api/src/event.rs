//! Events, which order lists among each other and with the host, and tell the time.

use std::time::Duration;

use zerun_core::EventOptions;

use crate::error::{Result, invalid};

/// A flag that lists and the host can signal, wait for and reset.
///
/// It belongs to no device, so it can order the queues of different ones. A wait may be submitted
/// before the signal is. Clones are the same event.
///
/// Commands that wait for it fail once the last clone is dropped and no list can signal it.
#[derive(Clone, Debug)]
pub struct Event {
    pub(crate) core: zerun_core::Event,
}

impl Event {
    /// An event that is not signalled.
    pub fn new() -> Self {
        let core = zerun_core::Event::new(EventOptions::default());
        Self { core }
    }

    /// An event that also notes when it was signalled, by the device's own clock.
    pub fn timed() -> Self {
        let core = zerun_core::Event::new(EventOptions {
            timestamps: true,
            ..EventOptions::default()
        });
        Self { core }
    }

    /// Signals it now.
    pub fn signal(&self) {
        self.core.signal();
    }

    /// Makes it not signalled, so that it can be used again.
    pub fn reset(&self) {
        self.core.reset();
    }

    /// Whether it is signalled. It is an error if a command before the signal failed.
    pub fn is_signalled(&self) -> Result<bool> {
        self.wait_timeout(Duration::ZERO)
    }

    /// Waits until it is signalled.
    pub fn wait(&self) -> Result<()> {
        Ok(self.core.wait(None).map(drop)?)
    }

    /// Whether it was signalled within `timeout`.
    pub fn wait_timeout(&self, timeout: Duration) -> Result<bool> {
        Ok(self.core.wait(Some(timeout))?)
    }

    /// Waits for the latest signal of a [timed](Event::timed) event, and tells when that came, on
    /// the host's `CLOCK_MONOTONIC`. So an event can be timed again without a reset.
    pub fn timestamp(&self) -> Result<Duration> {
        if !self.core.options().timestamps {
            return Err(invalid!(
                "the event has no timestamp: make it with `Event::timed`"
            ));
        }
        self.core.wait_for_latest()?;
        let times = self.core.times()?;
        let times =
            times.ok_or_else(|| invalid!("the event was reset before its time was read"))?;
        Ok(Duration::from_nanos(times.end_ns))
    }

    /// Waits for two timed events, and tells how long after `earlier` this one was signalled.
    pub fn elapsed_since(&self, earlier: &Self) -> Result<Duration> {
        Ok(self.timestamp()?.saturating_sub(earlier.timestamp()?))
    }
}

impl Default for Event {
    fn default() -> Self {
        Self::new()
    }
}
