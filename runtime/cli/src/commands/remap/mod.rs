//! `zerun remap`

mod camera;
mod maps;
mod sampling;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::Serialize;
use zerun::{Buffer, Device, ElementType, Picture};
use zerun_formats::{Array, Format, Layout, Output, Sample, SampleType};

use crate::options::{self, Options};
use crate::repeat::{Repeat, Timing};
use crate::terminal;
use maps::{Map, MapArguments};
use sampling::SamplingArguments;

/// Warp a picture: take each pixel from where a map says, or undo a lens's distortion
#[derive(clap::Args)]
pub struct Remap {
    /// A picture of uint8, uint16, int16 or float32, with 1 to 4 channels
    #[arg(value_name = "IN")]
    input: PathBuf,

    /// A PNG, TIFF, NPY or NRRD file, which gets the size of the map
    #[arg(value_name = "OUT", value_parser = options::output_path())]
    output: PathBuf,

    #[command(flatten)]
    repeat: Repeat,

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
        let file = Output::new(&self.output)?;
        file.spare(&self.map.files())?;
        let source = read_picture(&self.input)?;
        file.spare(&source.files()[1..])?;
        let device = options.open_device()?;
        let map = self.map.load(&device, size_of_picture(source.layout()))?;

        let copies_pixels = self.sampling.is_nearest() || map.has_whole_pixels();
        let keeps_palette =
            copies_pixels && !self.sampling.adds_colours() && file.format() == Format::Png;
        let source = if keeps_palette {
            source
        } else {
            source.expand_palette()?
        };
        let job = Job { device, map, file };
        let report = match source.layout().sample_type() {
            SampleType::U8 => self.remap::<u8>(job, source, ElementType::U8),
            SampleType::U16 => self.remap::<u16>(job, source, ElementType::U16),
            SampleType::I16 => self.remap::<i16>(job, source, ElementType::I16),
            SampleType::F32 => self.remap::<f32>(job, source, ElementType::F32),
            other => bail!(
                "{}: it holds {other}, but remap takes uint8, uint16, int16 or float32",
                self.input.display()
            ),
        }?;
        options.print(&report)
    }

    fn remap<T: Sample>(
        &self,
        Job { device, map, file }: Job,
        source: Array,
        element_type: ElementType,
    ) -> Result<Report> {
        let source_size = size_of_picture(source.layout());
        let layout = source.layout().clone().resized(map.size[0], map.size[1]);
        let settings = self.sampling.options(layout.channels())?;
        file.check(&layout)?;
        let source = upload::<T>(&device, source)?;
        let destination = device.buffer(layout.count() * size_of::<T>())?;

        let mut list = device.list();
        if self.sampling.is_transparent() {
            // Each run starts from the backdrop, not from what the run before it drew.
            list.copy(&destination, &self.backdrop::<T>(&device, &layout)?)?;
        }
        let picture =
            |buffer, size| Picture::new(buffer, size, element_type).channels(layout.channels());
        let (to, from) = (
            picture(&destination, map.size),
            picture(&source, source_size),
        );
        list.remap(to, from, map.positions(), settings)?;
        let queue = device.queue()?;
        let timing = self.repeat.run(|| queue.run(&list))?;
        drop((list, source, map));

        terminal::progress(format_args!("Writing {}", self.output.display()));
        destination.view(|samples: &[T]| file.write(&layout, samples))??;
        Ok(Report {
            shape: layout.shape(),
            dtype: layout.sample_type().to_string(),
            timing,
        })
    }

    fn backdrop<T: Sample>(&self, device: &Device, output: &Layout) -> Result<Buffer> {
        let Some(path) = &self.sampling.onto else {
            return Ok(device.buffer(output.count() * size_of::<T>())?);
        };
        let backdrop = read_picture(path)?.expand_palette()?;
        let (found, wanted) = (describe(backdrop.layout()), describe(output));
        ensure!(
            found == wanted,
            "{}: it is {found}, but the output is {wanted}",
            path.display()
        );
        upload::<T>(device, backdrop)
    }
}

/// What does not depend on the type of the pixels.
struct Job {
    device: Device,
    map: Map,
    file: Output,
}

fn read_picture(path: &Path) -> Result<Array> {
    terminal::progress(format_args!("Reading {}", path.display()));
    Ok(zerun_formats::read_image(path)?)
}

fn upload<T: Sample>(device: &Device, array: Array) -> Result<Buffer> {
    let buffer = device.buffer(array.layout().count() * size_of::<T>())?;
    buffer.update(|samples: &mut [T]| array.move_into(samples))??;
    Ok(buffer)
}

fn size_of_picture(layout: &Layout) -> [usize; 2] {
    [layout.width(), layout.height()]
}

fn describe(layout: &Layout) -> String {
    let [width, height] = size_of_picture(layout);
    format!(
        "{width} x {height} pixels of {} x {}",
        layout.channels(),
        layout.sample_type()
    )
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.timing
            .iter()
            .try_for_each(|timing| write!(f, "{timing}"))
    }
}
