//! Remap: each pixel of the destination is the source sampled where a map says.

#[rustfmt::skip]
mod interface;
mod kernel;
mod request;
mod strategy;

use zerun_types::{Error, Region, Result, Scalar, View, check_limit, check_scalar};

use crate::{DeviceTraits, Plan};

pub use request::{Border, Interpolation, Map, Precision, Request, Sampling};
pub(crate) use strategy::VARIANTS;

/// The longest side of an image. Twice a mirrored border's period still fits an `int`.
pub const MOST_PIXELS_ON_A_SIDE: u64 = (1 << 29) - 1;

pub const MOST_CHANNELS: u32 = 1 << 16;

/// The types of channels.
pub const TYPES: &[Scalar] = {
    use Scalar::*;
    &[U8, U16, I16, U32, I32, F32]
};

/// The memory of a request, checked.
struct Regions {
    source: Region,
    destination: Region,
    map: Region,
    second_map: Option<Region>,
}

impl Regions {
    fn new(request: &Request) -> Result<Self> {
        let image = |name, view: View, pixel_bytes, [width, height]: [u64; 2]| {
            Region::new(name, view, pixel_bytes, [width, height, 1])
        };
        let plane = |name, view, pixel_bytes| image(name, view, pixel_bytes, request.size);
        let pixel_bytes = request.pixel_bytes();
        let (map, second_map) = match request.map {
            Map::Pairs(pairs) => (plane("the map", pairs, 8)?, None),
            Map::Planes { x, y } => (plane("the x map", x, 4)?, Some(plane("the y map", y, 4)?)),
            Map::Whole(pairs) => (plane("the map", pairs, 4)?, None),
            Map::FixedPoint { whole, fraction } => (
                plane("the map", whole, 4)?,
                Some(plane("the fraction map", fraction, 2)?),
            ),
        };
        Ok(Self {
            source: image(
                "the source",
                request.source,
                pixel_bytes,
                request.source_size,
            )?,
            destination: plane("the destination", request.destination, pixel_bytes)?,
            map,
            second_map,
        })
    }

    fn maps(&self) -> impl Iterator<Item = &Region> {
        std::iter::once(&self.map).chain(&self.second_map)
    }

    fn inputs(&self) -> impl Iterator<Item = &Region> {
        std::iter::once(&self.source).chain(self.maps())
    }
}

/// Checks `request` and chooses its launch.
pub fn plan(request: &Request, device: &DeviceTraits) -> Result<Plan> {
    check_shape(request)?;
    let border_pixel = request.border_pixel()?;
    let regions = Regions::new(request)?;
    for input in regions.inputs() {
        regions.destination.check_apart(input)?;
    }
    if regions.destination.is_empty() {
        return Ok(Plan::default());
    }
    let launches = if request.channels <= kernel::CHANNELS_AT_ONCE {
        let strategy = strategy::choose(request, &regions, device);
        vec![kernel::launch(request, &regions, strategy, border_pixel)]
    } else {
        kernel::launches_in_groups(request, &regions, device, border_pixel)
    };
    Ok(Plan {
        launches,
        reads: regions.inputs().map(Region::hull).collect(),
        writes: vec![regions.destination.hull()],
        ..Plan::default()
    })
}

fn check_shape(request: &Request) -> Result<()> {
    check_scalar("the type of the pixels", request.element_type, TYPES)?;
    if !(1..=MOST_CHANNELS).contains(&request.channels) {
        let rule = format!("must be from 1 to {MOST_CHANNELS}");
        return Err(Error::invalid(
            "the number of channels",
            request.channels,
            rule,
        ));
    }
    if matches!(request.element_type, Scalar::I32 | Scalar::U32) && request.taps() > 1 {
        let filter = format!("{:?}", request.sampling.interpolation);
        let rule = "32-bit integers can only be sampled as nearest";
        return Err(Error::invalid("the interpolation", filter, rule));
    }
    if let [width @ 0, height] | [width, height @ 0] = request.source_size {
        let size = format!("{width} x {height}");
        return Err(Error::invalid(
            "the size of the source",
            size,
            "must not be empty",
        ));
    }
    for (image, size) in [
        ("source", request.source_size),
        ("destination", request.size),
    ] {
        for (side, pixels) in ["width", "height"].into_iter().zip(size) {
            check_limit(
                format_args!("the {side} of the {image}"),
                pixels,
                MOST_PIXELS_ON_A_SIDE,
            )?;
        }
    }
    Ok(())
}
