//! Queues that are to be woken when something happens.

use std::sync::{Arc, Weak};

use super::Scheduler;

#[derive(Default)]
pub(crate) struct Waiters(Vec<Weak<Scheduler>>);

impl Waiters {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a queue once, and forgets those that are gone.
    pub fn add(&mut self, scheduler: &Arc<Scheduler>) {
        let scheduler = Arc::downgrade(scheduler);
        let is_other = |known: &Weak<_>| known.strong_count() > 0 && !known.ptr_eq(&scheduler);
        self.0.retain(is_other);
        self.0.push(scheduler);
    }

    /// This takes each queue's lock, so the caller must hold none.
    pub fn wake(self) {
        for scheduler in self.0.iter().filter_map(Weak::upgrade) {
            scheduler.wake();
        }
    }
}
