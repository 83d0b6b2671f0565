//! Queues that are to be poked when something happens.

use std::sync::{Arc, Weak};

use super::Schedule;

#[derive(Default)]
pub(crate) struct Waiters(Vec<Weak<Schedule>>);

impl Waiters {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a queue once, and forgets those that are gone.
    pub fn add(&mut self, schedule: &Arc<Schedule>) {
        let schedule = Arc::downgrade(schedule);
        let is_other = |known: &Weak<_>| known.strong_count() > 0 && !known.ptr_eq(&schedule);
        self.0.retain(is_other);
        self.0.push(schedule);
    }

    /// This takes each queue's lock, so the caller must hold none.
    pub fn poke(self) {
        for schedule in self.0.iter().filter_map(Weak::upgrade) {
            schedule.poke();
        }
    }
}
