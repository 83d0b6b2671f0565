//! What a device knows of its queues, which lie in the layer above.

use std::any::Any;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::Allocation;
use crate::error::Result;

/// The commands on one queue that have not ended. Steps are numbered from 1.
pub(crate) trait PendingWork: Send + Sync {
    fn last_step(&self) -> u64;

    /// Waits for the steps up to `last`, and gives their first error.
    fn wait_for(self: Arc<Self>, last: u64) -> Result<()>;

    /// Holds `value` until all steps submitted so far have ended.
    fn keep(&self, value: Arc<dyn Any + Send + Sync>);

    /// Describes a step that has not ended and points into `allocation`.
    fn user_of(&self, allocation: &Allocation) -> Option<String>;

    /// Describes the step that the queue is stalled at, if any.
    fn stall(&self) -> Option<String>;
}

/// A device's queues. Clones are the same set.
#[derive(Clone, Default)]
pub(crate) struct Queues(Arc<Mutex<Vec<Weak<dyn PendingWork>>>>);

impl Queues {
    pub fn add(&self, queue: Weak<dyn PendingWork>) {
        let mut queues = self.0.lock();
        queues.retain(|known| known.strong_count() > 0);
        queues.push(queue);
    }

    pub fn live(&self) -> Vec<Arc<dyn PendingWork>> {
        self.0.lock().iter().filter_map(Weak::upgrade).collect()
    }
}
