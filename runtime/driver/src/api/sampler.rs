//! Samplers.

use level_zero_sys::*;
use spirv::SamplerAddressingMode as Addressing;

use super::{Context, Device, answer, image};
use crate::abi::Shared;
use crate::error::{Result, check_enumeration};

pub(crate) struct Sampler(pub zerun_types::Sampler);

pub(crate) fn create(
    _: &Context,
    device: &Device,
    desc: &ze_sampler_desc_t,
    handle: &mut ze_sampler_handle_t,
) -> Result<()> {
    check_enumeration(
        "desc->addressMode",
        desc.addressMode,
        ZE_SAMPLER_ADDRESS_MODE_MIRROR,
    )?;
    check_enumeration(
        "desc->filterMode",
        desc.filterMode,
        ZE_SAMPLER_FILTER_MODE_LINEAR,
    )?;
    image::limits(device)?;
    let addressing = match desc.addressMode {
        ZE_SAMPLER_ADDRESS_MODE_NONE => Addressing::None,
        ZE_SAMPLER_ADDRESS_MODE_REPEAT => Addressing::Repeat,
        ZE_SAMPLER_ADDRESS_MODE_CLAMP => Addressing::ClampToEdge,
        ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER => Addressing::Clamp,
        _ => Addressing::RepeatMirrored,
    };
    let sampler = zerun_types::Sampler {
        addressing: addressing as u32,
        normalized: desc.isNormalized != 0,
        linear: desc.filterMode == ZE_SAMPLER_FILTER_MODE_LINEAR,
    };
    answer(handle, Shared::new(Sampler(sampler)).into_handle())
}
