//! Native images, their views in other formats, and samplers.

use std::sync::Arc;

use level_zero_sys::*;
use parking_lot::Mutex;
use spirv::{ImageChannelDataType as Type, ImageChannelOrder as Order, SamplerAddressingMode};

use super::Session;
use super::api::{Handle, call, tagged};
use crate::error::{Result, unsupported};
use crate::{ImageFormat, ImageKind, ImageShape, Sampler};

pub(super) struct NativeImage {
    views: Mutex<Vec<(ImageFormat, Handle<_ze_image_handle_t>)>>,
    handle: Handle<_ze_image_handle_t>,
    /// None if nothing is known but the size of a texel.
    format: Option<ImageFormat>,
    session: Arc<Session>,
}

impl NativeImage {
    pub fn new(session: &Arc<Session>, shape: &ImageShape) -> Result<Self> {
        let description = describe(shape)?;
        let handle = Handle::create(Loader::zeImageDestroy, |image| {
            // SAFETY: the handles, the descriptor and the result are live.
            unsafe {
                call!(zeImageCreate(
                    session.context(),
                    session.device(),
                    &description,
                    image
                ))
            }
        })?;
        Ok(Self::from_handle(session, handle, Some(shape.format)))
    }

    pub fn from_handle(
        session: &Arc<Session>,
        handle: Handle<_ze_image_handle_t>,
        format: Option<ImageFormat>,
    ) -> Self {
        Self {
            views: Mutex::default(),
            handle,
            format,
            session: Arc::clone(session),
        }
    }

    /// The image in the format of `shape`. The handle lives as long as the image.
    pub fn view(&self, shape: &ImageShape) -> Result<ze_image_handle_t> {
        if self.format == Some(shape.format) {
            return Ok(self.handle.raw());
        }
        let mut views = self.views.lock();
        if let Some((_, view)) = views.iter().find(|(format, _)| *format == shape.format) {
            return Ok(view.raw());
        }
        let (context, device) = (self.session.context(), self.session.device());
        let (wanted, image) = (describe(shape)?, self.handle.raw());
        // SAFETY: the handles, the descriptor and the result are live.
        let view = Handle::create(Loader::zeImageDestroy, |view| unsafe {
            let created = call!(zeImageViewCreateExt(context, device, &wanted, image, view));
            // Loaders and drivers before 1.5 have it under its experimental name only.
            created.or_else(|_| call!(zeImageViewCreateExp(context, device, &wanted, image, view)))
        })?;
        let raw = view.raw();
        views.push((shape.format, view));
        Ok(raw)
    }
}

fn describe(shape: &ImageShape) -> Result<ze_image_desc_t> {
    let [width, height, last] = shape.extent;
    let (kind, depth, layers) = match shape.kind {
        ImageKind::D1 => (ZE_IMAGE_TYPE_1D, 1, 0),
        ImageKind::D1Array => (ZE_IMAGE_TYPE_1DARRAY, 1, last),
        ImageKind::D2 => (ZE_IMAGE_TYPE_2D, 1, 0),
        ImageKind::D2Array => (ZE_IMAGE_TYPE_2DARRAY, 1, last),
        ImageKind::D3 => (ZE_IMAGE_TYPE_3D, last, 0),
    };
    let format = shape.format;
    let lacking = || unsupported!("the ze device has no images of {format:?}");
    Ok(tagged!(
        ze_image_desc_t,
        ZE_STRUCTURE_TYPE_IMAGE_DESC,
        flags: ZE_IMAGE_FLAG_KERNEL_WRITE,
        type_: kind,
        format: ze_image_format_t {
            layout: layout(format).ok_or_else(lacking)?,
            type_: channel_type(format).ok_or_else(lacking)?,
            x: ZE_IMAGE_FORMAT_SWIZZLE_R,
            y: ZE_IMAGE_FORMAT_SWIZZLE_G,
            z: ZE_IMAGE_FORMAT_SWIZZLE_B,
            w: ZE_IMAGE_FORMAT_SWIZZLE_A,
        },
        width: width.into(),
        height: height,
        depth: depth,
        arraylevels: layers,
    ))
}

fn layout(format: ImageFormat) -> Option<ze_image_format_layout_t> {
    Some(
        match (Order::from_u32(format.channel_order)?, format.texel_bytes) {
            (Order::R, 1) => ZE_IMAGE_FORMAT_LAYOUT_8,
            (Order::R, 2) => ZE_IMAGE_FORMAT_LAYOUT_16,
            (Order::R, 4) => ZE_IMAGE_FORMAT_LAYOUT_32,
            (Order::RG, 2) => ZE_IMAGE_FORMAT_LAYOUT_8_8,
            (Order::RG, 4) => ZE_IMAGE_FORMAT_LAYOUT_16_16,
            (Order::RG, 8) => ZE_IMAGE_FORMAT_LAYOUT_32_32,
            (Order::RGBA, 4) => ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8,
            (Order::RGBA, 8) => ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16,
            (Order::RGBA, 16) => ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32,
            _ => return None,
        },
    )
}

fn channel_type(format: ImageFormat) -> Option<ze_image_format_type_t> {
    Some(match Type::from_u32(format.channel_type)? {
        Type::UnsignedInt8 | Type::UnsignedInt16 | Type::UnsignedInt32 => ZE_IMAGE_FORMAT_TYPE_UINT,
        Type::SignedInt8 | Type::SignedInt16 | Type::SignedInt32 => ZE_IMAGE_FORMAT_TYPE_SINT,
        Type::UnormInt8 | Type::UnormInt16 => ZE_IMAGE_FORMAT_TYPE_UNORM,
        Type::SnormInt8 | Type::SnormInt16 => ZE_IMAGE_FORMAT_TYPE_SNORM,
        Type::HalfFloat | Type::Float => ZE_IMAGE_FORMAT_TYPE_FLOAT,
        _ => return None,
    })
}

pub(super) fn create_sampler(
    session: &Session,
    sampler: Sampler,
) -> Result<Handle<_ze_sampler_handle_t>> {
    let addressing = match SamplerAddressingMode::from_u32(sampler.addressing) {
        Some(SamplerAddressingMode::ClampToEdge) => ZE_SAMPLER_ADDRESS_MODE_CLAMP,
        Some(SamplerAddressingMode::Clamp) => ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
        Some(SamplerAddressingMode::Repeat) => ZE_SAMPLER_ADDRESS_MODE_REPEAT,
        Some(SamplerAddressingMode::RepeatMirrored) => ZE_SAMPLER_ADDRESS_MODE_MIRROR,
        Some(SamplerAddressingMode::None) | None => ZE_SAMPLER_ADDRESS_MODE_NONE,
    };
    let filter = if sampler.linear {
        ZE_SAMPLER_FILTER_MODE_LINEAR
    } else {
        ZE_SAMPLER_FILTER_MODE_NEAREST
    };
    let wanted = tagged!(
        ze_sampler_desc_t,
        ZE_STRUCTURE_TYPE_SAMPLER_DESC,
        addressMode: addressing,
        filterMode: filter,
        isNormalized: sampler.normalized.into(),
    );
    Handle::create(Loader::zeSamplerDestroy, |created| {
        // SAFETY: the handles, the descriptor and the result are live.
        unsafe {
            call!(zeSamplerCreate(
                session.context(),
                session.device(),
                &wanted,
                created
            ))
        }
    })
}
