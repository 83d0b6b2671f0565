//! Catches the host touching device memory, freed memory or what a copy is writing, and a copy that
//! leaves the host's memory.

use std::sync::Once;

use zerun_types::MemoryKind;

use super::{Checker, Report, checkers, launch, pending_copies, transfers};
use crate::process::faults::{self, Fault};
use crate::settings::Check;

pub(super) fn catch() {
    static CAUGHT: Once = Once::new();
    CAUGHT.call_once(|| faults::handle(on_fault));
}

/// Such a fault comes from the program's own loads and stores, never from inside the allocator or while
/// the heap is locked, so this may take locks and format text. Returns whether the access may be repeated.
fn on_fault(Fault { address, .. }: Fault) -> bool {
    let owner = checkers().find(|checker| checker.heap.contains(address));
    let Some(checker) = owner.or_else(|| checkers().next()) else {
        return false;
    };
    if owner.is_none() && !pending_copies::any_is_guarded() && !transfers::is_copying() {
        return false;
    }
    faults::with_room(|| {
        checker.fail_on_panic(|| {
            if launch::is_in_kernel() || transfers::is_copying() {
                if pending_copies::admit_device(address, 1) {
                    return true;
                }
            } else if let Some(report) = pending_copies::catch_host(address) {
                checker.report(&report);
                return true;
            }
            match transfers::overrun_at(address) {
                Some(report) => checker.fail(&report),
                // Its pages have been opened meanwhile.
                None if owner.is_some()
                    && checker.heap.holds(address, 1)
                    && !checker.heap.is_device(address) =>
                {
                    true
                }
                None if owner.is_some() => checker.fail(&describe(checker, address)),
                None => false,
            }
        })
    })
}

fn describe(checker: &Checker, address: u64) -> Report {
    let Some(block) = checker.heap.block_near(address) else {
        return Report::error(
            Check::Memory,
            format_args!("the host touches {address:#x}, which is in no allocation"),
        );
    };
    let what = match block.kind {
        _ if block.is_freed => "freed memory",
        MemoryKind::Device => "device memory",
        _ => "memory outside its allocation",
    };
    let offset = address.wrapping_sub(block.start) as i64;
    Report::error(Check::Memory, format_args!("the host touches {what}"))
        .with("address", format_args!("{address:#x}, at offset {offset}"))
        .with("allocation", block)
}
