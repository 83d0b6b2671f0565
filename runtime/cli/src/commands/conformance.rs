//! `zerun conformance`.

use anyhow::{Result, ensure};

use crate::filter::Filter;
use crate::options::Options;

/// Run the conformance suite's cases on a device
#[derive(clap::Args)]
pub struct Conformance {
    #[command(flatten)]
    filter: Filter,
}

impl Conformance {
    pub fn run(mut self, options: &Options) -> Result<()> {
        let report =
            zerun_conformance::run(&options.open_device()?, |name| self.filter.admits(name));
        self.filter.check_chose_any()?;
        options.print(&report)?;
        let failed = report.counts.failed;
        ensure!(failed == 0, "{failed} of the cases failed");
        Ok(())
    }
}
