//! What the checking mode asks about the work on a queue.

use super::scheduler::{Scheduler, Step};
use crate::Allocation;

impl Scheduler {
    /// Describes a step that has not ended and points into `allocation`.
    pub fn user_of(&self, allocation: &Allocation) -> Option<String> {
        // A step whose event the program has seen may still be on its way out.
        let _role = self.retiring.lock();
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

    /// Describes the step that the queue is stuck at, if any.
    pub fn stall(&self) -> Option<String> {
        let step = self.describe(self.state.lock().held.front()?);
        Some(format!("{step} waits for an event that is not signalled"))
    }

    fn describe(&self, step: &Step) -> String {
        let mut labels = step.command.tasks.iter().flat_map(|task| &task.label);
        let what = match labels.next() {
            Some(label) => match label.variant {
                Some(variant) => format!("a {}", variant.operation),
                None => format!("`{}`", crate::demangled(&label.name)),
            },
            None => "a barrier".into(),
        };
        format!("{what} (number {} on queue {})", step.number, self.id)
    }
}
