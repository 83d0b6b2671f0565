//! zerun's conformance suite, which runs on any device.
//!
//! A case is a function of a device that compares it with plain Rust. `cargo test` and
//! `zerun conformance` both call [`run`]. This crate is internal to zerun.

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

use zerun::Device;

pub use case::Outcome;
pub use random::Random;
pub use report::{CaseReport, Counts, GroupReport, Report};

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

/// Runs each case that `is_wanted`, which is asked with `GROUP/CASE` just before the case's turn.
pub fn run(device: &Device, mut is_wanted: impl FnMut(&str) -> bool) -> Report {
    let mut report = Report::new(device);
    for (group, cases) in GROUPS {
        for case in *cases {
            if is_wanted(&format!("{group}/{}", case.name)) {
                report.add(group, case.name, case.outcome(device));
            }
        }
    }
    report
}
