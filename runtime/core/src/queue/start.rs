//! Starts held steps on the stream.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::schedule::{Schedule, Started, Step};
use crate::backend::{Interest, Marker, Work};
use crate::clock::now;
use crate::command::Action;
use crate::{Error, Interval, Result, Ticket, usage};

/// A stream that never falls idle gets a marker this often, so that its steps can be retired.
const MARKER_PERIOD: u64 = 64;

impl Schedule {
    /// Starts the first held step, unless it has to wait or another thread is starting one.
    pub(super) fn start_next(self: &Arc<Self>) -> bool {
        let Some(_role) = self.starting.try_lock() else {
            return false;
        };
        let state = self.state.lock();
        let Some(step) = state.held.front().cloned() else {
            return false;
        };
        let is_stream_idle = state.started.is_empty();
        drop(state);

        let number = step.number;
        let mut started = Started::new(step);
        let result = match self.may_start(&started.step, is_stream_idle) {
            Ok(false) => return false,
            Ok(true) => contain_panic(|| self.start(&mut started, is_stream_idle)),
            Err(error) => Err(error),
        };
        let is_trivial = is_stream_idle && started.is_trivial();
        let has_ended = self.stream.is_synchronous() || is_trivial || result.is_err();
        if let Err(error) = result {
            self.fail(number, error);
            // What did start must end before its memory is released.
            _ = self.stream.drain(true);
        }
        let mut state = self.state.lock();
        state.held.pop_front();
        state.started.push_back(started);
        drop(state);
        if has_ended {
            self.retire(number);
        }
        true
    }

    /// If the answer is no, either this queue is poked later or its own steps must retire first.
    fn may_start(self: &Arc<Self>, step: &Step, is_stream_idle: bool) -> Result<bool> {
        self.outcome(step.number)?;
        if step.command.is_late() && !is_stream_idle {
            return Ok(false);
        }
        for signal in &step.waits {
            let coming = signal.coming_state(self);
            if !coming.map_or_else(|| signal.admit(self), Ok)? {
                self.note_stall(step);
                return Ok(false);
            }
        }
        for predecessor in &step.predecessors {
            if !predecessor.admit(self)? && !predecessor.is_stalled(self) {
                return Ok(false);
            }
        }
        while let Some(rival) = usage::claim(&step.command.uses, &Ticket::new(self, step.number)) {
            if !rival.admit(self)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn note_stall(&self, step: &Step) {
        let mut state = self.state.lock();
        state.stalled_at = step.number;
        let followers = std::mem::take(&mut state.followers);
        drop(state);
        followers.poke();
    }

    fn start(self: &Arc<Self>, started: &mut Started, is_stream_idle: bool) -> Result<()> {
        let step = Arc::clone(&started.step);
        started.at_ns = step.is_timed().then(now);
        if is_stream_idle && started.is_trivial() {
            return Ok(());
        }
        let (each, last) = match started.at_ns {
            Some(_) => (Interest::Times, Interest::Times),
            None if step.needs_marker() => (Interest::None, Interest::End),
            None => (Interest::None, Interest::None),
        };
        let tasks = &step.command.tasks;
        if tasks.is_empty() {
            started.markers.extend(self.run(&Work::Nothing, last)?);
        }
        for (index, task) in tasks.iter().enumerate() {
            let interest = if index + 1 == tasks.len() { last } else { each };
            started.markers.extend(match &task.action {
                Action::Ready(work) => self.run(work, interest)?,
                Action::Late(decide) => self.run_to_end(&decide()?, interest)?,
            });
        }
        if !self.stream.is_synchronous() {
            let changes = [(&step.signal, true), (&step.reset, false)];
            for (signal, sets) in changes
                .iter()
                .flat_map(|(s, sets)| s.as_ref().zip(Some(sets)))
            {
                signal.note_change(Ticket::new(self, step.number), *sets);
            }
        }
        Ok(())
    }

    fn run(&self, work: &Work, interest: Interest) -> Result<Option<Arc<dyn Marker>>> {
        let is_timed_here = interest == Interest::Times && self.stream.is_synchronous();
        let start_ns = is_timed_here.then(now);
        // SAFETY: a step holds its work and the allocations it points into until it is retired.
        // Whoever appended the command vouched for any other memory.
        let marker = unsafe { self.stream.start(work, interest) }?;
        Ok(marker.or_else(|| Some(Arc::new(Interval::since(start_ns?)))))
    }

    /// For work that no step holds.
    fn run_to_end(&self, work: &Work, interest: Interest) -> Result<Option<Arc<dyn Marker>>> {
        let marker = self.run(work, interest);
        self.stream.drain(true)?;
        marker
    }
}

impl Step {
    fn is_timed(&self) -> bool {
        let is_traced = || tracing::enabled!(target: "zerun::device", tracing::Level::DEBUG);
        let event = self.command.signal.as_ref();
        event.is_some_and(|event| event.options().timestamps)
            || !self.command.tasks.is_empty() && is_traced()
    }

    fn needs_marker(&self) -> bool {
        self.signal.is_some() || self.reset.is_some() || self.number.is_multiple_of(MARKER_PERIOD)
    }
}

impl Started {
    fn new(step: Arc<Step>) -> Self {
        Self {
            step,
            at_ns: None,
            markers: Vec::new(),
        }
    }

    /// Whether an idle stream has nothing to do for it.
    fn is_trivial(&self) -> bool {
        self.step.command.tasks.is_empty() && self.at_ns.is_none()
    }
}

fn contain_panic(body: impl FnOnce() -> Result<()>) -> Result<()> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        let cause = format!("a command panicked: {}", text.unwrap_or("no message"));
        Err(Error::DeviceLost(cause))
    })
}
