//! shuttle's primitives behind `parking_lot`'s interface.
//!
//! The model has no clock, so a wait with a timeout lets other threads run and then times out.

use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

pub(crate) use shuttle::sync::atomic::{AtomicBool, AtomicU64};
pub(crate) use shuttle::thread::ThreadId;

#[derive(Default)]
pub(crate) struct Mutex<T>(shuttle::sync::Mutex<T>);

pub(crate) struct MutexGuard<'a, T> {
    mutex: &'a shuttle::sync::Mutex<T>,
    /// None only inside a wait.
    held: Option<shuttle::sync::MutexGuard<'a, T>>,
}

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(shuttle::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        let (mutex, held) = (&self.0, Some(self.0.lock().unwrap()));
        MutexGuard { mutex, held }
    }

    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        let (mutex, held) = (&self.0, Some(self.0.try_lock().ok()?));
        Some(MutexGuard { mutex, held })
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.held.as_ref().unwrap()
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.held.as_mut().unwrap()
    }
}

#[derive(Default)]
pub(crate) struct Condvar(shuttle::sync::Condvar);

pub(crate) struct TimedOut;

impl TimedOut {
    pub fn timed_out(&self) -> bool {
        true
    }
}

impl Condvar {
    pub fn wait<T>(&self, guard: &mut MutexGuard<'_, T>) {
        guard.held = Some(self.0.wait(guard.held.take().unwrap()).unwrap());
    }

    pub fn wait_for<T>(&self, guard: &mut MutexGuard<'_, T>, _: Duration) -> TimedOut {
        guard.held = None;
        shuttle::thread::yield_now();
        guard.held = Some(guard.mutex.lock().unwrap());
        TimedOut
    }

    pub fn wait_until<T>(&self, guard: &mut MutexGuard<'_, T>, _: Instant) -> TimedOut {
        self.wait_for(guard, Duration::ZERO)
    }

    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

pub(crate) fn spin_until(is_done: impl Fn() -> bool) -> bool {
    shuttle::thread::yield_now();
    is_done()
}

/// A run of the model ends only when this thread has, so one that never ends is found.
pub(crate) fn spawn(
    _: &str,
    _: usize,
    body: impl FnOnce() + Send + 'static,
) -> crate::error::Result<()> {
    shuttle::thread::spawn(body);
    Ok(())
}

pub(crate) fn thread_id() -> ThreadId {
    shuttle::thread::current().id()
}

/// Each run of the model has its own.
macro_rules! global {
    ($($(#[$doc:meta])* static $name:ident: $type:ty;)*) => {
        shuttle::lazy_static! { $(static ref $name: $type = Default::default();)* }
    };
}

pub(crate) use global;
