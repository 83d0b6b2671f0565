//! Frees memory once the work that may use it has ended.
//!
//! The queues hold it until then, and one thread frees it all. Freeing on a GPU waits for whatever
//! runs there, so it must not fall to a thread that only polls or submits.

use std::sync::mpsc::{self, SendError, Sender};
use std::sync::{Arc, LazyLock};

use super::{Allocation, Device};
use crate::process::{contain_panic, threads};

const STACK_BYTES: usize = 2 << 20;

/// Sending fails if the thread could not be started.
static TO_FREE: LazyLock<Sender<Allocation>> = LazyLock::new(|| {
    let (sender, allocations) = mpsc::channel::<Allocation>();
    _ = threads::spawn("zerun-free", STACK_BYTES, move || {
        for allocation in allocations {
            _ = contain_panic(|| allocation.free());
        }
    });
    sender
});

struct FreeOnDrop(Option<Allocation>);

impl Drop for FreeOnDrop {
    fn drop(&mut self) {
        if let Some(Err(SendError(allocation))) = self.0.take().map(|it| TO_FREE.send(it)) {
            allocation.free();
        }
    }
}

impl Allocation {
    /// Frees it once all that has been submitted to `devices` so far has ended.
    pub fn free_after<'a>(self, devices: impl IntoIterator<Item = &'a Device>) {
        if let Some(checker) = self.device().checker() {
            checker.heap.note_deferred_free(self.span().start);
        }
        let pending = Arc::new(FreeOnDrop(Some(self)));
        for queue in devices
            .into_iter()
            .flat_map(|device| device.queues().live())
        {
            queue.keep(pending.clone());
        }
        // With no work in the way, the next allocation should find the memory free.
        match Arc::into_inner(pending).and_then(|mut pending| pending.0.take()) {
            Some(allocation) => allocation.free(),
            None => _ = LazyLock::force(&TO_FREE),
        }
    }
}
