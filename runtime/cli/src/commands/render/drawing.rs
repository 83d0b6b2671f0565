//! From a scene to a recorded list that draws it.

use anyhow::{Context, Result, ensure};
use zerun::raycast::{PixelFormat, Pixels, Source};
use zerun::{Buffer, CommandList, Device};
use zerun_formats::{Format, Layout, Scalar};

use super::field::{self, Field};
use super::placement::Placement;
use super::scene::Scene;
use crate::commands::files::Task;

const MOST_PIXELS: u64 = 1 << 28;
const MOST_SAMPLES: f64 = 1e12;
/// Starting a ray for a brick takes about as long as this many samples.
const SAMPLES_PER_BRICK: f64 = 4.0;

pub struct Drawing {
    pub list: CommandList,
    pub size: [u32; 2],
    pixels: Buffer,
    is_opaque: bool,
}

impl Drawing {
    /// Reads the scene's volumes, each once, after finding the mistakes that need none of them.
    pub fn of_scene(device: &Device, task: &Task<'_>, scene: &Scene) -> Result<Self> {
        check_pixels(scene.frame()?.drawn_size())?;
        scene.styles()?;
        let mut fields: Vec<Field> = Vec::new();
        for (index, source) in scene.source.iter().enumerate() {
            let mut earlier = scene.source.iter().zip(&fields);
            let field = match earlier.find(|(other, _)| other.has_voxels_of(source)) {
                Some((_, field)) => Ok(field.clone()),
                None => field::read_source(task, source).and_then(|it| Field::upload(device, it)),
            };
            fields.push(field.with_context(|| format!("the file of source {}", index + 1))?);
        }
        Self::new(device, task, scene, &fields)
    }

    /// `fields` are the scene's volumes, one for each source.
    pub fn new(device: &Device, task: &Task<'_>, scene: &Scene, fields: &[Field]) -> Result<Self> {
        let frame = scene.frame()?;
        let size @ [width, height] = frame.drawn_size();
        check_pixels(size)?;
        let Placement { volume, orders } = Placement::of(task, scene, fields)?;
        let bricks = volume.split(scene.bricks.0)?.len();
        check_work(scene, size, volume.held().extent, bricks)?;

        let sources =
            fields
                .iter()
                .zip(scene.styles()?)
                .zip(orders)
                .map(|((field, style), order)| {
                    let source = Source::new(&field.buffer)
                        .element_type(field.element_type)
                        .components(field.layout.channels() as u32)
                        .order(order)
                        .style(style);
                    match field.layout.scale().filter(|_| scene.spacing.is_none()) {
                        Some(scale) => source.rescale(scale.slope, scale.offset),
                        None => source,
                    }
                });
        let pixels = device.buffer(width as usize * height as usize * 4)?;
        let picture = Pixels::new(&pixels, PixelFormat::Rgba8Straight);
        task.progress("Compiling");
        let mut list = device.list();
        list.raycast(picture, &volume, &sources.collect::<Vec<_>>(), &frame)?;
        let is_opaque = scene.is_opaque();
        Ok(Self {
            list,
            size,
            pixels,
            is_opaque,
        })
    }

    /// RGBA, or RGB for a JPEG of an opaque picture.
    pub fn layout(&self, format: Format) -> Layout {
        let [width, height] = self.size.map(|side| side as usize);
        let channels = if format == Format::Jpeg && self.is_opaque {
            3
        } else {
            4
        };
        Layout::image(width, height, channels, Scalar::U8)
    }

    /// Writes the picture that the list has drawn.
    pub fn write(&self, task: &Task<'_>) -> Result<()> {
        let layout = self.layout(task.output.format());
        self.pixels
            .view(|pixels: &[[u8; 4]]| match layout.channels() {
                4 => task.write(&layout, pixels.as_flattened()),
                _ => task.write(
                    &layout,
                    &pixels
                        .iter()
                        .flat_map(|&[r, g, b, _]| [r, g, b])
                        .collect::<Vec<_>>(),
                ),
            })?
    }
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
