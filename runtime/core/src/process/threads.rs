//! Starts zerun's own threads.

use std::fs;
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

pub(crate) const WORKER_THREAD: &str = "zerun-llvm";
pub(crate) const WATCHER_THREAD: &str = "zerun-events";
pub(crate) const WATCHDOG_THREAD: &str = "zerun-watchdog";

pub(crate) fn own_id() -> u32 {
    rustix::thread::gettid().as_raw_nonzero().get() as u32
}

/// The state and the counts of context switches of all threads but the `excepted`, if they all sleep for good.
pub(crate) fn sleepers(excepted: &[u32]) -> Option<Vec<String>> {
    let mut statuses = Vec::new();
    for thread in fs::read_dir("/proc/self/task").ok()? {
        let thread = thread.ok()?.path();
        if !excepted.iter().any(|id| thread.ends_with(id.to_string())) {
            let read = |file| fs::read_to_string(thread.join(file)).ok();
            let name = read("comm")?;
            if name.trim_end() == WATCHDOG_THREAD {
                continue;
            }
            match (name.trim_end(), futex_timeout(&read("syscall")?)?) {
                // Another process may wake it.
                (WATCHER_THREAD, _) => return None,
                // When its time is up, it only ends.
                (WORKER_THREAD, _) | (_, "0x0") => {}
                _ => return None,
            }
            let status = read("status")?;
            let shows_progress =
                |line: &&str| line.starts_with("State") || line.contains("ctxt_switches");
            statuses.extend(status.lines().filter(shows_progress).map(String::from));
        }
    }
    Some(statuses)
}

/// Reads a system call's number and arguments. The fourth argument of `futex` is its timeout.
fn futex_timeout(call: &str) -> Option<&str> {
    let mut words = call.split_whitespace();
    words
        .next()
        .filter(|number| number.parse() == Ok(libc::SYS_futex))?;
    words.nth(3)
}
