//! The options of `zerun run` that check a program.

use std::path::{self, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use zerun_core::{CheckList, Settings, start_report};

/// SYCL's adapters would carve small allocations out of large ones, which hides overruns, and hold
/// copies back in batches, which hides races.
const CHECKING: [(&str, &str); 4] = [
    ("ZERUN_CHECK", "1"),
    ("ZERUN_DEVICE", "cpu"),
    ("UR_L0_DISABLE_USM_ALLOCATOR", "1"),
    ("UR_L0_COPY_BATCH_SIZE", "1"),
];

#[derive(clap::Args)]
#[command(next_help_heading = "Checking (each option implies --check)")]
pub struct Checking {
    /// Find bad accesses, races, missing dependencies, uninitialised reads and hangs, on the cpu
    #[arg(long)]
    check: bool,

    /// Look only for these, or with no- before each for all others: memory, races, order, uninitialised,
    /// alignment, division, barriers, progress, residency, leaks
    #[arg(long, value_name = "LIST", value_parser = parse_list)]
    checks: Vec<String>,

    /// Go on after an error, report each once, and fail at the end
    #[arg(long)]
    keep_going: bool,

    /// Report nothing of the kernels whose name holds this text, in which * stands for anything
    #[arg(long, value_name = "NAME")]
    suppress: Vec<String>,

    /// Make memory that is never freed an error
    #[arg(long)]
    fail_on_leaks: bool,

    /// Write the findings of all processes to this file, as JSON
    #[arg(long, value_name = "FILE.json")]
    report: Option<PathBuf>,
}

fn parse_list(text: &str) -> Result<String, String> {
    text.parse::<CheckList>().map(|_| text.into())
}

impl Checking {
    pub fn is_on(&self) -> Result<bool> {
        let has_lists = !self.checks.is_empty() || !self.suppress.is_empty();
        let is_asked = self.check
            || self.keep_going
            || self.fail_on_leaks
            || has_lists
            || self.report.is_some();
        Ok(is_asked || Settings::get().check.clone()?)
    }

    pub fn pass_to(&self, program: &mut Command) -> Result<()> {
        let lists = [
            ("ZERUN_CHECKS", self.checks.join(",")),
            ("ZERUN_SUPPRESS", self.suppress.join(";")),
        ];
        let switches = [
            ("ZERUN_KEEP_GOING", self.keep_going),
            ("ZERUN_FAIL_ON_LEAKS", self.fail_on_leaks),
        ];
        program.envs(CHECKING);
        program.envs(lists.into_iter().filter(|(_, list)| !list.is_empty()));
        program.envs(
            switches
                .into_iter()
                .filter(|&(_, is_on)| is_on)
                .map(|(name, _)| (name, "1")),
        );
        if let Some(path) = self
            .report
            .clone()
            .or(Settings::get().checks.clone()?.report)
        {
            start_report(&path).with_context(|| format!("cannot write {}", path.display()))?;
            program.env("ZERUN_REPORT", path::absolute(path)?);
        }
        Ok(())
    }
}
