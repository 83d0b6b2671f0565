//! A queue's own thread, which moves the work that nobody is waiting for.
//!
//! Most callers wait right after they submit, and a waiting thread runs the work itself faster than
//! it could hand it over. So submission does not wake this thread. It naps and looks while the
//! queue is in use, and sleeps once a nap has passed without a submission. Its naps grow while it
//! finds nothing to do.

use std::sync::Arc;
use std::time::Duration;

use super::Schedule;
use crate::backend::KERNEL_STACK_BYTES;
use crate::{Error, Result, exit};

const SHORTEST_NAP: Duration = Duration::from_micros(30);
const LONGEST_NAP: Duration = Duration::from_micros(500);

pub(super) fn spawn(schedule: &Arc<Schedule>) -> Result<()> {
    let schedule = Arc::clone(schedule);
    let thread = std::thread::Builder::new().name(format!("zerun-queue-{}", schedule.id));
    let thread = thread.stack_size(KERNEL_STACK_BYTES).spawn(move || {
        let mut nap = SHORTEST_NAP;
        while schedule.rest(&mut nap) {
            if schedule.work() {
                nap = SHORTEST_NAP;
            }
        }
    });
    thread.map(drop).map_err(|error| Error::System {
        call: "starting a queue's thread",
        cause: error.to_string(),
    })
}

impl Schedule {
    /// Does all that can be done now, and tells whether that was anything.
    fn work(self: &Arc<Self>) -> bool {
        let mut has_worked = false;
        loop {
            let is_urgent = !self.has_retired(self.state.lock().urgent);
            // A GPU's driver may be gone by now, unless an exit handler is waiting for us.
            let is_abandoned = exit::is_exiting() && !is_urgent;
            if is_abandoned || !(self.start_next() || self.collect(is_urgent)) {
                return has_worked;
            }
            has_worked = true;
        }
    }

    /// Waits until it is time to look again. False once there will never be more work.
    fn rest(&self, nap: &mut Duration) -> bool {
        let mut state = self.state.lock();
        if state.closed && state.is_empty() {
            return false;
        }
        if !state.poked && !state.stirred && state.started.is_empty() {
            state.asleep = true;
            self.alarm.wait(&mut state);
            state.asleep = false;
        }
        state.stirred = false;
        if !state.poked {
            self.alarm.wait_for(&mut state, *nap);
            *nap = LONGEST_NAP.min(*nap * 2);
        }
        state.poked = false;
        true
    }
}
