//! Where a checker's findings go.

use std::io::Write;

use crate::process::stdout;

/// Hears what a [`Checker`](super::Checker) finds. It may be called on any thread, from a kernel or
/// from a signal handler, and must not panic.
pub trait Reporter: Send + Sync {
    fn warn(&self, warning: &str);

    fn error(&self, error: &str);

    /// Follows the last error. It cannot return, since a bad access might then go ahead.
    fn stop(&self) -> !;
}

/// Writes to standard error, and ends the process with status 1.
pub struct EndProcess;

impl Reporter for EndProcess {
    fn warn(&self, warning: &str) {
        _ = std::io::stderr().write_all(format!("zerun: warning: {warning}\n").as_bytes());
    }

    fn error(&self, error: &str) {
        stdout::flush_unless_busy();
        _ = std::io::stderr().write_all(format!("zerun: error: {error}\n").as_bytes());
    }

    fn stop(&self) -> ! {
        stdout::flush_unless_busy();
        // SAFETY: exit handlers are left out, since they would wait for the queue that called this.
        unsafe { libc::_exit(1) }
    }
}
