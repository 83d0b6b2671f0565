//! Finds and opens devices.

use std::sync::{Once, OnceLock};

use crate::backend::{self, Backend, CpuOptions, Discovered};
use crate::checking::{Checker, EndProcess};
use crate::device_id::{DeviceId, Family};
use crate::error::Result;
use crate::process::{address_space, fork, with_default_floats};
use crate::resources::Device;
use crate::scheduling::watchdog;
use crate::settings::Settings;

impl Family {
    /// At least one device, or why there is none and what to install.
    ///
    /// The first call opens this family's libraries and no others. Later calls give the same
    /// devices.
    pub fn devices(self) -> std::result::Result<&'static [Device], &'static str> {
        static FOUND: [OnceLock<Discovered<Vec<Device>>>; 3] = [const { OnceLock::new() }; 3];
        prepare_process()?;
        let found = FOUND[self as usize].get_or_init(|| {
            self.check_is_allowed()?;
            let _span = tracing::debug_span!("discover", family = self.name()).entered();
            let backends = with_default_floats(|| self.backends())?;
            let open = |(index, backend)| new_device(DeviceId::new(self, index), backend);
            Ok(backends.into_iter().enumerate().map(open).collect())
        });
        found.as_deref().map_err(String::as_str)
    }

    fn backends(self) -> Discovered<Vec<Box<dyn Backend>>> {
        match self {
            Self::Cpu => Ok(vec![cpu_backend(CpuOptions::default(), 0)?]),
            Self::Cuda => backend::cuda::discover(),
            Self::Ze => backend::ze::discover(),
        }
    }

    /// Keeps a program that asks to be checked from running where nothing checks it.
    fn check_is_allowed(self) -> Discovered<()> {
        let can_check = match self {
            Self::Cpu => true,
            // `zerun run --check` puts the checking device behind the loader.
            Self::Ze => Settings::get().has_alternative_drivers,
            Self::Cuda => false,
        };
        if is_check_on()? && !can_check {
            return Err("ZERUN_CHECK is on, and only cpu checks; unset it or use cpu".into());
        }
        Ok(())
    }
}

impl Device {
    pub fn open(id: DeviceId) -> Result<Self> {
        let devices = id.family.devices().map_err(|reason| id.missing(reason))?;
        let found = devices.get(id.index).cloned();
        found.ok_or_else(|| {
            let ids: Vec<_> = devices.iter().map(|found| found.id().to_string()).collect();
            id.missing(format!("this machine has only {}", ids.join(", ")))
        })
    }

    /// The device that `ZERUN_DEVICE` names, else the first GPU, else the CPU. In the checking mode
    /// no GPU is looked for.
    pub fn open_default() -> Result<Self> {
        if let Some(id) = Settings::get().device.clone()? {
            return Self::open(id);
        }
        if is_check_on() == Ok(true) {
            return Self::open(DeviceId::CPU);
        }
        match Family::ALL.iter().find_map(|family| family.devices().ok()) {
            Some(devices) => Ok(devices[0].clone()),
            None => Self::open(DeviceId::CPU),
        }
    }

    /// A CPU device of its own, with its own threads.
    pub fn open_cpu(options: CpuOptions) -> Result<Self> {
        Self::open_cpu_numbered(options, 0)
    }

    /// One of several such devices, which are peers. Each has an id and a UUID of its own.
    pub fn open_cpu_numbered(options: CpuOptions, index: u8) -> Result<Self> {
        let id = DeviceId::new(Family::Cpu, index.into());
        prepare_process().map_err(|reason| id.missing(reason))?;
        let _span = tracing::debug_span!("discover", family = Family::Cpu.name()).entered();
        let backend = with_default_floats(|| cpu_backend(options, index));
        Ok(new_device(
            id,
            backend.map_err(|reason| id.missing(reason))?,
        ))
    }
}

/// Comes before any device is opened.
fn prepare_process() -> std::result::Result<(), &'static str> {
    static PREPARED: Once = Once::new();
    if fork::is_unusable_child() {
        return Err(fork::REFUSAL);
    }
    fork::watch();
    PREPARED.call_once(address_space::limit_arenas);
    Ok(())
}

fn new_device(id: DeviceId, backend: Box<dyn Backend>) -> Device {
    let device = Device::new(id, backend);
    watchdog::watch(&device);
    device
}

fn is_check_on() -> Discovered<bool> {
    let setting = Settings::get().check.clone();
    setting.map_err(|error| error.to_string())
}

fn cpu_backend(mut options: CpuOptions, index: u8) -> Discovered<Box<dyn Backend>> {
    /// The devices that `ZERUN_CHECK` makes strict share one, as each takes many addresses.
    static CHECKER: OnceLock<Result<&Checker>> = OnceLock::new();
    if is_check_on()? && options.checker.is_none() {
        let checker = CHECKER.get_or_init(|| Checker::new(EndProcess)).clone();
        options.checker = Some(checker.map_err(|error| error.to_string())?);
    }
    backend::cpu::open(options, index)
}
