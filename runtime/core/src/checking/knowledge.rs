//! The accesses that releases and acquires have put before a work-item.

/// Beyond this, the nearest stretches become one. That can hide a race, but invents none.
const MOST_STRETCHES: usize = 16;
/// So many work-items of a group count as one.
const BLOCK_ITEMS: u32 = 32;

/// The accesses of some work-items in a run of [intervals](super::history).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stretch {
    pub start: u64,
    pub end: u64,
    /// A bit for each block of work-items.
    pub blocks: u32,
}

pub(super) fn block_of(item: u32) -> u32 {
    1 << (item / BLOCK_ITEMS)
}

#[derive(Clone, Default)]
pub(super) struct Knowledge(Vec<Stretch>);

impl Knowledge {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn covers(&self, interval: u64, item: u32) -> bool {
        let holds = |it: &Stretch| {
            (it.start..it.end).contains(&interval) && it.blocks & block_of(item) != 0
        };
        self.0.iter().any(holds)
    }

    pub fn forget_before(&mut self, interval: u64) {
        self.0.retain(|stretch| stretch.end > interval);
    }

    pub fn join(&mut self, other: &Self) {
        if self.0 != other.0 {
            self.add(other.0.iter().copied());
        }
    }

    pub fn add(&mut self, stretches: impl IntoIterator<Item = Stretch>) {
        let all = &mut self.0;
        for new in stretches.into_iter().filter(|new| new.start < new.end) {
            if !all.iter().any(|old| old.holds(new)) {
                all.retain(|&old| !new.holds(old));
                all.push(new);
            }
        }
        all.sort_unstable();
        while all.len() > MOST_STRETCHES {
            let gap = |&index: &usize| all[index].start.saturating_sub(all[index - 1].end);
            let index = (1..all.len()).min_by_key(gap).unwrap_or(1);
            let Stretch { end, blocks, .. } = all.remove(index);
            let merged = &mut all[index - 1];
            (merged.end, merged.blocks) = (merged.end.max(end), merged.blocks | blocks);
        }
    }
}

impl Stretch {
    fn holds(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end && other.blocks & !self.blocks == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_was_known_is_lost_and_the_widest_gap_stays() {
        let starts = || (0..100).map(|index| index * 3 + index / 50 * 1000);
        let mut known = Knowledge::default();
        for start in starts() {
            known.add([Stretch {
                start,
                end: start + 1,
                blocks: block_of(40),
            }]);
        }
        assert!(starts().all(|start| known.covers(start, 63)));
        assert!(!known.covers(500, 40) && !known.covers(0, 64));
    }
}
