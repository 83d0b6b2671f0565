//! `zerun remap`

mod affine;
mod camera;
mod field;
mod maps;
mod sampling;

use std::fmt;

use anyhow::{Result, bail, ensure};
use serde::Serialize;
use zerun::{Buffer, Device, Picture};
use zerun_formats::{Array, Format, Layout, Role, Sample, Scalar};

use super::files::{FileArguments, Product, Task};
use crate::options::Options;
use crate::repeat::Timing;
use crate::terminal;
use maps::{Map, MapArguments, Maps};
use sampling::SamplingArguments;

/// Warp a picture: take each pixel from where a map says, or undo a lens's distortion
///
/// The picture holds uint8, uint16, int16 or float32, or any integers under the nearest filter, in
/// any number of channels. Each plane of a stack is mapped alike. The output gets the map's size.
#[derive(clap::Args)]
#[command(
    override_usage = "zerun remap [OPTIONS] IN OUT <MAP>\n       zerun remap [OPTIONS] IN... FOLDER/ <MAP>"
)]
pub struct Remap {
    #[command(flatten)]
    files: FileArguments,

    #[command(flatten)]
    map: MapArguments,

    #[command(flatten)]
    sampling: SamplingArguments,
}

#[derive(Serialize)]
struct Report {
    shape: Vec<usize>,
    dtype: String,
    #[serde(flatten)]
    timing: Option<Timing>,
}

impl Remap {
    pub fn run(self, options: &Options) -> Result<()> {
        self.sampling.check()?;
        let files = self.files.plan(Product::Edit, &self.map.files())?;
        let device = options.open_device_for(files.core_seconds())?;
        let maps = self.map.load(&device)?;
        if maps.have_whole_pixels() && self.sampling.asks_for_blending() {
            terminal::note("warning: an int16 map without --map-fraction is sampled as nearest");
        }
        files.run(options, &device, |task| self.remap(&device, &maps, task))
    }

    fn remap(&self, device: &Device, maps: &Maps<'_>, task: &Task<'_>) -> Result<Report> {
        let mut source = task.read(Role::Image)?;
        let map = maps.for_picture(source.layout())?;
        let copies_pixels = self.sampling.is_nearest(source.layout()) || map.has_whole_pixels();
        // Under a palette of the file's own, the indices may well be labels.
        let holds_indices = match task.output.format() {
            Format::Png => true,
            Format::Jpeg => false,
            _ => source.layout().has_own_palette(),
        };
        if !(copies_pixels && holds_indices) || self.sampling.adds_colours() {
            source = source.expand_palette()?;
        }
        let remapper = Remapper {
            device,
            task,
            map: &map,
            sampling: &self.sampling,
        };
        use Scalar::*;
        match (source.layout().sample_type(), copies_pixels) {
            (U8, _) => remapper.run::<u8>(source),
            (U16, _) => remapper.run::<u16>(source),
            (I16, _) | (I8, true) => remapper.run::<i16>(source),
            (F32, _) => remapper.run::<f32>(source),
            (I32 | I64, true) => remapper.run::<i32>(source),
            (U32 | U64, true) => remapper.run::<u32>(source),
            (other, _) => bail!(
                "{}: it holds {other}, but remap takes uint8, uint16, int16 or float32, and other \
                 integers with --interpolation nearest",
                task.input.display()
            ),
        }
    }
}

/// What does not depend on the type of the pixels.
struct Remapper<'a> {
    device: &'a Device,
    task: &'a Task<'a>,
    map: &'a Map,
    sampling: &'a SamplingArguments,
}

impl Remapper<'_> {
    fn run<T: Sample + Send + Sync>(&self, source: Array) -> Result<Report> {
        let element_type = T::TYPE;
        let Self {
            device,
            task,
            map,
            sampling,
        } = *self;
        let before = source.layout().clone();
        let layout = before.clone().resampled(map.size, &map.resampling);
        let settings = sampling.options(&layout)?;
        task.check(&layout)?;
        let source = device.buffer_from_vec(source.into_vec::<T>()?)?;
        let destination = device.buffer(layout.count() * size_of::<T>())?;

        let mut list = device.list();
        if sampling.is_transparent() {
            // Each run starts from the backdrop, not from what the run before it drew.
            list.copy(&destination, &self.backdrop::<T>(&layout)?)?;
        }
        for plane in 0..layout.planes() {
            let [to, from] =
                [(&destination, &layout), (&source, &before)].map(|(buffer, layout)| {
                    let rows = buffer
                        .pitched(0)
                        .offset(buffer.len() / layout.planes() * plane);
                    Picture::new(rows, [layout.width(), layout.height()], element_type)
                        .channels(layout.channels())
                });
            list.remap(to, from, map.positions(), settings)?;
        }
        let timing = task.run(&list)?;
        drop((list, source));

        destination.view(|samples: &[T]| task.write(&layout, samples))??;
        let [had_spacing, has_spacing] =
            [&before, &layout].map(|it| it.geometry().spacing()[0].is_some());
        if had_spacing && !has_spacing {
            let remark = "has no spacing along x and y, as the map bends or shears the pixels";
            task.note(task.output.path(), remark);
        }
        Ok(Report {
            shape: layout.shape(),
            dtype: layout.sample_type().to_string(),
            timing,
        })
    }

    fn backdrop<T: Sample + Send + Sync>(&self, output: &Layout) -> Result<Buffer> {
        let Some(path) = &self.sampling.onto else {
            return Ok(self.device.buffer(output.count() * size_of::<T>())?);
        };
        let backdrop = self
            .task
            .read_like_input(path, Role::Image)?
            .expand_palette()?;
        let (found, wanted) = (describe(backdrop.layout()), describe(output));
        ensure!(
            found == wanted,
            "{}: it is {found}, but the output is {wanted}",
            path.display()
        );
        Ok(self.device.buffer_from_vec(backdrop.into_vec::<T>()?)?)
    }
}

/// What a backdrop must share with the output.
fn describe(layout: &Layout) -> String {
    let planes = match layout.planes() {
        1 => String::new(),
        count => format!("{count} planes of "),
    };
    let scale = layout
        .scale()
        .map(|it| format!(", times {} plus {}", it.slope, it.offset));
    let (width, height, channels) = (layout.width(), layout.height(), layout.channels());
    format!(
        "{planes}{width} x {height} pixels of {channels} x {}{}",
        layout.sample_type(),
        scale.unwrap_or_default()
    )
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.timing
            .iter()
            .try_for_each(|timing| write!(f, "{timing}"))
    }
}
