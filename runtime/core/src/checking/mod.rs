//! The checking mode, in which a `cpu` device is as strict as a GPU and says what went wrong.
//!
//! A device that is opened with a [`Checker`] takes its memory from the checker's heap, compiles
//! its kernels with checks, and tells the checker's [`Reporter`] what it finds.

mod accesses;
mod cells;
mod command_set;
mod findings;
mod group;
mod heap;
pub(crate) mod history;
mod host_faults;
mod journal;
mod knowledge;
mod launch;
mod operands;
mod order;
mod pending_copies;
mod progress;
mod races;
mod record;
mod report;
mod reporter;
mod shadow;
mod synchronisation;
mod transfers;

use std::fmt;
use std::iter::successors;
use std::sync::OnceLock;
use std::time::Duration;

use parking_lot::Mutex;
use zerun_spirv::checking::Checks;
use zerun_types::{Address, AllocationRequest};

use crate::error::{Result, unsupported};
use crate::process::contain_panic;
use crate::settings::{Check, CheckSettings, Settings};
use heap::{Heap, HeapMemory};
use journal::Journal;

pub(crate) use command_set::CommandSet;
pub use journal::start_report;
pub(crate) use launch::{CheckedKernel, CheckedLaunch};
pub use order::{Declaration, Order};
pub(crate) use order::{Declared, QueueOrder, Start, Submission};
pub(crate) use progress::StallWatch;
pub(crate) use report::Report;
pub use reporter::{EndProcess, Reporter};
pub(crate) use shadow::SHADOW_RATIO;

/// Leaks beyond these are only counted.
const LEAKS_LISTED: usize = 20;

static FIRST_CHECKER: OnceLock<&Checker> = OnceLock::new();

/// A heap in which bad accesses show, and whom to tell of them. It lasts as long as the process,
/// since a stale pointer can be used at any time.
pub struct Checker {
    pub(crate) heap: Heap,
    settings: CheckSettings,
    reporter: Box<dyn Reporter>,
    /// Held for good by the thread that reports the last error.
    journal: Mutex<Journal>,
    process: u32,
    /// The checker that was made next.
    next: OnceLock<&'static Self>,
}

fn checkers() -> impl Iterator<Item = &'static Checker> {
    successors(FIRST_CHECKER.get(), |checker| checker.next.get()).copied()
}

/// Runs after all exit handlers, in which SYCL frees what it allocated for itself.
#[used]
#[unsafe(link_section = ".fini_array")]
static FINISH: extern "C" fn() = {
    extern "C" fn finish() {
        let own = checkers().filter(|checker| checker.process == std::process::id());
        _ = contain_panic(|| own.for_each(Checker::finish));
    }
    finish
};

impl Checker {
    pub fn new(reporter: impl Reporter + 'static) -> Result<&'static Self> {
        let settings = Settings::get().checks.clone()?;
        let heap = Heap::reserve().map_err(|_| {
            unsupported!(
                "checking needs 18 TiB of address space; lift the limit with `ulimit -v unlimited`"
            )
        })?;
        let checker = &*Box::leak(Box::new(Self {
            heap,
            settings,
            reporter: Box::new(reporter),
            journal: Mutex::new(Journal::new()),
            process: std::process::id(),
            next: OnceLock::new(),
        }));
        let mut link = &FIRST_CHECKER;
        while link.set(checker).is_err() {
            link = &link.wait().next;
        }
        host_faults::catch();
        checker.save(&checker.journal.lock());
        Ok(checker)
    }

    pub(crate) fn looks_for(&self, check: Check) -> bool {
        self.settings.list.has(check)
    }

    /// What its kernels are compiled with.
    pub(crate) fn compiled_checks(&self) -> Checks {
        let watching = [
            Check::Races,
            Check::Order,
            Check::Progress,
            Check::Residency,
        ];
        Checks {
            watches: watching.into_iter().any(|check| self.looks_for(check)),
            tracks_definedness: self.looks_for(Check::Uninitialised),
            goes_on: self.settings.keeps_going || !self.settings.suppressed.is_empty(),
        }
    }

    /// Without `has_room` for its shadow, no race is looked for in it. None if the heap is full.
    pub(crate) fn allocate(
        &'static self,
        request: &AllocationRequest,
        has_room: bool,
    ) -> Option<HeapMemory> {
        if !has_room && self.looks_for(Check::Races) {
            let summary = format!(
                "races in an allocation of {} bytes are not looked for, as that takes {SHADOW_RATIO} times its size in free memory",
                request.bytes
            );
            self.report(&Report {
                is_error: false,
                ..Report::error(Check::Races, summary)
            });
        }
        self.heap.allocate(request, has_room)
    }

    /// Notes that the program itself asked for the allocation at `start`, which gives it a number
    /// in reports.
    pub fn number(&self, start: Address) {
        self.heap.number(start);
    }

    /// Whether kernels may reach the allocation there without being given it.
    pub fn set_resident(&self, address: Address, is_resident: bool) {
        self.heap.set_resident(address, is_resident);
    }

    /// Reports the numbered allocations that the program has not freed.
    pub fn list_leaks(&self) {
        let leaks = self.heap.leaks();
        let listed = leaks
            .iter()
            .take(LEAKS_LISTED)
            .map(|leak| format!("allocation {leak}, was never freed"));
        let others = leaks
            .len()
            .checked_sub(LEAKS_LISTED + 1)
            .map(|others| format!("{} more were never freed", others + 1));
        for summary in listed.chain(others) {
            let is_error = self.settings.fails_on_leaks;
            self.note(
                &Report {
                    is_error,
                    ..Report::error(Check::Leaks, summary)
                },
                true,
            );
        }
    }

    fn finish(&self) {
        // A thread that has failed keeps the journal. Its reporter ends the process meanwhile, or never returns.
        if self.journal.try_lock_for(Duration::from_secs(1)).is_none() {
            return;
        }
        self.list_leaks();
        let journal = self.journal.lock();
        self.save(&journal);
        if let (kinds @ 1.., total) = journal.errors() {
            self.reporter.error(&format!(
                "the check has failed; errors: {kinds}, with repeats: {total}"
            ));
            self.reporter.stop();
        }
    }

    /// The program has freed this. `user` describes a submitted command that still needs it.
    pub(crate) fn on_free(&self, start: Address, user: Option<String>) {
        if let Some(block) = self.heap.block_near(start.0) {
            if let Some(user) = user {
                let report = Report::error(
                    Check::Memory,
                    "memory is freed while a submitted command needs it",
                );
                self.fail(&report.with("allocation", block).with("command", user));
            }
            pending_copies::forget(block.start, block.bytes);
        }
        self.heap.note_freed(start);
    }

    /// Returns unless it is an error and the run is to stop at the first. Gives the finding's index in
    /// the journal, unless it is unwanted.
    fn report(&self, report: &Report) -> Option<usize> {
        self.note(report, self.settings.keeps_going)
    }

    /// Reports an error after which nothing can go on. Threads that find errors meanwhile wait.
    pub(crate) fn fail(&self, report: &Report) -> ! {
        self.note(report, false);
        self.reporter.stop()
    }

    fn note(&self, report: &Report, goes_on: bool) -> Option<usize> {
        if !self.wants(report) {
            return None;
        }
        let mut journal = self.journal.lock();
        let (index, is_new) = journal.add(report);
        if is_new {
            match report.is_error {
                true => self.reporter.error(&report.to_string()),
                false => self.reporter.warn(&report.to_string()),
            }
            self.save(&journal);
        }
        if report.is_error && !goes_on {
            self.reporter.stop();
        }
        Some(index)
    }

    fn wants(&self, report: &Report) -> bool {
        let is_suppressed = |kernel: &String| {
            self.settings
                .suppressed
                .iter()
                .any(|pattern| pattern.matches(kernel))
        };
        let mut kernels = report.accesses.iter().flat_map(|access| &access.kernel);
        self.looks_for(report.check) && !kernels.any(is_suppressed)
    }

    fn save(&self, journal: &Journal) {
        if let Some(path) = &self.settings.report
            && let Err(error) = journal.save(path)
        {
            self.reporter
                .warn(&format!("cannot write {}: {error}", path.display()));
        }
    }

    /// Runs the body of a callback from a kernel or a signal. It can neither unwind nor let the
    /// access that it was called about go ahead.
    fn fail_on_panic<T>(&self, body: impl FnOnce() -> T) -> T {
        contain_panic(body).unwrap_or_else(|text| {
            self.reporter.error(&format!(
                "bug in zerun while it checked the program: {text}"
            ));
            self.reporter.stop()
        })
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
