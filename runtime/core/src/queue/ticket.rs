//! A place in a queue, and waiting for it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::schedule::{Schedule, Step};
use crate::Result;
use crate::clock::Patience;
use crate::signal::Signal;

/// A submitted step, and with it all that came before it on its queue.
#[derive(Clone)]
pub struct Ticket {
    schedule: Arc<Schedule>,
    number: u64,
}

impl Ticket {
    pub(super) fn new(schedule: &Arc<Schedule>, number: u64) -> Self {
        let schedule = Arc::clone(schedule);
        Self { schedule, number }
    }

    /// Whether the work ended within `timeout`. A zero timeout only asks, and None waits for ever.
    /// It is an error if the work failed.
    pub fn wait(&self, timeout: Option<Duration>) -> Result<bool> {
        let patience = Patience::from(timeout);
        if !self.has_ended() {
            self.advance(patience, || false);
        }
        if patience != Patience::None
            && let Some(watch) = self.watch()
        {
            watch.sleep(patience)?;
        }
        if !self.has_ended() {
            // The caller may have seen the event of a step that is being retired.
            drop(self.schedule.retiring.lock());
        }
        let has_ended = self.has_ended();
        let outcome = has_ended.then(|| self.outcome());
        outcome.transpose().map(|_| has_ended)
    }

    /// Moves the queue towards this step on the calling thread, as far as `patience` allows, and
    /// leaves the rest to the queue's thread.
    pub(crate) fn advance(&self, patience: Patience, is_enough: impl Fn() -> bool) {
        let schedule = &self.schedule;
        let is_done = || self.has_ended() || is_enough();
        let block = patience == Patience::Endless;
        let is_synchronous = schedule.stream.is_synchronous();
        if block || !is_synchronous {
            while !is_done() && (schedule.start_next() || schedule.collect(block)) {}
        }
        if !is_done() && (is_synchronous || patience != Patience::None) {
            self.hurry();
        }
        schedule.stir();
    }

    /// Has the queue's thread reach this step without delay.
    pub(crate) fn hurry(&self) {
        let mut state = self.schedule.state.lock();
        if state.urgent < self.number && !self.has_ended() {
            state.urgent = self.number;
            drop(state);
            self.schedule.poke();
        }
    }

    /// Whether the step has ended. If not, `waiter` is poked when it has.
    pub(super) fn admit(&self, waiter: &Arc<Schedule>) -> Result<bool> {
        let Some(watch) = self.watch() else {
            return self.outcome().map(|()| true);
        };
        self.hurry();
        watch.admit(waiter)
    }

    /// A signal for the step's end, unless it has ended.
    fn watch(&self) -> Option<Arc<Signal>> {
        let mut state = (!self.has_ended()).then(|| self.schedule.state.lock())?;
        if self.has_ended() {
            return None;
        }
        if let Some((_, signal)) = state.watches.iter().find(|(n, _)| *n == self.number) {
            return Some(Arc::clone(signal));
        }
        let signal = Arc::<Signal>::default();
        state.watches.push((self.number, Arc::clone(&signal)));
        Some(signal)
    }

    pub(super) fn number(&self) -> u64 {
        self.number
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.schedule.has_retired(self.number)
    }

    /// The failure of this step or of an earlier one.
    pub(crate) fn outcome(&self) -> Result<()> {
        self.schedule.outcome(self.number)
    }

    /// Whether the queue stands at an event before this step. If not, `follower` is poked when it
    /// next stalls.
    pub(super) fn is_stalled(&self, follower: &Arc<Schedule>) -> bool {
        let mut state = self.schedule.state.lock();
        let stands_at = |step: &Arc<Step>| {
            step.number == state.stalled_at
                && step.number <= self.number
                && step.waits.iter().any(|signal| !signal.is_set())
        };
        if state.held.front().is_some_and(stands_at) {
            return true;
        }
        state.followers.add(follower);
        false
    }

    /// Whether this step or an earlier one waits for an event that is not signalled.
    pub(super) fn awaits_an_event(&self) -> bool {
        let state = self.schedule.state.lock();
        let steps = state.held.iter().take_while(|s| s.number <= self.number);
        steps.flat_map(|step| &step.waits).any(|s| !s.is_set())
    }

    pub(crate) fn is_on(&self, schedule: &Arc<Schedule>) -> bool {
        Arc::ptr_eq(&self.schedule, schedule)
    }

    pub(crate) fn shares_queue(&self, other: &Self) -> bool {
        self.is_on(&other.schedule)
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "step {} of queue {}", self.number, self.schedule.id)
    }
}
