//! The `zerun` command.

mod commands;
mod diagnostics;
mod options;
mod repeat;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use commands::Command;
use options::{Options, WrongCall};

/// Runs image, volume and copy kernels on CPUs, NVIDIA GPUs and Intel GPUs, and Level Zero and SYCL
/// programs on the first two.
#[derive(Parser)]
#[command(name = "zerun", version, after_help = ENVIRONMENT)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

const ENVIRONMENT: &str = "\
Environment:
  ZERUN_THREADS  The most threads that the cpu device uses
  ZERUN_LLVM     The libLLVM to compile with
  ZERUN_LOG      What to log on standard error, such as debug";

fn main() -> ExitCode {
    let result = run(Cli::parse());
    terminal::end_progress();
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::note(format_args!("error: {error:#}"));
            ExitCode::from(if error.is::<WrongCall>() { 2 } else { 1 })
        }
    }
}

fn run(Cli { command, options }: Cli) -> anyhow::Result<()> {
    diagnostics::start()?;
    command.run(&options)
}
