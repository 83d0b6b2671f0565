//! Queues, which run commands in the order of submission.
//!
//! A submitted command is a *step*. It is held on the host until its events allow it, then started
//! on the back end's stream, and retired when it has ended. Any thread may move steps along: the
//! one that submits (if starting does not block), one that waits, or the queue's own.

mod background;
mod inquiry;
mod retire;
mod schedule;
mod start;
mod ticket;
mod waiters;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::command::Command;
use crate::error::{Result, invalid};
use crate::{Dependencies, Device, Event, List};

pub(crate) use schedule::Schedule;
pub use ticket::Ticket;
pub(crate) use waiters::Waiters;

/// A queue. Clones are the same queue, and its work goes on after the last one is dropped.
#[derive(Clone)]
pub struct Queue(Arc<Handle>);

struct Handle(Arc<Schedule>);

impl Queue {
    pub fn new(device: &Device) -> Result<Self> {
        let schedule = Arc::new(Schedule::new(device)?);
        device.enrol(&schedule);
        background::spawn(&schedule)?;
        Ok(Self(Arc::new(Handle(schedule))))
    }

    /// Names the queue in profiles.
    pub fn id(&self) -> u64 {
        self.schedule().id
    }

    pub fn device(&self) -> &Device {
        &self.schedule().device
    }

    /// Runs recorded lists one after the other, then signals `fence`. The lists may be changed,
    /// dropped or submitted again at once.
    pub fn submit(&self, lists: &[&List], fence: Option<&Event>) -> Result<Ticket> {
        let mut commands = Vec::new();
        for list in lists {
            self.device().check_owns("the list", list.device())?;
            let recorded = list.commands();
            let recorded =
                recorded.ok_or_else(|| invalid!("an immediate list cannot be submitted"))?;
            commands.extend_from_slice(recorded);
        }
        commands.extend(fence.map(|fence| {
            let signal = Some(fence);
            Arc::new(Command::new(Dependencies {
                signal,
                ..Dependencies::default()
            }))
        }));
        self.schedule().submit(&commands)
    }

    /// Whether everything submitted so far ended within `timeout`, as [`Ticket::wait`].
    pub fn wait(&self, timeout: Option<Duration>) -> Result<bool> {
        self.schedule().latest().wait(timeout)
    }

    pub(crate) fn schedule(&self) -> &Arc<Schedule> {
        &self.0.0
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "queue {} of {:?}", self.id(), self.device())
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.0.state.lock().closed = true;
        self.0.poke();
    }
}
