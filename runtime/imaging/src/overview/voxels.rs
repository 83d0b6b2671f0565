//! A volume with its axes renamed after the world's nearest, so that what is measured of it does
//! not depend on how it is stored.

use std::array;

use glam::{DMat3, DVec3};
use zerun_formats::Layout;

use super::channel::{Channel, Reading};

pub struct Voxels<'a> {
    pub layout: &'a Layout,
    samples: &'a [u8],
    pub components: usize,
    pub extent: [usize; 3],
    /// From one end of the volume to the other along each axis, in world units.
    edges: [DVec3; 3],
    /// For each axis, the stored one that it is, and whether that runs the other way.
    stored: [(usize, bool); 3],
}

impl<'a> Voxels<'a> {
    pub fn new(layout: &'a Layout, samples: &'a [u8]) -> Self {
        let steps = layout.geometry().to_world().matrix3;
        let fit = |order: &[usize; 3]| -> f64 {
            (0..3)
                .map(|axis| steps.col(order[axis]).normalize()[axis].abs())
                .sum()
        };
        let orders = [
            [2, 1, 0],
            [2, 0, 1],
            [1, 2, 0],
            [1, 0, 2],
            [0, 2, 1],
            [0, 1, 2],
        ];
        let order = orders
            .into_iter()
            .max_by(|a, b| fit(a).total_cmp(&fit(b)))
            .unwrap_or([0, 1, 2]);
        let stored = array::from_fn(|axis| (order[axis], steps.col(order[axis])[axis] < 0.0));
        let edges = stored.map(|(axis, is_reversed): (usize, bool)| {
            steps.col(axis) * layout.extent()[axis] as f64 * if is_reversed { -1.0 } else { 1.0 }
        });
        let longest = edges.map(DVec3::length).into_iter().fold(0.0, f64::max);
        Self {
            layout,
            samples,
            components: layout.channels(),
            extent: order.map(|axis| layout.extent()[axis]),
            edges: edges.map(|edge| edge * 2.0 / longest),
            stored,
        }
    }

    /// The values that the samples at `indices` stand for.
    pub fn values(&self, indices: impl Iterator<Item = usize>) -> Vec<f32> {
        self.layout.values(self.samples, indices)
    }

    pub fn channel(&self, reading: Reading) -> Channel<'_> {
        let voxels = self;
        Channel { voxels, reading }
    }

    /// In world units.
    pub fn sides(&self) -> [f64; 3] {
        self.edges.map(DVec3::length)
    }

    /// `point` runs from 0 to 1 along each axis.
    pub fn to_world(&self, point: [f64; 3]) -> DVec3 {
        (0..3)
            .map(|axis| self.edges[axis] * (point[axis] - 0.5))
            .sum()
    }

    fn thin_axis(&self) -> Option<usize> {
        self.extent.iter().rposition(|&side| side == 1)
    }

    pub fn is_slice(&self) -> bool {
        self.thin_axis().is_some()
    }

    /// For a lone slice, the directions right, down and away as a radiologist views it, and its
    /// size along each.
    pub fn slice_view(&self) -> Option<(DMat3, DVec3)> {
        let [x, y, z] = self.edges;
        let (right, down) = [(y, -z), (x, -z), (x, y)][self.thin_axis()?];
        let (right, away) = (right.normalize(), right.cross(down).normalize());
        let frame = DMat3::from_cols(right, away.cross(right), away);
        Some((
            frame,
            self.edges
                .map(|edge| (frame.transpose() * edge).abs())
                .iter()
                .sum(),
        ))
    }

    /// The axis of a scan's slices, if they are much thicker than its pixels are wide.
    pub fn thick_axis(&self) -> Option<usize> {
        let size = |axis: usize| self.sides()[axis % 3] / self.extent[axis % 3] as f64;
        let is_thick = |axis: usize| size(axis) >= 2.999 * size(axis + 1).max(size(axis + 2));
        (0..3).find(|&axis| self.extent[axis] >= 8 && is_thick(axis))
    }

    pub fn stored_axis(&self, axis: usize) -> usize {
        self.stored[axis].0
    }

    /// The axis that a stored one is, and the place on it of each stored coordinate.
    pub fn places_along(&self, stored: usize) -> (usize, impl Iterator<Item = usize>) {
        let axis = (0..3)
            .find(|&axis| self.stored_axis(axis) == stored)
            .unwrap_or(0);
        (
            axis,
            (0..self.extent[axis]).map(move |at| self.mirrored(axis, at)),
        )
    }

    fn mirrored(&self, axis: usize, at: usize) -> usize {
        if self.stored[axis].1 {
            self.extent[axis] - 1 - at
        } else {
            at
        }
    }

    /// The axis of the rows: x, unless the volume is one voxel wide.
    fn row_axis(&self) -> usize {
        usize::from(self.extent[0] == 1)
    }

    /// The length and the number of the rows.
    pub fn rows(&self) -> (usize, usize) {
        let length = self.extent[self.row_axis()];
        (length, self.extent.iter().product::<usize>() / length)
    }

    /// The indices in memory of the voxels of a row.
    pub fn row(&self, row: usize) -> impl Iterator<Item = usize> {
        let [width, height, _] = self.layout.extent();
        let offset = move |axis: usize, at: usize| {
            self.mirrored(axis, at) * [1, width, width * height][self.stored_axis(axis)]
        };
        let (along, across) = (self.row_axis(), 1 - self.row_axis());
        let start =
            offset(across, row % self.extent[across]) + offset(2, row / self.extent[across]);
        (0..self.extent[along]).map(move |at| start + offset(along, at))
    }
}
