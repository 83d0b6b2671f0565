//! From a scene and its volumes to the commands that draw it.

use std::ops::Range;

use anyhow::{Result, ensure};
use zerun::raycast::{Frame, PixelFormat, Pixels, Source, Style, Viewport};
use zerun::{Buffer, CommandList};

use crate::field::Field;
use crate::placement::Placement;
use crate::scene::Scene;

const MOST_PIXELS: u64 = 1 << 28;
const MOST_SAMPLES: f64 = 1e12;
/// Starting a ray for a brick takes about as long as this many samples.
const SAMPLES_PER_BRICK: f64 = 4.0;

pub struct Drawing {
    frame: Frame,
    /// Of the drawn part, in the whole picture.
    corner: [u32; 2],
    placement: Placement,
    fields: Vec<Field>,
    styles: Vec<Style>,
    /// Whether a file's slope and offset apply.
    rescales: bool,
    most_samples_per_pixel: f64,
}

impl Drawing {
    /// The width and height that are drawn, after finding the mistakes that need no volume.
    pub fn size_of(scene: &Scene) -> Result<[u32; 2]> {
        let size @ [width, height] = scene.frame()?.drawn_size();
        ensure!(
            u64::from(width) * u64::from(height) <= MOST_PIXELS,
            "the picture's size is {width} × {height}, which exceeds the limit of {MOST_PIXELS} \
             pixels: draw it in parts with viewport"
        );
        scene.styles()?;
        Ok(size)
    }

    /// `fields` are the scene's volumes, one for each source.
    pub fn new(scene: &Scene, fields: Vec<Field>) -> Result<Self> {
        let [width, height] = Self::size_of(scene)?;
        ensure!(
            fields.len() == scene.source.len(),
            "each source needs a volume"
        );
        let placement = Placement::of(scene, &fields)?;
        let bricks = placement.volume.split(scene.bricks.0)?.len();
        let most_samples_per_pixel = most_samples(scene, placement.volume.held().extent, bricks);
        let samples = f64::from(width) * f64::from(height) * most_samples_per_pixel;
        ensure!(
            samples <= MOST_SAMPLES,
            "the picture may take {samples:.1e} samples, which exceeds the limit of \
             {MOST_SAMPLES:e}: raise step, lower size or bricks, or draw it in parts with viewport"
        );
        Ok(Self {
            frame: scene.frame()?,
            corner: scene.viewport.map_or([0; 2], |it| [it.0[0], it.0[1]]),
            placement,
            fields,
            styles: scene.styles()?,
            rescales: scene.spacing.is_none(),
            most_samples_per_pixel,
        })
    }

    pub fn size(&self) -> [u32; 2] {
        self.frame.drawn_size()
    }

    /// What the scene does that its author may not want. Each follows the scene's name.
    pub fn remarks(&self) -> &[&'static str] {
        &self.placement.remarks
    }

    pub fn most_samples_per_row(&self) -> f64 {
        f64::from(self.size()[0]) * self.most_samples_per_pixel
    }

    /// Appends the commands that draw `rows` of the picture to the start of `pixels`, as RGBA.
    pub fn append_to(
        &self,
        list: &mut CommandList,
        pixels: &Buffer,
        rows: Range<u32>,
    ) -> Result<()> {
        let parts = self
            .fields
            .iter()
            .zip(&self.styles)
            .zip(&self.placement.orders);
        let sources = parts.map(|((field, style), &order)| {
            let source = Source::new(&field.buffer)
                .element_type(field.element_type)
                .components(field.layout.channels() as u32)
                .order(order)
                .style(style.clone());
            match field.layout.scale().filter(|_| self.rescales) {
                Some(scale) => source.rescale(scale.slope, scale.offset),
                None => source,
            }
        });
        let band = self.frame.clone().viewport(Viewport {
            corner: [self.corner[0], self.corner[1] + rows.start],
            size: [self.size()[0], rows.end - rows.start],
        });
        let picture = Pixels::new(pixels, PixelFormat::Rgba8Straight);
        let sources: Vec<_> = sources.collect();
        Ok(list.raycast(picture, &self.placement.volume, &sources, &band)?)
    }
}

/// Of a ray that runs the length of the volume's diagonal.
fn most_samples(scene: &Scene, extent: [u32; 3], bricks: usize) -> f64 {
    let diagonal = extent.map(f64::from).into_iter().fold(0.0, f64::hypot);
    let sources = scene.source.iter().filter(|it| it.weight != Some(0.0));
    diagonal / scene.step * sources.count() as f64 + SAMPLES_PER_BRICK * bricks as f64
}
