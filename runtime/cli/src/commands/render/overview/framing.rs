//! Places the camera.

use std::array;

use super::rounded;
use crate::commands::render::scene::{Camera, List};

type Vector = [f64; 3];

const FOV_DEGREES: f64 = 25.0;
/// The share of the picture's side that the subject takes.
const FILL: f64 = 0.92;
/// From any nearer, a small subject would be a blur of a few voxels.
const NEAREST: f64 = 1.5;

/// Looks down at an angle, with z up, so that all of `corners` is in the picture. They run
/// from 0 to 1 along the `sides` of the volume, which are in world units.
pub fn around(corners: &[Vector], sides: Vector, aspect: f64, from_above: bool) -> Camera {
    let axes @ [.., backwards] = view_axes(sides, from_above);
    let seen = |corner: &Vector| {
        axes.map(|axis| (0..3).map(|i| (corner[i] - 0.5) * sides[i] * axis[i]).sum())
    };
    let points: Vec<Vector> = corners.iter().map(seen).collect();
    let slopes = [aspect, 1.0].map(|it| it * FILL * (FOV_DEGREES.to_radians() / 2.0).tan());
    let greatest = |of: &dyn Fn(&Vector) -> f64| points.iter().map(of).fold(f64::MIN, f64::max);
    // Push the two planes that bound the view on an axis inwards until each touches a point.
    let [(x, across_distance), (y, up_distance)] = [0, 1].map(|axis| {
        let slope = slopes[axis];
        let ahead = greatest(&|point| point[2] * slope + point[axis]);
        let behind = greatest(&|point| point[2] * slope - point[axis]);
        ((ahead - behind) / 2.0, (ahead + behind) / 2.0 / slope)
    });
    let depth = (greatest(&|point| point[2]) - greatest(&|point| -point[2])) / 2.0;
    let distance = (across_distance.max(up_distance) - depth).max(NEAREST);
    let target: Vector = array::from_fn(|i| x * axes[0][i] + y * axes[1][i] + depth * backwards[i]);
    Camera {
        eye: List(array::from_fn(|i| target[i] + distance * backwards[i]).map(rounded)),
        target: List(target.map(rounded)),
        up: List([0.0, 0.0, 1.0]),
        fov: FOV_DEGREES,
        near: rounded(distance / 10.0),
        ..Camera::default()
    }
}

/// Right, up and backwards.
fn view_axes([width, depth, _]: Vector, from_above: bool) -> [Vector; 3] {
    // Turn towards the wider of the two upright faces.
    let turn: f64 = if depth > 1.5 * width { 60.0 } else { 25.0 };
    let rise: f64 = if from_above { 55.0 } else { 20.0 };
    let (sin_turn, cos_turn) = turn.to_radians().sin_cos();
    let (sin_rise, cos_rise) = rise.to_radians().sin_cos();
    [
        [cos_turn, sin_turn, 0.0],
        [-sin_turn * sin_rise, cos_turn * sin_rise, cos_rise],
        [sin_turn * cos_rise, -cos_turn * cos_rise, sin_rise],
    ]
}

/// Shows a single slice as a picture viewer would, with row 0 at the top.
pub fn face_on([width, height, depth]: Vector, aspect: f64) -> Camera {
    // With a field of view of 90°, the frame is twice as high as the target is far.
    let eye = -depth;
    Camera {
        eye: List([0.0, 0.0, eye]),
        target: List([0.0, 0.0, eye + height.max(width / aspect) / 2.0]),
        up: List([0.0, -1.0, 0.0]),
        fov: 90.0,
        orthographic: true,
        near: depth / 4.0,
        ..Camera::default()
    }
}
