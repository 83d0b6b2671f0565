//! The layout of a result: what an operation makes untrue is recomputed or dropped.

use std::collections::BTreeMap;

use glam::DAffine2;

use crate::colours::Colours;
use crate::{Axis, Geometry, Layout, Scalar};

/// Where the pixels of a resampled plane lie.
#[derive(Clone, Debug)]
pub enum Resampling {
    /// The new pixel p is the old pixel at this · p.
    Affine(DAffine2),
    /// On the grid of this geometry, as after a registration.
    Onto(Geometry),
    /// On no grid in the world.
    Irregular,
}

impl Layout {
    /// The layout after each plane is resampled to `width` and `height`.
    pub fn resampled(mut self, [width, height]: [usize; 2], how: &Resampling) -> Self {
        let is_same_size = [width, height] == [self.width(), self.height()];
        for (axis, length) in &mut self.axes {
            match axis {
                Axis::X => *length = width,
                Axis::Y => *length = height,
                _ => {}
            }
        }
        let (geometry, resolution) = match how {
            Resampling::Affine(to_old) if *to_old == DAffine2::IDENTITY && is_same_size => {
                return self;
            }
            Resampling::Affine(to_old) => {
                let print = self.print_geometry().resampled(*to_old).spacing();
                let resolution = print[0].zip(print[1]).map(|(x, y)| [1.0 / x, 1.0 / y]);
                (self.geometry.resampled(*to_old), resolution)
            }
            Resampling::Onto(grid) => (self.geometry.with_planes_of(grid), None),
            Resampling::Irregular => (self.geometry.between_planes(), None),
        };
        (self.geometry, self.dots_per_inch) = (geometry, resolution);
        self.annotations.forget_grid(self.extent());
        self
    }

    fn print_geometry(&self) -> Geometry {
        let [x, y] = [0, 1].map(|axis| Some(1.0 / self.dots_per_inch?[axis]));
        Geometry::unoriented([x, y, None], Default::default())
    }

    /// Whether names or colours are tied to the ids.
    pub fn describes_ids(&self) -> bool {
        !self.annotations.segments.is_empty() || self.has_own_palette()
    }

    /// The layout after each id of `survivors` has become its value, and all others background.
    pub fn renumbered(mut self, survivors: &BTreeMap<u32, u32>) -> Self {
        self.annotations.segments.retain_mut(|segment| {
            let new = segment.id().and_then(|id| survivors.get(&id));
            new.map(|id| segment.0.insert("LabelValue".into(), id.to_string()))
                .is_some()
        });
        if let Some(palette) = self.colours.palette.as_mut().filter(|it| !it.is_implied) {
            let before = palette.table.clone();
            for (&old, &new) in survivors {
                if let Some(&colour) = before.get(old as usize) {
                    palette.table[new.min(old) as usize] = colour;
                }
            }
        }
        self
    }

    /// The layout of new ids of `sample_type` on the same voxels, for which no name or colour holds.
    pub fn with_new_ids(mut self, sample_type: Scalar) -> Self {
        let names = std::mem::take(&mut self.colours.names);
        self.colours = Colours {
            names,
            ..Colours::default()
        };
        self.annotations.segments.clear();
        let pairs = &mut self.annotations.pairs;
        pairs.retain(|(key, _)| !key.starts_with("Segmentation_"));
        (self.sample_type, self.scale) = (sample_type, None);
        self
    }
}
