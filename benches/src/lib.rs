//! Times zerun's builtins, alone or beside their peers.
//!
//! `zerun bench` calls [`run`], and `README.md` describes the method. This crate is internal to
//! zerun.

mod bench;
mod components;
mod copies;
mod images;
mod labels;
mod launch;
mod peer;
mod raycast;
mod remap;
mod report;
mod sycl;

use std::path::Path;

use anyhow::Result;
use zerun::Device;

pub use report::{Comparison, Report, Row};

#[rustfmt::skip]
const FAMILIES: &[fn(&mut bench::Bench<'_>) -> Result<()>] = &[
    copies::rows,
    images::rows,
    remap::rows,
    labels::rows,
    components::rows,
    raycast::rows,
    launch::rows,
    sycl::rows,
];

/// Measures each workload that `is_wanted`, which is asked with `GROUP/WORKLOAD` just before its
/// turn. `peers` is the folder that holds the peers' programs.
pub fn run(
    device: &Device,
    peers: Option<&Path>,
    mut is_wanted: impl FnMut(&str) -> bool,
) -> Result<Report> {
    let mut bench = bench::Bench::new(device, peers, &mut is_wanted)?;
    for family in FAMILIES {
        family(&mut bench)?;
    }
    let rows = bench.take_rows();
    let copy_rate = match rows.is_empty() {
        true => 0.0,
        false => copies::rate(&bench, &rows)?,
    };
    Ok(Report::new(device, copy_rate, rows))
}
