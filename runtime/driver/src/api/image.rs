//! Images and views of them.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use level_zero_sys::*;
use zerun_core::{ImageKind, ImageLimits, ImageRegion, ImageShape, MemoryKind};

use super::image_format::Format;
use super::memory::check_not_external;
use super::{Context, Device, answer};
use crate::abi::{Shared, Structure};
use crate::error::{Error, Result, check_enumeration, ensure, refusal};
use crate::faults;

pub(crate) struct Image {
    core: zerun_core::Image,
    format: Format,
    /// The same for an image and its views.
    id: u64,
}

impl Image {
    pub fn for_kernels(&self) -> Result<zerun_core::Image> {
        match &self.format.odd_swizzle {
            None => Ok(self.core.clone()),
            Some(swizzle) => Err(refusal!(
                ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT,
                "kernels cannot use an image with the swizzle {swizzle}"
            )),
        }
    }

    /// The whole image, if `region` is None.
    pub fn region(&self, region: Option<&ze_image_region_t>) -> ImageRegion<'_> {
        let shape = self.core.shape();
        let (origin, extent) = region.map_or(([0; 3], shape.extent), |region| {
            let ze_image_region_t {
                originX,
                originY,
                originZ,
                width,
                height,
                depth,
            } = *region;
            match shape.kind {
                ImageKind::D1 => ([originX, 0, 0], [width, 1, 1]),
                ImageKind::D1Array => ([originX, 0, originY], [width, 1, height]),
                ImageKind::D2 => ([originX, originY, 0], [width, height, 1]),
                _ => ([originX, originY, originZ], [width, height, depth]),
            }
        });
        ImageRegion {
            image: &self.core,
            origin,
            extent,
            packed: self.format.is_padded,
        }
    }
}

pub(super) fn limits(device: &Device) -> Result<ImageLimits> {
    let none = || {
        refusal!(
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "the device has no images"
        )
    };
    device.images().ok_or_else(none)
}

fn describe(device: &Device, desc: &ze_image_desc_t) -> Result<(ImageShape, Format)> {
    check_enumeration("desc->flags", desc.flags, 0x3)?;
    check_enumeration("desc->type", desc.type_, ZE_IMAGE_TYPE_BUFFER)?;
    check_not_external(desc)?;
    limits(device)?;
    ensure!(
        desc.miplevels <= 1 && !desc.is_extended_by(ZE_STRUCTURE_TYPE_BINDLESS_IMAGE_EXP_DESC),
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        "zerun has neither mipmaps nor bindless images"
    );
    shape_of(desc)
}

pub(crate) fn shape_of(desc: &ze_image_desc_t) -> Result<(ImageShape, Format)> {
    let width = u32::try_from(desc.width).unwrap_or(u32::MAX);
    let layers = desc.arraylevels.max(1);
    let (kind, extent) = match desc.type_ {
        ZE_IMAGE_TYPE_1D => (ImageKind::D1, [width, 1, 1]),
        ZE_IMAGE_TYPE_1DARRAY => (ImageKind::D1Array, [width, 1, layers]),
        ZE_IMAGE_TYPE_2D => (ImageKind::D2, [width, desc.height, 1]),
        ZE_IMAGE_TYPE_2DARRAY => (ImageKind::D2Array, [width, desc.height, layers]),
        ZE_IMAGE_TYPE_3D => (ImageKind::D3, [width, desc.height, desc.depth]),
        _ => {
            return Err(refusal!(
                ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                "zerun has no buffer images"
            ));
        }
    };
    let format = Format::new(&desc.format)?;
    Ok((
        ImageShape {
            kind,
            extent,
            format: format.core,
        },
        format,
    ))
}

pub(crate) fn properties(
    device: &Device,
    desc: &ze_image_desc_t,
    out: &mut ze_image_properties_t,
) -> Result<()> {
    describe(device, desc)?;
    out.samplerFilterFlags = match desc.format.type_ {
        ZE_IMAGE_FORMAT_TYPE_UINT | ZE_IMAGE_FORMAT_TYPE_SINT => ZE_IMAGE_SAMPLER_FILTER_FLAG_POINT,
        _ => ZE_IMAGE_SAMPLER_FILTER_FLAG_POINT | ZE_IMAGE_SAMPLER_FILTER_FLAG_LINEAR,
    };
    Ok(())
}

pub(crate) fn create(
    _: &Context,
    device: &Device,
    desc: &ze_image_desc_t,
    handle: &mut ze_image_handle_t,
) -> Result<()> {
    static NEXT_ID: AtomicU64 = AtomicU64::new(1);
    let (shape, format) = describe(device, desc)?;
    faults::on_allocation(MemoryKind::Device)?;
    let core = zerun_core::Image::new(&device.core, shape).map_err(|error| match error {
        zerun_core::Error::Invalid(extent) => {
            refusal!(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "{extent}")
        }
        other => Error::Core(other),
    })?;
    let id = NEXT_ID.fetch_add(1, Relaxed);
    answer(
        handle,
        Shared::new(Image { core, format, id }).into_handle(),
    )
}

/// The same texels in another format of the same size.
pub(crate) fn create_view(
    _: &Context,
    device: &Device,
    desc: &ze_image_desc_t,
    image: &Image,
    handle: &mut ze_image_handle_t,
) -> Result<()> {
    let (shape, format) = describe(device, desc)?;
    let (extent, whole) = (shape.extent, image.core.shape().extent);
    ensure!(
        extent == whole,
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        "the view's extent is {extent:?}, but must be the image's, {whole:?}"
    );
    let (core, id) = (image.core.view(shape.format)?, image.id);
    answer(
        handle,
        Shared::new(Image { core, format, id }).into_handle(),
    )
}

pub(crate) fn allocation(
    _: &Context,
    image: &Image,
    out: &mut ze_image_allocation_ext_properties_t,
) -> Result<()> {
    answer(&mut out.id, image.id)
}

pub(crate) fn memory(image: &Image, out: &mut ze_image_memory_properties_exp_t) -> Result<()> {
    let layout = image.core.descriptor().unwrap_or_default();
    out.rowPitch = layout.row_pitch_bytes;
    out.slicePitch = layout.slice_pitch_bytes;
    out.size = layout.slice_pitch_bytes * u64::from(layout.extent[2]);
    Ok(())
}
