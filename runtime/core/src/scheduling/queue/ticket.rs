//! A place in a queue, and waiting for it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::scheduler::{Scheduler, State, Step};
use crate::error::Result;
use crate::process::{Timeout, fork};
use crate::resources::Device;
use crate::scheduling::signal::Signal;

/// Queues may wait for each other in a ring.
const MOST_HELPED_QUEUES: u32 = 8;

/// A submitted step, and with it all that came before it on its queue.
#[derive(Clone)]
pub struct Ticket {
    scheduler: Arc<Scheduler>,
    number: u64,
}

impl Ticket {
    pub(super) fn new(scheduler: &Arc<Scheduler>, number: u64) -> Self {
        let scheduler = Arc::clone(scheduler);
        Self { scheduler, number }
    }

    /// Whether the work ended within `timeout`. A zero timeout only asks, and None waits for ever.
    /// It is an error if the work failed.
    pub fn wait(&self, timeout: Option<Duration>) -> Result<bool> {
        fork::check()?;
        let timeout = Timeout::from(timeout);
        if !self.has_ended() {
            self.advance(timeout, || false);
        }
        if timeout != Timeout::Zero
            && let Some(watch) = self.watch()
        {
            watch.sleep(timeout)?;
        }
        if !self.has_ended() {
            // A step's event is set just before it counts as retired. The caller may have seen the
            // event, and must then find the step retired too.
            let _guard = self.scheduler.retiring.lock();
            if !self.has_ended() {
                return Ok(false);
            }
        }
        if self.device().checker().is_some() {
            self.scheduler.declared_order.show_host();
        }
        self.outcome().map(|()| true)
    }

    /// Moves the queue towards this step on the calling thread, as far as `timeout` allows, and
    /// leaves the rest to the queue's thread. `is_enough` must take no lock.
    pub(crate) fn advance(&self, timeout: Timeout, is_enough: impl Fn() -> bool) {
        self.advance_through(MOST_HELPED_QUEUES, timeout, &is_enough);
    }

    /// Works its way through at most so many other queues, one waiting for the next.
    fn advance_through(&self, queues: u32, timeout: Timeout, is_enough: &dyn Fn() -> bool) {
        let scheduler = &self.scheduler;
        let is_done = || self.has_ended() || is_enough();
        let block = timeout == Timeout::Never;
        let is_synchronous = scheduler.stream.is_synchronous();
        if block || !is_synchronous {
            let may_block = || block && !is_done();
            while !is_done() {
                if block && queues > 0 {
                    self.help_sources(queues - 1, &is_done);
                }
                if !scheduler.start_next(may_block) && !scheduler.retire_next(block) {
                    break;
                }
            }
        }
        if !is_done() && (is_synchronous || timeout != Timeout::Zero) {
            self.mark_awaited();
        }
        scheduler.hand_over();
    }

    /// Advances the steps of other queues whose events the first held step waits for on the host.
    /// That spares waking their threads, and then this queue's.
    fn help_sources(&self, queues: u32, is_done: &dyn Fn() -> bool) {
        let scheduler = &self.scheduler;
        let state = scheduler.state.lock();
        let is_next = |step: &&Arc<Step>| step.is_blocking && state.started.is_empty();
        let Some(step) = state.held.front().filter(is_next).cloned() else {
            return;
        };
        drop(state);
        for signal in step.waits.iter().filter(|signal| !signal.is_set()) {
            if let Some(source) = signal.latest_source().filter(|it| !it.is_on(scheduler)) {
                let is_enough =
                    || signal.is_set() || scheduler.has_retired(step.number) || is_done();
                source.advance_through(queues, Timeout::Never, &is_enough);
            }
        }
    }

    /// Has the queue's thread reach this step without delay.
    pub(crate) fn mark_awaited(&self) {
        let mut state = self.scheduler.state.lock();
        if state.awaited < self.number && !self.has_ended() {
            state.awaited = self.number;
            drop(state);
            self.scheduler.wake();
        }
    }

    /// Whether the step has ended, in whatever way. If not, `waiter` is woken when it has.
    pub(super) fn has_ended_or_wake(&self, waiter: &Arc<Scheduler>) -> bool {
        let Some(watch) = self.watch() else {
            return true;
        };
        self.mark_awaited();
        watch.is_set_or_wake(waiter).unwrap_or(true)
    }

    /// A signal for the step's end, unless it has ended.
    fn watch(&self) -> Option<Arc<Signal>> {
        if self.has_ended() {
            return None;
        }
        let mut state = self.scheduler.state.lock();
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

    /// The failure of this step or of an earlier one.
    pub(super) fn outcome(&self) -> Result<()> {
        self.scheduler.outcome(self.number)
    }

    pub(super) fn device(&self) -> &Device {
        &self.scheduler.device
    }

    pub(super) fn number(&self) -> u64 {
        self.number
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.scheduler.has_retired(self.number)
    }

    /// Whether an event holds back this step or an earlier one. If not, `follower` is woken when
    /// the queue next stalls.
    pub(super) fn is_stalled_or_wake(&self, follower: &Arc<Scheduler>) -> bool {
        let mut state = self.scheduler.state.lock();
        let is_stalled = self.stall_in(&state).is_some();
        if !is_stalled {
            state.followers.add(follower);
        }
        is_stalled
    }

    /// The step at which an idle queue is stalled, if that is this one or an earlier one, and the
    /// signal that it lacks.
    pub(super) fn stall(&self) -> Option<(Self, Arc<Signal>)> {
        let state = self.scheduler.state.lock();
        self.stall_in(&state).filter(|_| state.started.is_empty())
    }

    fn stall_in(&self, state: &State) -> Option<(Self, Arc<Signal>)> {
        let (first, signal) = (state.held.front()?.number, state.stalled_on.as_ref()?);
        let is_stalled = first <= self.number && !signal.is_set();
        is_stalled.then(|| (Self::new(&self.scheduler, first), Arc::clone(signal)))
    }

    /// Whether this step or an earlier one waits for an event that is not signalled.
    pub(super) fn awaits_an_event(&self) -> bool {
        let state = self.scheduler.state.lock();
        let steps = state.held.iter().take_while(|s| s.number <= self.number);
        steps.flat_map(|step| &step.waits).any(|s| !s.is_set())
    }

    pub(crate) fn is_on(&self, scheduler: &Arc<Scheduler>) -> bool {
        Arc::ptr_eq(&self.scheduler, scheduler)
    }

    pub(crate) fn shares_queue(&self, other: &Self) -> bool {
        self.is_on(&other.scheduler)
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "step {} of queue {}", self.number, self.scheduler.id)
    }
}
