//! Copies between a buffer and the caller's image.

use level_zero_sys::*;
use zerun_builtins::Plan;
use zerun_builtins::copy::{self, ImageBox};
use zerun_core::ImageFormat;

use super::descriptor::{Descriptor, Head, Pitched, required};
use super::handle::{Job, check_handle};
use crate::api::Format;
use crate::api::image::shape_of;
use crate::error::{Result, ensure};

#[repr(C)]
struct ImageCopy {
    head: Head,
    image: ze_image_handle_t,
    image_desc: *const ze_image_desc_t,
    origin: [u32; 3],
    extent: [u32; 3],
    buffer: Pitched,
    three_channels: ze_bool_t,
}

impl Descriptor for ImageCopy {
    const NUMBER: u32 = 2;
}

appends! {
    fn zerunAppendCopyToImage(job, desc: *const ImageCopy) {
        ImageCopy::at(desc, "desc")?.plan(job, true)?
    }

    fn zerunAppendCopyFromImage(job, desc: *const ImageCopy) {
        ImageCopy::at(desc, "desc")?.plan(job, false)?
    }
}

impl ImageCopy {
    /// # Safety
    /// As for [`Descriptor::at`].
    unsafe fn plan(&self, job: &mut Job<'_>, to_image: bool) -> Result<Plan> {
        check_handle(self.image, "hImage")?;
        // SAFETY: the caller's promise.
        let created = unsafe { required(self.image_desc, "pImageDesc") }?;
        let (shape, format) = shape_of(created)?;
        let is_raw = format.odd_swizzle.is_none()
            && !format.is_padded
            && format.core == ImageFormat::raw(format.core.texel_bytes);
        // SAFETY: the caller vouches for the image and its description.
        unsafe { job.use_image(self.image, shape, is_raw) };
        let texels = ImageBox {
            image: copy::ImageShape {
                extent: shape.extent,
                texel_bytes: self.texel_bytes(&format, created.format.layout)?,
                pitched: false,
            },
            origin: self.origin,
            extent: self.extent,
        };
        let buffer = job.view(self.buffer, "buffer")?;
        Ok(match to_image {
            true => copy::buffer_to_image(job.traits(), &texels, buffer)?,
            false => copy::image_to_buffer(job.traits(), buffer, &texels)?,
        })
    }

    /// The size of a texel in the buffer.
    fn texel_bytes(&self, format: &Format, layout: ze_image_format_layout_t) -> Result<u32> {
        let stored_bytes = format.core.texel_bytes;
        if !format.is_padded && self.three_channels == 0 {
            return Ok(stored_bytes);
        }
        let of_four = [
            ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8,
            ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16,
        ];
        ensure!(
            format.is_padded || of_four.contains(&layout),
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "threeChannels needs the layout 8_8_8_8 or 16_16_16_16, but the image's is {layout}"
        );
        Ok(stored_bytes / 4 * 3)
    }
}
