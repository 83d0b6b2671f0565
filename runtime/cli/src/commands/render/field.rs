//! The part of a file that a source draws: one time point, and up to four channels.

use anyhow::{Context, Result, anyhow, ensure};
use zerun::{Buffer, Device};
use zerun_formats::{Array, Axis, AxisNames, Layout, Role, Sample, Scalar};

use super::scene::Source;
use crate::commands::files::Task;

const MOST_CHANNELS: usize = 4;

#[derive(clap::Args)]
pub struct PartArguments {
    /// The time point of a volume, counted from 0 [default: 0]
    #[arg(long, value_name = "T")]
    pub time: Option<u32>,

    /// Up to four channels of a volume, by name or counted from 0 [default: the first four]
    #[arg(
        long,
        value_name = "C[,C...]",
        value_delimiter = ',',
        alias = "channel"
    )]
    pub channels: Vec<String>,
}

impl PartArguments {
    /// A source that names the chosen part of the task's input, which has `layout`.
    pub fn source_for(&self, task: &Task<'_>, layout: &Layout) -> Result<Source> {
        let mut source = Source {
            file: task.input.to_owned(),
            time: self.time,
            ..Source::default()
        };
        let (times, channels) = (layout.length(Axis::Time), layout.channels());
        if self.time.is_none() && times > 1 {
            task.note(
                task.input,
                &format!("has {times} time points; drawing the first, as no --time is given"),
            );
            source.time = Some(0);
        }
        if !self.channels.is_empty() {
            let indices = self
                .channels
                .iter()
                .map(|it| channel_index(layout, it.trim()));
            source.channels = Some(
                indices
                    .collect::<Result<_>>()
                    .with_context(|| task.input.display().to_string())?,
            );
        } else if channels > MOST_CHANNELS {
            task.note(
                task.input,
                &format!(
                    "has {channels} channels; drawing the first four, as no --channels are given"
                ),
            );
            source.channels = Some((0..MOST_CHANNELS as u32).collect());
        }
        Ok(source)
    }
}

/// A number that is no index may be a name, such as 488.
fn channel_index(layout: &Layout, text: &str) -> Result<u32> {
    let (names, index) = (layout.channel_names(), text.parse::<u32>().ok());
    let named = names
        .iter()
        .position(|name| name.eq_ignore_ascii_case(text));
    let found = index.filter(|&it| (it as usize) < layout.channels());
    found
        .or(named.map(|it| it as u32))
        .or(index)
        .ok_or_else(|| match names {
            [] => anyhow!("its channels have no names, so give a number for {text:?}"),
            _ => anyhow!("it has no channel {text:?}, only {names:?}"),
        })
}

/// Reads the voxels that a source of a scene file names.
pub fn read_source(task: &Task<'_>, source: &Source) -> Result<Array> {
    let parse = |text: &str| {
        text.parse::<AxisNames>()
            .map_err(|fault| anyhow!("axes is {text:?}, but {fault}"))
    };
    let names = source.axes.as_deref().map(parse).transpose()?;
    task.progress(format_args!("Reading {}", source.file.display()));
    let whole = zerun_formats::read_as(&source.file, Role::Volume, names.as_ref())?;
    task.admit(&whole, false)?;
    select(whole, source)
}

pub fn select(whole: Array, source: &Source) -> Result<Array> {
    let (file, times) = (source.file.display(), whole.layout().length(Axis::Time));
    ensure!(
        source.time.is_some() || times == 1,
        "{file}: it has {times} time points; choose one with time"
    );
    let channels: Vec<usize> = match &source.channels {
        Some(chosen) => chosen.iter().map(|&index| index as usize).collect(),
        None => (0..whole.layout().channels()).collect(),
    };
    ensure!(
        (1..=MOST_CHANNELS).contains(&channels.len()),
        "{file}: a source has 1 to {MOST_CHANNELS} channels, not {}; choose them with channels",
        channels.len()
    );
    Ok(whole.select(source.time.unwrap_or(0) as usize, &channels)?)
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
