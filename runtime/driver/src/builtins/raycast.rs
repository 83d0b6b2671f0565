//! Raycasting, and the builtins around it.

use std::ffi::c_void;

use level_zero_sys::ze_result_t;
use zerun_builtins::Plan;
use zerun_builtins::raycast::{self, PixelFormat, Pixels};

use super::descriptor::{Descriptor, Head, Pitched, array, non_null, required};
use super::handle::Job;
use super::scene::{BrickDesc, FrameDesc, VolumeDesc, brick, pixels};
use crate::error::{Result, guard};

#[repr(C)]
struct Composite {
    head: Head,
    picture: Pitched,
    format: u32,
    size: [u32; 2],
    background: [f32; 4],
    layer_count: u32,
    layers: *const Pitched,
}

impl Descriptor for Composite {
    const NUMBER: u32 = 10;
}

appends! {
    fn zerunAppendRaycast(job, volume: *const VolumeDesc, frame: *const FrameDesc) {
        draw(job, VolumeDesc::at(volume, "volume")?, FrameDesc::at(frame, "frame")?)?
    }

    fn zerunAppendMinMax(job, volume: *const VolumeDesc, index: u32, result: *const c_void) {
        let desc = VolumeDesc::at(volume, "volume")?;
        let (source, result) = (desc.source(index)?, job.span(result, "result")?);
        raycast::min_max(job.traits(), &desc.volume(), &source.resolve(job)?, result.into())?
    }

    fn zerunAppendGuardUpdate(job, volume: *const VolumeDesc, index: u32, out: *const Pitched) {
        let desc = VolumeDesc::at(volume, "volume")?;
        let source = desc.source(index)?;
        let snapshot = job.view(*required(out, "snapshot")?, "snapshot")?;
        raycast::update_guard(job.traits(), &desc.volume(), &source.resolve(job)?, snapshot)?
    }

    fn zerunAppendComposite(job, desc: *const Composite) {
        let desc = Composite::at(desc, "desc")?;
        let layers = array(desc.layers, desc.layer_count, "pLayers")?.iter();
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
    let styled = (0..volume.source_count).map(|index| unsafe { volume.source(index) });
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

#[unsafe(no_mangle)]
unsafe extern "C" fn zerunSortBricks(
    volume: *const VolumeDesc,
    frame: *const FrameDesc,
    count: u32,
    bricks: *const BrickDesc,
    order: *mut u32,
) -> ze_result_t {
    // SAFETY: the arguments are what `zerun.h` demands.
    guard("zerunSortBricks", || unsafe {
        let volume = VolumeDesc::at(volume, "volume")?.volume();
        let frame = FrameDesc::at(frame, "frame")?.frame()?;
        let bricks: Vec<_> = array(bricks, count, "pBricks")?
            .iter()
            .copied()
            .map(brick)
            .collect();
        non_null(order, "pOrder")?;
        for (place, index) in raycast::front_to_back(&volume, &frame, &bricks)?
            .into_iter()
            .enumerate()
        {
            order.add(place).write(index as u32);
        }
        Ok(())
    })
}
