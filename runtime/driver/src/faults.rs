//! Failures on request, for testing a program's error paths.

use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use level_zero_sys::*;
use zerun_core::{MemoryKind, Settings};

use crate::error::{Result, ensure};
use crate::settings::setting;

static ALLOCATION: Trigger = Trigger::new();
static SUBMISSION: Trigger = Trigger::new();

/// Goes off at the Nth call of some kind.
struct Trigger {
    /// N, or 0 for never.
    at: AtomicU64,
    calls: AtomicU64,
}

impl Trigger {
    const fn new() -> Self {
        Self {
            at: AtomicU64::new(0),
            calls: AtomicU64::new(0),
        }
    }

    fn set(&self, at: Option<NonZeroU64>) {
        self.at.store(at.map_or(0, NonZeroU64::get), Relaxed);
    }

    /// Counts a call, and tells whether it is the Nth.
    fn count(&self) -> bool {
        let at = self.at.load(Relaxed);
        at != 0 && self.calls.fetch_add(1, Relaxed) + 1 == at
    }

    fn has_gone_off(&self) -> bool {
        (1..=self.calls.load(Relaxed)).contains(&self.at.load(Relaxed))
    }
}

pub(crate) fn configure(settings: &Settings) -> Result<()> {
    ALLOCATION.set(setting(&settings.fail_allocation)?);
    SUBMISSION.set(setting(&settings.lose_device)?);
    Ok(())
}

/// To be called before each allocation of memory or of an image.
pub(crate) fn on_allocation(kind: MemoryKind) -> Result<()> {
    check_not_lost()?;
    let code = match kind {
        MemoryKind::Host => ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
        _ => ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
    };
    ensure!(
        !ALLOCATION.count(),
        code,
        "out of memory, as --fail-allocation asks"
    );
    Ok(())
}

/// To be called before lists go to a queue, or a command to an immediate list.
pub(crate) fn on_submission() -> Result<()> {
    SUBMISSION.count();
    check_not_lost()
}

pub(crate) fn is_lost() -> bool {
    SUBMISSION.has_gone_off()
}

pub(crate) fn check_not_lost() -> Result<()> {
    ensure!(
        !is_lost(),
        ZE_RESULT_ERROR_DEVICE_LOST,
        "the device is lost, as --lose-device asks"
    );
    Ok(())
}
