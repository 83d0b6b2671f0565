//! zerun's conformance suite, which runs on any device.
//!
//! A case is a function of a device that compares it with plain Rust. `cargo test` and
//! `zerun conformance` both run the [`entries`]. This crate is internal to zerun.

#[macro_use]
mod case;
pub mod components;
pub mod copies;
mod engine;
pub mod labels;
mod memory;
mod random;
pub mod raycast;
pub mod remap;
mod report;

use std::fmt;

use zerun::Device;

pub use case::Outcome;
pub use random::Random;
pub use report::{CaseReport, Counts, GroupReport, Report, Subject};

#[rustfmt::skip]
const GROUPS: &[(&str, &[case::Case])] = &[
    ("copy", copies::buffers::CASES),
    ("box", copies::boxes::CASES),
    ("generate", copies::generators::CASES),
    ("image", copies::images::CASES),
    ("remap", remap::cases::CASES),
    ("labels", labels::cases::CASES),
    ("components", components::cases::CASES),
    ("raycast", raycast::CASES),
    ("kernels", engine::kernels::CASES),
    ("language", engine::language::CASES),
    ("lists", engine::lists::CASES),
    ("large", copies::far::CASES),
];

/// One case of the suite. It displays as `GROUP/CASE`.
#[derive(Clone, Copy)]
pub struct Entry {
    group: &'static str,
    case: &'static case::Case,
}

impl Entry {
    pub fn run(self, device: &Device) -> Outcome {
        self.case.outcome(device)
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.group, self.case.name)
    }
}

/// Every case, with those of a group together.
pub fn entries() -> impl Iterator<Item = Entry> {
    let of_group =
        |&(group, cases): &(_, &'static [_])| cases.iter().map(move |case| Entry { group, case });
    GROUPS.iter().flat_map(of_group)
}

/// Runs each case that `is_wanted`, which is asked with `GROUP/CASE` just before the case's turn.
pub fn run(device: &Device, mut is_wanted: impl FnMut(&str) -> bool) -> Report {
    let mut report = Report::new(Subject::of(device));
    for entry in entries().filter(|entry| is_wanted(&entry.to_string())) {
        report.add(entry, entry.run(device));
    }
    report
}
