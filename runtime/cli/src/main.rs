//! The `zerun` command.

mod commands;
mod driver_library;
mod filter;
mod options;
mod repeat;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use zerun_profile::Session;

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
  ZERUN_DEVICE   The device, unless --device names one
  ZERUN_THREADS  The most threads that the cpu device uses
  ZERUN_CHECK    1 to check kernels and memory, on cpu
  ZERUN_LLVM     The libLLVM to compile with
  ZERUN_CACHE    The folder for compiled kernels, or off
  ZERUN_LOG      What to log on standard error, such as debug";

fn main() -> ExitCode {
    if commands::run::witness::play_role() {
        return ExitCode::SUCCESS;
    }
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::note(format_args!("error: {error:#}"));
            ExitCode::from(if error.is::<WrongCall>() { 2 } else { 1 })
        }
    }
}

fn run(Cli { command, options }: Cli) -> anyhow::Result<()> {
    let settings = options.profile_settings();
    settings.clear_trace()?;
    let session = Session::start(settings).map_err(|error| match error {
        zerun_profile::Error::Filter(..) => WrongCall(error.to_string()).into(),
        other => anyhow::Error::from(other),
    })?;
    let result = command.run(&options);
    terminal::end_progress();
    result.and(session.finish().map_err(Into::into))
}
