//! The process's recent commands, and what its host threads have waited for.
//!
//! A group's run is cut into *intervals* wherever it synchronises. All intervals of the process have
//! different numbers, which ascend in time. So one number tells which launch and group made an access,
//! and one comparison shows that an access is older than anything that it could race with.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::launch::CheckedKernel;
use super::order::Command;
use super::{CommandSet, pending_copies};
use crate::settings::Check;

/// Older runs count as ordered before all that follows.
const MOST_RUNS: usize = 4096;

/// One run of a kernel, or one transfer.
pub(super) struct Run {
    pub command: Arc<Command>,
    pub kernel: Option<Arc<CheckedKernel>>,
    /// No interval of it is older.
    pub first: u64,
    /// No interval that it could race with is older.
    pub floor: u64,
}

/// Intervals that the groups on one workspace use one after the other.
#[derive(Clone)]
pub(super) struct Chunk {
    pub intervals: Range<u64>,
    pub run: Arc<Run>,
    pub groups: Arc<Mutex<GroupLog>>,
}

/// Where each group started.
#[derive(Default)]
pub(super) struct GroupLog(Vec<Series>);

/// Consecutive groups of the same number of intervals.
struct Series {
    interval: u64,
    group: u64,
    step: u64,
    count: u64,
}

impl GroupLog {
    pub fn add(&mut self, interval: u64, group: u64) {
        match self.0.last_mut() {
            Some(last)
                if group == last.group + last.count
                    && (last.count == 1 || interval == last.interval + last.step * last.count) =>
            {
                last.step = (interval - last.interval) / last.count;
                last.count += 1;
            }
            _ => self.0.push(Series {
                interval,
                group,
                step: 1,
                count: 1,
            }),
        }
    }

    pub fn group_at(&self, interval: u64) -> Option<u64> {
        let series = self.0.iter().rfind(|series| series.interval <= interval)?;
        Some(series.group + ((interval - series.interval) / series.step).min(series.count - 1))
    }
}

struct History {
    submitted: u64,
    unretired: u64,
    ended: CommandSet,
    known_to_host: CommandSet,
    next_interval: u64,
    /// The starts of each run's chunks, by its command and its first interval.
    runs: BTreeMap<(u64, u64), Vec<u64>>,
    chunks: BTreeMap<u64, Chunk>,
}

static HISTORY: Mutex<History> = Mutex::new(History {
    submitted: 0,
    unretired: 0,
    ended: CommandSet::EMPTY,
    known_to_host: CommandSet::EMPTY,
    next_interval: 1,
    runs: BTreeMap::new(),
    chunks: BTreeMap::new(),
});

/// Whether any device of the process is checked.
pub(crate) fn is_kept() -> bool {
    super::checkers().next().is_some()
}

pub(crate) fn known_to_host() -> CommandSet {
    HISTORY.lock().known_to_host.clone()
}

/// For an order that is kept in ways that are not followed: all that has ended may have come before.
pub(crate) fn all_ended() -> CommandSet {
    HISTORY.lock().ended.clone()
}

/// Keeps the end of some commands from a program that merely glances at their event.
///
/// SYCL glances at its events as it submits, to tidy up. Whether that happens to find them signalled must
/// not decide whether a race shows. On a slower device they would not be.
#[derive(Default)]
pub(crate) struct Polls {
    total: u32,
    in_a_row: u32,
    submitted: u64,
}

impl Polls {
    /// Whether a query that has found the event signalled may say so.
    pub fn may_tell(&mut self, commands: &CommandSet) -> bool {
        const ENOUGH_IN_A_ROW: u32 = 8;
        const ENOUGH: u32 = 64;
        let history = HISTORY.lock();
        if std::mem::replace(&mut self.submitted, history.submitted) != history.submitted {
            self.in_a_row = 0;
        }
        (self.in_a_row, self.total) = (self.in_a_row + 1, self.total + 1);
        let is_wanted = super::checkers().any(|checker| checker.looks_for(Check::Order));
        let tells = !is_wanted
            || self.in_a_row >= ENOUGH_IN_A_ROW
            || self.total >= ENOUGH
            || history.known_to_host.holds(commands);
        if tells {
            *self = Self::default();
        }
        tells
    }
}

/// What one host thread has waited for counts for all.
pub(crate) fn host_learns(commands: &CommandSet) {
    let mut history = HISTORY.lock();
    history.known_to_host.join(commands);
    let known = history.known_to_host.clone();
    drop(history);
    pending_copies::release(&known);
}

/// Gives the command's number, and what the host knows.
pub(super) fn submit() -> (u64, CommandSet) {
    let mut history = HISTORY.lock();
    while history.unretired == 0
        && history
            .runs
            .first_key_value()
            .is_some_and(|(&(command, _), _)| history.known_to_host.contains(command))
    {
        history.forget_oldest();
    }
    history.unretired += 1;
    history.submitted += 1;
    (history.submitted - 1, history.known_to_host.clone())
}

pub(super) fn note_end(command: u64) {
    HISTORY.lock().ended.insert(command);
}

pub(super) fn retire() {
    HISTORY.lock().unretired -= 1;
}

pub(super) fn start_run(command: Arc<Command>, kernel: Option<Arc<CheckedKernel>>) -> Arc<Run> {
    let mut history = HISTORY.lock();
    if history.runs.len() >= MOST_RUNS {
        history.forget_oldest();
    }
    let first = history.next_interval;
    history.next_interval += 1;
    let others = command
        .before
        .gaps()
        .flat_map(|gap| history.runs.range((gap.start, 0)..(gap.end, 0)));
    let others = others.filter(|((number, _), _)| *number != command.number);
    let floor = others.map(|(&(_, first), _)| first).min().unwrap_or(first);
    history.runs.insert((command.number, first), Vec::new());
    Arc::new(Run {
        command,
        kernel,
        first,
        floor,
    })
}

pub(super) fn take_intervals(
    run: &Arc<Run>,
    groups: &Arc<Mutex<GroupLog>>,
    count: u64,
) -> Range<u64> {
    let history = &mut *HISTORY.lock();
    let intervals = history.next_interval..history.next_interval + count;
    history.next_interval = intervals.end;
    if let Some(starts) = history.runs.get_mut(&(run.command.number, run.first)) {
        starts.push(intervals.start);
        let (run, groups) = (Arc::clone(run), Arc::clone(groups));
        history.chunks.insert(
            intervals.start,
            Chunk {
                intervals: intervals.clone(),
                run,
                groups,
            },
        );
    }
    intervals
}

/// None if it is forgotten.
pub(super) fn chunk_of(interval: u64) -> Option<Chunk> {
    let history = HISTORY.lock();
    let (_, chunk) = history.chunks.range(..=interval).next_back()?;
    chunk.intervals.contains(&interval).then(|| chunk.clone())
}

impl History {
    fn forget_oldest(&mut self) {
        for start in self
            .runs
            .pop_first()
            .into_iter()
            .flat_map(|(_, starts)| starts)
        {
            self.chunks.remove(&start);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_finds_the_group_of_each_interval() {
        let starts = [(10, 0), (13, 1), (16, 2), (30, 3), (31, 7), (33, 8)];
        let mut log = GroupLog::default();
        starts
            .into_iter()
            .for_each(|(interval, group)| log.add(interval, group));
        for interval in 9..40 {
            let expected = starts
                .iter()
                .rfind(|start| start.0 <= interval)
                .map(|start| start.1);
            assert_eq!(log.group_at(interval), expected);
        }
    }
}
