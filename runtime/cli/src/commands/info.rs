//! `zerun info`

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use zerun_formats::{Array, Axis, Number};

use crate::options::Options;
use crate::terminal;

/// Show a file's shape, type, spacing and range of values
#[derive(clap::Args)]
pub struct Info {
    /// A PNG, JPEG, TIFF, NPY or NRRD file
    file: PathBuf,
}

#[derive(Serialize)]
struct Report {
    shape: Vec<usize>,
    /// A letter for each axis, if the file names any.
    axes: Option<String>,
    dtype: String,
    palette: bool,
    spacing: Option<Vec<f64>>,
    unit: Option<String>,
    min: Option<serde_json::Number>,
    max: Option<serde_json::Number>,
    mean: Option<f64>,
    not_finite: usize,
}

impl Info {
    pub fn run(self, options: &Options) -> Result<()> {
        terminal::progress(format_args!("Reading {}", self.file.display()));
        options.print(&Report::of(&zerun_formats::read(&self.file)?))
    }
}

impl Report {
    fn of(array: &Array) -> Self {
        let (layout, statistics) = (array.layout(), array.statistics());
        let axes = layout.axes();
        let is_named = axes.iter().any(|&axis| axis != Axis::Unnamed);
        let is_flat = is_named && !axes.contains(&Axis::Z);
        let number = |number| match number {
            Number::Integer(value) => serde_json::Number::from_i128(value),
            Number::Real(value) => serde_json::Number::from_f64(value),
        };
        Self {
            shape: layout.shape(),
            axes: is_named.then(|| axes.into_iter().map(Axis::letter).collect()),
            dtype: layout.sample_type().to_string(),
            palette: layout.has_palette(),
            spacing: layout
                .spacing()
                .map(|xyz| xyz[..if is_flat { 2 } else { 3 }].to_vec()),
            unit: layout.unit().map(str::to_owned),
            min: statistics.min.and_then(number),
            max: statistics.max.and_then(number),
            mean: statistics.mean,
            not_finite: statistics.not_finite,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shape    {}", joined(&self.shape, " × "))?;
        if let Some(letters) = &self.axes {
            write!(f, " ({})", joined(letters.chars().map(axis_name), ", "))?;
        }
        let note = if self.palette {
            " (indices into a palette)"
        } else {
            ""
        };
        write!(f, "\ntype     {}{note}\nspacing  ", self.dtype)?;
        if let Some(spacing) = &self.spacing {
            let sizes = joined(spacing.iter().map(|&size| size as f32), " × ");
            let unit = self
                .unit
                .as_ref()
                .map_or(String::new(), |unit| format!(" {unit}"));
            writeln!(
                f,
                "{sizes}{unit} ({})",
                joined(&['x', 'y', 'z'][..spacing.len()], ", ")
            )?;
        } else {
            writeln!(f, "not given")?;
        }
        if let (Some(min), Some(max), Some(mean)) = (&self.min, &self.max, self.mean) {
            writeln!(f, "min      {min}\nmax      {max}\nmean     {mean:?}")?;
        }
        if self.not_finite > 0 {
            writeln!(
                f,
                "left out {} values that are NaN or infinite",
                self.not_finite
            )?;
        }
        Ok(())
    }
}

fn axis_name(letter: char) -> &'static str {
    match letter {
        'T' => "time",
        'Z' => "z",
        'Y' => "y",
        'X' => "x",
        'C' => "channel",
        _ => "?",
    }
}

fn joined(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(separator)
}
