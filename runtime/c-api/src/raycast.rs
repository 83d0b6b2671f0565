//! Raycasting, and the builtins around it.

use std::ffi::c_void;

use zerun_builtins::Plan;
use zerun_builtins::raycast::{self, PixelFormat, Pixels};

use crate::call::Call;
use crate::descriptor::{Descriptor, Tagged, array, required};
use crate::error::Result;
use crate::header::{CompositeDesc, FrameDesc, PitchedDesc, ScratchDesc, VolumeDesc};
use crate::scene::pixels;

impl Descriptor for CompositeDesc {
    const EXTENSIONS: &[u32] = &[ScratchDesc::STYPE];
}

appends! {
    fn zerunAppendRaycast and zerunGetRaycastScratchSize(call, volume: *const VolumeDesc, frame: *const FrameDesc) {
        let volume = call.read(volume, "volume")?;
        draw(call, volume, FrameDesc::at(frame, "frame")?)?
    }

    fn zerunAppendMinMax and zerunGetMinMaxScratchSize(call, volume: *const VolumeDesc, index: u32, result: *const c_void) {
        let desc = call.read(volume, "volume")?;
        let (source, result) = (desc.source(index)?, call.span(result, "result")?);
        raycast::min_max(call.traits(), &desc.volume(), &source.resolve(call)?, result.into())?
    }

    fn zerunAppendGuardUpdate(call, volume: *const VolumeDesc, index: u32, out: *const PitchedDesc) {
        let desc = call.read(volume, "volume")?;
        let source = desc.source(index)?;
        let snapshot = call.view(*required(out, "snapshot")?, "snapshot")?;
        raycast::update_guard(call.traits(), &desc.volume(), &source.resolve(call)?, snapshot)?
    }

    fn zerunAppendComposite and zerunGetCompositeScratchSize(call, desc: *const CompositeDesc) {
        let desc = call.read(desc, "desc")?;
        let layers = array(desc.p_layers, desc.num_layers, "pLayers")?.iter();
        let format = PixelFormat::RgbaF32;
        let layer = |&layer| call.view(layer, "a layer").map(|view| Pixels { view, format });
        let layers = layers.map(layer).collect::<Result<Vec<_>>>()?;
        let picture = pixels(call, desc.picture, desc.format)?;
        raycast::composite(call.traits(), desc.size, &layers, desc.background, picture)?
    }
}

/// # Safety
/// As for [`Descriptor::at`].
unsafe fn draw(call: &Call<'_>, volume: &VolumeDesc, desc: &FrameDesc) -> Result<Plan> {
    // SAFETY: the caller's promise.
    let styled = (0..volume.num_sources).map(|index| unsafe { volume.source(index) });
    let styled = styled.collect::<Result<Vec<_>>>()?;
    let sources = styled.iter().map(|source| source.resolve(call));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let picture = pixels(call, desc.picture, desc.format)?;
    // SAFETY: the caller's promise.
    let frame = unsafe { desc.frame() }?;
    Ok(raycast::draw(
        call.traits(),
        &volume.volume(),
        &sources,
        &frame,
        picture,
    )?)
}
