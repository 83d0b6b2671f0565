//! The log, the trace and the summary of the program that loaded the driver.

use std::fmt::Display;
use std::io::Write;
use std::sync::OnceLock;

use zerun_profile::{Session, Settings};

use crate::error::guard_value;

static SESSION: OnceLock<Session> = OnceLock::new();

/// The library has its own copy of `tracing`, so the program's own subscriber is not disturbed.
pub(crate) fn start() {
    extern "C" fn finish() {
        let finished = guard_value(|| SESSION.get().map(Session::finish));
        if let Some(Err(error)) = finished.flatten() {
            complain(error);
        }
    }
    match Settings::from_environment().and_then(Session::start) {
        Ok(session) => _ = SESSION.set(session),
        Err(error) => complain(error),
    }
    zerun_core::checking::before_failing(|| finish());
    // SAFETY: the library is never unloaded, so the handler is still there at exit.
    unsafe { libc::atexit(finish) };
}

/// Tells the user of what the program has no way to ask about.
pub(crate) fn complain(error: impl Display) {
    _ = writeln!(std::io::stderr(), "zerun: {error}");
}

/// Runs after all exit handlers, in which SYCL frees what it allocated for itself.
#[used]
#[unsafe(link_section = ".fini_array")]
static LIST_LEAKS: extern "C" fn() = {
    extern "C" fn list_leaks() {
        guard_value(zerun_core::checking::list_leaks);
    }
    list_leaks
};
