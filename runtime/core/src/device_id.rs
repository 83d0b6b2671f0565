//! The names of devices.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result, invalid};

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
}

/// A device's name: `cpu`, `cuda:N` or `ze:N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeviceId {
    pub family: Family,
    pub index: usize,
}

impl DeviceId {
    pub const CPU: Self = Self::new(Family::Cpu, 0);

    pub(crate) const fn new(family: Family, index: usize) -> Self {
        Self { family, index }
    }

    pub(crate) fn missing(self, reason: impl Into<String>) -> Error {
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
