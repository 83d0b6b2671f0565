//! From a frame's matrix to its rays in grid space. All that could cancel is done here, in f64.

use std::array;

use zerun_types::{Error, Result};

use super::vector::{Vector, dot, dual, norm, padded, unit};
use super::{Brick, Frame, Volume, interface};

/// Below 2²³, so that f32 holds the time of every sample exactly.
const MOST_STEPS: f64 = 8e6;

/// A homogeneous point of grid space, with the origin at the volume's centre.
type Point = [f64; 4];

/// The rays of a frame. Each triple is the factor of X, the factor of Y, and the constant.
pub(super) struct Rays {
    start: [Point; 3],
    direction: [Point; 3],
    /// Infinitely far for parallel rays.
    eye: Point,
    centre: Vector,
    voxel_size: Vector,
    edges: [Vector; 3],
    pub is_sheared: bool,
    /// More than the distance from the start of any ray to any voxel, in voxels.
    reach: f64,
}

impl Rays {
    pub fn new(volume: &Volume, frame: &Frame) -> Result<Self> {
        volume.check()?;
        frame.check()?;
        let matrix = frame.matrix()?;
        let (voxel_size, edges) = (volume.voxel_size(), volume.edges());
        let normals = dual(edges);
        let near_fourth = matrix[3][3] - matrix[3][2];
        let column = |c: usize| -> Point {
            let [x, y, z, fourth] = matrix.map(|row| row[c]);
            let in_grid =
                |axis: usize| dot(normals[axis], [x, y, z]) / (near_fourth * voxel_size[axis]);
            [in_grid(0), in_grid(1), in_grid(2), fourth / near_fourth]
        };
        let [across, up, depth, middle] = [0, 1, 2, 3].map(column);
        let near = array::from_fn(|i| middle[i] - depth[i]);
        let far = array::from_fn(|i| middle[i] + depth[i]);

        let start = [across, up, near];
        let direction = directions(start, far);
        let centre = volume.extent.map(|side| f64::from(side) / 2.0);
        let finite = |points: [Point; 3]| points.as_flattened().iter().all(|x| x.is_finite());
        if !finite(start) || !finite(direction) || across[3].abs() + up[3].abs() >= 1.0 {
            let rule = "must take the near and far plane to different, finite places";
            return Err(Error::invalid("the matrix", format!("{matrix:?}"), rule));
        }
        let reach = farthest_start(start) + norm(centre);
        check_reach(reach, frame.step)?;
        Ok(Self {
            start,
            direction,
            eye: depth.map(|x| -x),
            centre,
            voxel_size,
            edges,
            is_sheared: volume.is_sheared(),
            reach,
        })
    }

    pub fn layout(&self, frame: &Frame) -> interface::Frame {
        let half_sides = (0..3).map(|axis| self.centre[axis] * self.voxel_size[axis]);
        let shortest = half_sides.fold(f64::INFINITY, f64::min);
        interface::Frame {
            start: self.start.map(narrow),
            direction: self.direction.map(narrow),
            centre: padded(narrow(self.centre)),
            metric: interface::Metric {
                voxel_size: padded(narrow(self.voxel_size.map(|edge| edge / shortest))),
                edges: self.edges.map(narrow).map(padded),
                normals: dual(self.edges).map(narrow).map(padded),
            },
            size: frame.size.map(u32::cast_signed),
            step: frame.step as f32,
            slack: (self.reach + norm(self.centre)) as f32 * 16.0 * f32::EPSILON,
        }
    }

    /// A clip plane as the kernel takes it.
    pub fn plane(&self, [point, normal]: [Vector; 2]) -> [f32; 4] {
        let normal = unit(normal).expect("the frame has been checked");
        let [x, y, z] =
            array::from_fn(|axis| dot(normal, self.edges[axis]) * self.voxel_size[axis]);
        narrow([x, y, z, -dot(point, normal)])
    }

    /// Sorts by how many slabs of the grid lie between a brick and the eye. The distance to a
    /// brick's centre would not do.
    pub fn front_to_back(&self, bricks: &[Brick]) -> Vec<usize> {
        let mut distances = vec![0; bricks.len()];
        for axis in 0..3 {
            let mut cuts: Vec<u32> = bricks.iter().map(|brick| brick.origin[axis]).collect();
            cuts.sort_unstable();
            cuts.dedup();
            let eye = self.eye[axis] / self.eye[3].abs() + self.centre[axis];
            let slab = |at: f64| cuts.partition_point(|&cut| f64::from(cut) <= at).max(1);
            for (distance, brick) in distances.iter_mut().zip(bricks) {
                *distance += slab(brick.origin[axis].into()).abs_diff(slab(eye));
            }
        }
        let mut order: Vec<usize> = (0..bricks.len()).collect();
        order.sort_by_key(|&index| distances[index]);
        order
    }
}

/// The indices of `bricks`, which are cells of one grid, in an order fit for compositing `frame`.
pub fn front_to_back(volume: &Volume, frame: &Frame, bricks: &[Brick]) -> Result<Vec<usize>> {
    Ok(Rays::new(volume, frame)?.front_to_back(bricks))
}

/// With P = X·across + Y·up, the way from P + near to P + far, times both of their fourth parts,
/// is linear in X and Y. It is scaled to length 1 in the middle of the frame.
fn directions([across, up, near]: [Point; 3], far: Point) -> [Point; 3] {
    let sideways = |side: Point| {
        array::from_fn(|i| match i {
            3 => side[3],
            _ => side[i] * (near[3] - far[3]) + side[3] * (far[i] - near[i]),
        })
    };
    let middle: Point = array::from_fn(|i| match i {
        3 => far[3],
        _ => far[i] * near[3] - near[i] * far[3],
    });
    let length = norm([middle[0], middle[1], middle[2]]);
    [sideways(across), sideways(up), middle].map(|part| part.map(|x| x / length))
}

fn farthest_start([across, up, near]: [Point; 3]) -> f64 {
    let distance = |[x, y]: [f64; 2]| {
        let point: Point = array::from_fn(|i| x * across[i] + y * up[i] + near[i]);
        norm([point[0], point[1], point[2]]) / point[3]
    };
    let corners = [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]];
    corners.map(distance).into_iter().fold(0.0, f64::max)
}

fn check_reach(reach: f64, step: f64) -> Result<()> {
    let steps = reach / step.min(1.0);
    if steps > MOST_STEPS {
        return Err(Error::invalid(
            "the way from the camera's near plane through the volume",
            format!("{steps:.2e} steps"),
            format!(
                "the limit is {MOST_STEPS:e}: bring eye or near closer to the volume, \
                 raise step, or make spacing more even"
            ),
        ));
    }
    Ok(())
}

fn narrow<const N: usize>(numbers: [f64; N]) -> [f32; N] {
    numbers.map(|x| x as f32)
}
