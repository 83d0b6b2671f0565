//! The picture of a scene, from the files of its sources to the output.

use anyhow::{Context, Result};
use zerun::{Buffer, CommandList, Device};
use zerun_formats::{Format, Layout, Scalar};
use zerun_imaging::{Drawing, Field, Scene, Source};

use crate::commands::files::Task;

pub struct Picture {
    pub list: CommandList,
    pub size: [u32; 2],
    pixels: Buffer,
    is_opaque: bool,
}

impl Picture {
    /// Reads the scene's volumes, each once, after finding the mistakes that need none of them.
    pub fn of_scene(device: &Device, task: &Task<'_>, scene: &Scene) -> Result<Self> {
        Drawing::size_of(scene)?;
        let mut fields: Vec<Field> = Vec::new();
        for (index, source) in scene.source.iter().enumerate() {
            let mut earlier = scene.source.iter().zip(&fields);
            let field = match earlier.find(|(other, _)| other.has_voxels_of(source)) {
                Some((_, field)) => Ok(field.clone()),
                None => read_field(device, task, source),
            };
            fields.push(field.with_context(|| format!("the file of source {}", index + 1))?);
        }
        Self::new(device, task, scene, fields)
    }

    /// `fields` are the scene's volumes, one for each source.
    pub fn new(
        device: &Device,
        task: &Task<'_>,
        scene: &Scene,
        fields: Vec<Field>,
    ) -> Result<Self> {
        let drawing = Drawing::new(scene, fields)?;
        for remark in drawing.remarks() {
            task.note(task.input, remark);
        }
        let size @ [width, height] = drawing.size();
        let pixels = device.buffer(width as usize * height as usize * 4)?;
        task.progress("Compiling");
        let mut list = device.list();
        drawing.append_to(&mut list, &pixels, 0..height)?;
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

fn read_field(device: &Device, task: &Task<'_>, source: &Source) -> Result<Field> {
    task.progress(format_args!("Reading {}", source.file.display()));
    let whole = source.read()?;
    task.admit(&whole, false)?;
    Field::upload(device, source.select(whole)?)
}
