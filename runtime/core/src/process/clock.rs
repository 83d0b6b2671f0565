//! The one clock of all timestamps, and brief waits on it.

use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

/// When something started and ended, on the clock of [`now`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub start_ns: u64,
    pub end_ns: u64,
}

impl Interval {
    pub(crate) fn since(start_ns: u64) -> Self {
        let end_ns = now();
        Self { start_ns, end_ns }
    }

    /// Moves an interval that a device's clock measured into one that is known to hold it.
    pub(crate) fn fit_into(self, bounds: Self) -> Self {
        let length = self.end_ns.saturating_sub(self.start_ns);
        let length = length.min(bounds.end_ns - bounds.start_ns);
        let start_ns = self.start_ns.clamp(bounds.start_ns, bounds.end_ns - length);
        let end_ns = start_ns + length;
        Self { start_ns, end_ns }
    }
}

/// `CLOCK_MONOTONIC` in nanoseconds. Every device's times are converted to it.
pub fn now() -> u64 {
    nanoseconds(ClockId::Monotonic)
}

/// `CLOCK_MONOTONIC_RAW` in nanoseconds, which Level Zero calls the host's time.
pub fn raw_now() -> u64 {
    nanoseconds(ClockId::MonotonicRaw)
}

/// How far the raw clock is ahead just now, which drifts. It wraps if the clock is behind.
pub(crate) fn raw_lead() -> u64 {
    raw_now().wrapping_sub(now())
}

fn nanoseconds(clock: ClockId) -> u64 {
    let time = clock_gettime(clock);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Polls `is_done`, and gives the core away between looks in case the awaited thread needs it.
pub(crate) fn spin_for(longest: Duration, is_done: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while start.elapsed() < longest {
        for _ in 0..64 {
            if is_done() {
                return true;
            }
            std::hint::spin_loop();
        }
        std::thread::yield_now();
    }
    is_done()
}

/// When a host thread stops waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timeout {
    Zero,
    At(Instant),
    Never,
}

impl From<Option<Duration>> for Timeout {
    fn from(timeout: Option<Duration>) -> Self {
        /// C programs spell "for ever" with several large numbers.
        const AS_GOOD_AS_NEVER: Duration = Duration::from_secs(365 * 24 * 3600);
        match timeout {
            Some(Duration::ZERO) => Self::Zero,
            Some(timeout) if timeout < AS_GOOD_AS_NEVER => Self::At(Instant::now() + timeout),
            _ => Self::Never,
        }
    }
}
