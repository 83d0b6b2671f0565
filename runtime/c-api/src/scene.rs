//! The raycaster's descriptors: volumes, their sources, and frames.

use std::ffi::{CStr, c_char};

use level_zero_sys::*;
use zerun_builtins::raycast::{
    AxisOrder, Brick, Camera, Frame, Guard, Matrix, Mode, PixelFormat, Pixels, Sampling, Source,
    Storage, Style, Transfer, Viewport, Volume,
};

use crate::descriptor::{
    Descriptor, Head, Pitched, Scratch, array, choose, element_type, given, non_null,
};
use crate::error::{Result, ensure, refusal};
use crate::job::Job;

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub(crate) struct BrickDesc {
    pub origin: [u32; 3],
    pub extent: [u32; 3],
}

mirrors!(BrickDesc, "zerun.h", zerun_brick_t);

impl From<BrickDesc> for Brick {
    fn from(BrickDesc { origin, extent }: BrickDesc) -> Self {
        Self { origin, extent }
    }
}

pub(crate) fn pixels(job: &Job<'_>, picture: Pitched, format: u32) -> Result<Pixels> {
    use PixelFormat::*;
    Ok(Pixels {
        view: job.view(picture, "picture")?,
        format: choose("format", format, &[Rgba8, Rgba8Straight, RgbaF32])?,
    })
}

#[repr(C)]
pub(crate) struct VolumeDesc {
    head: Head,
    extent: [u32; 3],
    spacing: [f64; 3],
    brick: BrickDesc,
    pub num_sources: u32,
    p_sources: *const SourceDesc,
}

mirrors!(VolumeDesc, "zerun.h", zerun_volume_desc_t);

impl Descriptor for VolumeDesc {
    const NUMBER: u32 = 7;
    const EXTENSIONS: &[u32] = &[Scratch::NUMBER, VolumeOptions::NUMBER];
}

#[repr(C)]
struct VolumeOptions {
    head: Head,
    directions: [[f64; 3]; 3],
}

mirrors!(VolumeOptions, "zerun.h", zerun_volume_options_desc_t);

impl Descriptor for VolumeOptions {
    const NUMBER: u32 = 15;
}

impl VolumeDesc {
    pub fn volume(&self) -> Volume {
        let mut volume = Volume::new(self.extent);
        let options = self.extension::<VolumeOptions>();
        if let Some(directions) = options.and_then(|it| given(it.directions)) {
            volume = volume.directions(directions);
        }
        if self.spacing != [0.0; 3] {
            volume = volume.spacing(self.spacing);
        }
        if self.brick != BrickDesc::default() {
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

#[repr(C)]
struct SourceDesc {
    head: Head,
    cells: Pitched,
    components: u32,
    guard: u32,
    p_chain: *const c_char,
    range: [f64; 2],
    p_transfer: *const [f32; 4],
    num_transfer_entries: u32,
    weight: f64,
}

mirrors!(SourceDesc, "zerun.h", zerun_source_desc_t);

impl Descriptor for SourceDesc {
    const NUMBER: u32 = 8;
    const EXTENSIONS: &[u32] = &[SourceOptions::NUMBER];
}

#[repr(C)]
struct SourceOptions {
    head: Head,
    r#type: u32,
    scale: f64,
    offset: f64,
    order: OrderDesc,
    off: ze_bool_t,
}

mirrors!(SourceOptions, "zerun.h", zerun_source_options_desc_t);

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct OrderDesc {
    pub along: [u32; 3],
    pub reversed: [ze_bool_t; 3],
}

mirrors!(OrderDesc, "zerun.h", zerun_axis_order_t);

impl SourceOptions {
    fn storage(&self) -> Result<Storage> {
        let usual = Storage::default();
        let along = given(self.order.along).map(|axes| axes.map(|axis| axis as usize));
        Ok(Storage {
            element_type: given(self.r#type).map_or(Ok(usual.element_type), element_type)?,
            scale: given(self.scale).unwrap_or(usual.scale),
            offset: self.offset,
            order: AxisOrder {
                along: along.unwrap_or(usual.order.along),
                reversed: self.order.reversed.map(|is_reversed| is_reversed != 0),
            },
        })
    }
}

impl Descriptor for SourceOptions {
    const NUMBER: u32 = 13;
}

impl SourceDesc {
    fn options(&self) -> Option<&SourceOptions> {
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
            let entries =
                unsafe { array(self.p_transfer, self.num_transfer_entries, "pTransfer") }?;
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
    pub fn resolve(&self, job: &Job<'_>) -> Result<Source<'_>> {
        let guards = [Guard::None, Guard::Neighbours, Guard::Unused];
        Ok(Source {
            view: job.view(self.desc.cells, "cells")?,
            components: self.desc.components,
            storage: self
                .desc
                .options()
                .map_or(Ok(Storage::default()), SourceOptions::storage)?,
            guard: choose("guard", self.desc.guard, &guards)?,
            style: &self.style,
        })
    }
}

#[repr(C)]
pub(crate) struct CameraDesc {
    eye: [f64; 3],
    target: [f64; 3],
    up: [f64; 3],
    fov_degrees: f64,
    near_distance: f64,
    far_distance: f64,
    orthographic: ze_bool_t,
}

mirrors!(CameraDesc, "zerun.h", zerun_camera_t);

impl CameraDesc {
    pub fn camera(&self) -> Camera {
        let mut camera = Camera::default().orthographic(self.orthographic != 0);
        // An eye at the origin is a place, unless it looks at the origin.
        if given([self.eye, self.target]).is_some() {
            camera = camera.eye(self.eye).target(self.target);
        }
        camera = given(self.up).map_or(camera, |up| camera.up(up));
        camera = given(self.fov_degrees).map_or(camera, |fov| camera.fov(fov));
        camera = given(self.near_distance).map_or(camera, |near| camera.near(near));
        given(self.far_distance).map_or(camera, |far| camera.far(far))
    }
}

#[repr(C)]
struct Plane {
    point: [f64; 3],
    normal: [f64; 3],
}

mirrors!(Plane, "zerun.h", zerun_plane_t);

#[repr(C)]
pub(crate) struct FrameDesc {
    head: Head,
    pub picture: Pitched,
    pub format: u32,
    size: [u32; 2],
    viewport: [[u32; 2]; 2],
    p_camera: *const CameraDesc,
    p_inverse_matrix: *const Matrix,
    mode: u32,
    interpolation: u32,
    step: f64,
    background: [f32; 4],
    num_clip_planes: u32,
    p_clip_planes: *const Plane,
    no_specular: ze_bool_t,
    show_bricks: ze_bool_t,
    no_skipping: ze_bool_t,
}

mirrors!(FrameDesc, "zerun.h", zerun_frame_desc_t);

impl Descriptor for FrameDesc {
    const NUMBER: u32 = 9;
    const EXTENSIONS: &[u32] = &[FrameOptions::NUMBER];
}

#[repr(C)]
struct FrameOptions {
    head: Head,
    lighting: ze_bool_t,
    bricks: [u32; 3],
}

mirrors!(FrameOptions, "zerun.h", zerun_frame_options_desc_t);

impl Descriptor for FrameOptions {
    const NUMBER: u32 = 14;
}

impl FrameDesc {
    /// # Safety
    /// As for [`Descriptor::at`].
    pub unsafe fn frame(&self) -> Result<Frame> {
        let mut frame = self.settings()?;
        // SAFETY: the caller's promise.
        let planes = unsafe { array(self.p_clip_planes, self.num_clip_planes, "pClipPlanes") }?;
        for &Plane { point, normal } in planes {
            frame = frame.clip(point, normal);
        }
        // SAFETY: the caller's promise.
        match unsafe { (self.p_camera.as_ref(), self.p_inverse_matrix.as_ref()) } {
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
            .mode(choose(
                "mode",
                self.mode,
                &[Mode::Volume, Mode::Iso, Mode::Maximum],
            )?)
            .sampling(choose("interpolation", self.interpolation, &samplings)?)
            .background(self.background)
            .specular(self.no_specular == 0)
            .show_bricks(self.show_bricks != 0)
            .skip_empty_space(self.no_skipping == 0);
        if let Some(options) = self.extension::<FrameOptions>() {
            let bricks = options.bricks.map(|count| count.max(1));
            frame = frame.lighting(options.lighting != 0).bricks(bricks);
        }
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
