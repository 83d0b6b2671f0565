//! Keeps threads out of the driver once it is torn down: at exit, and in the child of a fork.

use std::cell::Cell;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use level_zero_sys::{Loader, ZE_RESULT_ERROR_UNINITIALIZED, ze_result_t};

/// A call that takes longer waits for the device, perhaps for ever.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

static DRIVER_IS_GONE: AtomicBool = AtomicBool::new(false);
static CALLS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// This thread runs the exit handlers, so it cannot be in the driver while they tear it down.
    static IS_EXITING_THREAD: Cell<bool> = const { Cell::new(false) };
}

extern "C" fn at_exit() {
    IS_EXITING_THREAD.set(true);
    DRIVER_IS_GONE.store(true, SeqCst);
    let start = Instant::now();
    while CALLS_UNDER_WAY.load(SeqCst) > 0 && start.elapsed() < LONGEST_WAIT {
        std::thread::sleep(Duration::from_millis(1));
    }
}

extern "C" fn in_forked_child() {
    CALLS_UNDER_WAY.store(0, SeqCst);
    at_exit();
}

/// Call this after `zeInit`, so that [`is_exiting`] turns true before the driver's own exit
/// handlers run.
pub fn watch_for_exit() {
    static WATCHING: Once = Once::new();
    // SAFETY: the handlers only use atomics and the clock, and neither unwinds.
    WATCHING.call_once(|| unsafe {
        libc::atexit(at_exit);
        libc::pthread_atfork(None, None, Some(in_forked_child));
    });
}

/// Whether objects must be abandoned, not destroyed.
pub fn is_exiting() -> bool {
    DRIVER_IS_GONE.load(SeqCst)
}

/// Makes one call into the loader, which an exit waits for. Once another thread exits, it fails.
pub fn with_loader(call: impl FnOnce(&Loader) -> ze_result_t) -> ze_result_t {
    let code = unless_gone(|| crate::loader().ok().map(call));
    code.unwrap_or(ZE_RESULT_ERROR_UNINITIALIZED)
}

fn unless_gone<T>(call: impl FnOnce() -> Option<T>) -> Option<T> {
    CALLS_UNDER_WAY.fetch_add(1, SeqCst);
    let result = (!is_exiting() || IS_EXITING_THREAD.get()).then(call);
    CALLS_UNDER_WAY.fetch_sub(1, SeqCst);
    result.flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exit_waits_for_a_call_and_admits_no_other_threads() {
        let (started, has_ended) = (std::sync::Barrier::new(2), AtomicBool::new(false));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                unless_gone(|| {
                    started.wait();
                    while !is_exiting() {
                        std::thread::yield_now();
                    }
                    Some(has_ended.swap(true, SeqCst))
                });
                assert_eq!(unless_gone(|| Some(())), None);
            });
            started.wait();
            at_exit();
            assert!(has_ended.load(SeqCst));
            assert_eq!(unless_gone(|| Some(())), Some(()));
        });
    }
}
