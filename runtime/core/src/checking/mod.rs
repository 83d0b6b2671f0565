//! The checking mode, in which a `cpu` device is as strict as a GPU and says what went wrong.
//!
//! A device that is opened with a [`Checker`] takes its memory from the checker's heap, compiles
//! its kernels with checks, and tells the checker's [`Reporter`] what it finds.

mod findings;
mod heap;
mod host_faults;
mod reporter;

use std::fmt::{self, Display};
use std::sync::OnceLock;

use parking_lot::Mutex;
use zerun_types::Address;

use crate::error::{Result, unsupported};
use crate::process::contain_panic;
use heap::Heap;

pub(crate) use findings::CheckedLaunch;
pub use reporter::{EndProcess, Reporter};

/// Leaks beyond these are only counted.
const LEAKS_LISTED: usize = 20;

/// A heap in which bad accesses show, and whom to tell of them. It lasts as long as the process,
/// since a stale pointer can be used at any time.
pub struct Checker {
    pub(crate) heap: Heap,
    reporter: Box<dyn Reporter>,
    /// Held by the thread that reports an error.
    failing: Mutex<()>,
    /// The checker that was made next. The fault handler walks this list.
    next: OnceLock<&'static Self>,
}

impl Checker {
    pub fn new(reporter: impl Reporter + 'static) -> Result<&'static Self> {
        let heap = Heap::reserve().map_err(|_| {
            unsupported!(
                "checking needs 6 TiB of address space; lift the limit with `ulimit -v unlimited`"
            )
        })?;
        let checker = Box::leak(Box::new(Self {
            heap,
            reporter: Box::new(reporter),
            failing: Mutex::new(()),
            next: OnceLock::new(),
        }));
        host_faults::catch_for(checker);
        Ok(checker)
    }

    /// Notes that the program itself asked for the allocation at `start`, which gives it a number
    /// in reports.
    pub fn number(&self, start: Address) {
        self.heap.number(start);
    }

    /// Warns of the numbered allocations that the program has not freed.
    pub fn list_leaks(&self) {
        let leaks = self.heap.leaks();
        for leak in leaks.iter().take(LEAKS_LISTED) {
            let warning = format!("allocation {leak}, was never freed");
            self.reporter.warn(&warning);
        }
        if let Some(others @ 1..) = leaks.len().checked_sub(LEAKS_LISTED) {
            let warning = format!("{others} more were never freed");
            self.reporter.warn(&warning);
        }
    }

    /// The program has freed this. `user` describes a submitted command that still needs it.
    pub(crate) fn on_free(&self, start: Address, user: Option<String>) {
        if let Some(user) = user
            && let Some(block) = self.heap.block_near(start.0)
        {
            self.fail(format_args!(
                "memory is freed while a submitted command needs it\n  \
                 allocation: {block}\n  command: {user}"
            ));
        }
        self.heap.note_freed(start);
    }

    /// Where a transfer finds `bytes` at `address`, which may be plain host memory.
    pub(crate) fn for_transfer(&self, address: u64, bytes: u64) -> u64 {
        if !self.heap.contains(address) {
            return address;
        }
        if self.heap.holds(address, bytes) {
            return self.heap.backing(address);
        }
        let fault = match self.heap.block_near(address) {
            Some(block) if block.is_freed => format!("uses freed memory\n  allocation: {block}"),
            Some(block) => format!("leaves its allocation\n  allocation: {block}"),
            None => "is in no allocation".into(),
        };
        self.fail(format_args!(
            "a copy of {bytes} bytes at {address:#x} {fault}"
        ))
    }

    /// Reports an error. Threads that find errors of their own meanwhile wait here.
    pub(crate) fn fail(&self, error: impl Display) -> ! {
        let _first = self.failing.lock();
        self.reporter.fail(&error.to_string())
    }

    /// Runs the body of a callback from a kernel or a signal. It can neither unwind nor let the
    /// access that it was called about go ahead.
    fn fail_on_panic(&self, body: impl FnOnce()) {
        if let Err(text) = contain_panic(body) {
            self.fail(format_args!(
                "bug in zerun while it reported an error: {text}"
            ));
        }
    }
}

impl PartialEq for Checker {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Checker {}

impl fmt::Debug for Checker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checker").finish_non_exhaustive()
    }
}
