//! Starts held steps on the stream.

use std::sync::Arc;

use smallvec::SmallVec;

use super::deadlock;
use super::scheduler::{Scheduler, Started, Step, run_guarded};
use crate::backend::{Marker, Tracking, Work};
use crate::error::{Result, invalid};
use crate::process::{Interval, now};
use crate::scheduling::signal::{Change, Signal};
use crate::scheduling::{Action, Ticket, usage};

/// A stream that never falls idle gets a marker this often, so that its steps can be retired.
const MARKER_PERIOD: u64 = 64;

/// Started steps of other queues, each with its end.
type ToFollow = Vec<(Ticket, Arc<dyn Marker>)>;

impl Scheduler {
    /// Starts the first held step, unless it has to wait or another thread is starting one.
    ///
    /// `may_block` is asked before a blocking step, when all earlier ones are retired. It must take
    /// no lock.
    pub(super) fn start_next(self: &Arc<Self>, may_block: impl Fn() -> bool) -> bool {
        let Some(_guard) = self.starting.try_lock() else {
            return false;
        };
        let mut state = self.state.lock();
        let Some(step) = state.held.front().cloned() else {
            return false;
        };
        let is_idle = state.started.is_empty();
        if step.is_blocking && !(is_idle && may_block()) {
            return false;
        }
        state.stalled_on = None;
        drop(state);

        let number = step.number;
        let mut started = Started {
            step,
            at_ns: None,
            markers: SmallVec::new(),
            followed: Vec::new(),
        };
        let mut to_follow = Vec::new();
        let result = match self.may_start(&started.step, is_idle, &mut to_follow) {
            Ok(false) => return false,
            Ok(true) => {
                let step = Arc::clone(&started.step);
                self.in_declared_order(&step, || {
                    run_guarded(|| self.start(&step, &mut started, is_idle, to_follow))
                })
            }
            Err(error) => Err(error),
        };
        if let Err(error) = result {
            self.fail(number, error);
            // A part of it may be running, or an earlier step may have caused the error. Without a
            // marker it is retired only once the whole stream has been asked.
            started.markers.clear();
        }
        let has_ended = self.stream.is_synchronous() || is_idle && started.is_trivial();
        let mut state = self.state.lock();
        state.held.pop_front();
        state.started.push_back(started);
        drop(state);
        if has_ended {
            self.retire(number);
        }
        true
    }

    /// If the answer is no, either this queue is woken later or its own steps must retire first.
    fn may_start(
        self: &Arc<Self>,
        step: &Step,
        is_idle: bool,
        to_follow: &mut ToFollow,
    ) -> Result<bool> {
        if self.outcome(step.number).is_ok() {
            match self.are_events_set(step, is_idle, to_follow) {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(error) => self.fail(step.number, error),
            }
        }
        // A failed step keeps its turn too, or an earlier overwrite could hide what it spoils.
        for predecessor in &step.predecessors {
            if !predecessor.has_ended_or_wake(self) && !predecessor.is_stalled_or_wake(self) {
                return Ok(false);
            }
        }
        self.outcome(step.number)?;
        let ticket = Ticket::new(self, step.number);
        while let Some(conflicting) = usage::claim(&step.command.uses, &ticket)? {
            if !conflicting.has_ended_or_wake(self) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// An event counts as set if the stream can wait for the step that sets it.
    fn are_events_set(
        self: &Arc<Self>,
        step: &Step,
        is_idle: bool,
        to_follow: &mut ToFollow,
    ) -> Result<bool> {
        let changes: SmallVec<[_; 2]> = step
            .waits
            .iter()
            .map(|signal| signal.coming_change())
            .collect();
        let is_foreign_reset = |change: &Change| !change.sets && !change.step.is_on(self);
        let meets_reset = changes.iter().flatten().any(is_foreign_reset);
        // What this queue has followed may come after that reset, which the event does not show yet.
        if meets_reset && !is_idle {
            return Ok(false);
        }
        let may_follow = !meets_reset && !step.is_blocking && self.stream.can_follow();
        for (signal, change) in step.waits.iter().zip(changes) {
            let is_set = match change {
                Some(Change { step, sets, .. }) if step.is_on(self) => sets,
                Some(Change {
                    step,
                    marker: Some(marker),
                    ..
                }) if may_follow
                    && *step.device() == self.device
                    && let Some(marker) = marker.upgrade() =>
                {
                    to_follow.push((step, marker));
                    true
                }
                _ => signal.is_set_or_wake(self)?,
            };
            if !is_set {
                return self.stall_on(signal).map(|()| false);
            }
        }
        Ok(true)
    }

    fn stall_on(&self, signal: &Arc<Signal>) -> Result<()> {
        let mut state = self.state.lock();
        state.stalled_on = Some(Arc::clone(signal));
        let followers = std::mem::take(&mut state.followers);
        drop(state);
        followers.wake();
        if !deadlock::can_never_be_set(signal) {
            return Ok(());
        }
        self.state.lock().stalled_on = None;
        Err(invalid!(
            "a command waits for an event that was destroyed before it was signalled"
        ))
    }

    fn start(
        self: &Arc<Self>,
        step: &Step,
        started: &mut Started,
        is_idle: bool,
        to_follow: ToFollow,
    ) -> Result<()> {
        for (other, marker) in to_follow {
            self.stream.follow(&*marker)?;
            started.followed.push(other);
        }
        started.at_ns = step.is_timed().then(now);
        if is_idle && started.is_trivial() {
            return Ok(());
        }
        let (each, last) = match started.at_ns {
            Some(_) => (Tracking::Times, Tracking::Times),
            None if step.needs_marker() => (Tracking::None, Tracking::End),
            None => (Tracking::None, Tracking::None),
        };
        let tasks = &step.command.tasks;
        if tasks.is_empty() {
            started.markers.extend(self.run(&Work::Nothing, last)?);
        }
        for (index, task) in tasks.iter().enumerate() {
            let tracking = if index + 1 == tasks.len() { last } else { each };
            started.markers.extend(match &task.action {
                Action::Ready(work) => self.run(work, tracking)?,
                Action::Late(decide) => self.run_to_end(&decide()?, tracking)?,
            });
        }
        if !self.stream.is_synchronous() {
            for (signal, sets) in [(&step.reset, false), (&step.signal, true)] {
                if let Some(signal) = signal {
                    signal.note_change(Change {
                        step: Ticket::new(self, step.number),
                        sets,
                        marker: started.markers.last().map(Arc::downgrade),
                    });
                }
            }
        }
        Ok(())
    }

    fn run(&self, work: &Work, tracking: Tracking) -> Result<Option<Arc<dyn Marker>>> {
        let is_timed_here = tracking == Tracking::Times && self.stream.is_synchronous();
        let start_ns = is_timed_here.then(now);
        // SAFETY: a step holds its work and the allocations it points into until it is retired.
        // Whoever appended the command vouched for any other memory.
        let marker = unsafe { self.stream.start(work, tracking) }?;
        Ok(match (marker, start_ns) {
            (None, Some(start_ns)) => Some(Arc::new(Interval::since(start_ns))),
            (marker, _) => marker,
        })
    }

    /// Runs work that was made on the spot. No step keeps it alive, so it must end here.
    fn run_to_end(&self, work: &Work, tracking: Tracking) -> Result<Option<Arc<dyn Marker>>> {
        let marker = self.run(work, tracking);
        self.stream.drain(true)?;
        self.stream.outcome(work)?;
        marker
    }
}

impl Step {
    fn is_timed(&self) -> bool {
        let is_traced = || tracing::enabled!(target: "zerun::device", tracing::Level::DEBUG);
        let event = self.command.signal.as_ref();
        event.is_some_and(|event| event.options.timestamps)
            || !self.command.tasks.is_empty() && is_traced()
    }

    fn needs_marker(&self) -> bool {
        self.signal.is_some() || self.reset.is_some() || self.number.is_multiple_of(MARKER_PERIOD)
    }
}

impl Started {
    /// Whether an idle stream has nothing to do for it.
    fn is_trivial(&self) -> bool {
        self.step.command.tasks.is_empty() && self.at_ns.is_none() && self.followed.is_empty()
    }
}
