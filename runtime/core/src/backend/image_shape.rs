//! The kind, extent and format of an image.

use super::ImageLimits;
use crate::error::{Result, invalid, unsupported};

/// What a texel holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageFormat {
    /// A value of SPIR-V's Image Channel Order.
    pub channel_order: u32,
    /// A value of SPIR-V's Image Channel Data Type.
    pub channel_type: u32,
    /// 1, 2, 4, 8 or 16.
    pub texel_bytes: u32,
}

impl ImageFormat {
    /// The unsigned integers as which the builtins see texels of this size.
    pub fn raw(texel_bytes: u32) -> Self {
        use spirv::ImageChannelDataType::{UnsignedInt8, UnsignedInt16, UnsignedInt32};
        use spirv::ImageChannelOrder::{R, RG, RGBA};
        let (order, channel) = match texel_bytes {
            1 => (R, UnsignedInt8),
            2 => (R, UnsignedInt16),
            4 => (R, UnsignedInt32),
            8 => (RG, UnsignedInt32),
            _ => (RGBA, UnsignedInt32),
        };
        Self {
            channel_order: order as u32,
            channel_type: channel as u32,
            texel_bytes,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    D1,
    D1Array,
    D2,
    D2Array,
    D3,
}

/// All that describes an image but its contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageShape {
    pub kind: ImageKind,
    /// Width, height, and depth or number of layers (of a 1D array too); 1 on an unused axis.
    pub extent: [u32; 3],
    pub format: ImageFormat,
}

impl ImageShape {
    pub(crate) fn check(&self, limits: &ImageLimits) -> Result<()> {
        let Self { kind, extent, .. } = *self;
        let most = match kind {
            ImageKind::D1 => [limits.side_1d, 1, 1],
            ImageKind::D1Array => [limits.side_1d, 1, limits.layers],
            ImageKind::D2 => [limits.side_2d, limits.side_2d, 1],
            ImageKind::D2Array => [limits.side_2d, limits.side_2d, limits.layers],
            ImageKind::D3 => [limits.side_3d; 3],
        };
        if (0..3).any(|axis| !(1..=most[axis]).contains(&extent[axis])) {
            return Err(invalid!(
                "the image's extent is {extent:?}, but must be from 1 to {most:?}"
            ));
        }
        match self.format.texel_bytes {
            1 | 2 | 4 | 8 | 16 => Ok(()),
            bytes => Err(unsupported!("texels of {bytes} bytes are not supported")),
        }
    }
}
