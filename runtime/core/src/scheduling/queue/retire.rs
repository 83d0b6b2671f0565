//! Retires steps that have ended: signals their events and releases what they hold.

use std::sync::atomic::Ordering;

use super::scheduler::{Scheduler, Started, run_guarded};
use crate::process::{Interval, Timeout, contain_panic};
use crate::scheduling::signal::{Outcome, Times};
use crate::scheduling::{Action, Ticket, usage};
use crate::sync::spin_until;

impl Scheduler {
    /// Retires the steps up to the stream's next marker, and tells whether it had been reached.
    pub(super) fn retire_next(&self, block: bool) -> bool {
        let state = self.state.lock();
        let marked = state.started.iter().find(|step| !step.markers.is_empty());
        let Some(last) = marked.or(state.started.back()) else {
            return false;
        };
        let (last, marker) = (last.step.number, last.markers.last().cloned());
        drop(state);

        let reached = run_guarded(|| match marker {
            Some(marker) => marker.reach(block),
            None => self.stream.drain(block),
        });
        match reached {
            Ok(false) => return false,
            Ok(true) => {}
            Err(error) => {
                let _guard = self.retiring.lock();
                self.fail(self.retired.load(Ordering::Acquire) + 1, error);
            }
        }
        self.retire(last);
        true
    }

    /// Retires the steps up to `last`, which have ended.
    pub(super) fn retire(&self, last: u64) {
        while !self.has_retired(last) {
            let guard = self.retiring.lock();
            let oldest = self.state.lock().started.front().cloned();
            let Some(started) = oldest.filter(|started| started.step.number <= last) else {
                return;
            };
            let number = started.step.number;
            let unretired = started.followed.iter().find(|other| !other.has_ended());
            if let Some(other) = unretired.filter(|_| self.outcome(number).is_ok()) {
                // It has ended on its stream, so this is brief.
                drop(guard);
                other.advance(Timeout::Zero, || false);
                spin_until(|| other.has_ended());
                continue;
            }
            let outcome = self.publish_outcome(&started);

            let mut state = self.state.lock();
            state.started.pop_front();
            self.retired.store(number, Ordering::Release);
            let watch = state.watches.iter().position(|(n, _)| *n == number);
            let watch = watch.map(|index| state.watches.swap_remove(index));
            let due = state.kept.partition_point(|(n, _)| *n <= number);
            let kept: Vec<_> = state.kept.drain(..due).collect();
            drop((state, guard));

            if let Some((_, signal)) = watch {
                signal.set(outcome);
            }
            // Freeing memory can block, and runs the program's destructors, so it comes last.
            _ = contain_panic(|| drop((started, kept)));
        }
    }

    /// Shows how a step ended in its resources and its events.
    fn publish_outcome(&self, started: &Started) -> Outcome {
        let step = &started.step;
        let outcome = self.outcome(step.number).and_then(|()| {
            let outcome = run_guarded(|| self.examine(started));
            outcome.inspect_err(|error| self.fail(step.number, error.clone()))
        });
        if let Err(error) = &outcome {
            usage::spoil(&step.command.uses, error);
        }
        if let Some(signal) = &step.reset {
            signal.reset();
        }
        if let Some(signal) = &step.signal {
            signal.set(outcome.clone());
        }
        outcome
    }

    /// Asks the back end about a step whose end the stream has confirmed.
    fn examine(&self, started: &Started) -> Outcome {
        started.followed.iter().try_for_each(Ticket::outcome)?;
        for task in &started.step.command.tasks {
            if let Action::Ready(work) = &task.action {
                self.stream.outcome(work)?;
            }
        }
        Ok(self.report_times(started))
    }

    /// Traces each task of a timed step, and gives the interval of them all.
    fn report_times(&self, started: &Started) -> Times {
        let Some(bounds) = started.at_ns.map(Interval::since) else {
            return Ok(None);
        };
        let command = &started.step.command;
        let mut whole: Option<Interval> = None;
        for (index, marker) in started.markers.iter().enumerate() {
            let start_ns = whole.map_or(bounds.start_ns, |earlier| earlier.end_ns);
            let Some(times) = marker.times()? else {
                return Ok(None);
            };
            let times = times.fit_into(Interval { start_ns, ..bounds });
            whole.get_or_insert(times).end_ns = times.end_ns;
            let Some(label) = command
                .tasks
                .get(index)
                .and_then(|task| task.label.as_ref())
            else {
                continue;
            };
            tracing::debug!(
                target: "zerun::device",
                device = %self.device.id(),
                queue = self.id,
                submission = started.step.submission,
                command = command.id,
                kernel = &*label.name,
                variant = label.variant.map(|variant| variant.name),
                reason = &*label.reason,
                bytes = label.traffic_bytes,
                start_ns = times.start_ns,
                end_ns = times.end_ns,
            );
        }
        Ok(whole)
    }
}
