//! The settings of one picture.

use zerun_types::{Error, Result, check_limit};

use super::InvalidSetting;
use super::camera::{Camera, Matrix, check_finite};
use super::vector::{Vector, unit};

/// The most pixels along a side, so that f32 holds each pixel's centre exactly.
const LONGEST_SIDE: u32 = 1 << 22;
const MOST_CLIP_PLANES: u64 = 16;
const SHORTEST_STEP: f64 = 0.01;

/// What a ray makes of its samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Samples glow and absorb.
    #[default]
    Volume,
    /// The first sample with an alpha of ½ or more is a surface, lit from the eye.
    Iso,
    /// A maximum-intensity projection: each source shows its greatest value on the ray, and their
    /// colours add up. Pictures of separate bricks cannot be composited in this mode.
    Maximum,
}

/// How a source is read between the centres of its voxels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sampling {
    /// The voxel that holds the sample.
    Nearest,
    /// A blend of the eight voxels around the sample.
    #[default]
    Linear,
}

/// A rectangle of a frame's pixels. Row 0 is at the top.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Viewport {
    /// The column and row of the first pixel.
    pub corner: [u32; 2],
    /// The width and height.
    pub size: [u32; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Projection {
    Camera(Camera),
    Inverse(Matrix),
}

/// How a picture is taken: its size, its camera, and what becomes of the samples.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Frame {
    pub(super) size: [u32; 2],
    pub(super) viewport: Viewport,
    projection: Projection,
    pub(super) mode: Mode,
    pub(super) sampling: Sampling,
    pub(super) step: f64,
    pub(super) specular: bool,
    pub(super) lighting: bool,
    pub(super) background: [f32; 4],
    /// A point and a normal for each.
    pub(super) clip_planes: Vec<[Vector; 2]>,
    pub(super) bricks: [u32; 3],
    pub(super) show_bricks: bool,
    pub(super) skip_empty_space: bool,
}

impl Frame {
    /// A frame of this width and height, seen by the default [`Camera`] in [`Mode::Volume`] with
    /// [`Sampling::Linear`], on a transparent background.
    pub fn new(size: [u32; 2]) -> Self {
        let corner = [0; 2];
        Self {
            size,
            viewport: Viewport { corner, size },
            projection: Projection::Camera(Camera::default()),
            mode: Mode::default(),
            sampling: Sampling::default(),
            step: 0.5,
            specular: true,
            lighting: false,
            background: [0.0; 4],
            clip_planes: Vec::new(),
            bricks: [1; 3],
            show_bricks: false,
            skip_empty_space: true,
        }
    }

    /// Draws only this part of the frame. Its pixels are the same as in the whole.
    pub fn viewport(self, viewport: Viewport) -> Self {
        Self { viewport, ..self }
    }

    /// Looks through `camera`.
    pub fn camera(self, camera: Camera) -> Self {
        let projection = Projection::Camera(camera);
        Self { projection, ..self }
    }

    /// Takes the inverse of projection × view, in OpenGL's conventions, in place of a camera.
    pub fn inverse_matrix(self, matrix: Matrix) -> Self {
        let projection = Projection::Inverse(matrix);
        Self { projection, ..self }
    }

    /// Chooses between a cloud, surfaces and a projection.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Chooses how sources are read.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// The distance between samples, in voxels: 0.01 or more. The default is 0.5.
    pub fn step(self, step: f64) -> Self {
        Self { step, ..self }
    }

    /// Whether surfaces have highlights, as they do by default.
    pub fn specular(self, specular: bool) -> Self {
        Self { specular, ..self }
    }

    /// Lights volume mode from the eye, which brings out shapes. It is off by default, and costs
    /// six more reads for each sample that shows.
    pub fn lighting(self, lighting: bool) -> Self {
        Self { lighting, ..self }
    }

    /// Red, green, blue and alpha from 0 to 1, premultiplied.
    pub fn background(self, background: [f32; 4]) -> Self {
        Self { background, ..self }
    }

    /// Adds a plane, in world units, and keeps the side that `normal` points to. A frame takes 16.
    pub fn clip(mut self, point: [f64; 3], normal: [f64; 3]) -> Self {
        self.clip_planes.push([point, normal]);
        self
    }

    /// Draws in this many bricks along x, y and z and joins them, as separate machines would.
    pub fn bricks(self, bricks: [u32; 3]) -> Self {
        Self { bricks, ..self }
    }

    /// Darkens what lies behind each brick, to show where the bricks are.
    pub fn show_bricks(self, show_bricks: bool) -> Self {
        Self {
            show_bricks,
            ..self
        }
    }

    /// Whether rays may skip space in which nothing shows, as they may by default. The picture is
    /// the same either way.
    pub fn skip_empty_space(self, skip_empty_space: bool) -> Self {
        Self {
            skip_empty_space,
            ..self
        }
    }

    /// The width and height of what is drawn, which is the viewport.
    pub fn drawn_size(&self) -> [u32; 2] {
        self.viewport.size
    }

    /// What becomes of the samples.
    pub fn drawn_mode(&self) -> Mode {
        self.mode
    }

    /// The premultiplied background.
    pub fn background_colour(&self) -> [f32; 4] {
        self.background
    }

    /// Finds the mistakes that do not depend on the volume. Drawing checks them too.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        self.check_pixels()?;
        if !(SHORTEST_STEP..=f32::MAX.into()).contains(&self.step) {
            let rule = format!("must be {SHORTEST_STEP} or more, and fit f32");
            return Err(Error::invalid("step", format!("{:?}", self.step), rule).into());
        }
        check_background(self.background)?;
        self.check_clip_planes()?;
        self.matrix().map(drop)
    }

    pub(super) fn matrix(&self) -> Result<Matrix, InvalidSetting> {
        let [width, height] = self.size.map(f64::from);
        match self.projection {
            Projection::Camera(camera) => camera
                .ending_behind_the_volume()
                .inverse_matrix(width / height),
            Projection::Inverse(matrix) => Ok(matrix),
        }
    }

    fn check_pixels(&self) -> Result<()> {
        check_size(self.size)?;
        let Viewport { corner, size } = self.viewport;
        let room = |axis: usize| self.size[axis].saturating_sub(corner[axis]);
        if !(0..2).all(|axis| (1..=room(axis)).contains(&size[axis])) {
            let value = format!("{:?}", [corner, size].as_flattened());
            let rule = format!("must hold a pixel and lie within the size, {:?}", self.size);
            return Err(Error::invalid("viewport", value, rule));
        }
        Ok(())
    }

    fn check_clip_planes(&self) -> Result<()> {
        let count = self.clip_planes.len() as u64;
        check_limit("the number of clip planes", count, MOST_CLIP_PLANES)?;
        for (number, &[point, normal]) in (1..).zip(&self.clip_planes) {
            check_finite(&format!("the point of clip {number}"), point)?;
            if unit(normal).is_none() {
                let argument = format!("the normal of clip {number}");
                let rule = "must be finite and not 0";
                return Err(Error::invalid(argument, format!("{normal:?}"), rule));
            }
        }
        Ok(())
    }
}

pub(super) fn check_size(size: [u32; 2]) -> Result<()> {
    if !size.iter().all(|side| (1..=LONGEST_SIDE).contains(side)) {
        let rule = format!("each side must be 1 to {LONGEST_SIDE}");
        return Err(Error::invalid("size", format!("{size:?}"), rule));
    }
    Ok(())
}

pub(super) fn check_background(colour: [f32; 4]) -> Result<()> {
    if !colour.iter().all(|x| (0.0..=1.0).contains(x)) {
        let rule = "its numbers must lie between 0 and 1";
        return Err(Error::invalid("background", format!("{colour:?}"), rule));
    }
    Ok(())
}
