//! `zerun completions`

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Cli, terminal};

/// Print the script that lets a shell complete zerun's commands
#[derive(clap::Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "zerun", &mut script);
        terminal::print(String::from_utf8(script)?)
    }
}
