//! Queues, which run recorded lists.

use std::time::Duration;

use crate::{CommandList, Device, Result};

/// Runs recorded lists in the order of submission. Clones are the same queue.
///
/// Different queues run side by side. Commands of theirs that conflict on a buffer or an image
/// never overlap, and run in the order of submission unless an event holds the earlier one back.
/// Dropping a queue neither waits for its work nor cancels it.
#[derive(Clone, Debug)]
pub struct Queue {
    pub(crate) core: zerun_core::Queue,
}

/// One run of a list.
#[derive(Clone, Debug)]
pub struct Submission(zerun_core::Ticket);

impl Device {
    /// A new queue.
    pub fn queue(&self) -> Result<Queue> {
        let core = zerun_core::Queue::new(&self.core)?;
        Ok(Queue { core })
    }
}

impl Queue {
    /// Starts a run of a recorded list, which may be changed, dropped or submitted again at once.
    pub fn submit(&self, list: &CommandList) -> Result<Submission> {
        Ok(Submission(self.core.submit(&[&list.core], None)?))
    }

    /// Runs a recorded list and waits for it.
    pub fn run(&self, list: &CommandList) -> Result<()> {
        self.submit(list)?.wait()
    }

    /// Waits for everything submitted so far.
    pub fn finish(&self) -> Result<()> {
        Ok(self.core.wait(None).map(drop)?)
    }
}

impl Submission {
    /// Waits until the run has ended.
    pub fn wait(&self) -> Result<()> {
        Ok(self.0.wait(None).map(drop)?)
    }

    /// Whether the run ended within `timeout`.
    pub fn wait_timeout(&self, timeout: Duration) -> Result<bool> {
        Ok(self.0.wait(Some(timeout))?)
    }

    /// Whether the run has ended.
    pub fn is_done(&self) -> Result<bool> {
        self.wait_timeout(Duration::ZERO)
    }
}
