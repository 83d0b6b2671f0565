//! `zerun info`

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use zerun_formats::{Array, Axis, Number};

use super::files::AxesArgument;
use crate::options::Options;
use crate::terminal;

/// Show a file's shape, type, spacing and range of values
#[derive(clap::Args)]
pub struct Info {
    /// A PNG, JPEG, TIFF, NPY, NRRD or NIfTI file
    file: PathBuf,

    #[command(flatten)]
    axes: AxesArgument,
}

#[derive(Serialize)]
struct Report {
    shape: Vec<usize>,
    /// A letter for each axis, if the file names any.
    axes: Option<String>,
    dtype: String,
    palette: bool,
    spacing: Option<Vec<Option<f64>>>,
    unit: Option<String>,
    #[serde(flatten)]
    details: Details,
    min: Option<serde_json::Number>,
    max: Option<serde_json::Number>,
    mean: Option<f64>,
    not_finite: usize,
}

/// What only some files say.
#[derive(Serialize)]
struct Details {
    /// Of each axis, where they cannot be converted to one.
    #[serde(skip_serializing_if = "Option::is_none")]
    units: Option<Vec<Option<String>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    directions: Option<Vec<Option<[f64; 3]>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    space: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<[f64; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_step: Option<TimeStep>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dpi: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scale: Option<Scale>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    channel_names: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    segments: BTreeMap<u32, Vec<String>>,
}

#[derive(Serialize)]
struct TimeStep {
    length: f64,
    unit: Option<String>,
}

#[derive(Serialize)]
struct Scale {
    slope: f64,
    offset: f64,
    unit: Option<String>,
}

impl Info {
    pub fn run(self, options: &Options) -> Result<()> {
        terminal::progress(format_args!("Reading {}", self.file.display()));
        let mut array = zerun_formats::read(&self.file)?;
        if let Some(names) = &self.axes.input_axes {
            array = array.with_axes(names)?;
        }
        options.print(&Report::of(&array))
    }
}

impl Report {
    fn of(array: &Array) -> Self {
        let (layout, statistics) = (array.layout(), array.statistics());
        let (axes, geometry) = (layout.axes(), layout.geometry());
        let is_named = axes.iter().any(|&axis| axis != Axis::Unnamed);
        let in_space = if is_named && !layout.has(Axis::Z) {
            2
        } else {
            3
        };
        let number = |number| match number {
            Number::Integer(value) => serde_json::Number::from_i128(value),
            Number::Real(value) => serde_json::Number::from_f64(value),
        };
        let spacing = geometry.spacing()[..in_space].to_vec();
        Self {
            shape: layout.shape(),
            axes: is_named.then(|| Axis::letters(&axes)),
            dtype: layout.sample_type().to_string(),
            palette: layout.has_palette(),
            spacing: spacing.iter().any(Option::is_some).then_some(spacing),
            unit: geometry.unit().map(str::to_owned),
            details: Details::of(array, in_space),
            min: statistics.min.and_then(number),
            max: statistics.max.and_then(number),
            mean: statistics.mean,
            not_finite: statistics.not_finite,
        }
    }
}

impl Details {
    fn of(array: &Array, in_space: usize) -> Self {
        let layout = array.layout();
        let geometry = layout.geometry();
        let units = &geometry.units()[..in_space];
        let differ = units
            .iter()
            .flatten()
            .any(|&unit| Some(unit) != geometry.unit());
        let mut segments: BTreeMap<u32, Vec<String>> = BTreeMap::new();
        for (id, name) in layout.segment_names() {
            segments.entry(id).or_default().push(name.to_owned());
        }
        let directions = geometry
            .directions()
            .map(|steps| steps.map(|it| Some(it?.to_array())));
        Self {
            units: differ.then(|| units.iter().map(|it| it.map(str::to_owned)).collect()),
            directions: directions.map(|steps| steps[..in_space].to_vec()),
            space: geometry.is_anatomical().then_some("LPS"),
            origin: geometry.origin().map(Into::into),
            time_step: layout.time_step().map(|it| TimeStep {
                length: it.length,
                unit: it.unit.clone(),
            }),
            dpi: layout.dots_per_inch(),
            scale: layout.scale().map(|it| Scale {
                slope: it.slope,
                offset: it.offset,
                unit: it.unit.clone(),
            }),
            channel_names: layout.channel_names().to_vec(),
            segments,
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
            let units = self.details.units.as_ref();
            let size = |(axis, size): (usize, &Option<f64>)| match size {
                Some(size) => format!(
                    "{}{}",
                    *size as f32,
                    suffix(units.and_then(|it| it[axis].as_ref()))
                ),
                None => "?".into(),
            };
            let sizes = joined(spacing.iter().enumerate().map(size), " × ");
            let unit = suffix(self.unit.as_ref().filter(|_| units.is_none()));
            writeln!(
                f,
                "{sizes}{unit} ({})",
                joined(&['x', 'y', 'z'][..spacing.len()], ", ")
            )?;
        } else {
            writeln!(f, "not given")?;
        }
        self.details.fmt(f)?;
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

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let vector = |parts: [f64; 3]| format!("({})", joined(parts.map(|it| it as f32), ", "));
        let space = self
            .space
            .map_or(String::new(), |name| format!(" in {name}"));
        if let Some(directions) = &self.directions {
            let steps = directions
                .iter()
                .map(|step| step.map_or("?".into(), vector));
            writeln!(f, "steps    {}{space}", joined(steps, " "))?;
        }
        if let Some(origin) = self.origin {
            writeln!(f, "origin   {}{space}", vector(origin))?;
        }
        if let Some(TimeStep { length, unit }) = &self.time_step {
            writeln!(f, "time     every {length}{}", suffix(unit.as_ref()))?;
        }
        if let Some(dots) = self.dpi {
            writeln!(f, "dpi      {}", joined(dots.map(|it| it as f32), " × "))?;
        }
        if let Some(Scale {
            slope,
            offset,
            unit,
        }) = &self.scale
        {
            writeln!(
                f,
                "values   stored × {slope} + {offset}{}",
                suffix(unit.as_ref())
            )?;
        }
        if !self.channel_names.is_empty() {
            writeln!(
                f,
                "channels {}",
                joined(self.channel_names.iter().map(|it| it.escape_debug()), ", ")
            )?;
        }
        for (id, names) in &self.segments {
            writeln!(
                f,
                "id {id:<5} {}",
                joined(names.iter().map(|it| it.escape_debug()), ", ")
            )?;
        }
        Ok(())
    }
}

fn suffix(unit: Option<&String>) -> String {
    unit.map_or(String::new(), |unit| format!(" {unit}"))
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
