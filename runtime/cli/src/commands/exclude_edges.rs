//! `zerun exclude-edges`

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, bail};
use serde::Serialize;
use zerun::{Buffer, Device, ExcludeOptions, LabelCounts, LabelOptions, Labels, Scalar};
use zerun_formats::{Axis, Layout, Role, Sample};

use super::files::{FileArguments, Product, Task};
use super::ids::{Connectivity, Ids, Negatives, counted, with_id};
use crate::options::Options;
use crate::repeat::Timing;

/// Remove the labelled objects that touch an edge, and renumber the rest
///
/// An object is an id: it goes wherever it occurs, connected to the edge or not. Ids of 0 and below
/// are background. In a mask, which has only one id, each connected piece is an object, and those
/// that stay keep the mask's value. Each time point is treated alone, but an id gets the same new one
/// in all.
#[derive(clap::Args)]
#[command(
    override_usage = "zerun exclude-edges [OPTIONS] IN OUT\n       zerun exclude-edges [OPTIONS] IN... FOLDER/"
)]
pub struct ExcludeEdges {
    /// The axes whose first and last layers are edges: any of x, y and z, or none
    #[arg(long, default_value = "xyz", value_parser = parse_axes)]
    axes: [bool; 3],

    /// Keep the surviving ids, instead of numbering them from 1
    #[arg(long)]
    keep_ids: bool,

    /// Take a mask as one object, instead of as its connected pieces
    #[arg(long)]
    one_object: bool,

    /// Which neighbours in a mask touch: those that share a face, an edge or a corner
    #[arg(long, value_enum, default_value = "corners", ignore_case = true)]
    #[arg(conflicts_with = "one_object")]
    connectivity: Connectivity,

    #[command(flatten)]
    files: FileArguments,
}

#[derive(Clone, Copy, Serialize)]
struct Counts {
    kept: u64,
    removed: u64,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    total: Counts,
    /// The counts of each, if there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    time_points: Option<Vec<Counts>>,
    #[serde(flatten)]
    timing: Option<Timing>,
}

impl ExcludeEdges {
    pub fn run(self, options: &Options) -> Result<()> {
        let files = self.files.plan(Product::Edit, &[])?;
        let device = options.open_device_for(files.core_seconds())?;
        files.run(options, &device, |task| self.exclude(&device, task))
    }

    fn exclude(&self, device: &Device, task: &Task<'_>) -> Result<Report> {
        let array = task.read(Role::Labels)?;
        task.check(array.layout())?;
        let input = Ids::upload(device, array, task.input, Negatives::Background)?;
        with_id!(input.id_type, T => {
            if !self.one_object && input.buffer.view(is_mask::<T>)? {
                self.exclude_pieces::<T>(task, input)
            } else {
                self.exclude_ids::<T>(task, input)
            }
        })
    }

    fn exclude_ids<T: Sample>(&self, task: &Task<'_>, input: Ids) -> Result<Report> {
        let (device, extent) = (input.buffer.device(), input.layout.extent());
        let output = device.buffer(input.buffer.len())?;
        // An id that follows an object through time must still do so, so a series is renumbered whole.
        let renumbers_later = !self.keep_ids && input.layout.length(Axis::Time) > 1;
        let cleared = match renumbers_later {
            true => device.buffer(output.len())?,
            false => output.clone(),
        };
        let settings = ExcludeOptions::default()
            .axes(self.axes)
            .keep_ids(self.keep_ids || renumbers_later);
        let (mut list, mut counts) = (device.list(), Vec::new());
        for (to, from) in input
            .time_points(&cleared)?
            .iter()
            .zip(&input.time_points(&input.buffer)?)
        {
            counts.push(list.exclude_edges(
                to,
                Labels::new(from, extent, input.id_type),
                settings,
            )?);
        }
        if renumbers_later {
            let series = Labels::new(
                &cleared,
                [extent[0], extent[1], input.layout.planes()],
                input.id_type,
            );
            list.exclude_edges(&output, series, ExcludeOptions::default().axes([false; 3]))?;
        }
        let timing = task.run(&list)?;
        let layout = renumbered::<T>(&input, &output)?;
        drop((list, input, cleared));
        output.view(|ids: &[T]| task.write(&layout, ids))??;
        Report::new(&counts, timing)
    }

    fn exclude_pieces<T: Sample>(&self, task: &Task<'_>, mask: Ids) -> Result<Report> {
        let device = mask.buffer.device();
        if mask.id_type == Scalar::I32 {
            // To the labelling, only 0 is background.
            mask.buffer
                .update(|ids: &mut [i32]| ids.iter_mut().for_each(|id| *id = (*id).max(0)))?;
        }
        let (extent, survivors) = (mask.layout.extent(), mask.wide_buffer()?);
        let pieces = device.buffer(extent.iter().product::<usize>() * size_of::<u32>())?;
        let joining = LabelOptions::default()
            .connectivity(self.connectivity.into())
            .binary(true);
        let excluding = ExcludeOptions::default().axes(self.axes).keep_ids(true);
        let (mut list, mut counts) = (device.list(), Vec::new());
        for (to, from) in mask
            .time_points(&survivors)?
            .iter()
            .zip(&mask.time_points(&mask.buffer)?)
        {
            list.label_components(&pieces, Labels::new(from, extent, mask.id_type), joining)?;
            counts.push(list.exclude_edges(
                to,
                Labels::new(&pieces, extent, Scalar::U32),
                excluding,
            )?);
        }
        let timing = task.run(&list)?;
        drop((list, pieces));
        let clear_and_write = |values: &mut [T]| {
            survivors.view(|survivors: &[u32]| {
                let gone = values
                    .iter_mut()
                    .zip(survivors)
                    .filter(|&(_, &piece)| piece == 0);
                gone.for_each(|(value, _)| *value = T::zeroed());
            })?;
            task.write(&mask.layout, values)
        };
        mask.buffer.update(clear_and_write)??;
        Report::new(&counts, timing)
    }
}

/// Whether there is just one id above 0.
fn is_mask<T: Sample>(ids: &[T]) -> bool {
    let mut objects = ids.iter().filter(|&&id| id > T::zeroed());
    objects
        .next()
        .is_some_and(|first| objects.all(|id| id == first))
}

/// The layout of `output`, in which each survivor's name and colour follow it to its new id.
fn renumbered<T: Sample>(input: &Ids, output: &Buffer) -> Result<Layout> {
    let layout = input.layout.clone();
    if !layout.describes_ids() {
        return Ok(layout);
    }
    let survivors = input
        .buffer
        .view(|old: &[T]| output.view(|new: &[T]| new_ids(old, new)))??;
    Ok(layout.renumbered(&survivors))
}

/// The new id of each survivor.
fn new_ids<T: Sample>(old: &[T], new: &[T]) -> BTreeMap<u32, u32> {
    let (mut survivors, mut last) = (BTreeMap::new(), None);
    for (old, new) in old.iter().zip(new).filter(|&(_, &new)| new > T::zeroed()) {
        if last.replace(old) != Some(old) {
            survivors.insert(old.to_f64() as u32, new.to_f64() as u32);
        }
    }
    survivors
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

impl Report {
    fn new(counts: &[LabelCounts], timing: Option<Timing>) -> Result<Self> {
        let read = |counts: &LabelCounts| {
            let (kept, removed) = (counts.kept()?.into(), counts.removed()?.into());
            Ok(Counts { kept, removed })
        };
        let each: Vec<Counts> = counts.iter().map(read).collect::<Result<_>>()?;
        Ok(Self {
            total: Counts {
                kept: each.iter().map(|it| it.kept).sum(),
                removed: each.iter().map(|it| it.removed).sum(),
            },
            time_points: (each.len() > 1).then_some(each),
            timing,
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Counts { kept, removed } = self.total;
        write!(f, "kept {}, removed {removed}", counted(kept, "object"))?;
        if let Some(time_points) = &self.time_points {
            write!(f, ", in {} time points", time_points.len())?;
        }
        self.timing
            .iter()
            .try_for_each(|timing| write!(f, "\n{timing}"))
    }
}
