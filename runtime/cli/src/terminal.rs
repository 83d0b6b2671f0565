//! Results on standard output; progress, warnings and errors on standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

/// Set once there is progress to show. It holds nothing unless standard error is a terminal.
static PROGRESS: OnceLock<Option<ProgressBar>> = OnceLock::new();

/// Prints `text` as whole lines. A reader that has gone away, as `head` does, is no error.
pub fn print(text: impl Display) -> Result<()> {
    let text = text.to_string();
    if text.is_empty() {
        return Ok(());
    }
    match above_progress(|| writeln!(io::stdout(), "{}", text.trim_end_matches('\n'))) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}

/// Prints a warning or an error. If that fails, there is nowhere left to say so.
pub fn note(text: impl Display) {
    let _ = above_progress(|| writeln!(io::stderr(), "{text}"));
}

/// Shows on a terminal what the command is doing now, and for how long it has run.
pub fn progress(stage: impl Display) {
    if let Some(spinner) = PROGRESS.get_or_init(|| io::stderr().is_terminal().then(spinner)) {
        spinner.set_message(stage.to_string());
    }
}

pub fn end_progress() {
    if let Some(Some(spinner)) = PROGRESS.get() {
        spinner.finish_and_clear();
    }
}

fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}");
    let spinner = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
    spinner.enable_steady_tick(Duration::from_millis(120));
    spinner
}

fn above_progress<T>(write: impl FnOnce() -> T) -> T {
    match PROGRESS.get() {
        Some(Some(spinner)) => spinner.suspend(write),
        _ => write(),
    }
}
