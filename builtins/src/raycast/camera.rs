//! A camera, and the matrix that the raycaster takes in its place.

use std::array;

use zerun_types::{Error, Result};

use super::InvalidSetting;
use super::vector::{Vector, cross, norm, unit};

/// A 4 × 4 matrix as its rows, which multiplies column vectors.
pub type Matrix = [[f64; 4]; 4];

/// Where a picture is taken from, in world units: the volume's longest side spans −1 to 1.
///
/// The default looks at the origin from (0, 0, 4.5), with +x to the right and +y up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Camera {
    eye: Vector,
    target: Vector,
    up: Vector,
    fov: f64,
    orthographic: bool,
    near: f64,
    far: f64,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            eye: [0.0, 0.0, 4.5],
            target: [0.0; 3],
            up: [0.0, 1.0, 0.0],
            fov: 45.0,
            orthographic: false,
            near: 0.1,
            far: 100.0,
        }
    }
}

impl Camera {
    /// Where the camera stands. It may be inside the volume.
    pub fn eye(self, eye: [f64; 3]) -> Self {
        Self { eye, ..self }
    }

    /// The point in the middle of the picture.
    pub fn target(self, target: [f64; 3]) -> Self {
        Self { target, ..self }
    }

    /// The picture's right is (target − eye) × `up`, which must not be 0.
    pub fn up(self, up: [f64; 3]) -> Self {
        Self { up, ..self }
    }

    /// The vertical field of view in degrees, between 0 and 180. The default is 45.
    pub fn fov(self, fov: f64) -> Self {
        Self { fov, ..self }
    }

    /// Makes rays parallel. The frame is then as high as the field of view is at the target.
    pub fn orthographic(self, orthographic: bool) -> Self {
        Self {
            orthographic,
            ..self
        }
    }

    /// The distance along the view axis at which drawing starts. The default is 0.1.
    pub fn near(self, near: f64) -> Self {
        Self { near, ..self }
    }

    /// The distance along the view axis at which drawing ends. The default is 100.
    pub fn far(self, far: f64) -> Self {
        Self { far, ..self }
    }

    /// The inverse of projection × view, in OpenGL's conventions, for a frame whose width is
    /// `aspect` times its height.
    pub fn inverse_matrix(&self, aspect: f64) -> Result<Matrix, InvalidSetting> {
        self.check_lens()?;
        let (to_target, [right, up, forward]) = self.axes()?;
        let (near, far) = (self.near, self.far);
        let mut half_height = (self.fov.to_radians() / 2.0).tan();
        // How far forward a point lies, and its fourth part: the factor of Z, and the constant.
        let (depth, fourth) = if self.orthographic {
            half_height *= norm(to_target);
            ([(far - near) / 2.0, (far + near) / 2.0], [0.0, 1.0])
        } else {
            ([0.0, 1.0], [0.5 / far - 0.5 / near, 0.5 / far + 0.5 / near])
        };
        Ok(array::from_fn(|row| match row {
            3 => [0.0, 0.0, fourth[0], fourth[1]],
            _ => [
                right[row] * half_height * aspect,
                up[row] * half_height,
                forward[row] * depth[0] + self.eye[row] * fourth[0],
                forward[row] * depth[1] + self.eye[row] * fourth[1],
            ],
        }))
    }

    /// Brings a very distant far plane in to just behind the volume. That changes no picture, but
    /// keeps its distance from swamping the near plane's in the matrix.
    pub(super) fn ending_behind_the_volume(self) -> Self {
        let behind = 2.0 * (self.near + norm(self.eye) + 2.0);
        match self.far > behind && self.far.is_finite() {
            true => self.far(behind),
            false => self,
        }
    }

    fn check_lens(&self) -> Result<()> {
        let Self { fov, near, far, .. } = *self;
        if !(fov > 0.0 && fov < 180.0) {
            return Err(Error::invalid("fov", fov, "must lie between 0 and 180"));
        }
        if !(near > 0.0 && near.is_finite()) {
            return Err(Error::invalid("near", near, "must be finite and above 0"));
        }
        if !(far > near && far.is_finite()) {
            let rule = format!("must be finite and above near, which is {near}");
            return Err(Error::invalid("far", far, rule));
        }
        Ok(())
    }

    /// The way to the target, and the unit vectors right, up and forward.
    fn axes(&self) -> Result<(Vector, [Vector; 3])> {
        check_finite("eye", self.eye)?;
        check_finite("target", self.target)?;
        check_finite("up", self.up)?;
        let to_target = array::from_fn(|axis| self.target[axis] - self.eye[axis]);
        let forward = unit(to_target).ok_or_else(|| {
            Error::invalid("eye", format!("{:?}", self.eye), "must differ from target")
        })?;
        let right = unit(self.up).map(|up| cross(forward, up));
        let right = right.filter(|&right| norm(right) > 1e-12).and_then(unit);
        let right = right.ok_or_else(|| {
            let rule = "must not be 0 or lie along the line from eye to target";
            Error::invalid("up", format!("{:?}", self.up), rule)
        })?;
        Ok((to_target, [right, cross(right, forward), forward]))
    }
}

pub(super) fn check_finite(argument: &str, vector: Vector) -> Result<()> {
    if !vector.iter().all(|x| x.is_finite()) {
        let value = format!("{vector:?}");
        return Err(Error::invalid(argument, value, "must be finite"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_maps(camera: Camera, [x, y, z]: Vector, expected: Vector) {
        let matrix = camera.inverse_matrix(2.0).unwrap();
        let point = matrix.map(|row| row[0] * x + row[1] * y + row[2] * z + row[3]);
        let error = array::from_fn(|axis| point[axis] / point[3] - expected[axis]);
        assert!(norm(error) < 1e-9, "{point:?} is not {expected:?}");
    }

    #[test]
    fn device_corners_land_on_the_near_and_far_planes() {
        let camera = Camera::default().fov(90.0).near(1.0).far(10.0);
        assert_maps(camera, [1.0, 1.0, -1.0], [2.0, 1.0, 3.5]);
        assert_maps(camera, [-1.0, 1.0, 1.0], [-20.0, 10.0, -5.5]);
        let parallel = camera.orthographic(true).eye([3.0, 0.0, 0.0]);
        assert_maps(parallel, [1.0, 1.0, -1.0], [2.0, 3.0, -6.0]);
        assert_maps(parallel, [1.0, 1.0, 1.0], [-7.0, 3.0, -6.0]);
    }

    #[test]
    fn a_bad_setting_is_named() {
        let camera = Camera::default();
        let cases = [
            ("eye", camera.eye([0.0; 3])),
            ("target", camera.target([f64::NAN; 3])),
            ("up", camera.eye([0.1, 0.2, 0.3]).up([1.0, 2.0, 3.0])),
            ("fov", camera.fov(180.0)),
            ("near", camera.near(0.0)),
            ("far", camera.far(0.1)),
        ];
        for (name, camera) in cases {
            let error = camera.inverse_matrix(1.0).unwrap_err();
            assert!(error.to_string().starts_with(name), "{error}");
        }
    }
}
