//! Native images, their views in other formats, and samplers.

use std::sync::Arc;

use level_zero_sys::*;
use parking_lot::Mutex;
use spirv::{ImageChannelDataType as Type, ImageChannelOrder as Order, SamplerAddressingMode};
use zerun_types::{MemoryKind, Sampler};
use zerun_ze::{Handle, ImageHandle, Session, call, create_view, plain_format, tagged};

use super::error::is_out_of_memory;
use crate::backend::{ImageFormat, ImageKind, ImageShape};
use crate::error::{Error, Result, unsupported};

pub(super) struct NativeImage {
    views: Mutex<Vec<(ImageFormat, ImageHandle)>>,
    handle: ImageHandle,
    format: ImageFormat,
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
        });
        let handle = handle.map_err(|error| match is_out_of_memory(&error) {
            true => Error::OutOfMemory {
                bytes: shape.extent.map(u64::from).iter().product::<u64>()
                    * u64::from(shape.format.texel_bytes),
                kind: MemoryKind::Device,
            },
            false => error.into(),
        })?;
        Ok(Self {
            views: Mutex::default(),
            handle,
            format: shape.format,
            session: Arc::clone(session),
        })
    }

    /// The image in the format of `shape`. The handle lives as long as the image.
    pub fn view(&self, shape: &ImageShape) -> Result<ze_image_handle_t> {
        if self.format == shape.format {
            return Ok(self.handle.raw());
        }
        let mut views = self.views.lock();
        if let Some((_, view)) = views.iter().find(|(format, _)| *format == shape.format) {
            return Ok(view.raw());
        }
        // SAFETY: the views are dropped before the image and the session.
        let view = unsafe { create_view(&self.session, self.handle.raw(), &describe(shape)?) }?;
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
    let (layout, channels) = layout(format).ok_or_else(lacking)?;
    Ok(tagged!(
        ze_image_desc_t,
        ZE_STRUCTURE_TYPE_IMAGE_DESC,
        flags: ZE_IMAGE_FLAG_KERNEL_WRITE,
        type_: kind,
        format: plain_format(layout, channels, channel_type(format).ok_or_else(lacking)?),
        width: width.into(),
        height: height,
        depth: depth,
        arraylevels: layers,
    ))
}

/// With its number of channels.
fn layout(format: ImageFormat) -> Option<(ze_image_format_layout_t, u32)> {
    Some(
        match (Order::from_u32(format.channel_order)?, format.texel_bytes) {
            (Order::R, 1) => (ZE_IMAGE_FORMAT_LAYOUT_8, 1),
            (Order::R, 2) => (ZE_IMAGE_FORMAT_LAYOUT_16, 1),
            (Order::R, 4) => (ZE_IMAGE_FORMAT_LAYOUT_32, 1),
            (Order::RG, 2) => (ZE_IMAGE_FORMAT_LAYOUT_8_8, 2),
            (Order::RG, 4) => (ZE_IMAGE_FORMAT_LAYOUT_16_16, 2),
            (Order::RG, 8) => (ZE_IMAGE_FORMAT_LAYOUT_32_32, 2),
            (Order::RGBA, 4) => (ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, 4),
            (Order::RGBA, 8) => (ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16, 4),
            (Order::RGBA, 16) => (ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32, 4),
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
) -> zerun_ze::Result<Handle<_ze_sampler_handle_t>> {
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
