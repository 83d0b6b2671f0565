//! The state that all threads which move a queue's steps share.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use super::Waiters;
use super::background::Wake;
use crate::backend::{Marker, Stream};
use crate::checking::{QueueOrder, Submission};
use crate::error::{Error, Result};
use crate::process::{contain_panic, with_default_floats};
use crate::resources::Device;
use crate::scheduling::signal::Signal;
use crate::scheduling::{Command, Ticket};
use crate::sync::{AtomicBool, AtomicU64, Condvar, Mutex};

pub(crate) struct Scheduler {
    pub(super) id: u64,
    pub(super) device: Device,
    pub(super) stream: Box<dyn Stream>,
    /// Held by the one thread that is starting a step.
    pub(super) starting: Mutex<()>,
    /// Held by the one thread that is retiring a step.
    pub(super) retiring: Mutex<()>,
    pub(super) state: Mutex<State>,
    /// The queue's own thread waits on it for `State::wake` to rise.
    pub(super) was_woken: Condvar,
    /// The number of the last step that was retired. It changes only under `retiring` and `state`.
    pub(super) retired: AtomicU64,
    pub(super) declared_order: QueueOrder,
    /// The first step that failed, and why.
    failure: Mutex<Option<(u64, Error)>>,
    /// Spares a healthy queue the lock of `failure`.
    has_failed: AtomicBool,
}

#[derive(Default)]
pub(super) struct State {
    /// The number of the last step.
    pub submitted: u64,
    pub held: VecDeque<Arc<Step>>,
    pub started: VecDeque<Started>,
    /// The signal that stopped the last attempt to start a step, until the next attempt begins.
    pub stalled_on: Option<Arc<Signal>>,
    /// Queues that wait for a step of this one, but go ahead if it stalls.
    pub followers: Waiters,
    /// Signals to set when the step with that number is retired.
    pub watches: Vec<(u64, Arc<Signal>)>,
    /// Values to drop when the step with that number is retired, in order.
    pub kept: VecDeque<(u64, Arc<dyn Any + Send + Sync>)>,
    /// Someone is waiting for the steps up to this one.
    pub awaited: u64,
    pub wake: Wake,
    /// Whether the last [`Queue`](super::Queue) is gone.
    pub is_closed: bool,
}

/// One run of a command, with its events bound.
pub(super) struct Step {
    pub number: u64,
    /// Links it to its `submit` span.
    pub submission: u64,
    pub command: Arc<Command>,
    pub is_blocking: bool,
    pub waits: SmallVec<[Arc<Signal>; 2]>,
    /// Steps of other queues whose use of some resource comes first.
    pub predecessors: Vec<Ticket>,
    pub signal: Option<Arc<Signal>>,
    pub reset: Option<Arc<Signal>>,
    /// Only on a checked device.
    pub checked: Option<Submission>,
}

#[derive(Clone)]
pub(super) struct Started {
    pub step: Arc<Step>,
    /// When the host started it, if it is timed.
    pub at_ns: Option<u64>,
    /// One for each task if it is timed. The last one, if any, marks its end.
    pub markers: SmallVec<[Arc<dyn Marker>; 1]>,
    /// The steps of other queues that the stream itself was told to wait for.
    pub followed: Vec<Ticket>,
}

impl Scheduler {
    pub(super) fn new(device: &Device, stream: Box<dyn Stream>) -> Self {
        static NEXT_ID: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(1);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            device: device.clone(),
            stream,
            starting: Mutex::default(),
            retiring: Mutex::default(),
            state: Mutex::default(),
            was_woken: Condvar::default(),
            retired: AtomicU64::new(0),
            declared_order: QueueOrder::default(),
            failure: Mutex::default(),
            has_failed: AtomicBool::new(false),
        }
    }

    pub fn latest(self: &Arc<Self>) -> Ticket {
        let submitted = self.state.lock().submitted;
        Ticket::new(self, submitted)
    }

    pub(super) fn has_retired(&self, number: u64) -> bool {
        self.retired.load(Ordering::Acquire) >= number
    }

    /// The failure of this step or of an earlier one.
    pub(super) fn outcome(&self, number: u64) -> Result<()> {
        if !self.has_failed.load(Ordering::Acquire) {
            return Ok(());
        }
        match &*self.failure.lock() {
            Some((first, error)) if *first <= number => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Fails a step that is not retired, and all that follow it.
    pub(super) fn fail(&self, number: u64, error: Error) {
        self.device.note_failure(&error);
        let mut failure = self.failure.lock();
        if failure.as_ref().is_some_and(|(first, _)| *first <= number) {
            return;
        }
        *failure = Some((number, error.clone()));
        self.has_failed.store(true, Ordering::Release);
        drop(failure);
        // The step has failed already, so a subscriber's panic is dropped.
        _ = contain_panic(|| tracing::debug!(queue = self.id, %error, "a command failed"));
    }
}

impl State {
    pub fn is_empty(&self) -> bool {
        self.held.is_empty() && self.started.is_empty()
    }
}

/// Runs code of a back end or of the program for a step, alike on any thread. A panic is an error.
pub(super) fn run_guarded<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    contain_panic(|| with_default_floats(body))
        .unwrap_or_else(|text| Err(Error::DeviceLost(format!("a command panicked: {text}"))))
}
