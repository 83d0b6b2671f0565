//! The log, the trace, the summary and the findings of the program that loaded the driver.

use std::fmt::Display;
use std::io::Write;
use std::sync::OnceLock;

use zerun_core::{Checker, EndProcess, Reporter};
use zerun_profile::{Session, Settings};

use crate::error::guard_value;

static SESSION: OnceLock<Session> = OnceLock::new();

/// The library has its own copy of `tracing`, so the program's own subscriber is not disturbed.
pub(crate) fn start() {
    match Settings::from_environment().and_then(Session::start) {
        Ok(session) => _ = SESSION.set(session),
        Err(error) => complain(error),
    }
    // SAFETY: the library is never unloaded, so the handler is still there at exit.
    unsafe { libc::atexit(finish) };
}

extern "C" fn finish() {
    let finished = guard_value(|| SESSION.get().map(Session::finish));
    if let Some(Err(error)) = finished.flatten() {
        complain(error);
    }
}

/// The checker of the driver's `cpu` device.
pub(crate) fn start_checker() -> zerun_core::Result<&'static Checker> {
    Checker::new(FinishProfile)
}

/// Completes the profile before an error ends the process, as no exit handler runs then.
struct FinishProfile;

impl Reporter for FinishProfile {
    fn warn(&self, warning: &str) {
        EndProcess.warn(warning);
    }

    fn error(&self, error: &str) {
        EndProcess.error(error);
    }

    fn stop(&self) -> ! {
        finish();
        EndProcess.stop()
    }
}

/// Tells the user of what the program has no way to ask about.
pub(crate) fn complain(error: impl Display) {
    _ = writeln!(std::io::stderr(), "zerun: {error}");
}
