//! Memory that is granted at once, but that the system counts only when it is touched.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

#[derive(Default)]
pub(super) struct Claims {
    bytes: AtomicU64,
    /// The last estimate of what is free, plus what was claimed then.
    capacity: Mutex<Option<u64>>,
}

/// A part of the total, which is given back when this is dropped.
pub(super) struct Claim(Arc<Claims>, u64);

impl Claims {
    /// None if the total would exceed `limit`.
    pub fn claim(self: &Arc<Self>, bytes: u64, limit: u64) -> Option<Claim> {
        let add = |total: u64| total.checked_add(bytes).filter(|&sum| sum <= limit);
        let added = self.bytes.fetch_update(Relaxed, Relaxed, add);
        added.ok().map(|_| Claim(Arc::clone(self), bytes))
    }

    /// What would be free if all claims were touched, given what the system counts as free. Nobody
    /// tells how much is touched already, so the answer follows the claims as far as that count allows.
    pub fn free_bytes(&self, counted: u64) -> u64 {
        let (mut capacity, claimed) = (self.capacity.lock(), self.bytes.load(Relaxed));
        let estimate = capacity
            .unwrap_or(counted)
            .clamp(counted, counted.saturating_add(claimed));
        capacity.insert(estimate).saturating_sub(claimed)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.bytes.fetch_sub(self.1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_counts_once_whether_it_is_touched_or_not() {
        let claims = Arc::<Claims>::default();
        assert_eq!(claims.free_bytes(1000), 1000);
        let claim = claims.claim(300, 1000).unwrap();
        assert!(claims.claim(701, 1000).is_none());
        for (counted, free) in [(1000, 700), (800, 700), (700, 700), (600, 600)] {
            assert_eq!(claims.free_bytes(counted), free);
        }
        drop(claim);
        assert_eq!(claims.free_bytes(900), 900);
    }
}
