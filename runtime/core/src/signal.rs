//! A flag that host threads sleep on and queues stall on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Condvar, Mutex};

use crate::checking::Vigil;
use crate::clock::{Patience, spin_until};
use crate::queue::{Schedule, Waiters};
use crate::{Interval, Result, Ticket};

/// How the work before a signal ended, and when it ran if that was measured.
pub(crate) type Outcome = Result<Option<Interval>>;

#[derive(Default)]
pub(crate) struct Signal {
    /// Whether `state` has an outcome, for spinning on.
    is_set: AtomicBool,
    state: Mutex<State>,
    was_set: Condvar,
}

#[derive(Default)]
struct State {
    outcome: Option<Outcome>,
    /// The step most recently submitted that sets it.
    source: Option<Ticket>,
    /// The step most recently started that changes it, and whether that one sets it.
    change: Option<(Ticket, bool)>,
    stalled: Waiters,
    sleepers: u32,
}

impl Signal {
    pub fn is_set(&self) -> bool {
        self.is_set.load(Ordering::Acquire)
    }

    pub fn outcome(&self) -> Option<Outcome> {
        self.state.lock().outcome.clone()
    }

    pub fn set(&self, outcome: Outcome) {
        let mut state = self.state.lock();
        state.outcome = Some(outcome);
        self.is_set.store(true, Ordering::Release);
        let stalled = std::mem::take(&mut state.stalled);
        drop(state);
        self.was_set.notify_all();
        stalled.poke();
    }

    pub fn reset(&self) {
        let mut state = self.state.lock();
        state.outcome = None;
        self.is_set.store(false, Ordering::Release);
    }

    /// Notes the step that will set it, and tells whether anyone is waiting already.
    pub fn expect_from(&self, source: Ticket) -> bool {
        let mut state = self.state.lock();
        state.source = Some(source);
        state.sleepers > 0 || !state.stalled.is_empty()
    }

    pub fn source(&self) -> Option<Ticket> {
        self.state.lock().source.clone()
    }

    pub fn note_change(&self, step: Ticket, sets: bool) {
        self.state.lock().change = Some((step, sets));
    }

    /// Whether it will be set when the work that `schedule` has started ends, if that work
    /// changes it.
    pub fn coming_state(&self, schedule: &Arc<Schedule>) -> Option<bool> {
        let state = self.state.lock();
        let (step, sets) = state.change.as_ref()?;
        (step.is_on(schedule) && !step.has_ended()).then_some(*sets)
    }

    /// Whether it is set. If not, `schedule` is poked when it is.
    pub fn admit(&self, schedule: &Arc<Schedule>) -> Result<bool> {
        let mut state = self.state.lock();
        if let Some(outcome) = &state.outcome {
            return outcome.clone().map(|_| true);
        }
        state.stalled.add(schedule);
        let source = state.source.clone();
        drop(state);
        source.inspect(Ticket::hurry);
        Ok(false)
    }

    /// Waits until it is set, doing the work that sets it if no other thread does.
    pub fn wait(&self, patience: Patience) -> Result<bool> {
        if !self.is_set() {
            self.source()
                .inspect(|source| source.advance(patience, || self.is_set()));
        }
        self.sleep(patience)
    }

    /// Waits until someone else sets it.
    pub fn sleep(&self, patience: Patience) -> Result<bool> {
        if patience != Patience::None && !self.is_set() {
            spin_until(|| self.is_set());
        }
        let mut state = self.state.lock();
        let is_clear = |state: &mut State| state.outcome.is_none();
        state.sleepers += 1;
        match patience {
            Patience::None => {}
            Patience::Until(end) => _ = self.was_set.wait_while_until(&mut state, is_clear, end),
            Patience::Endless => {
                let _vigil = is_clear(&mut state).then(Vigil::begin);
                self.was_set.wait_while(&mut state, is_clear);
            }
        }
        state.sleepers -= 1;
        let outcome = state.outcome.clone().transpose();
        outcome.map(|times| times.is_some())
    }
}
