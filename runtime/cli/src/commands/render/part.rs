//! The options that choose a time point and channels of a volume.

use anyhow::{Context, Result, anyhow};
use zerun_formats::{Axis, Layout};
use zerun_imaging::{MOST_CHANNELS, Source};

use crate::commands::files::Task;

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
