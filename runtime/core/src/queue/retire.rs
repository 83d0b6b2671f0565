//! Retires steps that have ended: signals their events and releases what they hold.

use std::sync::atomic::Ordering;

use super::schedule::{Schedule, Started};
use crate::Interval;

impl Schedule {
    /// Retires the steps up to the stream's next marker, if it has been reached.
    pub(super) fn collect(&self, block: bool) -> bool {
        let state = self.state.lock();
        let (Some(first), Some(last)) = (state.started.front(), state.started.back()) else {
            return false;
        };
        let marked = state.started.iter().find(|step| !step.markers.is_empty());
        let marker = marked.and_then(|marked| marked.markers.last().cloned());
        let (first, last) = (first.step.number, marked.unwrap_or(last).step.number);
        drop(state);

        let reached = match marker {
            Some(marker) => marker.reach(block),
            None => self.stream.drain(block),
        };
        match reached {
            Ok(false) => return false,
            Ok(true) => {}
            Err(error) => self.fail(first, error),
        }
        self.retire(last);
        true
    }

    pub(super) fn retire(&self, last: u64) {
        let has_ended = |started: &mut Started| started.step.number <= last;
        loop {
            let role = self.retiring.lock();
            let Some(started) = self.state.lock().started.pop_front_if(has_ended) else {
                return;
            };
            self.announce(&started);
            let is_last = started.step.number == last;
            // Freeing memory can block, so the step is dropped outside the lock.
            drop(role);
            if is_last {
                return;
            }
        }
    }

    /// Events change first, so that whoever sees the step retired sees them too.
    fn announce(&self, started: &Started) {
        let step = &started.step;
        let outcome = self.outcome(step.number);
        if let Some(signal) = &step.reset {
            signal.reset();
        }
        let times = outcome.map(|()| self.report_times(started));
        if let Some(signal) = &step.signal {
            signal.set(times.clone());
        }
        let mut state = self.state.lock();
        self.retired.store(step.number, Ordering::Release);
        let watch = state.watches.iter().position(|(n, _)| *n == step.number);
        let watch = watch.map(|index| state.watches.swap_remove(index));
        drop(state);
        if let Some((_, signal)) = watch {
            signal.set(times);
        }
    }

    /// Traces each task of a timed step, and gives the interval of them all.
    fn report_times(&self, started: &Started) -> Option<Interval> {
        let bounds = Interval::since(started.at_ns?);
        let command = &started.step.command;
        let mut whole: Option<Interval> = None;
        for (index, marker) in started.markers.iter().enumerate() {
            let start_ns = whole.map_or(bounds.start_ns, |earlier| earlier.end_ns);
            let times = marker.times()?.fit_into(Interval { start_ns, ..bounds });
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
                reason = label.reason,
                bytes = label.traffic_bytes,
                start_ns = times.start_ns,
                end_ns = times.end_ns,
            );
        }
        whole
    }
}
