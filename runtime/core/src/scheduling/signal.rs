//! A flag that host threads sleep on and queues stall on.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use smallvec::SmallVec;

use super::Ticket;
use super::queue::{Scheduler, Waiters};
use super::shared_events::SharedState;
use super::watchdog::EndlessWait;
use crate::backend::Marker;
use crate::checking::{CommandSet, history};
use crate::error::Result;
use crate::process::{Interval, Timeout, raw_lead};
use crate::sync::{AtomicBool, Condvar, Mutex, spin_until};

/// How the work before a signal ended.
pub(crate) type Outcome = Result<Times>;
/// When work ran, if that was to be measured. It has succeeded even if measuring failed.
pub(crate) type Times = Result<Option<Interval>>;

#[derive(Default)]
pub(crate) struct Signal {
    /// Whether `state` has an outcome, for reading without the lock.
    is_set: AtomicBool,
    state: Mutex<State>,
    was_set: Condvar,
    /// If other processes can change it, this tells whether it is set.
    shared: Option<SharedState>,
}

/// A started step that sets or resets a signal when it is retired.
#[derive(Clone)]
pub(crate) struct Change {
    pub step: Ticket,
    pub sets: bool,
    /// The step's end on its stream.
    pub marker: Option<Weak<dyn Marker>>,
}

#[derive(Default)]
struct State {
    outcome: Option<Outcome>,
    /// Each queue's last step that sets it, in the order of submission.
    sources: SmallVec<[Ticket; 1]>,
    /// Whether nothing but its sources can set it any more.
    is_orphaned: bool,
    /// The one that was started last.
    change: Option<Change>,
    stalled: Waiters,
    sleepers: u32,
    /// For a checker: what has come before it whenever it was set.
    commands_before: CommandSet,
    polls: history::Polls,
}

impl Signal {
    /// What to add to its times to put them on the raw clock.
    pub(super) fn raw_lead(&self) -> u64 {
        self.shared
            .as_ref()
            .map_or_else(raw_lead, SharedState::raw_lead)
    }

    pub(super) fn shared(state: SharedState) -> Self {
        Self {
            shared: Some(state),
            ..Self::default()
        }
    }

    pub fn come_after(&self, commands: &CommandSet) {
        self.state.lock().commands_before.join(commands);
    }

    /// Another process may have set it after anything.
    pub fn commands_before(&self) -> CommandSet {
        match self.shared {
            Some(_) => history::all_ended(),
            None => self.state.lock().commands_before.clone(),
        }
    }

    /// The host has found it set, by waiting or by a query. Returns whether it is told so.
    pub fn show_host(&self, is_query: bool) -> bool {
        let commands = self.commands_before();
        let is_told =
            !is_query || self.shared.is_some() || self.state.lock().polls.may_tell(&commands);
        if is_told {
            history::host_learns(&commands);
        }
        is_told
    }

    pub fn is_set(&self) -> bool {
        match &self.shared {
            Some(shared) => shared.is_set(),
            None => self.is_set.load(Ordering::Acquire),
        }
    }

    pub fn outcome(&self) -> Option<Outcome> {
        self.outcome_in(&self.state.lock())
    }

    fn outcome_in(&self, state: &State) -> Option<Outcome> {
        match (self.shared.as_ref().map(SharedState::read), &state.outcome) {
            // Only this process knows why a command of its own has failed.
            (None, own) | (Some(Some(Err(_))), own @ Some(Err(_))) => own.clone(),
            (Some(shared), _) => shared,
        }
    }

    pub fn set(&self, outcome: Outcome) {
        let mut state = self.state.lock();
        if let Some(shared) = &self.shared {
            shared.write(Some(&outcome));
        }
        state.outcome = Some(outcome);
        self.is_set.store(true, Ordering::Release);
        let stalled = std::mem::take(&mut state.stalled);
        drop(state);
        self.was_set.notify_all();
        stalled.wake();
    }

    /// Wakes those who wait, if another process has set it.
    pub(super) fn notice_shared_state(&self) {
        if self.is_set() {
            let stalled = std::mem::take(&mut self.state.lock().stalled);
            self.was_set.notify_all();
            stalled.wake();
        }
    }

    pub fn reset(&self) {
        let mut state = self.state.lock();
        if let Some(shared) = &self.shared {
            shared.write(None);
        }
        state.outcome = None;
        self.is_set.store(false, Ordering::Release);
    }

    /// Notes that neither the host nor a step yet to be submitted will set it.
    pub fn orphan(&self) {
        let mut state = self.state.lock();
        state.is_orphaned = self.shared.is_none();
        let stalled = std::mem::take(&mut state.stalled);
        drop(state);
        stalled.wake();
    }

    /// Notes a step that will set it, and tells whether anyone is waiting already.
    pub fn add_source(&self, source: Ticket, is_the_only_one: bool) -> bool {
        let mut state = self.state.lock();
        let is_needed = |known: &mut Ticket| !known.has_ended() && !known.shares_queue(&source);
        state.sources.retain(is_needed);
        state.sources.push(source);
        state.is_orphaned |= is_the_only_one;
        state.sleepers > 0 || !state.stalled.is_empty()
    }

    /// The step most recently submitted that sets it.
    pub fn latest_source(&self) -> Option<Ticket> {
        self.state.lock().sources.last().cloned()
    }

    /// The steps that can still set it, if it is orphaned and not set.
    pub fn last_sources(&self) -> Option<Vec<Ticket>> {
        let state = self.state.lock();
        let pending = state.sources.iter().filter(|source| !source.has_ended());
        (state.is_orphaned && state.outcome.is_none()).then(|| pending.cloned().collect())
    }

    pub(super) fn note_change(&self, change: Change) {
        self.state.lock().change = Some(change);
    }

    /// The last change that has been started, unless it has taken effect.
    pub fn coming_change(&self) -> Option<Change> {
        let state = self.state.lock();
        state
            .change
            .as_ref()
            .filter(|change| !change.step.has_ended())
            .cloned()
    }

    /// Whether it is set. If not, `waiter` is woken when it is set or orphaned.
    pub fn is_set_or_wake(&self, waiter: &Arc<Scheduler>) -> Result<bool> {
        let mut state = self.state.lock();
        if let Some(outcome) = self.outcome_in(&state) {
            return outcome.map(|_| true);
        }
        state.stalled.add(waiter);
        let source = state.sources.last().cloned();
        drop(state);
        if let Some(source) = source {
            source.mark_awaited();
        }
        Ok(false)
    }

    /// Waits until it is set, doing the work that sets it if no other thread does.
    pub fn wait(&self, timeout: Timeout) -> Result<bool> {
        if !self.is_set()
            && let Some(source) = self.latest_source()
        {
            source.advance(timeout, || self.is_set());
        }
        self.sleep(timeout)
    }

    /// Waits until someone else sets it.
    pub fn sleep(&self, timeout: Timeout) -> Result<bool> {
        if timeout != Timeout::Zero && !self.is_set() {
            spin_until(|| self.is_set());
        }
        let mut state = self.state.lock();
        state.sleepers += 1;
        let mut outcome = self.outcome_in(&state);
        while outcome.is_none() {
            match timeout {
                Timeout::Zero => break,
                Timeout::At(end) if self.was_set.wait_until(&mut state, end).timed_out() => break,
                Timeout::At(_) => {}
                Timeout::Never => {
                    let _watched = self.shared.is_none().then(EndlessWait::begin);
                    self.was_set.wait(&mut state);
                }
            }
            outcome = self.outcome_in(&state);
        }
        state.sleepers -= 1;
        let outcome = outcome.or_else(|| self.outcome_in(&state)).transpose();
        outcome.map(|times| times.is_some())
    }
}
