//! The engine's semantics, on the default device.

mod checking;
mod events;
mod failures;
mod layers;
mod memory;

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use zerun_core::{Dependencies, Device, Event, List, Queue};
use zerun_test_support::{output_of, skip_or_fail};

const ASK: Option<Duration> = Some(Duration::ZERO);
const BRIEFLY: Option<Duration> = Some(Duration::from_millis(3));
/// Only a broken queue takes this long.
const PATIENTLY: Option<Duration> = Some(Duration::from_secs(60));

/// Without a GPU, only this runs the tests on a stream that works in the background.
#[test]
fn all_hold_on_ze_through_the_loader() {
    if level_zero_sys::Loader::open().is_err() {
        return skip_or_fail("the Level Zero loader is missing; install libze1");
    }
    let tests = std::env::current_exe().unwrap();
    let mut command = Command::new(&tests);
    command.args(["--skip", "through_the_loader"]);
    command.env(
        "ZE_ENABLE_ALT_DRIVERS",
        tests.with_file_name("libze_zerun.so"),
    );
    command.env("ZE_ENABLE_VALIDATION_LAYER", "1");
    command.env("ZE_ENABLE_PARAMETER_VALIDATION", "1");
    output_of(command.env("ZERUN_DEVICE", "ze"));
}

fn device() -> Device {
    Device::open_default().unwrap()
}

fn immediate() -> (Queue, List) {
    let queue = Queue::new(&device()).unwrap();
    let list = List::immediate(&queue);
    (queue, list)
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

/// Counts how often the commands that it appends have run.
#[derive(Clone, Default)]
struct Counter(Arc<AtomicU32>);

impl Counter {
    fn append_to(&self, list: &mut List, dependencies: Dependencies<'_>) {
        let counter = self.clone();
        let count = move || {
            counter.0.fetch_add(1, Ordering::SeqCst);
            Ok(())
        };
        list.append_call(count, dependencies).unwrap();
    }

    fn get(&self) -> u32 {
        self.0.load(Ordering::SeqCst)
    }
}
