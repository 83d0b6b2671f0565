//! Survives LLVM's fatal errors, such as an instruction that it cannot select.
//!
//! LLVM ends the process when its handler for those returns, and it cannot be unwound. So each
//! compilation has a thread of its own, which reports the error and then sleeps for ever.

use std::cell::OnceCell;
use std::ffi::{CStr, c_char};
use std::sync::mpsc::{self, Sender};
use std::thread;

use crate::{Error, Result};

/// Some of LLVM's passes recurse as deeply as a kernel is long.
const STACK_BYTES: usize = 64 << 20;

thread_local! {
    static REPLY: OnceCell<Sender<Result<Vec<u8>>>> = const { OnceCell::new() };
}

pub(super) fn run(compile: impl FnOnce() -> Result<Vec<u8>> + Send + 'static) -> Result<Vec<u8>> {
    let (reply, replies) = mpsc::channel();
    let thread = thread::Builder::new().name("zerun-llvm".into());
    let spawned = thread.stack_size(STACK_BYTES).spawn(move || {
        REPLY.with(|slot| _ = slot.set(reply.clone()));
        _ = reply.send(compile());
    });
    spawned.map_err(|error| Error::System {
        call: "starting a thread for LLVM",
        cause: error.to_string(),
    })?;
    let panicked = |_| Err(Error::Build("the compiling thread panicked".into()));
    replies.recv().unwrap_or_else(panicked)
}

pub(super) extern "C" fn on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    let Ok(Some(reply)) = REPLY.try_with(|slot| slot.get().cloned()) else {
        // Someone else in the process uses this LLVM, and expects what it does without a handler.
        return eprintln!("LLVM ERROR: {reason}");
    };
    _ = reply.send(Err(Error::Build(format!("LLVM gave up: {reason}"))));
    loop {
        thread::park();
    }
}
