//! The real queue, events and the usage lock under shuttle, which chooses every switch between threads.
//!
//! Besides its assertions, each test fails if some thread never ends, the queues' own included. The
//! schedules are seeded samples, and all atomics count as sequentially consistent.

mod failures;
mod following;
mod progress;
mod random_programs;

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use shuttle::rand::{Rng, thread_rng};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::{Config, MaxSteps, Runner, thread};

use crate::backend::scripted::{self, Fate, Script, fault, refusal};
use crate::commands::List;
use crate::device_id::DeviceId;
use crate::error::Result;
use crate::resources::Device;
use crate::scheduling::{
    Access, Action, Command, Dependencies, Event, EventOptions, Queue, Task, Ticket, Usage, Use,
};

/// Runs `scenario` under many schedules, on an asynchronous device and on a synchronous one.
fn model(schedules: usize, scenario: fn(&Device)) {
    const SEED: u64 = 0x5eed;
    /// The most ordering constraints that a bug may need for PCT to look for it.
    const DEPTH: usize = 4;
    let schedules = schedules * if zerun_test_support::full() { 50 } else { 1 };
    let mut config = Config::new();
    config.stack_size = 1 << 20;
    config.max_steps = MaxSteps::FailAfter(200_000);
    config.silence_warnings = true;
    let run = move || {
        let backend = scripted::backend(thread_rng().gen_bool(0.3));
        scenario(&Device::new(DeviceId::CPU, backend));
    };
    Runner::new(
        RandomScheduler::new_from_seed(SEED, schedules),
        config.clone(),
    )
    .run(run);
    Runner::new(PctScheduler::new_from_seed(SEED, DEPTH, schedules), config).run(run);
}

fn event() -> Event {
    Event::new(EventOptions::default())
}

fn queue(device: &Device) -> Queue {
    Queue::new(device).unwrap()
}

fn script(fate: Fate) -> Arc<Script> {
    Arc::new(Script {
        fate,
        is_brief: thread_rng().gen_bool(0.3),
        ..Script::default()
    })
}

fn submit(queue: &Queue, script: &Arc<Script>, dependencies: Dependencies<'_>) -> Result<Ticket> {
    let mut command = Command::new(dependencies);
    command.tasks.push(Task {
        action: Action::Ready(scripted::work(script)),
        label: None,
    });
    queue.scheduler().submit(&[Arc::new(command)])
}

fn signalling(event: &Event) -> Dependencies<'_> {
    Dependencies {
        signal: Some(event),
        ..Dependencies::default()
    }
}

fn after(event: &Event) -> Dependencies<'_> {
    Dependencies {
        waits: std::slice::from_ref(event),
        ..Dependencies::default()
    }
}

fn using(uses: &[Use]) -> Dependencies<'_> {
    Dependencies {
        uses,
        ..Dependencies::default()
    }
}

/// Waits for the end in one of the three ways: without a timeout, with one, or by polling.
fn wait_somehow(wait: impl Fn(Option<Duration>) -> Result<bool>) -> Result<()> {
    let timeouts = [None, Some(Duration::from_secs(1)), Some(Duration::ZERO)];
    let timeout = timeouts[thread_rng().gen_range(0..timeouts.len())];
    while !wait(timeout)? {
        thread::yield_now();
    }
    Ok(())
}

/// Waits without calling the engine, so that only the queues' threads can bring it about.
fn idle_until(holds: impl Fn() -> bool) {
    while !holds() {
        thread::yield_now();
    }
}
