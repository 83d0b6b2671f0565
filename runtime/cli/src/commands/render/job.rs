//! From a scene to a recorded list that draws it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zerun::raycast::{PixelFormat, Pixels, Source, Volume};
use zerun::{Buffer, CommandList, Device};
use zerun_formats::{Layout, Output, SampleType};

use super::overview::Voxels;
use super::scene::Scene;
use crate::terminal;

const MOST_PIXELS: u64 = 1 << 28;
const MOST_SAMPLES: f64 = 1e12;
/// Starting a ray for a brick takes about as long as this many samples.
const SAMPLES_PER_BRICK: f64 = 4.0;

/// A volume on the device.
#[derive(Clone)]
pub struct Field {
    buffer: Buffer,
    layout: Layout,
    is_nrrd: bool,
    files: Vec<PathBuf>,
}

impl Field {
    /// Lets `inspect` see the voxels on their way to the device.
    pub fn load<T>(
        device: &Device,
        path: &Path,
        inspect: impl FnOnce(&Voxels<'_>) -> T,
    ) -> Result<(Self, T)> {
        terminal::progress(format_args!("Reading {}", path.display()));
        let array = zerun_formats::read_volume(path)?;
        let (layout, is_nrrd) = (array.layout().clone(), array.is_nrrd());
        let files = array.files();
        let buffer = device.buffer(layout.count() * size_of::<f32>())?;
        let found = buffer.update(|values: &mut [f32]| {
            array.move_into(values)?;
            anyhow::Ok(inspect(&Voxels {
                values,
                extent: extent_of(&layout),
                components: layout.channels(),
                spacing: layout.spacing().unwrap_or([1.0; 3]),
            }))
        })??;
        let field = Self {
            buffer,
            layout,
            is_nrrd,
            files,
        };
        Ok((field, found))
    }
}

fn extent_of(layout: &Layout) -> [usize; 3] {
    [layout.width(), layout.height(), layout.depth()]
}

pub struct Job {
    pub list: CommandList,
    pub size: [u32; 2],
    /// The files that the volumes came from.
    pub inputs: Vec<PathBuf>,
    pixels: Buffer,
}

impl Job {
    /// Reads the scene's volumes, each once, after finding the mistakes that need none of them.
    pub fn of_scene(device: &Device, scene: &Scene) -> Result<Self> {
        check_pixels(scene.frame()?.drawn_size())?;
        scene.styles()?;
        let mut fields: Vec<Field> = Vec::new();
        for (index, source) in scene.source.iter().enumerate() {
            let mut earlier = scene.source.iter().zip(&fields);
            let field = match earlier.find(|(other, _)| other.file == source.file) {
                Some((_, field)) => Ok(field.clone()),
                None => Field::load(device, &source.file, |_| ()).map(|(field, ())| field),
            };
            fields.push(field.with_context(|| format!("the file of source {}", index + 1))?);
        }
        Self::new(device, scene, &fields)
    }

    /// `fields` are the scene's volumes, one for each source.
    pub fn new(device: &Device, scene: &Scene, fields: &[Field]) -> Result<Self> {
        let frame = scene.frame()?;
        let size @ [width, height] = frame.drawn_size();
        check_pixels(size)?;
        let extent = common_extent(scene, fields)?;
        let mut nrrd = fields.iter().filter(|field| field.is_nrrd);
        let given = scene.spacing.map(|spacing| spacing.0);
        let spacing = given.or_else(|| nrrd.next()?.layout.spacing());
        let volume = Volume::new(extent).spacing(spacing.unwrap_or([1.0; 3]));
        let bricks = volume.split(scene.bricks.0)?.len();
        check_work(scene, size, extent, bricks)?;

        let sources = fields.iter().zip(scene.styles()?).map(|(field, style)| {
            let components = field.layout.channels() as u32;
            Source::new(&field.buffer)
                .components(components)
                .style(style)
        });
        let pixels = device.buffer(width as usize * height as usize * 4)?;
        let picture = Pixels::new(&pixels, PixelFormat::Rgba8Straight);
        terminal::progress("Compiling");
        let mut list = device.list();
        list.raycast(picture, &volume, &sources.collect::<Vec<_>>(), &frame)?;
        let inputs = fields.iter().flat_map(|it| it.files.clone()).collect();
        Ok(Self {
            list,
            size,
            inputs,
            pixels,
        })
    }

    /// Writes the picture that the list has drawn.
    pub fn write(&self, output: &Output) -> Result<()> {
        let [width, height] = self.size.map(|side| side as usize);
        let layout = Layout::image(width, height, 4, SampleType::U8);
        let write = |bytes: &[u8]| output.write(&layout, bytes);
        Ok(self.pixels.view(write)??)
    }
}

fn common_extent(scene: &Scene, fields: &[Field]) -> Result<[u32; 3]> {
    let first = extent_of(&fields[0].layout);
    for (number, (source, field)) in (1..).zip(scene.source.iter().zip(fields)) {
        let (file, extent) = (source.file.display(), extent_of(&field.layout));
        ensure!(
            extent == first,
            "the file of source {number}, {file}, has {extent:?} voxels along x, y and z, \
             but that of source 1 has {first:?}"
        );
    }
    Ok(first.map(|side| side.try_into().unwrap_or(u32::MAX)))
}

fn check_pixels([width, height]: [u32; 2]) -> Result<()> {
    ensure!(
        u64::from(width) * u64::from(height) <= MOST_PIXELS,
        "the picture's size is {width} × {height}, which exceeds the limit of {MOST_PIXELS} \
         pixels: draw it in parts with viewport"
    );
    Ok(())
}

/// Supposes that every ray runs the length of the volume's diagonal.
fn check_work(scene: &Scene, size: [u32; 2], extent: [u32; 3], bricks: usize) -> Result<()> {
    let diagonal = extent.map(f64::from).into_iter().fold(0.0, f64::hypot);
    let sources = scene.source.iter().filter(|it| it.weight != Some(0.0));
    let per_ray = diagonal / scene.step * sources.count() as f64;
    let pixels = f64::from(size[0]) * f64::from(size[1]);
    let samples = pixels * (per_ray + SAMPLES_PER_BRICK * bricks as f64);
    ensure!(
        samples <= MOST_SAMPLES,
        "the picture may take {samples:.1e} samples, which exceeds the limit of {MOST_SAMPLES:e}: \
         raise step, lower size or bricks, or draw it in parts with viewport"
    );
    Ok(())
}
