//! Pixels in memory, and the joining of several bricks' pictures.

use bytemuck::Zeroable;
use zerun_types::{Error, Region, Result, View, check_limit};

use super::frame::{check_background, check_size};
use super::{MOST_NAMED, interface, launch_over, named};
use crate::registry::kernel_module;
use crate::{Argument, DeviceTraits, KernelModule, Launch, Plan, Variant};

static MODULE: KernelModule = kernel_module!("raycast_composite");

pub(super) static COMPOSITE: Variant = Variant {
    operation: "composite",
    name: "composite",
    module: &MODULE,
    entry_point: "raycast_composite",
    chosen_when: "always",
};

const MOST_LAYERS: u64 = 1 << 20;

/// How a pixel is stored. Red comes first, and there is no gamma.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PixelFormat {
    /// Four f32, premultiplied: the form in which pictures are composited.
    RgbaF32,
    /// Four bytes, premultiplied.
    Rgba8,
    /// Four bytes, not premultiplied, as in a PNG file.
    Rgba8Straight,
}

impl PixelFormat {
    /// The size of one pixel.
    pub fn bytes(self) -> u64 {
        match self {
            Self::RgbaF32 => 16,
            Self::Rgba8 | Self::Rgba8Straight => 4,
        }
    }
}

/// Where a picture goes. The view starts at the first pixel of the viewport.
#[derive(Clone, Copy, Debug)]
pub struct Pixels {
    pub view: View,
    pub format: PixelFormat,
}

impl Pixels {
    pub(super) fn region(&self, name: &'static str, [width, height]: [u32; 2]) -> Result<Region> {
        let extent = [width.into(), height.into(), 1];
        let region = Region::new(name, self.view, self.format.bytes(), extent)?;
        region.check_alignment(4)?;
        Ok(region)
    }

    fn as_layer(&self, size: [u32; 2], output: &Region) -> Result<Region> {
        if self.format != PixelFormat::RgbaF32 {
            let format = format!("{:?}", self.format);
            return Err(Error::invalid("a layer", format, "must be RgbaF32"));
        }
        let layer = self.region("a layer", size)?;
        output.check_apart(&layer)?;
        Ok(layer)
    }
}

impl interface::Target {
    pub(super) fn new(
        format: PixelFormat,
        size: [u32; 2],
        row_pitch_bytes: u64,
        background: [f32; 4],
    ) -> Self {
        Self {
            background,
            size: size.map(u32::cast_signed),
            row_pitch_bytes,
            format: match format {
                PixelFormat::RgbaF32 => interface::RGBA_F32,
                PixelFormat::Rgba8 => interface::RGBA8,
                PixelFormat::Rgba8Straight => interface::RGBA8_STRAIGHT,
            },
            padding: [0; 3],
        }
    }
}

/// Joins `layers` of f32 pixels, given front to back, over a premultiplied background.
pub fn composite(
    device: &DeviceTraits,
    size: [u32; 2],
    layers: &[Pixels],
    background: [f32; 4],
    picture: Pixels,
) -> Result<Plan> {
    check_size(size)?;
    check_background(background)?;
    check_limit("the number of layers", layers.len() as u64, MOST_LAYERS)?;
    let output = picture.region("the picture", size)?;
    let regions = layers.iter().map(|layer| layer.as_layer(size, &output));
    let regions = regions.collect::<Result<Vec<_>>>()?;
    let mut plan = Plan {
        reads: regions.iter().map(Region::hull).collect(),
        writes: vec![output.hull()],
        ..Plan::default()
    };
    // All launches but the last leave what they have joined in scratch memory.
    let launch_count = regions.len().div_ceil(MOST_NAMED).max(1);
    let joined_pitch = u64::from(size[0]) * PixelFormat::RgbaF32.bytes();
    let joined = match launch_count {
        1 => Argument::Table(0),
        _ => Argument::Scratch(plan.add_scratch(joined_pitch * u64::from(size[1]))),
    };
    let mut batches = regions.chunks(MOST_NAMED);
    for index in 0..launch_count {
        let batch = batches.next().unwrap_or_default();
        let (pixels, target) = if index + 1 < launch_count {
            let target = interface::Target::new(PixelFormat::RgbaF32, size, joined_pitch, [0.0; 4]);
            (joined.clone(), target)
        } else {
            let target =
                interface::Target::new(picture.format, size, output.row_pitch(), background);
            (Argument::Pointer(output.start()), target)
        };
        let place = |layer: &Region| interface::Layer {
            address: layer.start().0,
            row_pitch_bytes: layer.row_pitch(),
        };
        // Tables must not be empty, since the kernel takes their address.
        let places: Vec<_> = batch
            .iter()
            .map(place)
            .chain([Zeroable::zeroed()])
            .collect();
        let mut arguments = vec![
            pixels,
            Argument::Table(plan.add_table(&places).into()),
            Argument::value(batch.len() as u32),
            joined.clone(),
            Argument::value(u32::from(index > 0)),
            Argument::value(target),
        ];
        arguments.extend(named(batch.iter().copied()));
        plan.launches.push(Launch {
            traffic_bytes: output.bytes() + batch.iter().map(Region::bytes).sum::<u64>(),
            ..launch_over(device, &COMPOSITE, [size[0], size[1], 1], arguments)
        });
    }
    Ok(plan)
}
