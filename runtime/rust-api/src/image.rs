//! Images, their formats, and samplers.

use std::fmt;

use spirv::{ImageChannelDataType as Type, ImageChannelOrder as Order, SamplerAddressingMode};
use zerun_core::{Access, ImageKind, ImageRegion, ImageShape, Usage, Use};

use crate::Device;
use crate::error::{Error, Result, invalid};

/// The type of one channel of a texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "named after Rust's types")]
pub enum Channel {
    U8,
    U16,
    U32,
    I8,
    I16,
    I32,
    F16,
    F32,
    /// A `u8` that kernels see as 0 to 1.
    Unorm8,
    /// A `u16` that kernels see as 0 to 1.
    Unorm16,
    /// An `i8` that kernels see as −1 to 1.
    Snorm8,
    /// An `i16` that kernels see as −1 to 1.
    Snorm16,
}

impl Channel {
    fn type_and_bytes(self) -> (Type, u32) {
        match self {
            Self::U8 => (Type::UnsignedInt8, 1),
            Self::U16 => (Type::UnsignedInt16, 2),
            Self::U32 => (Type::UnsignedInt32, 4),
            Self::I8 => (Type::SignedInt8, 1),
            Self::I16 => (Type::SignedInt16, 2),
            Self::I32 => (Type::SignedInt32, 4),
            Self::F16 => (Type::HalfFloat, 2),
            Self::F32 => (Type::Float, 4),
            Self::Unorm8 => (Type::UnormInt8, 1),
            Self::Unorm16 => (Type::UnormInt16, 2),
            Self::Snorm8 => (Type::SnormInt8, 1),
            Self::Snorm16 => (Type::SnormInt16, 2),
        }
    }
}

/// What a texel holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageFormat {
    channel: Channel,
    channels: u32,
}

impl ImageFormat {
    /// Texels of 1 to 4 channels. Three channels, of 8 or 16 bits, take the room of four in the
    /// image, and copies from a buffer set the fourth to zero.
    pub const fn new(channel: Channel, channels: u32) -> Self {
        Self { channel, channels }
    }

    /// The type of each channel.
    pub fn channel(self) -> Channel {
        self.channel
    }

    /// How many channels a texel has.
    pub fn channels(self) -> u32 {
        self.channels
    }

    /// The size of a texel in a buffer.
    pub fn texel_bytes(self) -> usize {
        self.channel.type_and_bytes().1 as usize * self.channels as usize
    }

    fn stored(self) -> Result<zerun_core::ImageFormat> {
        let (channel_type, bytes) = self.channel.type_and_bytes();
        let order = match self.channels {
            1 => Order::R,
            2 => Order::RG,
            3 if bytes == 4 => {
                let text = "an image cannot have three channels of 32 bits; use four";
                return Err(Error::Unsupported(text.into()));
            }
            3 | 4 => Order::RGBA,
            other => return Err(invalid!("a texel has 1 to 4 channels, not {other}")),
        };
        Ok(zerun_core::ImageFormat {
            channel_order: order as u32,
            channel_type: channel_type as u32,
            texel_bytes: bytes * self.channels.next_power_of_two(),
        })
    }
}

/// Texels in a layout of the device's choice. Clones share them.
#[derive(Clone)]
pub struct Image {
    pub(crate) core: zerun_core::Image,
    format: ImageFormat,
    usage: Usage,
}

impl Device {
    /// A 1D, 2D or 3D image of `[width]`, `[width, height]` or `[width, height, depth]` texels,
    /// whose contents are unspecified.
    pub fn image(&self, format: ImageFormat, extent: &[u32]) -> Result<Image> {
        let (kind, extent) = match *extent {
            [width] => (ImageKind::D1, [width, 1, 1]),
            [width, height] => (ImageKind::D2, [width, height, 1]),
            [width, height, depth] => (ImageKind::D3, [width, height, depth]),
            _ => {
                return Err(invalid!(
                    "the extent is {extent:?}, but an image has 1 to 3 axes"
                ));
            }
        };
        let shape = ImageShape {
            kind,
            extent,
            format: format.stored()?,
        };
        let core = zerun_core::Image::new(&self.core, shape)?;
        let usage = Usage::new(());
        Ok(Image {
            core,
            format,
            usage,
        })
    }
}

impl Image {
    /// What its texels hold.
    pub fn format(&self) -> ImageFormat {
        self.format
    }

    /// Width, height and depth; 1 on an axis that it lacks.
    pub fn extent(&self) -> [u32; 3] {
        self.core.shape().extent
    }

    /// What the engine's image copies take.
    pub(crate) fn region(&self, origin: [u32; 3], extent: [u32; 3]) -> ImageRegion<'_> {
        ImageRegion {
            image: &self.core,
            origin,
            extent,
            packed: self.format.channels == 3,
        }
    }

    pub(crate) fn to(&self, access: Access) -> Use {
        self.usage.to(access)
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} texels of {:?}", self.extent(), self.format)
    }
}

/// What a sampler reads outside an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Addressing {
    /// The nearest texel of the edge.
    #[default]
    ClampToEdge,
    /// Zero.
    ClampToBorder,
    /// The image again. Coordinates must be normalized.
    Repeat,
    /// The image's mirror image. Coordinates must be normalized.
    Mirror,
}

/// How a kernel samples an image. By default it takes the nearest texel, at coordinates in texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Sampler {
    addressing: Addressing,
    normalized: bool,
    linear: bool,
}

impl Sampler {
    /// Sets what it reads outside the image.
    pub fn addressing(self, addressing: Addressing) -> Self {
        Self { addressing, ..self }
    }

    /// Makes coordinates run from 0 to 1 across the image.
    pub fn normalized(self, normalized: bool) -> Self {
        Self { normalized, ..self }
    }

    /// Blends neighbouring texels.
    pub fn linear(self, linear: bool) -> Self {
        Self { linear, ..self }
    }

    pub(crate) fn to_core(self) -> zerun_core::Sampler {
        let addressing = match self.addressing {
            Addressing::ClampToEdge => SamplerAddressingMode::ClampToEdge,
            Addressing::ClampToBorder => SamplerAddressingMode::Clamp,
            Addressing::Repeat => SamplerAddressingMode::Repeat,
            Addressing::Mirror => SamplerAddressingMode::RepeatMirrored,
        };
        zerun_core::Sampler {
            addressing: addressing as u32,
            normalized: self.normalized,
            linear: self.linear,
        }
    }
}
