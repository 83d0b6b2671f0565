//! Turns commands into held steps.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use smallvec::SmallVec;

use super::scheduler::{Scheduler, Step};
use crate::error::Result;
use crate::scheduling::usage::UsageLock;
use crate::scheduling::{Action, Command, Task, Ticket};

/// A longer submission is left to whoever waits for it, or to the queue's thread.
const MOST_BRIEF_STEPS: usize = 64;
const RETIRING_PERIOD: u64 = 32;

impl Scheduler {
    pub fn submit(self: &Arc<Self>, commands: &[Arc<Command>]) -> Result<Ticket> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let submission = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let _span = tracing::debug_span!("submit", queue = self.id, submission).entered();
        self.outcome(u64::MAX)?;
        let (last, is_awaited) = self.hold(commands, submission)?;
        if !self.stream.is_synchronous() {
            while self.start_next(|| false) {}
            // Steps are cheapest to free on the core that made them.
            if last.number() % RETIRING_PERIOD < commands.len() as u64 {
                while self.retire_next(false) {}
            }
        } else if commands.len() <= MOST_BRIEF_STEPS {
            for _ in commands {
                if !self.start_brief_step() {
                    break;
                }
            }
        }
        if is_awaited {
            last.mark_awaited();
        }
        self.hand_over();
        self.throttle(last.number(), commands.len() as u64);
        Ok(last)
    }

    /// Gives the last of the new steps, and whether anyone waits for their events already.
    fn hold(
        self: &Arc<Self>,
        commands: &[Arc<Command>],
        submission: u64,
    ) -> Result<(Ticket, bool)> {
        let unbound = |command: &Arc<Command>| Step {
            number: 0,
            submission,
            command: Arc::clone(command),
            is_blocking: self.is_blocking(command),
            waits: SmallVec::new(),
            predecessors: Vec::new(),
            signal: None,
            reset: None,
            checked: None,
        };
        let mut steps: SmallVec<[_; 2]> = commands.iter().map(unbound).collect();

        let mut usage_lock = None;
        if commands.iter().any(|command| !command.uses.is_empty()) {
            let uses = commands.iter().flat_map(|command| &command.uses);
            let usage_lock = usage_lock.insert(UsageLock::acquire(uses)?);
            for step in &mut steps {
                step.predecessors = usage_lock.predecessors(&step.command.uses, self);
            }
        }

        let mut state = self.state.lock();
        let mut is_awaited = false;
        for (mut step, command) in steps.into_iter().zip(commands) {
            state.submitted += 1;
            step.number = state.submitted;
            step.checked = self.submit_to_checker(&step);
            let ticket = Ticket::new(self, step.number);
            if let Some(usage_lock) = &usage_lock {
                usage_lock.record(&command.uses, &ticket);
            }
            step.waits = command.waits.iter().map(|event| event.current()).collect();
            step.reset = command.reset.as_ref().map(|event| event.arm());
            if let Some(event) = &command.signal {
                let signal = step.signal.insert(event.arm());
                is_awaited |= signal.add_source(ticket, event.options.counter_based);
            }
            state.held.push_back(Arc::new(step));
        }
        Ok((Ticket::new(self, state.submitted), is_awaited))
    }

    fn is_blocking(&self, command: &Command) -> bool {
        let mut actions = command.tasks.iter().map(|task| &task.action);
        self.stream.is_synchronous()
            || actions.any(|action| match action {
                Action::Ready(work) => self.stream.waits_for(work),
                Action::Late(_) => true,
            })
    }

    /// Starts the first held step if it is brief and its events are set. Trying one that has to
    /// wait would wake the thread of the queue that it waits for.
    fn start_brief_step(self: &Arc<Self>) -> bool {
        let Some(step) = self.state.lock().held.front().cloned() else {
            return false;
        };
        let is_brief = |task: &Task| match &task.action {
            Action::Ready(work) => self.stream.is_brief(work),
            Action::Late(_) => false,
        };
        // A checker must see commands in flight, to find who uses their memory too early.
        step.checked.is_none()
            && step.command.tasks.iter().all(is_brief)
            && step.waits.iter().all(|signal| signal.is_set())
            && self.start_next(|| !self.has_retired(step.number))
    }

    /// Slows a submitter that is far ahead of the device, so that memory stays flat. It never
    /// blocks for good, since the work may be waiting for that very thread.
    fn throttle(self: &Arc<Self>, last: u64, just_submitted: u64) {
        const PERIOD: u64 = 1024;
        const BACKLOG: u64 = 4 * PERIOD;
        let before = last - just_submitted;
        if last / PERIOD == before / PERIOD || before < BACKLOG {
            return;
        }
        let old = Ticket::new(self, before - BACKLOG);
        if !old.awaits_an_event() {
            // A failure is for those who wait to report.
            _ = old.wait(Some(Duration::from_millis(250)));
        }
    }
}
