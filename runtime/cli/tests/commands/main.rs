//! The `zerun` command, run as its users run it.

mod check;
mod compile;
mod conformance;
mod driver;
mod exclude_edges;
mod frame;
mod imaging;
mod info;
mod listings;
mod openmp;
mod profile;
mod remap;
mod render;
mod sycl;
mod writes;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use zerun_formats::{Layout, Output, Sample};
use zerun_test_support::output_of;

/// The command, ready for its arguments.
fn zerun(subcommand: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_zerun"));
    command.arg(subcommand).env_remove("ZERUN_LOG");
    command
}

/// Runs a command that must succeed, with `--json`.
#[track_caller]
fn json_of(command: &mut Command) -> Value {
    serde_json::from_str(&output_of(command.arg("--json"))).expect("one JSON value")
}

/// Runs a command that must exit with `status` and print only an error, which is returned.
#[track_caller]
fn error_of(command: &mut Command, status: i32) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(status), "{command:?}: {message}");
    assert!(message.starts_with("error: "), "{message}");
    assert_eq!(String::from_utf8_lossy(&output.stdout), "");
    message
}

/// Writes an input file.
fn save<T: Sample>(folder: &Path, name: &str, layout: &Layout, samples: &[T]) -> PathBuf {
    let path = folder.join(name);
    Output::new(&path).unwrap().write(layout, samples).unwrap();
    path
}
