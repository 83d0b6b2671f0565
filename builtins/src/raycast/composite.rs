//! Pixels in memory, and the joining of several bricks' pictures.

use super::frame::{check_background, check_size};
use super::launch_over;
use super::layout::{self, add_table};
use crate::error::{Error, Result, check_limit};
use crate::registry::kernel_module;
use crate::{Argument, DeviceTraits, KernelModule, Launch, Plan, Region, Variant, View};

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
}

impl layout::Target {
    pub(super) fn new(
        format: PixelFormat,
        size: [u32; 2],
        row_pitch_bytes: u64,
        background: [f32; 4],
    ) -> Self {
        Self {
            background,
            size,
            row_pitch_bytes,
            format: format as u32,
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
    let mut plan = Plan::default();
    let mut places = Vec::new();
    let mut traffic_bytes = output.bytes();
    for layer in layers {
        if layer.format != PixelFormat::RgbaF32 {
            let format = format!("{:?}", layer.format);
            return Err(Error::invalid("a layer", format, "must be RgbaF32"));
        }
        let layer = layer.region("a layer", size)?;
        output.check_apart(&layer)?;
        places.push([layer.start().0, layer.row_pitch()]);
        plan.reads.push(layer.hull());
        traffic_bytes += layer.bytes();
    }
    // Tables must not be empty, since the kernel takes their address.
    places.push([0; 2]);
    let target = layout::Target::new(picture.format, size, output.row_pitch(), background);
    let arguments = vec![
        Argument::Pointer(output.start()),
        Argument::Table(add_table(&mut plan, &places).into()),
        Argument::value(layers.len() as u32),
        Argument::value(target),
    ];
    plan.launches.push(Launch {
        traffic_bytes,
        ..launch_over(device, &COMPOSITE, [size[0], size[1], 1], arguments)
    });
    plan.writes.push(output.hull());
    Ok(plan)
}
