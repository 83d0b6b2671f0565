//! Notices that the process is exiting, after which the libraries below us may be torn down.

use std::sync::atomic::{AtomicBool, Ordering};

static EXITING: AtomicBool = AtomicBool::new(false);

/// Call this after initialising a library, so that [`is_exiting`] turns true before that library's
/// own exit handlers run.
pub(crate) fn watch() {
    extern "C" fn note_exit() {
        EXITING.store(true, Ordering::SeqCst);
    }
    // SAFETY: the handler only stores to a static.
    unsafe { libc::atexit(note_exit) };
}

/// Whether the libraries below us must be left alone. That holds in an unusable child too, which
/// can only exit or start another program.
pub(crate) fn is_exiting() -> bool {
    EXITING.load(Ordering::SeqCst) || super::fork::is_unusable_child()
}
