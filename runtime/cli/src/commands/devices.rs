//! `zerun devices`

use std::fmt;

use anyhow::Result;
use serde::Serialize;
use zerun::{Device, DeviceKind};
use zerun_profile::table;

use crate::options::Options;

/// List the devices, and say why a back end has none
#[derive(clap::Args)]
pub struct Devices;

/// In JSON, only the devices that can be opened.
#[derive(Default, Serialize)]
#[serde(transparent)]
struct Report {
    devices: Vec<Entry>,
    #[serde(skip)]
    absent: Vec<(DeviceKind, String)>,
}

#[derive(Serialize)]
struct Entry {
    id: String,
    name: String,
    description: String,
    memory_bytes: u64,
    compute_units: u32,
    images: bool,
    fp64: bool,
    /// Whether a command with the same options and environment would use it.
    default: bool,
}

impl Devices {
    pub fn run(self, options: &Options) -> Result<()> {
        let chosen = options.open_device().ok();
        let entry = |device: Device| Entry {
            id: device.id(),
            name: device.name().to_owned(),
            description: device.description().to_owned(),
            memory_bytes: device.memory_bytes(),
            compute_units: device.compute_units(),
            images: device.has_images(),
            fp64: device.has_fp64(),
            default: Some(device) == chosen,
        };
        let mut report = Report::default();
        for &kind in DeviceKind::ALL {
            match kind.devices() {
                Ok(devices) => report.devices.extend(devices.into_iter().map(entry)),
                Err(zerun::Error::NoDevice { reason, .. }) => report.absent.push((kind, reason)),
                Err(other) => return Err(other.into()),
            }
        }
        options.print(&report)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let present = self.devices.iter().map(|device| {
            let Entry {
                id,
                name,
                description,
                ..
            } = device;
            let gibibytes = device.memory_bytes as f64 / f64::from(1 << 30);
            let mark = if device.default { " (default)" } else { "" };
            [
                id.clone(),
                format!("{name}: {description}, {gibibytes:.0} GiB{mark}"),
            ]
        });
        let absent = self.absent.iter();
        let absent = absent.map(|(kind, reason)| [kind.to_string(), format!("none: {reason}")]);
        f.write_str(&table(2, present.chain(absent)))
    }
}
