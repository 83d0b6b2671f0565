//! Copies to, from and between the caller's images.

use level_zero_sys::*;
use zerun_builtins::Plan;
use zerun_builtins::copy::{self, ImageBox, ImageShape};
use zerun_ze::raw_format;

use crate::call::{Call, Image};
use crate::descriptor::{Descriptor, check_extent, required};
use crate::error::{Result, ensure, refusal};
use crate::handle::check_handle;
use crate::header::{ImageCopyDesc, ImagePlaceDesc, ImageToImageDesc};

impl Descriptor for ImageCopyDesc {}

impl Descriptor for ImageToImageDesc {}

appends! {
    fn zerunAppendCopyToImage(call, desc: *const ImageCopyDesc) {
        let desc = ImageCopyDesc::at(desc, "desc")?;
        let texels = desc.texels(call)?;
        copy::buffer_to_image(call.traits(), &texels, call.view(desc.buffer, "buffer")?)?
    }

    fn zerunAppendCopyFromImage(call, desc: *const ImageCopyDesc) {
        let desc = ImageCopyDesc::at(desc, "desc")?;
        let texels = desc.texels(call)?;
        copy::image_to_buffer(call.traits(), call.view(desc.buffer, "buffer")?, &texels)?
    }

    fn zerunAppendImageToImage(call, desc: *const ImageToImageDesc) {
        ImageToImageDesc::at(desc, "desc")?.plan(call)?
    }
}

impl ImageCopyDesc {
    /// # Safety
    /// As for [`Descriptor::at`].
    unsafe fn texels(&self, call: &mut Call<'_>) -> Result<ImageBox> {
        let place = ImagePlaceDesc {
            h_image: self.h_image,
            p_image_desc: self.p_image_desc,
            origin: self.origin,
        };
        // SAFETY: the caller's promise.
        let (mut texels, layout) = unsafe { place.add_to(call, self.extent) }?;
        let has_three = matches!(
            layout,
            ZE_IMAGE_FORMAT_LAYOUT_8_8_8 | ZE_IMAGE_FORMAT_LAYOUT_16_16_16
        );
        let has_four = matches!(
            layout,
            ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8 | ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16
        );
        if has_three || self.three_channels != 0 {
            ensure!(
                has_three || has_four,
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "threeChannels needs the layout 8_8_8_8 or 16_16_16_16, but the image's is {layout}"
            );
            texels.image.texel_bytes = texels.image.texel_bytes / 4 * 3;
        }
        Ok(texels)
    }
}

impl ImageToImageDesc {
    /// # Safety
    /// As for [`Descriptor::at`].
    unsafe fn plan(&self, call: &mut Call<'_>) -> Result<Plan> {
        // SAFETY: the caller's promise.
        let ((to, _), (from, _)) = unsafe {
            (
                self.destination.add_to(call, self.extent)?,
                self.source.add_to(call, self.extent)?,
            )
        };
        let same_image = self.destination.h_image == self.source.h_image;
        Ok(copy::image_to_image(call.traits(), &to, &from, same_image)?)
    }
}

impl ImagePlaceDesc {
    /// Makes this the call's next image. Gives the box in stored texels, and the layout.
    ///
    /// # Safety
    /// As for [`Descriptor::at`].
    unsafe fn add_to(
        self,
        call: &mut Call<'_>,
        extent: [u32; 3],
    ) -> Result<(ImageBox, ze_image_format_layout_t)> {
        check_handle(self.h_image, "hImage")?;
        check_extent("extent", &extent)?;
        // SAFETY: the caller's promise.
        let created = unsafe { required(self.p_image_desc, "pImageDesc") }?;
        let image = shape_of(created)?;
        let raw = raw_format(image.texel_bytes);
        let key = |it: ze_image_format_t| [it.layout, it.type_, it.x, it.y, it.z, it.w];
        // The kernels take even the image that they read as one that they may write.
        let is_writable = created.flags & ZE_IMAGE_FLAG_KERNEL_WRITE != 0;
        let view = ze_image_desc_t {
            stype: ZE_STRUCTURE_TYPE_IMAGE_DESC,
            pNext: std::ptr::null(),
            flags: created.flags | ZE_IMAGE_FLAG_KERNEL_WRITE,
            format: raw,
            ..*created
        };
        call.images.push(Image {
            handle: self.h_image,
            view: (key(created.format) != key(raw) || !is_writable).then_some(view),
        });
        let origin = self.origin;
        Ok((
            ImageBox {
                image,
                origin,
                extent,
            },
            created.format.layout,
        ))
    }
}

fn shape_of(desc: &ze_image_desc_t) -> Result<ImageShape> {
    ensure!(
        desc.miplevels <= 1,
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        "the image has {} levels, but the builtins take no mipmaps",
        desc.miplevels
    );
    let width = u32::try_from(desc.width).unwrap_or(u32::MAX);
    let layers = desc.arraylevels.max(1);
    let extent = match desc.type_ {
        ZE_IMAGE_TYPE_1D => [width, 1, 1],
        ZE_IMAGE_TYPE_1DARRAY => [width, 1, layers],
        ZE_IMAGE_TYPE_2D => [width, desc.height, 1],
        ZE_IMAGE_TYPE_2DARRAY => [width, desc.height, layers],
        ZE_IMAGE_TYPE_3D => [width, desc.height, desc.depth],
        other => {
            return Err(refusal!(
                ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                "the image's type is {other}, but must be 1D, 2D, 3D or an array; \
                 for a buffer image, copy to its memory"
            ));
        }
    };
    Ok(ImageShape {
        extent,
        texel_bytes: stored_bytes(desc.format.layout)?,
        pitched: false,
        is_1d_array: desc.type_ == ZE_IMAGE_TYPE_1DARRAY,
    })
}

/// No bit is converted, so the channels' type does not matter. Three channels of 8 or 16 bits are
/// stored as four.
fn stored_bytes(layout: ze_image_format_layout_t) -> Result<u32> {
    Ok(match layout {
        ZE_IMAGE_FORMAT_LAYOUT_8 => 1,
        ZE_IMAGE_FORMAT_LAYOUT_16
        | ZE_IMAGE_FORMAT_LAYOUT_8_8
        | ZE_IMAGE_FORMAT_LAYOUT_5_6_5
        | ZE_IMAGE_FORMAT_LAYOUT_5_5_5_1
        | ZE_IMAGE_FORMAT_LAYOUT_4_4_4_4 => 2,
        ZE_IMAGE_FORMAT_LAYOUT_32
        | ZE_IMAGE_FORMAT_LAYOUT_16_16
        | ZE_IMAGE_FORMAT_LAYOUT_8_8_8
        | ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8
        | ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2
        | ZE_IMAGE_FORMAT_LAYOUT_11_11_10 => 4,
        ZE_IMAGE_FORMAT_LAYOUT_32_32
        | ZE_IMAGE_FORMAT_LAYOUT_16_16_16
        | ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16 => 8,
        ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32 => 16,
        _ => {
            return Err(refusal!(
                ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT,
                "the image's layout is {layout}, but the builtins take no media formats and no \
                 texels of 12 bytes"
            ));
        }
    })
}
