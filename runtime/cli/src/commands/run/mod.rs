//! `zerun run`

mod checking;
mod loader;
pub mod witness;

use std::ffi::OsString;
use std::num::NonZeroU64;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, bail};
use zerun_core::{Device, DeviceId, Family, MAX_CPUS, Settings};

use crate::driver_library;
use crate::options::{Options, WrongCall};
use witness::Witness;

/// Run a Level Zero or SYCL program on zerun's driver
///
/// The program sees the cuda devices, or the cpu if there are none, or with --device that one alone.
/// It takes over this process, and with it the streams, the signals and the exit status.
#[derive(clap::Args)]
pub struct Run {
    /// Show so many cpu devices, which are peers, and no GPU unless --device names one
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=i64::from(MAX_CPUS)))]
    cpus: Option<u8>,

    /// Run the kernels that require no size of sub-group at this one
    #[arg(long, value_name = "N", value_parser = ["4", "8", "16", "32"])]
    sub_group_size: Option<String>,

    /// Hide features that some Intel GPUs lack
    #[arg(long, value_name = "FEATURES", value_delimiter = ',', value_parser = ["images", "fp64"])]
    without: Vec<String>,

    /// Make the Nth allocation of memory or of an image fail
    #[arg(long, value_name = "N")]
    fail_allocation: Option<NonZeroU64>,

    /// Lose the device at the Nth submission of work
    #[arg(long, value_name = "N")]
    lose_device: Option<NonZeroU64>,

    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,

    #[command(flatten)]
    checking: checking::Checking,
}

impl Run {
    pub fn run(self, options: &Options) -> Result<()> {
        let mut program = Command::new(&self.command[0]);
        program.args(&self.command[1..]);
        if self.checking.is_on()? {
            require_cpu(options)?;
            self.checking.pass_to(&mut program)?;
        } else {
            program.envs(chosen_device(options)?.map(|id| ("ZERUN_DEVICE", id.to_string())));
        }
        let driver = driver_library::unpacked()?;
        program.env("ZE_ENABLE_ALT_DRIVERS", &driver);
        // The unpacked driver lies outside the prefix.
        if Settings::get().llvm.is_none() {
            program.envs(zerun_core::shipped_llvm().map(|path| ("ZERUN_LLVM", path)));
        }
        let library_path = loader::library_path_with_alias(&driver);
        program.envs(library_path.clone().map(|path| ("LD_LIBRARY_PATH", path)));
        program.envs(self.cpus.map(|n| ("ZERUN_CPUS", n.to_string())));
        program.envs(self.sub_group_size.map(|n| ("ZERUN_SUB_GROUP_SIZE", n)));
        // Without a list, SYCL drops every Level Zero device whose vendor is not Intel.
        if std::env::var_os("SYCL_DEVICE_ALLOWLIST").is_none() {
            program.env("SYCL_DEVICE_ALLOWLIST", "BackendName:level_zero");
        }
        if !self.without.is_empty() {
            program.env("ZERUN_WITHOUT", self.without.join(","));
        }
        program.envs(
            self.fail_allocation
                .map(|n| ("ZERUN_FAIL_ALLOCATION", n.to_string())),
        );
        program.envs(
            self.lose_device
                .map(|n| ("ZERUN_LOSE_DEVICE", n.to_string())),
        );
        options.profile_settings().pass_to(&mut program)?;
        // The program runs as well without one.
        let witness = Witness::start(library_path).ok();
        program.envs(
            witness
                .as_ref()
                .map(|witness| ("ZERUN_WITNESS", witness.name())),
        );
        let error = program.exec();
        witness.inspect(Witness::dismiss);
        Err(error).with_context(|| format!("cannot run {}", self.command[0].display()))
    }
}

fn require_cpu(options: &Options) -> Result<()> {
    if let Some(id) = options.device.filter(|&id| id != DeviceId::CPU) {
        bail!(WrongCall(format!("--check runs on cpu only, not on {id}")));
    }
    Ok(Device::open(DeviceId::CPU).map(drop)?)
}

/// The device that the user named, once it is known to exist.
fn chosen_device(options: &Options) -> Result<Option<DeviceId>> {
    let chosen = match options.device {
        Some(id) => Some(id),
        None => Settings::get().device.clone()?,
    };
    if let Some(id) = chosen {
        if id.family == Family::Ze {
            bail!(WrongCall(format!(
                "zerun's driver offers cpu and cuda, not {id}: for that, run the program directly"
            )));
        }
        Device::open(id)?;
    }
    Ok(chosen)
}
