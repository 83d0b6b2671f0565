//! The log, the trace, the summary and the findings of the program that loaded the driver.

use std::fmt::Display;
use std::io::Write;
use std::sync::OnceLock;

use zerun_core::{Checker, EndProcess, Reporter};
use zerun_profile::{Session, Settings};

use crate::error::guard_value;

static SESSION: OnceLock<Session> = OnceLock::new();
static CHECKER: OnceLock<&Checker> = OnceLock::new();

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
    let checker = Checker::new(FinishProfile)?;
    Ok(CHECKER.get_or_init(|| checker))
}

/// Completes the profile before an error ends the process, as no exit handler runs then.
struct FinishProfile;

impl Reporter for FinishProfile {
    fn warn(&self, warning: &str) {
        EndProcess.warn(warning);
    }

    fn fail(&self, error: &str) -> ! {
        finish();
        EndProcess.fail(error)
    }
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
        if let Some(checker) = CHECKER.get() {
            guard_value(|| checker.list_leaks());
        }
    }
    list_leaks
};
