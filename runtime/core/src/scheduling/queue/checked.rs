//! Tells a checker what each step is declared to come after.

use super::scheduler::{Scheduler, Step};
use crate::checking::{CommandSet, Start, Submission, history};
use crate::scheduling::Action;

impl Scheduler {
    pub(super) fn submit_to_checker(&self, step: &Step) -> Option<Submission> {
        let (checker, declared) = self.device.checker().zip(step.command.declared.as_ref())?;
        Some(Submission::new(checker, declared, || self.describe(step)))
    }

    /// Runs a step. A checked stream is synchronous, so the step has ended when `body` returns.
    pub(super) fn in_declared_order<T>(&self, step: &Step, body: impl FnOnce() -> T) -> T {
        let command = &step.command;
        let Some((submission, declared)) = step.checked.as_ref().zip(command.declared.as_ref())
        else {
            return body();
        };
        // Commands that state their uses are kept apart by the engine.
        let mut awaited = if command.uses.is_empty() {
            CommandSet::default()
        } else {
            history::all_ended()
        };
        step.waits
            .iter()
            .for_each(|signal| awaited.join(&signal.commands_before()));
        let label = command.tasks.iter().find_map(|task| task.label.as_ref());
        let start = Start {
            queue: self.id,
            title: self.describe(step),
            is_builtin: label
                .is_none_or(|label| label.variant.is_some() || &*label.name == "transfer"),
            calls_host: label.is_none()
                && command
                    .tasks
                    .iter()
                    .any(|task| matches!(task.action, Action::Late(_))),
            awaited,
            declared,
        };
        let (outcome, before) = self.declared_order.run(submission, start, body);
        step.signal
            .as_ref()
            .inspect(|signal| signal.come_after(&before));
        outcome
    }
}
