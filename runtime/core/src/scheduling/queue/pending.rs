//! What a device asks about the work on its queues.

use std::any::Any;
use std::sync::Arc;

use super::Ticket;
use super::scheduler::{Scheduler, Step};
use crate::demangle::demangled;
use crate::error::Result;
use crate::resources::{Allocation, PendingWork};

impl PendingWork for Scheduler {
    fn last_step(&self) -> u64 {
        self.state.lock().submitted
    }

    fn wait_for(self: Arc<Self>, last: u64) -> Result<()> {
        Ticket::new(&self, last).wait(None).map(drop)
    }

    fn keep(&self, value: Arc<dyn Any + Send + Sync>) {
        let mut state = self.state.lock();
        if !state.is_empty() {
            let last = state.submitted;
            state.kept.push_back((last, value));
        }
    }

    fn user_of(&self, allocation: &Allocation) -> Option<String> {
        // Waits out a step that has signalled its event but does not count as retired yet.
        let _guard = self.retiring.lock();
        let state = self.state.lock();
        let started = state.started.iter().map(|started| &started.step);
        let mut steps = started.chain(&state.held);
        let uses = |step: &Step| {
            step.command
                .allocations
                .iter()
                .any(|a| a.id() == allocation.id())
        };
        steps
            .find(|step| uses(step))
            .map(|step| self.describe(step))
    }

    fn stall(&self) -> Option<String> {
        let step = self.describe(self.state.lock().held.front()?);
        Some(format!("{step} waits for an event that is not signalled"))
    }
}

impl Scheduler {
    pub(super) fn describe(&self, step: &Step) -> String {
        let mut labels = step.command.tasks.iter().flat_map(|task| &task.label);
        let what = match labels.next() {
            Some(label) => match label.variant {
                Some(variant) => format!("a {}", variant.operation),
                None if &*label.name == "transfer" => "a copy".into(),
                None => format!("`{}`", demangled(&label.name)),
            },
            None => "a barrier".into(),
        };
        format!("{what} (number {} on queue {})", step.number, self.id)
    }
}
