//! Queues, which run commands in the order of submission.
//!
//! # States
//!
//! A submitted command is a *step*, and steps are numbered from 1.
//!
//! ```text
//! submit --> held --start_next--> started --retire_next--> retired
//! ```
//!
//! A *held* step waits on the host for its events and for conflicting steps of other queues. The
//! queue is *stalled* while an event holds its first step back. A *started* step is on the back
//! end's stream. Retiring it changes its events and releases what it holds. A step that fails, or
//! follows one that did, passes through the same states, but nothing more of it runs.
//!
//! A step need not wait on the host for an event that a started step of the same device sets. If the
//! stream can, it *follows* that step.
//!
//! Any thread may move steps along: one that submits, one that waits, or the queue's own. A
//! *blocking* step is one whose start can take any time: any step of a synchronous stream, a call
//! on the host, or work that the back end waits for. A *brief* step is one of a synchronous stream
//! that is sure to end within microseconds, which is less than handing it to another thread takes.
//!
//! # Lock order
//!
//! 1. `Scheduler::starting`, which is only ever tried
//! 2. `Scheduler::retiring`, or the usage lock
//! 3. `Scheduler::state`, of one queue at a time
//! 4. The locks of an event, a signal, a resource's users and `Scheduler::failure`, one at a time
//!
//! No work is started or awaited, and no host function or subscriber is called, under 3 or 4.
//!
//! # Invariants
//!
//! 1. Steps start and retire in order. `held` and `started` hold exactly the steps above `retired`.
//! 2. A step retires as a success only once the stream has confirmed its end. When the stream
//!    reports a fault, the oldest step that is not retired is blamed, with all that follow it.
//! 3. The outcome of a retired step never changes.
//! 4. A step's events and resources show its outcome before it counts as retired.
//! 5. A blocking step starts only when all earlier steps are retired, and only on the queue's
//!    thread or on one that waits without a timeout for it, a later step, or a step that needs its
//!    event. Only a brief step may also start as it is submitted. So submitting and polling never
//!    wait for the program's code.
//! 6. No wake-up is lost. Whoever fails to start a step has found a started step that the queue's
//!    thread polls, or has put the queue among the [`Waiters`] of what it lacks. Any other thread
//!    that has tried to start or retire a step ends with `hand_over`, since the queue's thread may
//!    have found the lock taken and gone to sleep.
//! 7. A panic in a back end, a host function or a subscriber fails the step and goes no further.
//! 8. A step that waits for an event which nothing can signal any more fails.
//! 9. A step succeeds only after the steps that it follows are retired, and only if they succeed.
//!
//! The crate's `model_tests` check these, on a back end that fails and stalls as scripted.

mod background;
mod checked;
mod deadlock;
mod pending;
mod retire;
mod scheduler;
mod start;
mod submit;
mod ticket;
mod waiters;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::backend::{Marker, Stream, Tracking, Work};
use crate::error::Result;
use crate::process::fork;
use crate::resources::Device;

pub(crate) use scheduler::Scheduler;
pub use ticket::Ticket;
pub(crate) use waiters::Waiters;

/// A queue. Clones are the same queue, and its work goes on after the last one is dropped.
#[derive(Clone)]
pub struct Queue(Arc<Handle>);

struct Handle(Arc<Scheduler>);

impl Queue {
    pub fn new(device: &Device) -> Result<Self> {
        if fork::is_unusable_child() {
            let scheduler = Scheduler::new(device, Box::new(UnusableStream));
            return Ok(Self(Arc::new(Handle(Arc::new(scheduler)))));
        }
        let scheduler = Arc::new(Scheduler::new(device, device.backend().create_stream()?));
        device.queues().add(Arc::<Scheduler>::downgrade(&scheduler));
        background::spawn(&scheduler)?;
        Ok(Self(Arc::new(Handle(scheduler))))
    }

    /// Names the queue in profiles.
    pub fn id(&self) -> u64 {
        self.scheduler().id
    }

    pub fn device(&self) -> &Device {
        &self.scheduler().device
    }

    /// Whether everything submitted so far ended within `timeout`, as [`Ticket::wait`].
    pub fn wait(&self, timeout: Option<Duration>) -> Result<bool> {
        fork::check()?;
        self.scheduler().latest().wait(timeout)
    }

    pub(crate) fn scheduler(&self) -> &Arc<Scheduler> {
        &self.0.0
    }
}

/// In a forked child the device is lost. As on any lost device, making a queue works and using it
/// does not.
struct UnusableStream;

impl Stream for UnusableStream {
    fn is_synchronous(&self) -> bool {
        true
    }

    unsafe fn start(&self, _: &Work, _: Tracking) -> Result<Option<Arc<dyn Marker>>> {
        Err(fork::refusal())
    }

    fn drain(&self, _block: bool) -> Result<bool> {
        Err(fork::refusal())
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "queue {} of {:?}", self.id(), self.device())
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if !fork::is_unusable_child() {
            self.0.state.lock().is_closed = true;
            self.0.wake();
        }
    }
}
