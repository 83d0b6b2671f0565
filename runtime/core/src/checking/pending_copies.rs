//! Catches the host at the destination of a copy that it has not waited for.
//!
//! The pages that hold nothing else are closed from the submission until the host knows of the end.
//! They are opened for any command that needs them, and closed once more when the copy has ended.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use zerun_types::Span;

use super::{Checker, CommandSet, Report};
use crate::process::{Pages, page_bytes};
use crate::settings::Check;

/// Further copies go unguarded, as each takes mappings of the process's.
const MOST_GUARDS: usize = 256;

struct Guard {
    command: u64,
    title: String,
    destination: Span,
    pages: Pages,
    is_closed: bool,
}

static GUARDS: Mutex<Vec<Guard>> = Mutex::new(Vec::new());
static ANY_IS_CLOSED: AtomicBool = AtomicBool::new(false);

impl Guard {
    fn set_closed(&mut self, is_closed: bool) {
        if std::mem::replace(&mut self.is_closed, is_closed) != is_closed {
            // SAFETY: the program has given these pages to the copy, and faults in them are handled.
            _ = unsafe {
                if is_closed {
                    self.pages.close()
                } else {
                    self.pages.open()
                }
            };
        }
    }

    fn overlaps(&self, start: u64, bytes: u64) -> bool {
        start < self.pages.start + self.pages.bytes
            && self.pages.start < start.saturating_add(bytes)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.set_closed(false);
    }
}

fn edit<T>(change: impl FnOnce(&mut Vec<Guard>) -> T) -> T {
    let mut guards = GUARDS.lock();
    // It rises before any page is closed.
    ANY_IS_CLOSED.store(true, Relaxed);
    let outcome = change(&mut guards);
    ANY_IS_CLOSED.store(guards.iter().any(|guard| guard.is_closed), Relaxed);
    outcome
}

#[inline]
pub(super) fn any_is_guarded() -> bool {
    ANY_IS_CLOSED.load(Relaxed)
}

pub(super) fn guard(
    checker: &Checker,
    command: u64,
    destination: Span,
    title: impl FnOnce() -> String,
) {
    let (heap, page) = (&checker.heap, page_bytes());
    let (start, mut end) = (destination.start.0, destination.start.0 + destination.bytes);
    if heap.contains(start) {
        if heap.is_device(start) || !heap.holds(start, destination.bytes) {
            return;
        } else if !heap.holds(end, 1) {
            end = end.next_multiple_of(page);
        }
    } else if destination.bytes < page || !Pages::are_writable(start, destination.bytes) {
        return;
    }
    let start = start.next_multiple_of(page);
    let pages = Pages {
        start,
        bytes: end.saturating_sub(start) / page * page,
    };
    edit(|guards| {
        if pages.bytes > 0 && guards.len() < MOST_GUARDS {
            guards
                .push_mut(Guard {
                    command,
                    title: title(),
                    destination,
                    pages,
                    is_closed: false,
                })
                .set_closed(true);
        }
    });
}

pub(super) fn guard_again(command: u64) {
    edit(|guards| {
        guards
            .iter_mut()
            .filter(|guard| guard.command == command)
            .for_each(|guard| guard.set_closed(true))
    });
}

/// Opens the pages among these bytes. Returns whether they belong to any copy.
pub(super) fn admit_device(start: u64, bytes: u64) -> bool {
    edit(|guards| {
        guards
            .iter_mut()
            .filter(|guard| guard.overlaps(start, bytes))
            .map(|guard| guard.set_closed(false))
            .count()
            > 0
    })
}

pub(super) fn release(known: &CommandSet) {
    edit(|guards| guards.retain(|guard| !known.contains(guard.command)));
}

pub(super) fn forget(start: u64, bytes: u64) {
    edit(|guards| guards.retain(|guard| !guard.overlaps(start, bytes)));
}

/// The host has touched `address`. If that is a copy's, the host may go on.
pub(super) fn catch_host(address: u64) -> Option<Report> {
    let report = edit(|guards| {
        let guard = guards.iter().rfind(|guard| guard.overlaps(address, 1))?;
        let summary =
            "the host has a race with a copy: it touches the destination before it has waited";
        Some(
            Report::error(Check::Order, summary)
                .with("command", &guard.title)
                .with(
                    "offset",
                    format_args!(
                        "{} of {} bytes",
                        address - guard.destination.start.0,
                        guard.destination.bytes
                    ),
                )
                .with("remedy", "wait for the copy's event or its queue first"),
        )
    })?;
    forget(address, 1);
    Some(report)
}
