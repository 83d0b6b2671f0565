//! `zerun bench`.

use std::path::PathBuf;

use anyhow::Result;

use crate::filter::Filter;
use crate::options::Options;

/// Time the builtins' workloads on a device, beside that device's own copy rate
#[derive(clap::Args)]
pub struct Bench {
    #[command(flatten)]
    filter: Filter,

    /// Also time other libraries, with the programs in benches/peers of zerun's source
    #[arg(long, value_name = "FOLDER")]
    peers: Option<PathBuf>,
}

impl Bench {
    pub fn run(mut self, options: &Options) -> Result<()> {
        let (device, peers) = (options.open_device()?, self.peers.as_deref());
        let report = zerun_benches::run(&device, peers, |name| {
            crate::terminal::progress(name);
            self.filter.admits(name)
        })?;
        self.filter.check_chose_any()?;
        options.print(&report)
    }
}
