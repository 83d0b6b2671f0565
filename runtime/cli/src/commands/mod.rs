//! The subcommands, one to a file. A command's help is the comment on its arguments.

mod completions;
mod info;

use anyhow::Result;

use crate::options::Options;

#[derive(clap::Subcommand)]
pub enum Command {
    Info(info::Info),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, options: &Options) -> Result<()> {
        match self {
            Self::Info(command) => command.run(options),
            Self::Completions(command) => command.run(),
        }
    }
}
