//! Remap: each pixel of the destination is the source sampled where a map says.

use zerun_builtins::remap::{self, Map, Request, Sampling};
use zerun_types::View;

use super::array::Shape;
use crate::error::{Result, invalid};
use crate::{ArrayView, CommandList, Pitched, Scalar};

pub use zerun_builtins::remap::{Border, Interpolation, Precision};

/// Rows of pixels in a buffer.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Picture<'a> {
    rows: Pitched<'a>,
    shape: Shape,
}

impl<'a> Picture<'a> {
    /// A picture of one channel, whose `size` is its width and height. `rows` is a `&Buffer`, or a
    /// [`Pitched`] with any offset and pitch. The type is `u8`, `u16`, `i16` or `f32`, or, sampled as
    /// nearest only, `u32` or `i32`.
    pub fn new(rows: impl Into<Pitched<'a>>, size: [usize; 2], element_type: Scalar) -> Self {
        Self {
            rows: rows.into(),
            shape: Shape::new([size[0] as u64, size[1] as u64, 1], element_type, 1),
        }
    }

    /// Gives each pixel 1 to 65536 interleaved channels.
    pub fn channels(mut self, channels: usize) -> Self {
        self.shape.channels = channels as u64;
        self
    }

    fn pixel_format(&self) -> String {
        format!("{} x {:?}", self.shape.channels, self.shape.scalar)
    }

    /// The width and height. An array must be one slice, and what the picture says it is.
    fn size(&self, name: &str) -> Result<[u64; 2]> {
        let [width, height, _] = self.shape.extent;
        let extent = [width, height, 1];
        self.rows.check_shape(
            name,
            Shape {
                extent,
                ..self.shape
            },
        )?;
        Ok([width, height])
    }
}

impl<'a> From<&'a ArrayView> for Picture<'a> {
    fn from(array: &'a ArrayView) -> Self {
        Self {
            rows: array.into(),
            shape: array.shape,
        }
    }
}

/// A map: where in the source each pixel of the destination comes from.
///
/// It has the destination's width and height. The centres of pixels lie on whole numbers.
/// Each plane is a `&Buffer`, or a [`Pitched`] with any offset and pitch.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Positions<'a> {
    form: fn(View, View) -> Map,
    planes: [Pitched<'a>; 2],
    relative: bool,
}

impl<'a> Positions<'a> {
    /// An x and a y of `f32` for each pixel.
    pub fn pairs(xy: impl Into<Pitched<'a>>) -> Self {
        Self::new(|xy, _| Map::Pairs(xy), [xy.into(); 2])
    }

    /// One plane of `f32` for x, and one for y.
    pub fn planes(x: impl Into<Pitched<'a>>, y: impl Into<Pitched<'a>>) -> Self {
        Self::new(|x, y| Map::Planes { x, y }, [x.into(), y.into()])
    }

    /// An x and a y of `i16` for each pixel. These are always sampled as nearest.
    pub fn whole(xy: impl Into<Pitched<'a>>) -> Self {
        Self::new(|xy, _| Map::Whole(xy), [xy.into(); 2])
    }

    /// Pairs of `i16`, and a plane of `u16` that adds 32nds of a pixel: to x in bits 0 to 4, and to
    /// y in bits 5 to 9. OpenCV's `convertMaps` makes these.
    pub fn fixed_point(xy: impl Into<Pitched<'a>>, fractions: impl Into<Pitched<'a>>) -> Self {
        Self::new(
            |whole, fraction| Map::FixedPoint { whole, fraction },
            [xy.into(), fractions.into()],
        )
    }

    fn new(form: fn(View, View) -> Map, planes: [Pitched<'a>; 2]) -> Self {
        Self {
            form,
            planes,
            relative: false,
        }
    }

    /// Whether the map holds displacements, to which each pixel's own x and y are added.
    pub fn relative(self, relative: bool) -> Self {
        Self { relative, ..self }
    }

    fn check_shapes(&self, request: &Request) -> Result<()> {
        let elements = match request.map {
            Map::Pairs(_) => [(Scalar::F32, 2); 2],
            Map::Planes { .. } => [(Scalar::F32, 1); 2],
            Map::Whole(_) => [(Scalar::I16, 2); 2],
            Map::FixedPoint { .. } => [(Scalar::I16, 2), (Scalar::U16, 1)],
        };
        let [width, height] = request.size;
        for (plane, (scalar, channels)) in self.planes.iter().zip(elements) {
            plane.check_shape("a map", Shape::new([width, height, 1], scalar, channels))?;
        }
        Ok(())
    }
}

/// Settings for [`CommandList::remap`]. By default it is linear, with a constant border of 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct RemapOptions(Sampling);

impl RemapOptions {
    /// Samples with this filter.
    pub fn interpolation(mut self, interpolation: Interpolation) -> Self {
        self.0.interpolation = interpolation;
        self
    }

    /// Extends the source in this way.
    pub fn border(mut self, border: Border) -> Self {
        self.0.border = border;
        self
    }

    /// What a constant border holds in each channel, and what a position of NaN gives unless the
    /// border is transparent. Integer pixels round and saturate it, and refuse NaN. Channels past
    /// the fourth start again with the first number.
    pub fn border_value(mut self, channels: [f64; 4]) -> Self {
        self.0.border_value = channels;
        self
    }

    /// Forces a precision. Otherwise it is OpenCV 5's: [`Precision::Grid32`] for Lanczos4, and for
    /// linear with `i16` pixels, two channels or a fixed-point map; else [`Precision::Exact`].
    pub fn precision(mut self, precision: Precision) -> Self {
        self.0.precision = Some(precision);
        self
    }
}

impl CommandList {
    /// Sets each pixel of `destination` to `source` sampled at its position, as OpenCV's `remap`
    /// does. Both must have the same type and channels, and the destination must overlap no input.
    ///
    /// ```
    /// use zerun::{Device, Scalar, Picture, Positions, RemapOptions};
    ///
    /// # fn main() -> zerun::Result<()> {
    /// let device = Device::open_default()?;
    /// let source = device.buffer_from(&[10u8, 20, 30, 40])?;
    /// let map = device.buffer_from(&[[1f32, 0.0], [0.5, 0.5], [9.0, 9.0]])?;
    /// let destination = device.buffer(3)?;
    /// device.immediate_list()?.remap(
    ///     Picture::new(&destination, [3, 1], Scalar::U8),
    ///     Picture::new(&source, [2, 2], Scalar::U8),
    ///     Positions::pairs(&map),
    ///     RemapOptions::default().border_value([255.0; 4]),
    /// )?;
    /// assert_eq!(destination.to_vec::<u8>()?, [20, 25, 255]);
    /// # Ok(())
    /// # }
    /// ```
    pub fn remap<'a>(
        &mut self,
        destination: impl Into<Picture<'a>>,
        source: impl Into<Picture<'a>>,
        positions: Positions<'_>,
        options: RemapOptions,
    ) -> Result<()> {
        let (destination, source) = (destination.into(), source.into());
        let (to, from) = (destination.pixel_format(), source.pixel_format());
        if to != from {
            return Err(invalid!(
                "the destination's pixels are {to}, but must be the source's, {from}"
            ));
        }
        let [map, second_map] = positions.planes;
        let request = Request {
            source: source.rows.view(),
            source_size: source.size("the source")?,
            destination: destination.rows.view(),
            map: (positions.form)(map.view(), second_map.view()),
            size: destination.size("the destination")?,
            element_type: source.shape.scalar,
            channels: source.shape.channels.try_into().unwrap_or(u32::MAX),
            sampling: Sampling {
                relative: positions.relative,
                ..options.0
            },
        };
        positions.check_shapes(&request)?;
        let plan = remap::plan(&request, &self.traits())?;
        let reads = [source.rows.buffer, map.buffer, second_map.buffer];
        self.append_plan(plan, &reads, &[destination.rows.buffer])
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/remap.md")]
struct Manual;
