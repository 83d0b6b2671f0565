//! The options that say how a position becomes a pixel.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use zerun::RemapOptions;
use zerun_formats::Layout;

use crate::options::WrongCall;

#[derive(clap::Args)]
#[command(next_help_heading = "Sampling")]
pub struct SamplingArguments {
    /// The filter; labels need nearest [default: linear; nearest for a segmentation, or for
    /// an int16 map without fractions]
    #[arg(long, value_enum, ignore_case = true)]
    interpolation: Option<Interpolation>,

    /// What lies outside the picture [default: constant, or transparent with --onto]
    #[arg(long, value_enum, ignore_case = true)]
    border: Option<Border>,

    /// The constant border: one number, or one for each channel; nan suits floats [default: 0]
    #[arg(
        long,
        value_name = "V[,V...]",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    #[arg(value_parser = |text: &str| text.trim().parse::<f64>())]
    border_value: Vec<f64>,

    /// What shows through a transparent border [default: zeros]
    #[arg(long, value_name = "FILE", conflicts_with = "border_value")]
    pub onto: Option<PathBuf>,

    /// Use positions as they are, or round them to 1/32 of a pixel [default: as OpenCV 5 does]
    #[arg(long, value_enum, ignore_case = true)]
    precision: Option<Precision>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Interpolation {
    Nearest,
    Linear,
    Cubic,
    Lanczos4,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Border {
    Constant,
    Replicate,
    Reflect,
    Reflect101,
    Wrap,
    Transparent,
}

#[derive(Clone, Copy, ValueEnum)]
enum Precision {
    Exact,
    Grid32,
}

impl SamplingArguments {
    pub fn check(&self) -> Result<()> {
        let fault = "--onto shows only through --border transparent";
        ensure!(
            self.onto.is_none() || self.is_transparent(),
            WrongCall(fault.into())
        );
        Ok(())
    }

    fn border(&self) -> Border {
        let fallback = if self.onto.is_some() {
            Border::Transparent
        } else {
            Border::Constant
        };
        self.border.unwrap_or(fallback)
    }

    pub fn is_transparent(&self) -> bool {
        self.border() == Border::Transparent
    }

    /// Labels default to nearest: interpolating between two ids gives an unrelated id.
    fn interpolation(&self, picture: &Layout) -> Interpolation {
        self.interpolation.unwrap_or(match picture.holds_ids() {
            true => Interpolation::Nearest,
            false => Interpolation::Linear,
        })
    }

    pub fn is_nearest(&self, picture: &Layout) -> bool {
        self.interpolation(picture) == Interpolation::Nearest
    }

    pub fn asks_for_blending(&self) -> bool {
        self.interpolation
            .is_some_and(|it| it != Interpolation::Nearest)
    }

    /// Whether the output may hold colours that the source lacks, even under the nearest filter.
    pub fn adds_colours(&self) -> bool {
        self.onto.is_some() || !self.border_value.is_empty()
    }

    pub fn options(&self, picture: &Layout) -> Result<RemapOptions> {
        let stored = |value| picture.scale().map_or(value, |scale| scale.stored(value));
        let options = RemapOptions::default()
            .border_value(self.border_value(picture.channels())?.map(stored))
            .interpolation(match self.interpolation(picture) {
                Interpolation::Nearest => zerun::Interpolation::Nearest,
                Interpolation::Linear => zerun::Interpolation::Linear,
                Interpolation::Cubic => zerun::Interpolation::Cubic,
                Interpolation::Lanczos4 => zerun::Interpolation::Lanczos4,
            })
            .border(match self.border() {
                Border::Constant => zerun::Border::Constant,
                Border::Replicate => zerun::Border::Replicate,
                Border::Reflect => zerun::Border::Reflect,
                Border::Reflect101 => zerun::Border::Reflect101,
                Border::Wrap => zerun::Border::Wrap,
                Border::Transparent => zerun::Border::Transparent,
            });
        Ok(match self.precision {
            Some(Precision::Exact) => options.precision(zerun::Precision::Exact),
            Some(Precision::Grid32) => options.precision(zerun::Precision::Grid32),
            None => options,
        })
    }

    fn border_value(&self, channels: usize) -> Result<[f64; 4], WrongCall> {
        match self.border_value[..] {
            [] => Ok([0.0; 4]),
            [value] => Ok([value; 4]),
            ref values if values.len() == channels && channels <= 4 => {
                Ok(std::array::from_fn(|channel| values[channel % channels]))
            }
            ref values => Err(WrongCall(format!(
                "--border-value has {} numbers, but the picture has {channels} channel(s); give \
                 one number, or one for each of up to 4 channels",
                values.len()
            ))),
        }
    }
}
