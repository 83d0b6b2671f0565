//! Sets of submitted commands, by their numbers.

use std::ops::Range;

/// Beyond this, the oldest gaps are closed. So old commands come to count as ordered.
const MOST_RUNS: usize = 256;

/// Ascending runs that do not touch.
#[derive(Clone, Debug, Default)]
pub(crate) struct CommandSet(Vec<Range<u64>>);

impl CommandSet {
    pub const EMPTY: Self = Self(Vec::new());

    pub fn contains(&self, command: u64) -> bool {
        let index = self.0.partition_point(|run| run.end <= command);
        self.0.get(index).is_some_and(|run| run.start <= command)
    }

    pub fn holds(&self, other: &Self) -> bool {
        other.0.iter().all(|wanted| {
            self.0
                .iter()
                .any(|run| run.start <= wanted.start && wanted.end <= run.end)
        })
    }

    pub fn insert(&mut self, command: u64) {
        self.0.push(command..command + 1);
        self.join(&Self::EMPTY);
    }

    pub fn join(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
        self.0.sort_by_key(|run| run.start);
        self.0.dedup_by(|next, run| {
            let touches = next.start <= run.end;
            if touches {
                run.end = run.end.max(next.end);
            }
            touches
        });
        if let Some(excess @ 1..) = self.0.len().checked_sub(MOST_RUNS) {
            self.0[excess].start = self.0[0].start;
            self.0.drain(..excess);
        }
    }

    /// The runs of all other numbers.
    pub fn gaps(&self) -> impl Iterator<Item = Range<u64>> {
        let starts = [0].into_iter().chain(self.0.iter().map(|run| run.end));
        let ends = self.0.iter().map(|run| run.start).chain([u64::MAX]);
        starts.zip(ends).map(|(start, end)| start..end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_loses_no_member_and_keeps_recent_gaps() {
        let mut set = CommandSet::default();
        (0..1000).for_each(|half| set.insert(2 * half));
        assert!((0..1000).all(|half| set.contains(2 * half)));
        assert!(set.contains(1) && !set.contains(1997) && !set.contains(1999));
        assert_eq!(set.gaps().last(), Some(1999..u64::MAX));
    }
}
