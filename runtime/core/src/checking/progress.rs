//! Finds a kernel whose work-items all wait for what nothing will write.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::CheckedLaunch;
use crate::process::threads;
use crate::settings::Check;

/// A thread counts as stuck after so long without progress, and looks at the others this often.
const PATIENCE: Duration = Duration::from_millis(300);

/// Progress is a write to global memory, a polled word that has changed, or the start of a group.
#[derive(Default)]
pub(super) struct Progress {
    is_made: AtomicBool,
    /// Rises whenever progress is noticed.
    epoch: AtomicU64,
    /// An epoch, and the threads that are stuck in it.
    stuck: Mutex<(u64, Vec<u32>)>,
}

impl Progress {
    pub fn note(&self) {
        if !self.is_made.load(Relaxed) {
            self.is_made.store(true, Relaxed);
        }
    }
}

/// What one thread has seen of a launch's progress.
#[derive(Default)]
pub(crate) struct StallWatch {
    since: Option<(u64, Instant)>,
    sleepers: Option<Vec<String>>,
}

impl CheckedLaunch {
    /// This thread's sub-groups all wait. It is an error if the process's other threads are as stuck, or
    /// asleep for good: any other could still write what is waited for.
    pub fn note_waiting(&self, watch: &mut StallWatch) {
        let progress = &self.progress;
        if !self
            .run
            .kernel
            .as_ref()
            .is_some_and(|kernel| kernel.waits_endlessly)
            || !self.checker.looks_for(Check::Progress)
        {
            return;
        }
        if progress.is_made.swap(false, Relaxed) {
            progress.epoch.fetch_add(1, Relaxed);
        }
        let epoch = progress.epoch.load(Relaxed);
        match watch.since {
            Some((seen, since)) if seen == epoch && since.elapsed() < PATIENCE => return,
            Some((seen, _)) if seen == epoch => {}
            _ => {
                return *watch = StallWatch {
                    since: Some((epoch, Instant::now())),
                    sleepers: None,
                };
            }
        }
        let mut stuck = progress.stuck.lock();
        if stuck.0 != epoch {
            *stuck = (epoch, Vec::new());
        }
        if !stuck.1.contains(&threads::own_id()) {
            stuck.1.push(threads::own_id());
        }
        let sleepers = threads::sleepers(&stuck.1);
        if sleepers.is_some() && sleepers == watch.sleepers {
            let report = self.run.error(
                Check::Progress,
                "can make no progress: its work-items wait for what nothing will write",
            );
            let cause = "a flag that is never set, a lock that is held by a lane of the same sub-group, or more groups that wait for each other than run together";
            let report = report.with("likely cause", cause);
            if self.checker.wants(&report) {
                self.checker.fail(&report);
            }
        }
        *watch = StallWatch {
            since: Some((epoch, Instant::now())),
            sleepers,
        };
    }
}
