//! The subcommands, one to a file. A command's help is the comment on its arguments.

mod bench;
mod builtins;
mod compile;
mod completions;
mod conformance;
mod demo;
mod devices;
mod driver;
mod exclude_edges;
mod files;
mod ids;
mod info;
pub mod interrupt;
mod label;
mod remap;
mod render;
pub mod run;

use anyhow::Result;

use crate::options::Options;

#[derive(clap::Subcommand)]
pub enum Command {
    Demo(demo::Demo),
    Devices(devices::Devices),
    Builtins(builtins::Builtins),
    Info(info::Info),
    Remap(remap::Remap),
    ExcludeEdges(exclude_edges::ExcludeEdges),
    Label(label::Label),
    Run(run::Run),
    #[command(subcommand)]
    Driver(driver::Driver),
    Render(render::Render),
    Conformance(conformance::Conformance),
    Bench(bench::Bench),
    Compile(compile::Compile),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, options: &Options) -> Result<()> {
        if let Self::Demo(_)
        | Self::Remap(_)
        | Self::ExcludeEdges(_)
        | Self::Label(_)
        | Self::Render(_) = self
        {
            interrupt::remove_drafts_on_signals()?;
        }
        match self {
            Self::Demo(command) => command.run(options),
            Self::Devices(command) => command.run(options),
            Self::Builtins(command) => command.run(options),
            Self::Info(command) => command.run(options),
            Self::Remap(command) => command.run(options),
            Self::ExcludeEdges(command) => command.run(options),
            Self::Label(command) => command.run(options),
            Self::Run(command) => command.run(options),
            Self::Driver(command) => command.run(options),
            Self::Render(command) => command.run(options),
            Self::Conformance(command) => command.run(options),
            Self::Bench(command) => command.run(options),
            Self::Compile(command) => command.run(options),
            Self::Completions(command) => command.run(),
        }
    }
}
