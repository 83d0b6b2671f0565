//! Level Zero's layouts, types and swizzles as SPIR-V's channel orders and data types.

use level_zero_sys::*;
use spirv::{ImageChannelDataType as Type, ImageChannelOrder as Order};
use zerun_core::ImageFormat;

use crate::error::{Result, refusal};

/// The orders that kernels can use, each with where red, green, blue and alpha come from: a stored
/// channel (`RGBA`) or a constant. The first for a number of channels is the plain one.
const ORDERS: [(u32, &str, Order); 12] = [
    (1, "R001", Order::R),
    (1, "D000", Order::Depth),
    (1, "000R", Order::A),
    (1, "RRRR", Order::Intensity),
    (1, "RRR1", Order::Luminance),
    (2, "RG01", Order::RG),
    (2, "R00G", Order::RA),
    (3, "RGB1", Order::RGB),
    (4, "RGBA", Order::RGBA),
    (4, "BGRA", Order::BGRA),
    (4, "GBAR", Order::ARGB),
    (4, "ABGR", Order::ABGR),
];

pub(crate) struct Format {
    pub core: ImageFormat,
    /// Three channels are stored as four, and are packed in the program's memory.
    pub is_padded: bool,
    /// A swizzle that is no channel order. It matters to kernels only, not to copies.
    pub odd_swizzle: Option<String>,
}

impl Format {
    pub fn new(format: &ze_image_format_t) -> Result<Self> {
        let (channels, channel_type, texel_bytes) = texel(format).ok_or_else(|| {
            refusal!(
                ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT,
                "zerun has no images of layout {} and type {}",
                format.layout,
                format.type_
            )
        })?;
        let swizzle = swizzle(format, channels);
        let fits = |sources: &str| {
            let mut pairs = swizzle.chars().zip(sources.chars());
            pairs.all(|(wanted, source)| wanted == source || wanted == 'X')
        };
        let orders = || ORDERS.iter().filter(|(count, ..)| *count == channels);
        let exact = orders().find(|(_, sources, _)| fits(sources));
        let order = exact
            .or(orders().next())
            .map_or(Order::R, |(.., order)| *order);
        let core = ImageFormat {
            channel_order: order as u32,
            channel_type: channel_type as u32,
            texel_bytes: texel_bytes.next_power_of_two(),
        };
        Ok(Self {
            core,
            is_padded: !texel_bytes.is_power_of_two(),
            odd_swizzle: exact.is_none().then_some(swizzle),
        })
    }
}

/// Four letters, in which a channel that the layout lacks has become the constant it reads as.
fn swizzle(format: &ze_image_format_t, channels: u32) -> String {
    let letter = |swizzle: u32| {
        let letters = if swizzle < channels {
            "RGBA"
        } else {
            "000101XD"
        };
        letters.chars().nth(swizzle as usize).unwrap_or('?')
    };
    [format.x, format.y, format.z, format.w]
        .map(letter)
        .iter()
        .collect()
}

/// The number of channels, their type, and the size of them all.
fn texel(format: &ze_image_format_t) -> Option<(u32, Type, u32)> {
    let (channels, bytes) = match format.layout {
        ZE_IMAGE_FORMAT_LAYOUT_8 => (1, 1),
        ZE_IMAGE_FORMAT_LAYOUT_8_8 => (2, 1),
        ZE_IMAGE_FORMAT_LAYOUT_8_8_8 => (3, 1),
        ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8 => (4, 1),
        ZE_IMAGE_FORMAT_LAYOUT_16 => (1, 2),
        ZE_IMAGE_FORMAT_LAYOUT_16_16 => (2, 2),
        ZE_IMAGE_FORMAT_LAYOUT_16_16_16 => (3, 2),
        ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16 => (4, 2),
        ZE_IMAGE_FORMAT_LAYOUT_32 => (1, 4),
        ZE_IMAGE_FORMAT_LAYOUT_32_32 => (2, 4),
        ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32 => (4, 4),
        ZE_IMAGE_FORMAT_LAYOUT_5_6_5 if format.type_ == ZE_IMAGE_FORMAT_TYPE_UNORM => {
            return Some((3, Type::UnormShort565, 2));
        }
        _ => return None,
    };
    let channel_type = match (format.type_, bytes) {
        (ZE_IMAGE_FORMAT_TYPE_UINT, 1) => Type::UnsignedInt8,
        (ZE_IMAGE_FORMAT_TYPE_UINT, 2) => Type::UnsignedInt16,
        (ZE_IMAGE_FORMAT_TYPE_UINT, 4) => Type::UnsignedInt32,
        (ZE_IMAGE_FORMAT_TYPE_SINT, 1) => Type::SignedInt8,
        (ZE_IMAGE_FORMAT_TYPE_SINT, 2) => Type::SignedInt16,
        (ZE_IMAGE_FORMAT_TYPE_SINT, 4) => Type::SignedInt32,
        (ZE_IMAGE_FORMAT_TYPE_UNORM, 1) => Type::UnormInt8,
        (ZE_IMAGE_FORMAT_TYPE_UNORM, 2) => Type::UnormInt16,
        (ZE_IMAGE_FORMAT_TYPE_SNORM, 1) => Type::SnormInt8,
        (ZE_IMAGE_FORMAT_TYPE_SNORM, 2) => Type::SnormInt16,
        (ZE_IMAGE_FORMAT_TYPE_FLOAT, 2) => Type::HalfFloat,
        (ZE_IMAGE_FORMAT_TYPE_FLOAT, 4) => Type::Float,
        _ => return None,
    };
    Some((channels, channel_type, channels * bytes))
}
