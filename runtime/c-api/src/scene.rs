//! The raycaster's descriptors: volumes, their sources, and frames.

use std::ffi::CStr;

use level_zero_sys::*;
use zerun_builtins::raycast::{
    self, AxisOrder, Brick, Camera, Frame, Guard, Matrix, Mode, PixelFormat, Pixels, Sampling,
    Source, Storage, Style, Transfer, Viewport, Volume,
};

use crate::call::Call;
use crate::descriptor::{Descriptor, Tagged, array, choose, given, non_null, scalar};
use crate::error::{Result, ensure, refusal};
use crate::header::{
    self, BrickDesc, CameraDesc, FrameDesc, FrameOptionsDesc, PitchedDesc, PlaneDesc, ScratchDesc,
    SourceDesc, SourceOptionsDesc, VolumeDesc, VolumeOptionsDesc,
};

impl From<BrickDesc> for Brick {
    fn from(BrickDesc { origin, extent }: BrickDesc) -> Self {
        Self { origin, extent }
    }
}

pub(crate) fn pixels(call: &Call<'_>, picture: PitchedDesc, format: u32) -> Result<Pixels> {
    let formats = [
        (header::ZERUN_PIXELS_RGBA8, PixelFormat::Rgba8),
        (
            header::ZERUN_PIXELS_RGBA8_STRAIGHT,
            PixelFormat::Rgba8Straight,
        ),
        (header::ZERUN_PIXELS_RGBA_F32, PixelFormat::RgbaF32),
    ];
    Ok(Pixels {
        view: call.view(picture, "picture")?,
        format: choose("format", format, &formats)?,
    })
}

impl Descriptor for VolumeDesc {
    const EXTENSIONS: &[u32] = &[ScratchDesc::STYPE, VolumeOptionsDesc::STYPE];
}

impl VolumeDesc {
    pub fn volume(&self) -> Volume {
        let mut volume = Volume::new(self.extent);
        let options = self.extension::<VolumeOptionsDesc>();
        if let Some(directions) = options.and_then(|it| given(it.directions)) {
            volume = volume.directions(directions);
        }
        if self.spacing != [0.0; 3] {
            volume = volume.spacing(self.spacing);
        }
        if given([self.brick.origin, self.brick.extent]).is_some() {
            volume = volume.brick(self.brick.into());
        }
        volume
    }

    /// # Safety
    /// As for [`Descriptor::at`].
    pub unsafe fn source(&self, index: u32) -> Result<StyledSource<'_>> {
        let count = self.num_sources;
        ensure!(
            index < count,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "sourceIndex is {index}, but numSources is {count}"
        );
        let pointer = non_null(self.p_sources, "pSources")?.wrapping_add(index as usize);
        // SAFETY: the caller's promise.
        let desc = unsafe { SourceDesc::at(pointer, "a source") }?;
        // SAFETY: the same.
        let style = unsafe { desc.style() }?;
        Ok(StyledSource { desc, style })
    }
}

impl Descriptor for SourceDesc {
    const EXTENSIONS: &[u32] = &[SourceOptionsDesc::STYPE];
}

impl SourceOptionsDesc {
    fn storage(&self) -> Result<Storage> {
        let usual = Storage::default();
        let along = given(self.order.along).map(|axes| axes.map(|axis| axis as usize));
        Ok(Storage {
            element_type: match given(self.r#type) {
                Some(value) => scalar(value, raycast::TYPES)?,
                None => usual.element_type,
            },
            scale: given(self.scale).unwrap_or(usual.scale),
            offset: self.offset,
            order: AxisOrder {
                along: along.unwrap_or(usual.order.along),
                reversed: self.order.reversed.map(|is_reversed| is_reversed != 0),
            },
        })
    }
}

impl SourceDesc {
    fn options(&self) -> Option<&SourceOptionsDesc> {
        self.extension()
    }

    /// # Safety
    /// As for [`Descriptor::at`].
    unsafe fn style(&self) -> Result<Style> {
        let mut style = Style::default();
        if let Some(weight) = given(self.weight) {
            style = style.weight(weight);
        }
        if self.options().is_some_and(|it| it.off != 0) {
            style = style.weight(0.0);
        }
        if self.range != [0.0; 2] {
            style = style.range(self.range[0], self.range[1]);
        }
        if !self.p_chain.is_null() {
            // SAFETY: the caller's promise.
            let text = unsafe { CStr::from_ptr(self.p_chain) };
            style = style.chain(text.to_string_lossy().parse()?);
        }
        if !self.p_transfer.is_null() || self.num_transfer_entries > 0 {
            // SAFETY: the caller's promise.
            let entries = unsafe {
                array(
                    self.p_transfer.cast::<[f32; 4]>(),
                    self.num_transfer_entries,
                    "pTransfer",
                )
            }?;
            style = style.transfer(Transfer::from_entries(entries)?);
        }
        Ok(style)
    }
}

/// Owns the style that a planner's source borrows.
pub(crate) struct StyledSource<'a> {
    desc: &'a SourceDesc,
    style: Style,
}

impl StyledSource<'_> {
    pub fn resolve(&self, call: &Call<'_>) -> Result<Source<'_>> {
        let guards = [
            (header::ZERUN_GUARD_NONE, Guard::None),
            (header::ZERUN_GUARD_NEIGHBOURS, Guard::Neighbours),
            (header::ZERUN_GUARD_UNUSED, Guard::Unused),
        ];
        Ok(Source {
            view: call.view(self.desc.cells, "cells")?,
            components: self.desc.components,
            storage: self
                .desc
                .options()
                .map_or(Ok(Storage::default()), SourceOptionsDesc::storage)?,
            guard: choose("guard", self.desc.guard, &guards)?,
            style: &self.style,
        })
    }
}

impl CameraDesc {
    pub fn camera(&self) -> Camera {
        let mut camera = Camera::default().orthographic(self.orthographic != 0);
        // Zeros mean the default only if both are zero: the origin is a valid eye or target.
        if given([self.eye, self.target]).is_some() {
            camera = camera.eye(self.eye).target(self.target);
        }
        camera = given(self.up).map_or(camera, |up| camera.up(up));
        camera = given(self.fov_degrees).map_or(camera, |fov| camera.fov(fov));
        camera = given(self.near_distance).map_or(camera, |near| camera.near(near));
        given(self.far_distance).map_or(camera, |far| camera.far(far))
    }
}

impl Descriptor for FrameDesc {
    const EXTENSIONS: &[u32] = &[FrameOptionsDesc::STYPE];
}

impl FrameDesc {
    /// # Safety
    /// As for [`Descriptor::at`].
    pub unsafe fn frame(&self) -> Result<Frame> {
        let mut frame = self.settings()?;
        // SAFETY: the caller's promise.
        let planes = unsafe { array(self.p_clip_planes, self.num_clip_planes, "pClipPlanes") }?;
        for &PlaneDesc { point, normal } in planes {
            frame = frame.clip(point, normal);
        }
        // SAFETY: the caller's promise.
        match unsafe {
            (
                self.p_camera.as_ref(),
                self.p_inverse_matrix.cast::<Matrix>().as_ref(),
            )
        } {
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
        let samplings = [
            (header::ZERUN_INTERPOLATION_LINEAR, Sampling::Linear),
            (header::ZERUN_INTERPOLATION_NEAREST, Sampling::Nearest),
        ];
        let modes = [
            (header::ZERUN_MODE_VOLUME, Mode::Volume),
            (header::ZERUN_MODE_ISO, Mode::Iso),
            (header::ZERUN_MODE_MAXIMUM, Mode::Maximum),
        ];
        let mut frame = Frame::new(self.size)
            .mode(choose("mode", self.mode, &modes)?)
            .sampling(choose("interpolation", self.interpolation, &samplings)?)
            .background(self.background)
            .specular(self.no_specular == 0)
            .show_bricks(self.show_bricks != 0)
            .skip_empty_space(self.no_skipping == 0);
        if let Some(options) = self.extension::<FrameOptionsDesc>() {
            let bricks = options.bricks.map(|count| count.max(1));
            frame = frame.lighting(options.lighting != 0).bricks(bricks);
        }
        if self.step != 0.0 {
            frame = frame.step(self.step);
        }
        if let Some([left, top, width, height]) = given(self.viewport) {
            let (corner, size) = ([left, top], [width, height]);
            frame = frame.viewport(Viewport { corner, size });
        }
        Ok(frame)
    }
}
