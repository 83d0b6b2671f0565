//! Notices when the driver can no longer be called: at exit, and in the child of a fork.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

static DRIVER_IS_GONE: AtomicBool = AtomicBool::new(false);

/// Call this after `zeInit`, so that [`is_exiting`] turns true before the driver's own exit
/// handlers run.
pub fn watch_for_exit() {
    extern "C" fn note() {
        DRIVER_IS_GONE.store(true, Ordering::SeqCst);
    }
    static WATCHING: Once = Once::new();
    // SAFETY: the handler only stores to a static.
    WATCHING.call_once(|| unsafe {
        libc::atexit(note);
        libc::pthread_atfork(None, None, Some(note));
    });
}

/// Whether objects must be abandoned, not destroyed.
pub fn is_exiting() -> bool {
    DRIVER_IS_GONE.load(Ordering::SeqCst)
}
