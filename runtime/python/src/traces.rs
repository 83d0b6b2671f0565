//! The log, and the profile of a block.

use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Context;
use parking_lot::Mutex;
use pyo3::prelude::*;
use zerun_profile::{Profiler, Switch};

use crate::failure::{Result, require};

static SWITCH: OnceLock<Switch> = OnceLock::new();
static RUNNING: Mutex<Option<Profiler>> = Mutex::new(None);

pub fn start_log() -> Result<()> {
    _ = SWITCH.set(Switch::install()?);
    Ok(())
}

#[pyfunction]
pub fn start_trace(path: Option<PathBuf>) -> Result<()> {
    let switch = SWITCH.get().context("the engine has not started")?;
    let mut running = RUNNING.lock();
    require!(running.is_none(), "a trace is being recorded already");
    let profiler = match path {
        Some(path) => Profiler::with_trace(&path)
            .with_context(|| format!("cannot write the trace {}", path.display()))?,
        None => Profiler::new(),
    };
    switch.set(Some(profiler.clone()));
    *running = Some(profiler);
    Ok(())
}

/// Returns the summary.
#[pyfunction]
pub fn finish_trace() -> Result<String> {
    let mut running = RUNNING.lock();
    let (profiler, switch) = running
        .take()
        .zip(SWITCH.get())
        .context("there is no trace")?;
    switch.set(None);
    profiler.finish().context("cannot write the trace")?;
    Ok(profiler.summary())
}
