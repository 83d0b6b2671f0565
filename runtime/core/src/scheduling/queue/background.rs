//! A queue's own thread, which moves the work that nobody is waiting for.
//!
//! Most callers wait right after they submit, and a waiting thread runs the work itself faster than
//! it could hand it over. So submission does not wake this thread. It polls while the queue is in
//! use, at intervals that grow while it finds nothing to do, and sleeps once an interval has passed
//! without a submission.

use std::sync::Arc;
use std::time::Duration;

use super::scheduler::{Scheduler, State};
use crate::error::Result;
use crate::process::exit;
use crate::sync;

const SHORTEST_POLL_INTERVAL: Duration = Duration::from_micros(30);
const LONGEST_POLL_INTERVAL: Duration = Duration::from_micros(500);
/// Host functions run on it, and get what the C library gives a thread.
const STACK_BYTES: usize = 8 << 20;

/// When the queue's thread looks for work next. Other threads only ever raise it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Wake {
    /// It waits without a timeout.
    Asleep,
    /// It is looking or about to, and may sleep after that.
    #[default]
    Awake,
    AfterInterval,
    Now,
}

pub(super) fn spawn(scheduler: &Arc<Scheduler>) -> Result<()> {
    let scheduler = Arc::clone(scheduler);
    let name = format!("zerun-queue-{}", scheduler.id);
    sync::spawn(&name, STACK_BYTES, move || {
        let (mut interval, mut submitted) = (SHORTEST_POLL_INTERVAL, 0);
        while scheduler.wait_for_work(&mut interval) {
            if !scheduler.is_left_to_submitter(&mut submitted) && scheduler.work() {
                interval = SHORTEST_POLL_INTERVAL;
            }
        }
    })
}

impl Scheduler {
    /// Makes the queue's thread look at once.
    pub fn wake(&self) {
        self.raise(&mut self.state.lock(), Wake::Now);
    }

    /// Leaves whatever work remains to the queue's thread.
    pub(super) fn hand_over(&self) {
        let mut state = self.state.lock();
        if !self.has_retired(state.awaited) {
            self.raise(&mut state, Wake::Now);
        } else if !state.is_empty() || state.is_closed {
            self.raise(&mut state, Wake::AfterInterval);
        }
    }

    fn raise(&self, state: &mut State, wake: Wake) {
        if state.wake == Wake::Asleep || wake == Wake::Now {
            self.was_woken.notify_one();
        }
        state.wake = state.wake.max(wake);
    }

    /// Whether to keep out of the way of a thread that has submitted since the last look, when the
    /// count was `submitted`. It starts and retires the steps of an asynchronous stream itself, and
    /// this thread goes on polling while any are started.
    fn is_left_to_submitter(&self, submitted: &mut u64) -> bool {
        let state = self.state.lock();
        let is_busy = std::mem::replace(submitted, state.submitted) != state.submitted;
        is_busy
            && !self.stream.is_synchronous()
            && !state.started.is_empty()
            && self.has_retired(state.awaited)
    }

    /// Does all that can be done now, and tells whether that was anything.
    fn work(self: &Arc<Self>) -> bool {
        let mut has_worked = false;
        loop {
            let awaited = self.state.lock().awaited;
            let is_awaited = !self.has_retired(awaited);
            // A GPU's driver may be gone by now, unless an exit handler is waiting for us.
            if exit::is_exiting() && !is_awaited {
                return has_worked;
            }
            if !self.start_next(|| true) && !self.retire_next(is_awaited) {
                return has_worked;
            }
            has_worked = true;
        }
    }

    /// Waits until it is time to look again. False once there will never be more work.
    fn wait_for_work(&self, interval: &mut Duration) -> bool {
        let mut state = self.state.lock();
        if state.is_closed && state.is_empty() {
            return false;
        }
        // Started steps are polled, since a stream does not notify us when they end.
        if state.wake == Wake::Awake && state.started.is_empty() {
            state.wake = Wake::Asleep;
            while state.wake == Wake::Asleep {
                self.was_woken.wait(&mut state);
            }
        }
        if state.wake != Wake::Now {
            state.wake = Wake::Awake;
            self.was_woken.wait_for(&mut state, *interval);
            *interval = LONGEST_POLL_INTERVAL.min(*interval * 2);
        }
        if state.wake == Wake::Now {
            state.wake = Wake::Awake;
        }
        true
    }
}
