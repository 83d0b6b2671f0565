//! Raycasting, and the builtins around it.

use std::ffi::c_void;

use zerun_builtins::Plan;
use zerun_builtins::raycast::{self, PixelFormat, Pixels};

use crate::descriptor::{Descriptor, Tagged, array, required};
use crate::error::Result;
use crate::header::{CompositeDesc, FrameDesc, PitchedDesc, ScratchDesc, VolumeDesc};
use crate::job::Job;
use crate::scene::pixels;

impl Descriptor for CompositeDesc {
    const EXTENSIONS: &[u32] = &[ScratchDesc::STYPE];
}

appends! {
    fn zerunAppendRaycast and zerunGetRaycastScratchSize(job, volume: *const VolumeDesc, frame: *const FrameDesc) {
        let volume = job.read(volume, "volume")?;
        draw(job, volume, FrameDesc::at(frame, "frame")?)?
    }

    fn zerunAppendMinMax and zerunGetMinMaxScratchSize(job, volume: *const VolumeDesc, index: u32, result: *const c_void) {
        let desc = job.read(volume, "volume")?;
        let (source, result) = (desc.source(index)?, job.span(result, "result")?);
        raycast::min_max(job.traits(), &desc.volume(), &source.resolve(job)?, result.into())?
    }

    fn zerunAppendGuardUpdate(job, volume: *const VolumeDesc, index: u32, out: *const PitchedDesc) {
        let desc = job.read(volume, "volume")?;
        let source = desc.source(index)?;
        let snapshot = job.view(*required(out, "snapshot")?, "snapshot")?;
        raycast::update_guard(job.traits(), &desc.volume(), &source.resolve(job)?, snapshot)?
    }

    fn zerunAppendComposite and zerunGetCompositeScratchSize(job, desc: *const CompositeDesc) {
        let desc = job.read(desc, "desc")?;
        let layers = array(desc.p_layers, desc.num_layers, "pLayers")?.iter();
        let format = PixelFormat::RgbaF32;
        let layer = |&layer| job.view(layer, "a layer").map(|view| Pixels { view, format });
        let layers = layers.map(layer).collect::<Result<Vec<_>>>()?;
        let picture = pixels(job, desc.picture, desc.format)?;
        raycast::composite(job.traits(), desc.size, &layers, desc.background, picture)?
    }
}

/// # Safety
/// As for [`Descriptor::at`].
unsafe fn draw(job: &Job<'_>, volume: &VolumeDesc, desc: &FrameDesc) -> Result<Plan> {
    // SAFETY: the caller's promise.
    let styled = (0..volume.num_sources).map(|index| unsafe { volume.source(index) });
    let styled = styled.collect::<Result<Vec<_>>>()?;
    let sources = styled.iter().map(|source| source.resolve(job));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let picture = pixels(job, desc.picture, desc.format)?;
    // SAFETY: the caller's promise.
    let frame = unsafe { desc.frame() }?;
    Ok(raycast::draw(
        job.traits(),
        &volume.volume(),
        &sources,
        &frame,
        picture,
    )?)
}
