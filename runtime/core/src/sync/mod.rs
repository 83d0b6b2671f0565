//! The locks, atomics and threads of queues, events and the usage lock.
//!
//! In this crate's unit tests they are the model checker's, and work only inside it.

#[cfg(test)]
mod model;

#[cfg(test)]
pub(crate) use model::*;
#[cfg(not(test))]
pub(crate) use real::*;

#[cfg(not(test))]
mod real {
    pub(crate) use std::sync::atomic::{AtomicBool, AtomicU64};
    pub(crate) use std::thread::ThreadId;

    pub(crate) use parking_lot::{Condvar, Mutex, MutexGuard};

    pub(crate) use crate::process::threads::spawn;

    /// Polls for about as long as sleeping and waking would cost.
    pub(crate) fn spin_until(is_done: impl Fn() -> bool) -> bool {
        crate::process::spin_for(std::time::Duration::from_micros(50), is_done)
    }

    pub(crate) fn thread_id() -> ThreadId {
        std::thread::current().id()
    }

    /// Declares statics that start out as their type's default.
    macro_rules! global {
        ($($(#[$doc:meta])* static $name:ident: $type:ty;)*) => {$(
            $(#[$doc])*
            static $name: std::sync::LazyLock<$type> = std::sync::LazyLock::new(Default::default);
        )*};
    }

    pub(crate) use global;
}
