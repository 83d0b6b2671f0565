//! The part of a file that a source draws: one time point, and up to four channels.

use anyhow::{Result, anyhow, ensure};
use zerun::{Buffer, Device};
use zerun_formats::{Array, Axis, AxisNames, Layout, Role, Sample, Scalar};

use crate::scene::Source;

pub const MOST_CHANNELS: usize = 4;

impl Source {
    /// Reads the whole file.
    pub fn read(&self) -> Result<Array> {
        let parse = |text: &str| {
            text.parse::<AxisNames>()
                .map_err(|fault| anyhow!("axes is {text:?}, but {fault}"))
        };
        let names = self.axes.as_deref().map(parse).transpose()?;
        Ok(zerun_formats::read_as(
            &self.file,
            Role::Volume,
            names.as_ref(),
        )?)
    }

    /// The part of `whole` that it draws.
    pub fn select(&self, whole: Array) -> Result<Array> {
        let (file, times) = (self.file.display(), whole.layout().length(Axis::Time));
        ensure!(
            self.time.is_some() || times == 1,
            "{file}: it has {times} time points; choose one with time"
        );
        let channels: Vec<usize> = match &self.channels {
            Some(chosen) => chosen.iter().map(|&index| index as usize).collect(),
            None => (0..whole.layout().channels()).collect(),
        };
        ensure!(
            (1..=MOST_CHANNELS).contains(&channels.len()),
            "{file}: a source has 1 to {MOST_CHANNELS} channels, not {}; choose them with channels",
            channels.len()
        );
        Ok(whole.select(self.time.unwrap_or(0) as usize, &channels)?)
    }
}

/// A volume on the device, in the type of its file if the raycaster reads that.
#[derive(Clone)]
pub struct Field {
    pub buffer: Buffer,
    pub element_type: Scalar,
    pub layout: Layout,
}

impl Field {
    pub fn upload(device: &Device, array: Array) -> Result<Self> {
        match array.layout().sample_type() {
            Scalar::U8 => Self::upload_as::<u8>(device, array),
            Scalar::U16 => Self::upload_as::<u16>(device, array),
            Scalar::I8 | Scalar::I16 => Self::upload_as::<i16>(device, array),
            Scalar::U32 => Self::upload_as::<u32>(device, array),
            Scalar::I32 => Self::upload_as::<i32>(device, array),
            _ => Self::upload_as::<f32>(device, array),
        }
    }

    fn upload_as<T: Sample + Send + Sync>(device: &Device, array: Array) -> Result<Self> {
        Ok(Self {
            layout: array.layout().clone(),
            element_type: T::TYPE,
            buffer: device.buffer_from_vec(array.into_vec::<T>()?)?,
        })
    }
}
