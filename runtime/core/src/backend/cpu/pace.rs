//! How long a kernel's units take, going by its last launches.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

/// Holds the nanoseconds of one unit as an `f32`, or zero before the first launch.
#[derive(Default)]
pub(super) struct Pace(AtomicU32);

impl Pace {
    fn unit_ns(&self) -> f32 {
        f32::from_bits(self.0.load(Relaxed))
    }

    /// How many units fit into `time`. None of a kernel that has not run yet.
    pub fn units_in(&self, time: Duration) -> u64 {
        match self.unit_ns() {
            0.0 => 0,
            unit_ns => (time.as_nanos() as f32 / unit_ns) as u64,
        }
    }

    /// The pace slows at once but quickens by halves, since arguments may make any launch long.
    pub fn note(&self, units: u64, time: Duration) {
        if units > 0 {
            let measured = time.as_nanos().max(1) as f32 / units as f32;
            let unit_ns = measured.max(self.unit_ns() / 2.0);
            self.0.store(unit_ns.to_bits(), Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_short_launch_does_not_hide_the_long_ones() {
        let (pace, millisecond) = (Pace::default(), Duration::from_millis(1));
        assert_eq!(pace.units_in(millisecond), 0);
        pace.note(10, millisecond);
        pace.note(10_000, millisecond);
        assert_eq!(pace.units_in(millisecond), 20);
        pace.note(1, millisecond);
        assert_eq!(pace.units_in(millisecond), 1);
    }
}
