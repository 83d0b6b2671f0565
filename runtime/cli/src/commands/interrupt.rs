//! Removes half-written outputs when the user or the system ends the command.

use std::{mem, ptr, thread};

use anyhow::{Context, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// The process still dies of the signal, which is how a shell knows to stop a loop.
pub fn remove_drafts_on_signals() -> Result<()> {
    let ending = [SIGINT, SIGTERM, SIGHUP].into_iter();
    let mut signals =
        Signals::new(ending.filter(|&it| !is_ignored(it))).context("cannot handle signals")?;
    let wait = move || {
        for signal in &mut signals {
            _ = zerun_formats::remove_drafts_and(|| emulate_default_handler(signal));
        }
    };
    thread::Builder::new().name("signals".into()).spawn(wait)?;
    Ok(())
}

/// What `nohup` or a shell chose to ignore stays ignored.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and a null action only reads the current one.
    unsafe {
        let mut current: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
