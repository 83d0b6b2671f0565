//! The checking mode, in which the `cpu` device is as strict as a GPU and says what went wrong.
//!
//! The first error ends the process, since the program's state means little after it.

mod findings;
pub(crate) mod heap;
mod host_access;
mod watchdog;

use std::fmt::Display;
use std::sync::{LazyLock, OnceLock};

use parking_lot::Mutex;

use crate::{Allocation, Result, contain_panic, switch};
use heap::Heap;

pub(crate) use findings::Inspector;
pub(crate) use watchdog::EndlessWait;

/// Leaks beyond these are only counted.
const LEAKS_LISTED: usize = 20;

static BEFORE_FAILING: OnceLock<fn()> = OnceLock::new();

/// Has `finish` run when an error ends the process, which exit handlers do not.
pub fn before_failing(finish: fn()) {
    BEFORE_FAILING.get_or_init(|| finish);
}

/// Whether `ZERUN_CHECK` asks for it. No device opens if this is an error.
pub(crate) fn setting() -> &'static Result<bool> {
    static SETTING: LazyLock<Result<bool>> = LazyLock::new(|| switch("ZERUN_CHECK"));
    &SETTING
}

pub fn is_on() -> bool {
    matches!(setting(), Ok(true))
}

/// Notes that the program itself asked for this allocation, which gives it a number in reports.
pub fn number(allocation: &Allocation) {
    if let Some(heap) = Heap::started() {
        heap.number(allocation.span().start);
    }
}

/// Warns of the numbered allocations that the program has not freed.
pub fn list_leaks() {
    let leaks = Heap::started().map(Heap::leaks).unwrap_or_default();
    for leak in leaks.iter().take(LEAKS_LISTED) {
        say(format_args!("warning: {leak} was never freed"));
    }
    if let Some(others @ 1..) = leaks.len().checked_sub(LEAKS_LISTED) {
        say(format_args!("warning: {others} more were never freed"));
    }
}

/// The program has asked for this to be freed later, so it is no leak.
pub(crate) fn on_deferred_free(allocation: &Allocation) {
    if let Some(heap) = Heap::started() {
        heap.note_deferred_free(allocation.span().start);
    }
}

/// The program has freed this. It may not use the memory again, nor still be using it.
pub(crate) fn on_free(allocation: &Allocation) {
    let Some(heap) = Heap::started() else { return };
    let start = allocation.span().start;
    let mut schedulers = allocation.device().schedulers().into_iter();
    if let Some(user) = schedulers.find_map(|scheduler| scheduler.user_of(allocation))
        && let Some(block) = heap.block_near(start.0)
    {
        fail(format_args!(
            "memory is freed while a submitted command needs it\n  \
             allocation: {block}\n  command: {user}"
        ));
    }
    heap.note_freed(start);
}

/// Runs the body of a callback from a kernel or a signal. It can neither unwind nor let the access
/// that it was called about go ahead.
fn fail_on_panic(body: impl FnOnce()) {
    if let Err(text) = contain_panic(body) {
        fail(format_args!(
            "bug in zerun while it reported an error: {text}"
        ));
    }
}

/// Reports an error and ends the process.
fn fail(error: impl Display) -> ! {
    // Other threads may have found errors of their own.
    static FIRST: Mutex<()> = Mutex::new(());
    let _first = FIRST.lock();
    crate::stdout::flush_unless_busy();
    if let Some(finish) = BEFORE_FAILING.get() {
        // The error matters more than the profile.
        _ = contain_panic(finish);
    }
    say(format_args!("error: {error}"));
    // SAFETY: exit handlers are left out, since they would wait for the queue that called this.
    unsafe { libc::_exit(1) }
}

fn say(text: impl Display) {
    use std::io::Write;
    _ = std::io::stderr().write_all(format!("zerun: {text}\n").as_bytes());
}
