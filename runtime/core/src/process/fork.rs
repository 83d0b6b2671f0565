//! Refuses work in the child of a `fork` that has left threads behind.
//!
//! The child has only the thread that forked. The others' work never ends there, the locks that
//! they held stay locked, and a GPU's driver does not survive either. So every way into the engine
//! begins with [`check`], and destructors that would take a lock do nothing.

use std::sync::Once;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::error::{Error, Result};

static PARENT_HAD_THREADS: AtomicBool = AtomicBool::new(false);
static IS_UNUSABLE_CHILD: AtomicBool = AtomicBool::new(false);

/// Call this before a device is first opened. A child that is forked earlier starts afresh.
pub fn watch() {
    extern "C" fn before() {
        PARENT_HAD_THREADS.store(!is_the_only_thread(), Relaxed);
    }
    extern "C" fn in_child() {
        IS_UNUSABLE_CHILD.fetch_or(PARENT_HAD_THREADS.load(Relaxed), Relaxed);
    }
    static REGISTERED: Once = Once::new();
    if !is_unusable_child() {
        REGISTERED.call_once(|| {
            // SAFETY: the handlers are async-signal-safe.
            unsafe { libc::pthread_atfork(Some(before), None, Some(in_child)) };
        });
    }
}

/// A folder's link count is two plus its subfolders, and this one has a subfolder for each thread.
fn is_the_only_thread() -> bool {
    rustix::fs::stat(c"/proc/self/task").is_ok_and(|status| status.st_nlink == 3)
}

#[inline]
pub fn is_unusable_child() -> bool {
    IS_UNUSABLE_CHILD.load(Relaxed)
}

pub(crate) const REFUSAL: &str = "this process was forked from one that had opened a device and \
    had other threads; fork before the first call into zerun, or start a new program, as Python's \
    `spawn` and `forkserver` do";

pub(crate) fn refusal() -> Error {
    Error::DeviceLost(REFUSAL.into())
}

#[inline]
pub fn check() -> Result<()> {
    if is_unusable_child() {
        return Err(refusal());
    }
    Ok(())
}
