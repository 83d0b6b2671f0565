//! Lines up sources that hold the same voxels, stored in different orders.

use std::array;

use zerun_types::{Error, Result};

use super::InvalidSetting;
use super::vector::{Vector, combine, dot, dual, norm};

/// How far apart two voxels may lie and count as the same, in voxels. Files round their geometry.
const TOLERANCE: f64 = 0.05;

/// How a source's stored axes lie in the volume. The default is the volume's own order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AxisOrder {
    /// For each stored axis, fastest first, the volume's axis that it runs along: 0 is x.
    pub along: [usize; 3],
    /// For each stored axis, whether it runs against that one.
    pub reversed: [bool; 3],
}

impl Default for AxisOrder {
    fn default() -> Self {
        Self {
            along: [0, 1, 2],
            reversed: [false; 3],
        }
    }
}

impl AxisOrder {
    pub(super) fn check(&self) -> Result<()> {
        if !(0..3).all(|axis| self.along.contains(&axis)) {
            let value = format!("{:?}", self.along);
            return Err(Error::invalid(
                "the axis order",
                value,
                "must hold 0, 1 and 2",
            ));
        }
        Ok(())
    }
}

/// Where the voxels of an array lie in space. Axes are in stored order, fastest first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// The number of voxels along each axis.
    pub extent: [u32; 3],
    /// The centre of the first voxel.
    pub origin: [f64; 3],
    /// The way from a voxel to the next along each axis.
    pub directions: [[f64; 3]; 3],
}

impl Grid {
    /// The order in which this grid stores the voxels of `volume`, which is in the same space.
    ///
    /// Unless each voxel lies within a twentieth of a voxel of one of the volume's, and there are as
    /// many, the error states the difference.
    pub fn order_in(&self, volume: &Self) -> Result<AxisOrder, InvalidSetting> {
        let normals = dual(volume.directions);
        let in_voxels = |vector: Vector| normals.map(|normal| dot(normal, vector));
        let steps = self.directions.map(in_voxels);
        let order @ AxisOrder { along, reversed } = nearest_order(steps);
        let refuse = |what: &str, own: String, expected: String| {
            let rule = format!("that of the volume is {expected}");
            Err(Error::invalid(what, own, rule).into())
        };

        let extent = along.map(|axis| volume.extent[axis]);
        if self.extent != extent {
            let [own, expected] = [self.extent, extent].map(|sides| format!("{sides:?} voxels"));
            return refuse("the extent", own, expected);
        }
        // What the volume's grid would be, had it been stored in that order.
        let sign = |axis: usize| if reversed[axis] { -1.0 } else { 1.0 };
        let directions: [Vector; 3] =
            array::from_fn(|axis| volume.directions[along[axis]].map(|x| x * sign(axis)));
        let back = array::from_fn(|axis| sign(axis).min(0.0) * (f64::from(extent[axis]) - 1.0));
        let shift = combine(directions, back);
        let origin: Vector = array::from_fn(|axis| volume.origin[axis] + shift[axis]);

        let are_close = |a: Vector, b: Vector, times: u32| {
            norm(in_voxels(array::from_fn(|i| a[i] - b[i]))) * f64::from(times) <= TOLERANCE
        };
        // The thickness of a lone slice places no voxel.
        let steps_along = |axis: usize| extent[axis].saturating_sub(1);
        let agrees =
            |axis: usize| are_close(self.directions[axis], directions[axis], steps_along(axis));
        if let Some(axis) = (0..3).find(|&axis| !agrees(axis)) {
            let (own, expected) = (self.directions[axis], directions[axis]);
            let stretched = expected.map(|x| x * norm(own) / norm(expected));
            if are_close(own, stretched, steps_along(axis)) {
                let [own, expected] = [self.directions, directions].map(|it| text(it.map(norm)));
                return refuse("the spacing", own, expected);
            }
            return refuse(
                &format!("the direction of axis {axis}"),
                text(own),
                text(expected),
            );
        }
        if !are_close(self.origin, origin, 1) {
            return refuse(
                "the position of the first voxel",
                text(self.origin),
                text(origin),
            );
        }
        Ok(order)
    }
}

/// `steps` are the stored axes' directions, in voxels of the volume.
fn nearest_order(steps: [Vector; 3]) -> AxisOrder {
    const ORDERS: [[usize; 3]; 6] = [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ];
    let fit = |along: [usize; 3]| -> f64 {
        (0..3)
            .map(|axis| steps[axis][along[axis]].abs() / norm(steps[axis]))
            .sum()
    };
    let better = |best, next| if fit(next) > fit(best) { next } else { best };
    let along = ORDERS.into_iter().fold(ORDERS[0], better);
    let reversed = array::from_fn(|axis| steps[axis][along[axis]] < 0.0);
    AxisOrder { along, reversed }
}

/// Leaves out the digits that arithmetic adds, and the sign of 0.
fn text(vector: Vector) -> String {
    format!("{:?}", vector.map(|x| x as f32 + 0.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCAN: Grid = Grid {
        extent: [4, 5, 6],
        origin: [10.0, 20.0, 30.0],
        directions: [[0.6, 0.8, 0.0], [-1.6, 1.2, 0.0], [0.0, 0.5, 3.0]],
    };

    #[test]
    fn swapped_and_reversed_axes_line_up() {
        let stored = Grid {
            extent: [6, 4, 5],
            origin: [10.0, 22.5, 45.0001],
            directions: [[0.0, -0.5, -3.0], SCAN.directions[0], SCAN.directions[1]],
        };
        let order = stored.order_in(&SCAN).unwrap();
        assert_eq!(
            (order.along, order.reversed),
            ([2, 0, 1], [true, false, false])
        );
        assert_eq!(SCAN.order_in(&SCAN), Ok(AxisOrder::default()));
    }

    #[test]
    fn a_difference_is_stated() {
        let message = |change: fn(&mut Grid)| {
            let mut grid = SCAN;
            change(&mut grid);
            grid.order_in(&SCAN).unwrap_err().to_string()
        };
        assert_eq!(
            message(|grid| grid.extent[2] = 7),
            "the extent is [4, 5, 7] voxels, but that of the volume is [4, 5, 6] voxels"
        );
        assert_eq!(
            message(|grid| grid.origin[0] = 10.5),
            "the position of the first voxel is [10.5, 20.0, 30.0], \
             but that of the volume is [10.0, 20.0, 30.0]"
        );
        assert!(
            message(|grid| grid.directions[0] = [1.2, 1.6, 0.0])
                .starts_with("the spacing is [2.0, ")
        );
        assert!(
            message(|grid| grid.directions[0] = [0.8, 0.6, 0.0])
                .starts_with("the direction of axis 0")
        );
        assert!(message(|grid| grid.directions[1] = [f64::NAN; 3]).contains("NaN"));
    }
}
