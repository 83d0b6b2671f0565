//! What all commands' arguments have in common.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use zerun::Device;
use zerun_core::DeviceId;
use zerun_profile::Settings;

use crate::terminal;

/// About what it takes to start a GPU's driver and make a context.
const GPU_START_SECONDS: f64 = 1.0;

/// The options that every command takes.
#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command", about = None, long_about = None)]
pub struct Options {
    /// cpu, cuda[:N] or ze[:N] [default: ZERUN_DEVICE, else cpu for a small job, else the first GPU]
    #[arg(long, global = true)]
    pub device: Option<DeviceId>,

    /// Print one JSON value instead of text
    #[arg(long, global = true)]
    pub json: bool,

    /// Write a trace that Perfetto opens
    #[arg(long, global = true, value_name = "FILE.json")]
    trace: Option<PathBuf>,

    /// Print where the time went, by kernel and by call, on standard error
    #[arg(long, global = true)]
    summary: bool,
}

impl Options {
    pub fn open_device(&self) -> Result<Device> {
        Ok(match self.device {
            Some(id) => Device::open(&id.to_string())?,
            None => Device::open_default()?,
        })
    }

    /// The device for a job that would keep one core busy for about `seconds`. Unless the user has
    /// named one, a job that the processor ends before a GPU has started stays there.
    pub fn open_device_for(&self, seconds: f64) -> Result<Device> {
        let is_named = self.device.is_some() || zerun_core::Settings::get().device != Ok(None);
        if !is_named
            && let Ok(cpu) = Device::open("cpu")
            && seconds / f64::from(cpu.compute_units()) < GPU_START_SECONDS
        {
            return Ok(cpu);
        }
        self.open_device()
    }

    pub fn profile_settings(&self) -> Settings {
        let (trace, summary) = (self.trace.clone(), self.summary);
        Settings { trace, summary }
    }

    /// Prints a command's result, as text or as JSON. Empty text prints nothing.
    pub fn print(&self, report: &(impl Serialize + fmt::Display)) -> Result<()> {
        if self.json {
            terminal::print(serde_json::to_string_pretty(report)?)
        } else {
            terminal::print(report)
        }
    }
}

/// A mistake in the call that the parser of arguments cannot see. The exit status is 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WrongCall(pub String);
