//! Names devices and finds them.

use std::fmt;
use std::str::FromStr;
use std::sync::{Once, OnceLock};

use crate::backend::{self, CpuOptions};
use crate::error::{Error, Result, invalid};
use crate::process::address_space;
use crate::{Device, checking, fork, with_default_floats};

/// The devices that one back end drives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Cuda,
    Ze,
    Cpu,
}

impl Family {
    /// In the order of preference.
    pub const ALL: [Self; 3] = [Self::Cuda, Self::Ze, Self::Cpu];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Ze => "ze",
            Self::Cpu => "cpu",
        }
    }

    /// At least one device, or why there is none and what to install.
    ///
    /// The first call opens this family's libraries and no others. Later calls give the same
    /// devices.
    pub fn devices(self) -> std::result::Result<&'static [Device], &'static str> {
        type Found = std::result::Result<Vec<Device>, String>;
        static FOUND: [OnceLock<Found>; 3] = [const { OnceLock::new() }; 3];
        prepare_process()?;
        let found = FOUND[self as usize].get_or_init(|| {
            self.check_is_allowed()?;
            let _span = tracing::debug_span!("discover", family = self.name()).entered();
            let backends = with_default_floats(|| backend::discover(self))?;
            let backends = backends.into_iter().enumerate();
            let id = |index| DeviceId::new(self, index);
            let devices = backends.map(|(index, backend)| Device::new(id(index), backend));
            Ok(devices.collect())
        });
        found.as_deref().map_err(String::as_str)
    }

    /// Keeps a program that asks to be checked from running where nothing checks it.
    fn check_is_allowed(self) -> std::result::Result<(), String> {
        let is_checked = checking::setting()
            .clone()
            .map_err(|error| error.to_string())?;
        let can_check = match self {
            Self::Cpu => true,
            // `zerun run --check` puts the checking device behind the loader.
            Self::Ze => std::env::var_os("ZE_ENABLE_ALT_DRIVERS").is_some(),
            Self::Cuda => false,
        };
        if is_checked && !can_check {
            return Err("ZERUN_CHECK is on, and only cpu checks; unset it or use cpu".into());
        }
        Ok(())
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

/// A device's name: `cpu`, `cuda:N` or `ze:N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeviceId {
    pub family: Family,
    pub index: usize,
}

impl DeviceId {
    pub const CPU: Self = Self::new(Family::Cpu, 0);

    const fn new(family: Family, index: usize) -> Self {
        Self { family, index }
    }

    /// What `ZERUN_DEVICE` names, unless it is unset or empty.
    pub fn from_environment() -> Result<Option<Self>> {
        let text = std::env::var_os("ZERUN_DEVICE").filter(|text| !text.is_empty());
        let id = text.map(|text| text.to_string_lossy().parse()).transpose();
        id.map_err(|error| invalid!("ZERUN_DEVICE: {error}"))
    }

    fn missing(self, reason: impl Into<String>) -> Error {
        let (id, reason) = (self.to_string(), reason.into());
        Error::NoDevice { id, reason }
    }
}

impl fmt::Display for DeviceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::CPU => f.write_str(self.family.name()),
            _ => write!(f, "{}:{}", self.family.name(), self.index),
        }
    }
}

impl FromStr for DeviceId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, index) = text.trim().split_once(':').unwrap_or((text.trim(), "0"));
        let mut families = Family::ALL.into_iter();
        let family = families.find(|family| family.name().eq_ignore_ascii_case(name));
        match (family, index.parse()) {
            (Some(family), Ok(index)) => Ok(Self { family, index }),
            _ => Err(invalid!(
                "`{text}` is not a device: expected cpu, cuda, cuda:N, ze or ze:N"
            )),
        }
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
        if let Some(id) = DeviceId::from_environment()? {
            return Self::open(id);
        }
        if checking::is_on() {
            return Self::open(DeviceId::CPU);
        }
        match Family::ALL.iter().find_map(|family| family.devices().ok()) {
            Some(devices) => Ok(devices[0].clone()),
            None => Self::open(DeviceId::CPU),
        }
    }

    /// A CPU device of its own, with its own threads.
    pub fn open_cpu(options: CpuOptions) -> Result<Self> {
        prepare_process().map_err(|reason| DeviceId::CPU.missing(reason))?;
        let backend = with_default_floats(|| backend::open_cpu(options));
        let backend = backend.map_err(|reason| DeviceId::CPU.missing(reason))?;
        Ok(Self::new(DeviceId::CPU, backend))
    }
}
