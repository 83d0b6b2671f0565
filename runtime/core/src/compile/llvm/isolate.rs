//! Survives LLVM's fatal errors, such as an instruction that it cannot select.
//!
//! LLVM ends the process when its handler for those returns, and it cannot be unwound. So each
//! job has a thread of its own, which reports the error and then sleeps for ever. That also keeps
//! LLVM off the caller's stack and out of its floating-point environment.

use std::cell::OnceCell;
use std::ffi::{CStr, c_char};
use std::io::Write;
use std::sync::mpsc;

use crate::error::{Error, Result};
use crate::process::{address_space, contain_panic, threads};

/// Some of LLVM's passes recurse as deeply as a kernel is long.
const STACK_BYTES: usize = 64 << 20;

type ReportError = Box<dyn Fn(Error)>;

thread_local! {
    static REPORT: OnceCell<ReportError> = const { OnceCell::new() };
}

pub(super) fn run<T: Send + 'static>(
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (reply, replies) = mpsc::channel();
    let stack_bytes = address_space::stack_bytes(STACK_BYTES, 1);
    threads::spawn("zerun-llvm", stack_bytes, move || {
        let failure = reply.clone();
        REPORT.with(|slot| _ = slot.set(Box::new(move |error| _ = failure.send(Err(error)))));
        _ = reply.send(job());
    })?;
    let panicked = |_| Err(Error::Build("the compiling thread panicked".into()));
    replies.recv().unwrap_or_else(panicked)
}

pub(super) extern "C" fn on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    let error = Error::Build(format!("LLVM gave up: {reason}"));
    let report = || REPORT.with(|slot| slot.get().map(|report| report(error)));
    if contain_panic(report) != Ok(Some(())) {
        // Someone else in the process uses this LLVM, and expects what it does without a handler.
        _ = writeln!(std::io::stderr(), "LLVM ERROR: {reason}");
        return;
    }
    loop {
        std::thread::park();
    }
}
