//! `zerun label`

use std::fmt;

use anyhow::Result;
use serde::Serialize;
use zerun::{Device, LabelOptions, Labels};
use zerun_formats::{Role, Scalar};

use super::files::{FileArguments, Product, Task};
use super::ids::{Connectivity, Ids, Negatives, counted};
use crate::options::Options;
use crate::repeat::Timing;

/// Give each connected piece of a mask its own id
///
/// 0 is background, and neighbours of equal value are one piece. Pieces are numbered from 1 in the
/// order of their first voxels, in each time point alone.
#[derive(clap::Args)]
#[command(
    override_usage = "zerun label [OPTIONS] IN OUT\n       zerun label [OPTIONS] IN... FOLDER/"
)]
pub struct Label {
    /// Which neighbours touch: those that share a face, an edge or a corner
    #[arg(long, value_enum, default_value = "corners", ignore_case = true)]
    connectivity: Connectivity,

    /// Join neighbours that are not 0, whatever their values
    #[arg(long)]
    binary: bool,

    #[command(flatten)]
    files: FileArguments,
}

#[derive(Serialize)]
struct Report {
    pieces: u64,
    /// The pieces of each, if there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    time_points: Option<Vec<u32>>,
    dtype: String,
    #[serde(flatten)]
    timing: Option<Timing>,
}

impl Label {
    pub fn run(self, options: &Options) -> Result<()> {
        let files = self.files.plan(Product::Derived, &[])?;
        let device = options.open_device_for(files.core_seconds())?;
        files.run(options, &device, |task| self.label(&device, task))
    }

    fn label(&self, device: &Device, task: &Task<'_>) -> Result<Report> {
        let array = task.read(Role::Labels)?;
        task.check(&array.layout().clone().with_new_ids(Scalar::U16))?;
        let input = Ids::upload(device, array, task.input, Negatives::Objects)?;
        let output = input.wide_buffer()?;

        let settings = LabelOptions::default()
            .connectivity(self.connectivity.into())
            .binary(self.binary);
        let (mut list, mut counts) = (device.list(), Vec::new());
        for (to, from) in input
            .time_points(&output)?
            .iter()
            .zip(&input.time_points(&input.buffer)?)
        {
            let labels = Labels::new(from, input.layout.extent(), input.id_type);
            counts.push(list.label_components(to, labels, settings)?);
        }
        let timing = task.run(&list)?;
        let counts: Vec<u32> = counts
            .iter()
            .map(|count| count.get())
            .collect::<Result<_, _>>()?;
        drop((list, input.buffer));

        let is_few = counts.iter().all(|&count| count <= u16::MAX.into());
        let layout = input
            .layout
            .with_new_ids(if is_few { Scalar::U16 } else { Scalar::U32 });
        output.view(|ids: &[u32]| task.write(&layout, ids))??;
        Ok(Report {
            pieces: counts.iter().copied().map(u64::from).sum(),
            time_points: (counts.len() > 1).then_some(counts),
            dtype: layout.sample_type().to_string(),
            timing,
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "found {}", counted(self.pieces, "piece"))?;
        if let Some(time_points) = &self.time_points {
            write!(f, " in {} time points", time_points.len())?;
        }
        self.timing
            .iter()
            .try_for_each(|timing| write!(f, "\n{timing}"))
    }
}
