//! Finds a wait that nothing can ever signal.
//!
//! Any host thread could still signal an event, so the only proof is that every thread of the
//! process is asleep on a lock without a timeout, and none has run since the last look.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Once, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use crate::checking::{Checker, Report};
use crate::process::threads;
use crate::resources::{Device, Queues};
use crate::settings::Check;

const PERIOD: Duration = Duration::from_millis(200);
const STACK_BYTES: usize = 2 << 20;

static WAITS: AtomicU32 = AtomicU32::new(0);
/// The checked devices. Without one there is no watchdog.
static WATCHED: OnceLock<(&Checker, Mutex<Vec<Queues>>)> = OnceLock::new();

/// Has a hang reported with the stalls on the queues of `device`, if that is checked. A hang is the
/// whole process's, so the first such device's checker hears of it.
pub(crate) fn watch(device: &Device) {
    if let Some(checker) = device
        .checker()
        .filter(|checker| checker.looks_for(Check::Progress))
    {
        let (_, queues) = WATCHED.get_or_init(|| (checker, Mutex::default()));
        queues.lock().push(device.queues().clone());
    }
}

/// Held by a thread that is about to wait without a timeout.
pub(super) struct EndlessWait(());

impl EndlessWait {
    pub fn begin() -> Option<Self> {
        static WATCHDOG: Once = Once::new();
        let (checker, queues) = WATCHED.get()?;
        // Without the thread, such a wait merely hangs.
        let start = || {
            _ = threads::spawn(threads::WATCHDOG_THREAD, STACK_BYTES, || {
                run(checker, queues)
            })
        };
        WATCHDOG.call_once(start);
        WAITS.fetch_add(1, Ordering::SeqCst);
        Some(Self(()))
    }
}

impl Drop for EndlessWait {
    fn drop(&mut self) {
        WAITS.fetch_sub(1, Ordering::SeqCst);
    }
}

fn run(checker: &Checker, queues: &Mutex<Vec<Queues>>) {
    let mut before = None;
    loop {
        std::thread::sleep(PERIOD);
        let now = match WAITS.load(Ordering::SeqCst) {
            0 => None,
            _ => threads::sleepers(&[]),
        };
        if now.is_some() && now == before {
            let queues: Vec<_> = queues.lock().iter().flat_map(Queues::live).collect();
            let stalls: Vec<_> = queues.iter().filter_map(|queue| queue.stall()).collect();
            let mut report = Report::error(
                Check::Progress,
                "a wait can never end, as every thread is blocked",
            );
            if stalls.is_empty() {
                report = report.with(
                    "cause",
                    "no submitted command signals what the host is waiting for",
                );
            }
            checker.fail(
                &stalls
                    .iter()
                    .fold(report, |report, stall| report.with("cause", stall)),
            );
        }
        before = now;
    }
}
