//! The raycaster's descriptors: volumes, their sources, and frames.

use std::ffi::{CStr, c_char};

use level_zero_sys::*;
use zerun_builtins::Error;
use zerun_builtins::raycast::{
    Brick, Camera, Frame, Guard, Matrix, Mode, PixelFormat, Pixels, Sampling, Source, Storage,
    Style, Transfer, Viewport, Volume,
};

use super::descriptor::{Descriptor, Head, Pitched, array, choose, non_null};
use super::handle::Job;
use crate::error::{Result, ensure, refusal};

/// `zerun_brick_t`: an origin and an extent.
pub(super) type BrickDesc = [[u32; 3]; 2];

pub(super) fn brick([origin, extent]: BrickDesc) -> Brick {
    Brick { origin, extent }
}

pub(super) fn pixels(job: &Job<'_>, picture: Pitched, format: u32) -> Result<Pixels> {
    use PixelFormat::*;
    Ok(Pixels {
        view: job.view(picture, "picture")?,
        format: choose("format", format, &[Rgba8, Rgba8Straight, RgbaF32])?,
    })
}

#[repr(C)]
pub(super) struct VolumeDesc {
    head: Head,
    extent: [u32; 3],
    spacing: [f64; 3],
    brick: BrickDesc,
    pub source_count: u32,
    sources: *const SourceDesc,
}

impl Descriptor for VolumeDesc {
    const NUMBER: u32 = 7;
}

impl VolumeDesc {
    pub fn volume(&self) -> Volume {
        let mut volume = Volume::new(self.extent);
        if self.spacing != [0.0; 3] {
            volume = volume.spacing(self.spacing);
        }
        if self.brick != BrickDesc::default() {
            volume = volume.brick(brick(self.brick));
        }
        volume
    }

    /// # Safety
    /// As for [`Descriptor::at`].
    pub unsafe fn source(&self, index: u32) -> Result<StyledSource<'_>> {
        let count = self.source_count;
        ensure!(
            index < count,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "sourceIndex is {index}, but numSources is {count}"
        );
        let pointer = non_null(self.sources, "pSources")?.wrapping_add(index as usize);
        // SAFETY: the caller's promise.
        let desc = unsafe { SourceDesc::at(pointer, "a source") }?;
        // SAFETY: the same.
        let style = unsafe { desc.style() }?;
        Ok(StyledSource { desc, style })
    }
}

#[repr(C)]
struct SourceDesc {
    head: Head,
    cells: Pitched,
    components: u32,
    guard: u32,
    chain: *const c_char,
    range: [f64; 2],
    transfer: *const [f32; 4],
    transfer_entries: u32,
    weight: f64,
}

impl Descriptor for SourceDesc {
    const NUMBER: u32 = 8;
}

impl SourceDesc {
    /// # Safety
    /// As for [`Descriptor::at`].
    unsafe fn style(&self) -> Result<Style> {
        let mut style = Style::default().weight(self.weight);
        if self.range != [0.0; 2] {
            style = style.range(self.range[0], self.range[1]);
        }
        if !self.chain.is_null() {
            // SAFETY: the caller's promise.
            let text = unsafe { CStr::from_ptr(self.chain) };
            style = style.chain(text.to_string_lossy().parse().map_err(Error::from)?);
        }
        if !self.transfer.is_null() || self.transfer_entries > 0 {
            // SAFETY: the caller's promise.
            let entries = unsafe { array(self.transfer, self.transfer_entries, "pTransfer") }?;
            style = style.transfer(Transfer::from_entries(entries).map_err(Error::from)?);
        }
        Ok(style)
    }
}

/// Owns the style that a planner's source borrows.
pub(super) struct StyledSource<'a> {
    desc: &'a SourceDesc,
    style: Style,
}

impl StyledSource<'_> {
    pub fn resolve(&self, job: &Job<'_>) -> Result<Source<'_>> {
        let guards = [Guard::None, Guard::Neighbours, Guard::Unused];
        Ok(Source {
            view: job.view(self.desc.cells, "cells")?,
            components: self.desc.components,
            storage: Storage::default(),
            guard: choose("guard", self.desc.guard, &guards)?,
            style: &self.style,
        })
    }
}

#[repr(C)]
struct CameraDesc {
    eye: [f64; 3],
    target: [f64; 3],
    up: [f64; 3],
    fov_degrees: f64,
    near: f64,
    far: f64,
    orthographic: ze_bool_t,
}

impl CameraDesc {
    fn camera(&self) -> Camera {
        Camera::default()
            .eye(self.eye)
            .target(self.target)
            .up(self.up)
            .fov(self.fov_degrees)
            .near(self.near)
            .far(self.far)
            .orthographic(self.orthographic != 0)
    }
}

#[repr(C)]
pub(super) struct FrameDesc {
    head: Head,
    pub picture: Pitched,
    pub format: u32,
    size: [u32; 2],
    viewport: [[u32; 2]; 2],
    camera: *const CameraDesc,
    inverse_matrix: *const Matrix,
    mode: u32,
    interpolation: u32,
    step: f64,
    background: [f32; 4],
    plane_count: u32,
    planes: *const [[f64; 3]; 2],
    no_specular: ze_bool_t,
    show_bricks: ze_bool_t,
    no_skipping: ze_bool_t,
}

impl Descriptor for FrameDesc {
    const NUMBER: u32 = 9;
}

impl FrameDesc {
    /// # Safety
    /// As for [`Descriptor::at`].
    pub unsafe fn frame(&self) -> Result<Frame> {
        let mut frame = self.settings()?;
        // SAFETY: the caller's promise.
        for &[point, normal] in unsafe { array(self.planes, self.plane_count, "pClipPlanes") }? {
            frame = frame.clip(point, normal);
        }
        // SAFETY: the caller's promise.
        match unsafe { (self.camera.as_ref(), self.inverse_matrix.as_ref()) } {
            (None, None) => Ok(frame),
            (Some(camera), None) => Ok(frame.camera(camera.camera())),
            (None, Some(&matrix)) => Ok(frame.inverse_matrix(matrix)),
            (Some(_), Some(_)) => Err(refusal!(
                ZE_RESULT_ERROR_INVALID_ARGUMENT,
                "pCamera and pInverseMatrix are both given; one must be null"
            )),
        }
    }

    fn settings(&self) -> Result<Frame> {
        let samplings = [Sampling::Linear, Sampling::Nearest];
        let mut frame = Frame::new(self.size)
            .mode(choose("mode", self.mode, &[Mode::Volume, Mode::Iso])?)
            .sampling(choose("interpolation", self.interpolation, &samplings)?)
            .background(self.background)
            .specular(self.no_specular == 0)
            .show_bricks(self.show_bricks != 0)
            .skip_empty_space(self.no_skipping == 0);
        if self.step != 0.0 {
            frame = frame.step(self.step);
        }
        if self.viewport != [[0; 2]; 2] {
            let [corner, size] = self.viewport;
            frame = frame.viewport(Viewport { corner, size });
        }
        Ok(frame)
    }
}
