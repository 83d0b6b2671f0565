//! The engine's semantics, on the default device.

mod events;
mod failures;
mod memory;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use zerun_core::{Dependencies, Device, Event, List, Queue};

const ASK: Option<Duration> = Some(Duration::ZERO);
const BRIEFLY: Option<Duration> = Some(Duration::from_millis(3));
/// Only a broken queue takes this long.
const PATIENTLY: Option<Duration> = Some(Duration::from_secs(60));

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
