//! Runs commands without the GIL. They have ended on return, so Python's memory is only borrowed.

use parking_lot::{Condvar, Mutex};
use pyo3::prelude::*;
use zerun::{CommandList, Device, Queue};

use crate::failure::Result;

/// Each call takes a queue for itself, so that threads run side by side.
static IDLE_QUEUES: Mutex<Vec<(Device, Queue)>> = Mutex::new(Vec::new());

pub fn run<T: Send>(
    py: Python<'_>,
    device: &Device,
    record: impl FnOnce(&mut CommandList) -> Result<T> + Send,
) -> Result<T> {
    py.detach(|| {
        let mut list = device.list();
        let recorded = Compile::during(|| record(&mut list))?;
        let queue = idle_queue(device).map_or_else(|| device.queue(), Ok)?;
        // A queue that has failed runs nothing more, and is dropped.
        queue.run(&list)?;
        IDLE_QUEUES.lock().push((device.clone(), queue));
        Ok(recorded)
    })
}

fn idle_queue(device: &Device) -> Option<Queue> {
    let mut idle = IDLE_QUEUES.lock();
    let index = idle.iter().rposition(|(owner, _)| owner == device)?;
    Some(idle.swap_remove(index).1)
}

/// The child of a fork shares LLVM's state with its parent, so none may come during a compile.
struct Gate {
    compiles: usize,
    forks: usize,
}

static GATE: Mutex<Gate> = Mutex::new(Gate {
    compiles: 0,
    forks: 0,
});
static GATE_CHANGED: Condvar = Condvar::new();

struct Compile;

impl Compile {
    fn during<T>(work: impl FnOnce() -> T) -> T {
        let mut gate = GATE.lock();
        GATE_CHANGED.wait_while(&mut gate, |gate| gate.forks > 0);
        gate.compiles += 1;
        drop(gate);
        let _compile = Self;
        work()
    }
}

impl Drop for Compile {
    fn drop(&mut self) {
        GATE.lock().compiles -= 1;
        GATE_CHANGED.notify_all();
    }
}

#[pyfunction]
pub fn hold_compiles(py: Python<'_>) {
    py.detach(|| {
        let mut gate = GATE.lock();
        gate.forks += 1;
        GATE_CHANGED.wait_while(&mut gate, |gate| gate.compiles > 0);
    });
}

#[pyfunction]
pub fn resume_compiles() {
    let mut gate = GATE.lock();
    gate.forks = gate.forks.saturating_sub(1);
    GATE_CHANGED.notify_all();
}
