//! Remap: each pixel of the destination is the source sampled where a map says.

use zerun_builtins::View;
use zerun_builtins::remap::{self, Map, Request, Sampling};
pub use zerun_builtins::remap::{Border, ElementType, Interpolation, Precision};

use crate::error::{Result, invalid};
use crate::{Buffer, CommandList};

/// Rows of pixels in a buffer, from its first byte on. [`Buffer::slice`] gives any other start.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Picture<'a> {
    rows: Rows<'a>,
    size: [usize; 2],
    element_type: ElementType,
    channels: usize,
}

impl<'a> Picture<'a> {
    /// A picture of one channel, with no gap between its rows. `size` is its width and height.
    pub fn new(buffer: &'a Buffer, size: [usize; 2], element_type: ElementType) -> Self {
        Self {
            rows: Rows::tight(buffer),
            size,
            element_type,
            channels: 1,
        }
    }

    /// Gives each pixel 1 to 4 interleaved channels.
    pub fn channels(self, channels: usize) -> Self {
        Self { channels, ..self }
    }

    /// Starts the rows this many bytes apart. Any number will do, and 0 means no gap.
    pub fn row_pitch(mut self, bytes: usize) -> Self {
        self.rows.pitch = bytes;
        self
    }

    fn pixel_format(&self) -> String {
        format!("{} x {:?}", self.channels, self.element_type)
    }
}

/// A map: where in the source each pixel of the destination comes from.
///
/// It has the destination's width and height. The centres of pixels lie on whole numbers.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Positions<'a> {
    form: fn(View, View) -> Map,
    planes: [Rows<'a>; 2],
    relative: bool,
}

impl<'a> Positions<'a> {
    /// An x and a y of `f32` for each pixel.
    pub fn pairs(xy: &'a Buffer) -> Self {
        Self::new(|xy, _| Map::Pairs(xy), [xy, xy])
    }

    /// One plane of `f32` for x, and one for y.
    pub fn planes(x: &'a Buffer, y: &'a Buffer) -> Self {
        Self::new(|x, y| Map::Planes { x, y }, [x, y])
    }

    /// An x and a y of `i16` for each pixel. These are always sampled as nearest.
    pub fn whole(xy: &'a Buffer) -> Self {
        Self::new(|xy, _| Map::Whole(xy), [xy, xy])
    }

    /// Pairs of `i16`, and a plane of `u16` that adds 32nds of a pixel: to x in bits 0 to 4, and to
    /// y in bits 5 to 9. OpenCV's `convertMaps` makes these.
    pub fn fixed_point(xy: &'a Buffer, fractions: &'a Buffer) -> Self {
        Self::new(
            |whole, fraction| Map::FixedPoint { whole, fraction },
            [xy, fractions],
        )
    }

    fn new(form: fn(View, View) -> Map, buffers: [&'a Buffer; 2]) -> Self {
        Self {
            form,
            planes: buffers.map(Rows::tight),
            relative: false,
        }
    }

    /// Starts the rows of the first buffer this many bytes apart. 0 means no gap.
    pub fn row_pitch(mut self, bytes: usize) -> Self {
        self.planes[0].pitch = bytes;
        self
    }

    /// The same for the plane of y, or of fractions.
    pub fn second_row_pitch(mut self, bytes: usize) -> Self {
        self.planes[1].pitch = bytes;
        self
    }

    /// Whether the map holds displacements, to which each pixel's own x and y are added.
    pub fn relative(self, relative: bool) -> Self {
        Self { relative, ..self }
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
    /// border is transparent. Integer pixels round and saturate it, and refuse NaN.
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

#[derive(Clone, Copy, Debug)]
struct Rows<'a> {
    buffer: &'a Buffer,
    pitch: usize,
}

impl<'a> Rows<'a> {
    fn tight(buffer: &'a Buffer) -> Self {
        Self { buffer, pitch: 0 }
    }

    fn view(self) -> View {
        View {
            row_pitch: self.pitch as u64,
            ..self.buffer.span().into()
        }
    }
}

impl CommandList {
    /// Sets each pixel of `destination` to `source` sampled at its position, as OpenCV's `remap`
    /// does. Both must have the same type and channels, and the destination must overlap no input.
    ///
    /// ```
    /// use zerun::{Device, ElementType, Picture, Positions, RemapOptions};
    ///
    /// # fn main() -> zerun::Result<()> {
    /// let device = Device::open_default()?;
    /// let source = device.buffer_from(&[10u8, 20, 30, 40])?;
    /// let map = device.buffer_from(&[[1f32, 0.0], [0.5, 0.5], [9.0, 9.0]])?;
    /// let destination = device.buffer(3)?;
    /// device.immediate_list()?.remap(
    ///     Picture::new(&destination, [3, 1], ElementType::U8),
    ///     Picture::new(&source, [2, 2], ElementType::U8),
    ///     Positions::pairs(&map),
    ///     RemapOptions::default().border_value([255.0; 4]),
    /// )?;
    /// assert_eq!(destination.to_vec::<u8>()?, [20, 25, 255]);
    /// # Ok(())
    /// # }
    /// ```
    pub fn remap(
        &mut self,
        destination: Picture<'_>,
        source: Picture<'_>,
        positions: Positions<'_>,
        options: RemapOptions,
    ) -> Result<()> {
        let (to, from) = (destination.pixel_format(), source.pixel_format());
        if to != from {
            return Err(invalid!(
                "the destination's pixels are {to}, but must be the source's, {from}"
            ));
        }
        let [map, second_map] = positions.planes;
        let request = Request {
            source: source.rows.view(),
            source_size: source.size.map(|side| side as u64),
            destination: destination.rows.view(),
            map: (positions.form)(map.view(), second_map.view()),
            size: destination.size.map(|side| side as u64),
            element_type: source.element_type,
            channels: source.channels.try_into().unwrap_or(u32::MAX),
            sampling: Sampling {
                relative: positions.relative,
                ..options.0
            },
        };
        let plan = remap::plan(&request, &self.traits())?;
        let reads = [source.rows.buffer, map.buffer, second_map.buffer];
        self.append_plan(plan, &reads, &[destination.rows.buffer])
    }
}
