//! Checks a plain copy, which no kernel makes.

use std::cell::Cell;

use super::group::Group;
use super::order::running_command;
use super::record::{Atomicity, Record};
use super::{Checker, Report, history, pending_copies};
use crate::settings::Check;

thread_local! {
    /// The destination, the source and the length of the copy that this thread is making.
    static COPYING: Cell<Option<[u64; 3]>> = const { Cell::new(None) };
}

/// The error of this thread's copy, if that is what has faulted at `address`.
pub(super) fn overrun_at(address: u64) -> Option<Report> {
    let [destination, source, bytes] = COPYING.get()?;
    let (side, start) = [("destination", destination), ("source", source)]
        .into_iter()
        .min_by_key(|&(_, start)| {
            // `memcpy` may start at either end, and reads a little ahead.
            address.abs_diff(address.clamp(start, start.saturating_add(bytes)))
        })?;
    let report = Report::error(
        Check::Memory,
        format_args!("a copy of {bytes} bytes overruns the host's memory"),
    );
    let report = report
        .with(side, format_args!("{start:#x}"))
        .with("offset", address.wrapping_sub(start) as i64);
    Some(
        running_command()
            .into_iter()
            .fold(report, |report, command| {
                report.with("command", &command.title)
            }),
    )
}

pub(super) fn is_copying() -> bool {
    COPYING.get().is_some()
}

impl Checker {
    /// Copies each run: a destination, a source and a length. Either side may be plain host memory.
    ///
    /// # Safety
    /// What lies outside the heap may be accessed.
    pub(crate) unsafe fn copy(&'static self, runs: impl Iterator<Item = [u64; 3]>) {
        let is_watched = self.looks_for(Check::Order);
        let run = running_command()
            .filter(|_| is_watched)
            .map(|command| history::start_run(command, None));
        let mut group = run.map(|run| Group::new(self, &run, &Default::default(), 0));
        group.iter_mut().for_each(|group| group.start([0; 3]));
        for run @ [destination, source, bytes] in runs {
            let [to, from] =
                [destination, source].map(|address| self.place_for_copy(address, bytes));
            for (address, writes) in [(source, false), (destination, true)] {
                pending_copies::admit_device(address, bytes);
                if let Some(group) = group.as_mut().filter(|group| group.clock.has_time()) {
                    group.watch_span(
                        address,
                        bytes,
                        Record::new(group.clock.now, 0, Atomicity::Plain, writes),
                    );
                }
            }
            COPYING.set(Some(run));
            // SAFETY: the sides in the heap are checked, and the caller vouches for the others.
            unsafe { from.copy_to(to, bytes as usize) };
            COPYING.set(None);
            if self.looks_for(Check::Uninitialised) && self.heap.is_tracked(destination) {
                let (mirror, bytes) = (self.heap.mirror(destination), bytes as usize);
                // SAFETY: every byte of the heap has a mirror.
                unsafe {
                    match self.heap.is_tracked(source) {
                        true => mirror.copy_from(self.heap.mirror(source), bytes),
                        false => mirror.write_bytes(u8::MAX, bytes),
                    }
                }
            }
        }
    }

    fn place_for_copy(&self, address: u64, bytes: u64) -> *mut u8 {
        if !self.heap.contains(address) {
            return address as *mut u8;
        }
        if self.heap.holds(address, bytes) {
            return self.heap.backing(address) as *mut u8;
        }
        let error = |fault| {
            Report::error(
                Check::Memory,
                format_args!("a copy of {bytes} bytes at {address:#x} {fault}"),
            )
        };
        self.fail(&match self.heap.block_near(address) {
            Some(block) if block.is_freed => error("uses freed memory").with("allocation", block),
            Some(block) => error("leaves its allocation").with("allocation", block),
            None => error("is in no allocation"),
        })
    }
}
