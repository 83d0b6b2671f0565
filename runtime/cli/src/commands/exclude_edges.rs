//! `zerun exclude-edges`

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use zerun::{Device, ExcludeOptions, IdType, Labels};
use zerun_formats::{Array, Layout, Number, Output, Sample, SampleType};

use crate::options::{self, Options};
use crate::repeat::{Repeat, Timing};
use crate::terminal;

/// Remove the labelled objects that touch an edge, and renumber the rest
///
/// An object is an id: it goes wherever it occurs, connected to the edge or not. Ids of 0 and below
/// are background.
#[derive(clap::Args)]
pub struct ExcludeEdges {
    /// Labels with the axes (y, x) or (z, y, x)
    #[arg(value_name = "IN")]
    input: PathBuf,

    /// A PNG, TIFF, NPY or NRRD file
    #[arg(value_name = "OUT", value_parser = options::output_path())]
    output: PathBuf,

    /// The axes whose first and last layers are edges: any of x, y and z, or none
    #[arg(long, default_value = "xyz", value_parser = parse_axes)]
    axes: [bool; 3],

    /// Keep the surviving ids, instead of numbering them from 1
    #[arg(long)]
    keep_ids: bool,

    #[command(flatten)]
    repeat: Repeat,
}

/// What does not depend on the type of the ids.
struct Job {
    layout: Layout,
    file: Output,
    device: Device,
}

#[derive(Serialize)]
struct Report {
    kept: u32,
    removed: u32,
    #[serde(flatten)]
    timing: Option<Timing>,
}

impl ExcludeEdges {
    pub fn run(self, options: &Options) -> Result<()> {
        let file = Output::new(&self.output)?;
        terminal::progress(format_args!("Reading {}", self.input.display()));
        let array = zerun_formats::read_labels(&self.input)?;
        file.spare(&array.files()[1..])?;
        let layout = array.layout().clone();
        file.check(&layout)?;
        let job = Job {
            layout,
            file,
            device: options.open_device()?,
        };
        let report = match job.layout.sample_type() {
            SampleType::U8 => self.exclude::<u8>(job, array.into_vec()?, IdType::U8),
            SampleType::U16 => self.exclude::<u16>(job, array.into_vec()?, IdType::U16),
            SampleType::U32 => self.exclude::<u32>(job, array.into_vec()?, IdType::U32),
            SampleType::I8 | SampleType::I16 | SampleType::I32 => {
                self.exclude::<i32>(job, array.into_vec()?, IdType::I32)
            }
            _ => self.exclude(job, narrowed(array, &self.input)?, IdType::U32),
        }?;
        if (report.kept, report.removed) == (0, 1) {
            terminal::note(format_args!(
                "warning: the result is empty, because {} has only one id and that touches an \
                 edge; if it is a mask, first give each connected piece its own id",
                self.input.display()
            ));
        }
        options.print(&report)
    }

    fn exclude<T: Sample + Send + Sync>(
        &self,
        Job {
            layout,
            file,
            device,
        }: Job,
        ids: Vec<T>,
        id_type: IdType,
    ) -> Result<Report> {
        let input = device.buffer_from_vec(ids)?;
        let output = device.buffer(input.len())?;

        let extent = [layout.width(), layout.height(), layout.depth()];
        let settings = ExcludeOptions::default()
            .axes(self.axes)
            .keep_ids(self.keep_ids);
        let mut list = device.list();
        let counts = list.exclude_edges(&output, Labels::new(&input, extent, id_type), settings)?;
        let queue = device.queue()?;
        let timing = self.repeat.run(|| queue.run(&list))?;
        drop((list, input));

        terminal::progress(format_args!("Writing {}", self.output.display()));
        output.view(|ids: &[T]| file.write(&layout, ids))??;
        Ok(Report {
            kept: counts.kept()?,
            removed: counts.removed()?,
            timing,
        })
    }
}

/// Converts ids of a type that the kernels lack, and fails on one that does not fit.
fn narrowed(array: Array, path: &Path) -> Result<Vec<u32>> {
    let Some(Number::Integer(..0) | Number::Real(..0.0)) = array.statistics().min else {
        return Ok(array.into_vec()?);
    };
    let narrow = |id: f64| {
        let misfit = || format!("{}: its value {id} does not fit uint32", path.display());
        u32::from_f64(if id < 0.0 { 0.0 } else { id }).with_context(misfit)
    };
    array.into_vec()?.into_iter().map(narrow).collect()
}

/// Takes `xy`, `X,Y` and `x y` alike.
fn parse_axes(text: &str) -> Result<[bool; 3]> {
    let text = text.to_lowercase();
    if text == "none" {
        return Ok([false; 3]);
    }
    if let Some(other) = text.chars().find(|&letter| !"xyz, ".contains(letter)) {
        bail!("{other:?} is not one of x, y and z");
    }
    Ok(['x', 'y', 'z'].map(|axis| text.contains(axis)))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = if self.kept == 1 { "object" } else { "objects" };
        writeln!(f, "kept {} {noun}, removed {}", self.kept, self.removed)?;
        self.timing
            .iter()
            .try_for_each(|timing| write!(f, "{timing}"))
    }
}
