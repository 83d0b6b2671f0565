//! Places the camera. It is worked out in a frame, whose columns are its axes in the world.

use glam::{DMat3, DVec3};

use super::rounded;
use crate::scene::{Camera, List};

const FOV_DEGREES: f64 = 25.0;
/// The share of the picture's side that the subject takes.
const FILL: f64 = 0.92;
/// From any nearer, a small subject would be a blur of a few voxels.
const NEAREST: f64 = 1.5;

/// Looks down at an angle, with the frame's z up, so that all `points` are in the picture. Their
/// bounding box has `sides`.
pub fn around(
    frame: DMat3,
    points: &[DVec3],
    sides: DVec3,
    aspect: f64,
    from_above: bool,
) -> Camera {
    let view = view_axes(sides, from_above);
    let points: Vec<DVec3> = points
        .iter()
        .map(|&point| view.transpose() * point)
        .collect();
    let slopes = [aspect, 1.0].map(|it| it * FILL * (FOV_DEGREES.to_radians() / 2.0).tan());
    let greatest = |of: &dyn Fn(&DVec3) -> f64| points.iter().map(of).fold(f64::MIN, f64::max);
    // Push the two planes that bound the view on an axis inwards until each touches a point.
    let [(x, across_distance), (y, up_distance)] = [0, 1].map(|axis| {
        let slope = slopes[axis];
        let ahead = greatest(&|point| point.z * slope + point[axis]);
        let behind = greatest(&|point| point.z * slope - point[axis]);
        ((ahead - behind) / 2.0, (ahead + behind) / 2.0 / slope)
    });
    let depth = (greatest(&|point| point.z) - greatest(&|point| -point.z)) / 2.0;
    let distance = (across_distance.max(up_distance) - depth).max(NEAREST);
    let in_world = |z| listed(frame * view * DVec3::new(x, y, z));
    Camera {
        eye: in_world(depth + distance),
        target: in_world(depth),
        up: listed(frame.z_axis),
        fov: FOV_DEGREES,
        near: rounded(distance / 10.0),
        ..Camera::default()
    }
}

/// To four decimals, which read well in a saved scene.
pub fn listed(vector: DVec3) -> List<f64, 3> {
    List(((vector * 1e4).round() / 1e4 + 0.0).to_array())
}

/// Right, up and backwards.
fn view_axes(sides: DVec3, from_above: bool) -> DMat3 {
    // Turn towards the wider of the two upright faces.
    let turn: f64 = if sides.y > 1.5 * sides.x { 60.0 } else { 25.0 };
    let rise: f64 = if from_above { 55.0 } else { 20.0 };
    DMat3::from_rotation_z(turn.to_radians()) * DMat3::from_rotation_x((90.0 - rise).to_radians())
}

/// Shows a single slice as a picture viewer would. The frame's axes are right, down and away.
pub fn face_on(frame: DMat3, sides: DVec3, aspect: f64) -> Camera {
    // With a field of view of 90°, the frame is twice as high as the target is far.
    let eye = -sides.z;
    let exact = |vector: DVec3| List((vector + 0.0).to_array());
    Camera {
        eye: exact(frame.z_axis * eye),
        target: exact(frame.z_axis * (eye + sides.y.max(sides.x / aspect) / 2.0)),
        up: exact(-frame.y_axis),
        fov: 90.0,
        orthographic: true,
        near: sides.z / 4.0,
        ..Camera::default()
    }
}
