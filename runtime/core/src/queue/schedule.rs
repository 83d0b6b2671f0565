//! The state of a queue, and submission to it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::Waiters;
use crate::backend::{Marker, Stream};
use crate::command::Command;
use crate::signal::Signal;
use crate::usage::Ledger;
use crate::{Device, Error, Event, Result, Ticket};

pub(crate) struct Schedule {
    pub(super) id: u64,
    pub(super) device: Device,
    pub(super) stream: Box<dyn Stream>,
    /// Never held while another queue's lock is taken.
    pub(super) state: Mutex<State>,
    /// Wakes the queue's own thread.
    pub(super) alarm: Condvar,
    /// Held by the one thread that is starting a step.
    pub(super) starting: Mutex<()>,
    /// Held by the one thread that is retiring steps.
    pub(super) retiring: Mutex<()>,
    /// The number of the last step that was retired.
    pub(super) retired: AtomicU64,
    /// The first step that failed. No later one runs.
    pub(super) failure: OnceLock<(u64, Error)>,
}

#[derive(Default)]
pub(super) struct State {
    /// The number of the last step. The first is 1.
    pub submitted: u64,
    pub held: VecDeque<Arc<Step>>,
    pub started: VecDeque<Started>,
    /// Signals to set when the step with that number is retired.
    pub watches: Vec<(u64, Arc<Signal>)>,
    /// The last step that an event has held back.
    pub stalled_at: u64,
    /// Queues that wait for a step of this one, but go ahead if it stalls.
    pub followers: Waiters,
    /// Someone is waiting for the steps up to this one.
    pub urgent: u64,
    /// There may be work that the queue's thread has not seen.
    pub stirred: bool,
    /// The queue's thread should look at once.
    pub poked: bool,
    /// The queue's thread sleeps until it is woken.
    pub asleep: bool,
    pub closed: bool,
}

/// One run of a command, with its events bound.
pub(super) struct Step {
    pub number: u64,
    /// Links it to its `submit` span.
    pub submission: u64,
    pub command: Arc<Command>,
    pub waits: Vec<Arc<Signal>>,
    /// Steps of other queues whose use of some resource comes first.
    pub predecessors: Vec<Ticket>,
    pub signal: Option<Arc<Signal>>,
    pub reset: Option<Arc<Signal>>,
}

pub(super) struct Started {
    pub step: Arc<Step>,
    /// When the host started it, if it is timed.
    pub at_ns: Option<u64>,
    /// One for each task if it is timed. The last one, if any, marks its end.
    pub markers: Vec<Arc<dyn Marker>>,
}

impl Schedule {
    pub(super) fn new(device: &Device) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Ok(Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            device: device.clone(),
            stream: device.backend().create_stream()?,
            state: Mutex::default(),
            alarm: Condvar::new(),
            starting: Mutex::new(()),
            retiring: Mutex::new(()),
            retired: AtomicU64::new(0),
            failure: OnceLock::new(),
        })
    }

    pub fn latest(self: &Arc<Self>) -> Ticket {
        Ticket::new(self, self.state.lock().submitted)
    }

    pub fn submit(self: &Arc<Self>, commands: &[Arc<Command>]) -> Result<Ticket> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let submission = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let _span = tracing::debug_span!("submit", queue = self.id, submission).entered();
        self.outcome(u64::MAX)?;
        let (last, is_awaited) = self.hold(commands, submission)?;
        if !self.stream.is_synchronous() {
            while self.start_next() {}
        }
        if is_awaited {
            last.hurry();
        }
        self.stir();
        self.throttle(last.number(), commands.len() as u64);
        Ok(last)
    }

    /// Slows a submitter that is far ahead of the device, so that memory stays flat. It never
    /// blocks for good, since the work may be waiting for that very thread.
    fn throttle(self: &Arc<Self>, last: u64, just_submitted: u64) {
        const PERIOD: u64 = 1024;
        const BACKLOG: u64 = 4 * PERIOD;
        let before = last - just_submitted;
        if last / PERIOD == before / PERIOD || before < BACKLOG {
            return;
        }
        let old = Ticket::new(self, before - BACKLOG);
        if !old.awaits_an_event() {
            // A failure is for those who wait to report.
            _ = old.wait(Some(Duration::from_millis(250)));
        }
    }

    /// Turns commands into held steps. Gives the last, and whether anyone waits for their events.
    fn hold(
        self: &Arc<Self>,
        commands: &[Arc<Command>],
        submission: u64,
    ) -> Result<(Ticket, bool)> {
        let uses = commands.iter().flat_map(|command| &command.uses);
        let ledger = uses
            .clone()
            .next()
            .map(|_| Ledger::open(uses))
            .transpose()?;
        let predecessors = ledger.iter().flat_map(|ledger| {
            let find = |command: &Arc<Command>| ledger.predecessors(&command.uses, self);
            commands.iter().map(find)
        });
        let mut predecessors = predecessors.collect::<Vec<_>>().into_iter();

        let mut state = self.state.lock();
        let mut is_awaited = false;
        for command in commands {
            state.submitted += 1;
            let ticket = Ticket::new(self, state.submitted);
            let step = Step {
                number: state.submitted,
                submission,
                command: Arc::clone(command),
                waits: command.waits.iter().map(Event::current).collect(),
                predecessors: predecessors.next().unwrap_or_default(),
                signal: command.signal.as_ref().map(Event::arm),
                reset: command.reset.as_ref().map(Event::arm),
            };
            if let Some(ledger) = &ledger {
                ledger.record(&command.uses, &ticket);
            }
            if let Some(signal) = &step.signal {
                is_awaited |= signal.expect_from(ticket);
            }
            state.held.push_back(Arc::new(step));
        }
        Ok((Ticket::new(self, state.submitted), is_awaited))
    }

    pub(super) fn has_retired(&self, number: u64) -> bool {
        self.retired.load(Ordering::Acquire) >= number
    }

    /// The failure of this step or of an earlier one.
    pub(super) fn outcome(&self, number: u64) -> Result<()> {
        match self.failure.get() {
            Some((first, error)) if *first <= number => Err(error.clone()),
            _ => Ok(()),
        }
    }

    pub(super) fn fail(&self, number: u64, error: Error) {
        tracing::debug!(queue = self.id, %error, "a command failed");
        self.device.note_failure(&error);
        self.failure.get_or_init(|| (number, error));
    }

    /// Makes sure that the queue's thread will soon look at whatever work is left.
    pub(super) fn stir(&self) {
        let mut state = self.state.lock();
        if state.is_empty() && !state.closed {
            return;
        }
        state.stirred = true;
        state.poked |= !self.has_retired(state.urgent);
        if state.poked || state.asleep {
            self.alarm.notify_one();
        }
    }

    /// Makes the queue's thread look at once.
    pub fn poke(&self) {
        self.state.lock().poked = true;
        self.alarm.notify_one();
    }
}

impl State {
    pub fn is_empty(&self) -> bool {
        self.held.is_empty() && self.started.is_empty()
    }
}
