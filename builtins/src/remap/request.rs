//! What a remap is asked to compute.

use zerun_types::{Error, Result, Scalar, View};

/// How the source is sampled between the centres of its pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interpolation {
    /// The nearest pixel, bit for bit. A tie goes to the even index.
    Nearest,
    /// A blend of 2 × 2 pixels.
    #[default]
    Linear,
    /// Keys' cubic over 4 × 4 pixels, with a = −0.75.
    Cubic,
    /// A windowed sinc over 8 × 8 pixels.
    Lanczos4,
}

/// What lies outside the source. The examples extend the row `abcd`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Border {
    /// The border value: `vv|abcd|vv`.
    #[default]
    Constant,
    /// The pixel on the edge: `aa|abcd|dd`.
    Replicate,
    /// The mirror image: `ba|abcd|dc`.
    Reflect,
    /// The mirror image, without repeating the edge: `cb|abcd|cb`.
    Reflect101,
    /// The opposite side: `cd|abcd|ab`.
    Wrap,
    /// What the destination held before.
    Transparent,
}

/// How finely a position is resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// The position as the map gives it.
    Exact,
    /// The nearest multiple of 1/32 of a pixel, as in OpenCV 4.
    Grid32,
}

/// The position of each pixel of the destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Map {
    /// Pairs of `f32`.
    Pairs(View),
    /// Two planes of `f32`.
    Planes { x: View, y: View },
    /// Pairs of `i16`.
    Whole(View),
    /// Pairs of `i16`, and a plane of `u16` with 32nds of a pixel: x in bits 0 to 4, y in 5 to 9.
    FixedPoint { whole: View, fraction: View },
}

impl Map {
    pub(super) fn element_bytes(&self) -> u64 {
        match self {
            Self::Pairs(_) | Self::Planes { .. } => 4,
            Self::Whole(_) | Self::FixedPoint { .. } => 2,
        }
    }
}

/// How a position becomes a pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sampling {
    pub interpolation: Interpolation,
    pub border: Border,
    /// Channel c takes number c mod 4, as in OpenCV.
    pub border_value: [f64; 4],
    /// Without one, the precision is what OpenCV 5 would use.
    pub precision: Option<Precision>,
    /// Whether the map holds displacements.
    pub relative: bool,
}

/// One remap. Sizes are width and height in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    pub source: View,
    pub source_size: [u64; 2],
    pub destination: View,
    pub map: Map,
    /// The size of the destination and of the map.
    pub size: [u64; 2],
    pub element_type: Scalar,
    pub channels: u32,
    pub sampling: Sampling,
}

impl Request {
    pub(super) fn pixel_bytes(&self) -> u64 {
        self.element_type.bytes() * u64::from(self.channels)
    }

    /// The taps along one axis.
    pub(super) fn taps(&self) -> u64 {
        match (self.map, self.sampling.interpolation) {
            (Map::Whole(_), _) | (_, Interpolation::Nearest) => 1,
            (_, Interpolation::Linear) => 2,
            (_, Interpolation::Cubic) => 4,
            (_, Interpolation::Lanczos4) => 8,
        }
    }

    pub(super) fn is_on_grid(&self) -> bool {
        let by_default = match self.sampling.interpolation {
            Interpolation::Linear => {
                self.element_type == Scalar::I16
                    || self.channels == 2
                    || matches!(self.map, Map::FixedPoint { .. })
            }
            other => other == Interpolation::Lanczos4,
        };
        let forced = self.sampling.precision.map(|it| it == Precision::Grid32);
        self.taps() > 1 && forced.unwrap_or(by_default)
    }

    /// This remap of so few channels, which are sampled as they would be among all.
    pub(super) fn of_channels(&self, channels: u32) -> Self {
        let precision = Some(match self.is_on_grid() {
            true => Precision::Grid32,
            false => Precision::Exact,
        });
        Self {
            channels,
            sampling: Sampling {
                precision,
                ..self.sampling
            },
            ..*self
        }
    }

    /// The border value of the first four channels, as it would lie in memory.
    pub(super) fn border_pixel(&self) -> Result<[u32; 4]> {
        let values = &self.sampling.border_value[..self.channels.min(4) as usize];
        let mut pixel = [0; 4];
        for (channel, &value) in values.iter().enumerate() {
            if value.is_nan() && self.element_type != Scalar::F32 {
                let rule = "only pixels of 32-bit floats can hold that";
                return Err(Error::invalid("the border value", value, rule));
            }
            let at = channel * self.element_type.bytes() as usize;
            pixel[at / 4] |= bits_of(self.element_type, value) << (at % 4 * 8);
        }
        Ok(pixel)
    }
}

/// The bits of `value`, which for an integer type is rounded and saturated.
fn bits_of(element_type: Scalar, value: f64) -> u32 {
    let whole = value.round_ties_even();
    match element_type {
        Scalar::U8 => u32::from(whole as u8),
        Scalar::U16 => u32::from(whole as u16),
        Scalar::I16 => u32::from((whole as i16).cast_unsigned()),
        Scalar::I32 => (whole as i32).cast_unsigned(),
        Scalar::U32 => whole as u32,
        _ => (value as f32).to_bits(),
    }
}
