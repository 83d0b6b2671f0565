//! Starts zerun's own threads.

use std::ptr::null_mut;

use super::with_default_floats;
use crate::error::{Error, Result};

/// Starts a thread that takes none of the program's signals, and has the default floating-point
/// environment. A thread inherits both from the one that starts it.
pub(crate) fn spawn(
    name: &str,
    stack_bytes: usize,
    body: impl FnOnce() + Send + 'static,
) -> Result<()> {
    let builder = std::thread::Builder::new().name(name.into());
    let spawn = || builder.stack_size(stack_bytes).spawn(body);
    let thread = with_signals_blocked(|| with_default_floats(spawn));
    thread.map(drop).map_err(|error| Error::System {
        call: "starting a thread",
        cause: format!(
            "{error} ({name}, with a stack of {} KiB)",
            stack_bytes >> 10
        ),
    })
}

/// Runs `body`, which starts threads, with the signals blocked that are meant for the program.
pub(crate) fn with_signals_blocked<T>(body: impl FnOnce() -> T) -> T {
    use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP};
    /// A thread's own faults, and the samples of a profiler.
    const LEFT_OPEN: [i32; 8] = [
        SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP, SIGPROF,
    ];

    struct Restore(libc::sigset_t);

    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the set is live.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, null_mut()) };
        }
    }

    // SAFETY: the sets are plain data, and live.
    let _restore = unsafe {
        let (mut blocked, mut previous) = std::mem::zeroed();
        libc::sigfillset(&mut blocked);
        for signal in LEFT_OPEN {
            libc::sigdelset(&mut blocked, signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut previous);
        Restore(previous)
    };
    body()
}
