//! A launch's units, cut into one contiguous share for each thread.
//!
//! A thread takes shrinking chunks from its own share and then from the others'. So the work is
//! balanced, a thread meets the same data in each launch, and one that comes late holds nobody up.

use std::iter::from_fn;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// A chunk is this fraction of what is left of its share.
const CHUNKS_PER_SHARE: u64 = 8;

pub(super) struct Shares {
    shares: Vec<Share>,
    least_chunk: u64,
    /// Spares all threads but the first the search through empty shares.
    are_all_taken: AtomicBool,
}

#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
}

impl Shares {
    /// `grain` is the number of units that is worth taking at once.
    pub fn new(units: Range<u64>, threads: usize, grain: u64) -> Self {
        let length = units.end - units.start;
        let count = length.min(threads as u64);
        let cut = |share| {
            units.start + (u128::from(length) * u128::from(share) / u128::from(count)) as u64
        };
        let share = |index| Share {
            next: AtomicU64::new(cut(index)),
            end: cut(index + 1),
        };
        Self {
            shares: (0..count).map(share).collect(),
            least_chunk: grain.min(length / count / 2),
            are_all_taken: AtomicBool::new(false),
        }
    }

    pub fn may_have_units(&self) -> bool {
        !self.are_all_taken.load(Relaxed)
    }

    pub fn own_chunks(&self, thread: usize) -> impl Iterator<Item = Range<u64>> {
        from_fn(move || self.shares.get(thread)?.take(self.least_chunk))
    }

    /// What is left of all shares.
    pub fn stolen_chunks(&self, thread: usize) -> impl Iterator<Item = Range<u64>> {
        let (count, mut emptied) = (self.shares.len(), 0);
        from_fn(move || {
            while self.may_have_units() {
                let share = &self.shares[(thread + 1 + emptied) % count];
                if let Some(chunk) = share.take(self.least_chunk) {
                    return Some(chunk);
                }
                emptied += 1;
                if emptied == count {
                    self.are_all_taken.store(true, Relaxed);
                }
            }
            None
        })
    }
}

impl Share {
    fn take(&self, least: u64) -> Option<Range<u64>> {
        let end_of = |first: u64| {
            let left = self.end - first;
            first + left.div_ceil(CHUNKS_PER_SHARE).max(least).min(left)
        };
        let advance = |first| (first < self.end).then(|| end_of(first));
        let first = self.next.fetch_update(Relaxed, Relaxed, advance).ok()?;
        Some(first..end_of(first))
    }
}
