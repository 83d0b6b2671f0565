//! The safe API's guarantees, and how a process that uses it behaves. The conformance suite covers
//! what commands compute.

mod arrays;
mod buffers;
mod cache;
mod checking;
mod devices;
mod failures;
mod libraries;
mod lifetime;
mod order;
#[cfg(feature = "mpi")]
mod ranks;

use std::env;
use std::fmt::Debug;
use std::process::Command;

use zerun::{Device, Result};

const CHILD: &str = "ZERUN_TEST_CHILD";
const USER_KERNELS: &[u8] = include_bytes!("../../../../tests/kernels/user.spv");

fn cpu() -> Device {
    Device::open("cpu").unwrap()
}

/// Whether this process was started by [`this_test_again`].
fn is_child() -> bool {
    env::var_os(CHILD).is_some()
}

/// A command that runs the calling test in a process of its own.
fn this_test_again() -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    let thread = std::thread::current();
    command.args(["--exact", "--nocapture", thread.name().unwrap()]);
    // With more threads the harness waits with a timeout, which would hide a deadlock.
    command.arg("--test-threads=1");
    command.env(CHILD, "1");
    command
}

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "`{message}` lacks `{cause}`");
}

/// Runs a kernel and checks what it wrote.
fn fill_and_check(device: &Device, bytes: usize) {
    let buffer = device.buffer(bytes).unwrap();
    device
        .immediate_list()
        .unwrap()
        .fill(&buffer, &[9u8])
        .unwrap();
    assert_eq!(buffer.to_vec::<u8>().unwrap(), vec![9; bytes]);
}
