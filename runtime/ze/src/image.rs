//! Image formats, and views of an image in another format.

use level_zero_sys::*;

use crate::{Handle, Result, Session, call};

pub type ImageHandle = Handle<_ze_image_handle_t>;

/// A format whose 1, 2 or 4 channels are in order. Those that it lacks read as 0, and alpha as 1.
/// With any other swizzle, Intel's driver tells a kernel no channel order.
pub fn plain_format(
    layout: ze_image_format_layout_t,
    channels: u32,
    channel_type: ze_image_format_type_t,
) -> ze_image_format_t {
    let stored_or = |channel, constant| {
        if channel < channels {
            channel
        } else {
            constant
        }
    };
    ze_image_format_t {
        layout,
        type_: channel_type,
        x: ZE_IMAGE_FORMAT_SWIZZLE_R,
        y: stored_or(ZE_IMAGE_FORMAT_SWIZZLE_G, ZE_IMAGE_FORMAT_SWIZZLE_0),
        z: stored_or(ZE_IMAGE_FORMAT_SWIZZLE_B, ZE_IMAGE_FORMAT_SWIZZLE_0),
        w: stored_or(ZE_IMAGE_FORMAT_SWIZZLE_A, ZE_IMAGE_FORMAT_SWIZZLE_1),
    }
}

/// The unsigned integers as which the builtins see texels of 1, 2, 4, 8 or 16 bytes.
pub fn raw_format(texel_bytes: u32) -> ze_image_format_t {
    let (layout, channels) = match texel_bytes {
        1 => (ZE_IMAGE_FORMAT_LAYOUT_8, 1),
        2 => (ZE_IMAGE_FORMAT_LAYOUT_16, 1),
        4 => (ZE_IMAGE_FORMAT_LAYOUT_32, 1),
        8 => (ZE_IMAGE_FORMAT_LAYOUT_32_32, 2),
        _ => (ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32, 4),
    };
    plain_format(layout, channels, ZE_IMAGE_FORMAT_TYPE_UINT)
}

/// # Safety
/// The image is of this session, and it and the session outlive the view.
pub unsafe fn create_view(
    session: &Session,
    image: ze_image_handle_t,
    wanted: &ze_image_desc_t,
) -> Result<ImageHandle> {
    let (context, device) = (session.context(), session.device());
    // SAFETY: the handles, the descriptor and the result are live.
    Handle::create(Loader::zeImageDestroy, |view| unsafe {
        match call!(zeImageViewCreateExt(context, device, wanted, image, view)) {
            // Loaders and drivers before 1.5 have it under its experimental name only.
            Err(error) if error.is_missing_function() => {
                call!(zeImageViewCreateExp(context, device, wanted, image, view))
            }
            result => result,
        }
    })
}
