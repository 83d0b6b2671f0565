//! The global volume, and the brick of it that one call works on.

use std::array;

use zerun_types::{Error, Result};

use super::InvalidSetting;
use super::vector::{UNIT_AXES, Vector, combine, determinant, dot, norm, unit};

/// The most voxels along an axis, so that f32 holds each voxel's centre exactly.
const LONGEST_SIDE: u32 = 1 << 22;
const MOST_BRICKS: u64 = 1 << 16;
/// The least volume of a voxel whose edges have length 1.
const FLATTEST_VOXEL: f64 = 1e-4;
/// Edges whose cosine is below this are drawn as at right angles. No pixel shows the difference.
const LEAST_SHEAR: f64 = 1e-5;

/// A box of voxels in a volume.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Brick {
    /// The first voxel, as (x, y, z).
    pub origin: [u32; 3],
    /// The number of voxels along x, y and z.
    pub extent: [u32; 3],
}

impl Brick {
    pub(super) fn end(&self) -> [u32; 3] {
        array::from_fn(|axis| self.origin[axis] + self.extent[axis])
    }

    pub(super) fn voxels(&self) -> f64 {
        self.extent.map(f64::from).iter().product()
    }

    pub(super) fn split(&self, parts: [u32; 3]) -> Result<Vec<Self>> {
        let refuse = |rule| Err(Error::invalid("bricks", format!("{parts:?}"), rule));
        if !(0..3).all(|axis| (1..=self.extent[axis]).contains(&parts[axis])) {
            let extent = self.extent;
            return refuse(format!("must be from 1 to the size, which is {extent:?}"));
        }
        let [across, down, deep] = parts.map(u64::from);
        if (across * down).saturating_mul(deep) > MOST_BRICKS {
            return refuse(format!("the limit is {MOST_BRICKS} bricks in all"));
        }
        let part = |index: u64| {
            let place = [index % across, index / across % down, index / across / down];
            let cut = |axis: usize, at| at * u64::from(self.extent[axis]) / u64::from(parts[axis]);
            let [first, end] = [0, 1].map(|side| [0, 1, 2].map(|a| cut(a, place[a] + side) as u32));
            Self {
                origin: array::from_fn(|axis| self.origin[axis] + first[axis]),
                extent: array::from_fn(|axis| end[axis] - first[axis]),
            }
        };
        Ok((0..across * down * deep).map(part).collect())
    }
}

/// The shape of a volume, and the part of it that the sources hold.
///
/// In the world, the whole volume is centred on the origin and its longest side spans −1 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Volume {
    pub(super) extent: [u32; 3],
    spacing: Vector,
    /// Where each axis points in the world. Their lengths do not matter.
    directions: [Vector; 3],
    pub(super) brick: Brick,
}

impl Volume {
    /// A volume of this many voxels along x, y and z, each at most 2²², which is held whole.
    pub fn new(extent: [u32; 3]) -> Self {
        let origin = [0; 3];
        Self {
            extent,
            spacing: [1.0; 3],
            directions: UNIT_AXES,
            brick: Brick { origin, extent },
        }
    }

    /// The size of a voxel along x, y and z, in any unit. The default is a cube.
    pub fn spacing(self, spacing: [f64; 3]) -> Self {
        Self { spacing, ..self }
    }

    /// The way from a voxel to the next along x, y and z, each a vector of a right-handed space in
    /// any unit. They may be oblique, sheared or mirrored, and the world has that space's axes.
    ///
    /// This sets the spacing too. A later [`Volume::spacing`] changes only the lengths.
    pub fn directions(self, directions: [[f64; 3]; 3]) -> Self {
        Self {
            spacing: directions.map(norm),
            directions,
            ..self
        }
    }

    /// Where a point of grid space lies in the world. The volume's corners are at 0 and its extent.
    pub fn to_world(&self, point: [f64; 3]) -> [f64; 3] {
        let size = self.voxel_size();
        let centred = |axis: usize| point[axis] - f64::from(self.extent[axis]) / 2.0;
        combine(
            self.edges(),
            array::from_fn(|axis| centred(axis) * size[axis]),
        )
    }

    /// Says that the sources hold only `brick`, which is then all that is drawn.
    pub fn brick(self, brick: Brick) -> Self {
        Self { brick, ..self }
    }

    /// The brick that the sources hold.
    pub fn held(&self) -> Brick {
        self.brick
    }

    /// Cuts what is held into `parts` along each axis, as evenly as can be, with x fastest.
    pub fn split(&self, parts: [u32; 3]) -> Result<Vec<Brick>, InvalidSetting> {
        self.check()?;
        Ok(self.brick.split(parts)?)
    }

    pub(super) fn is_whole(&self) -> bool {
        self.brick.extent == self.extent
    }

    /// The unit vectors along a voxel's edges.
    pub(super) fn edges(&self) -> [Vector; 3] {
        self.directions.map(|edge| unit(edge).unwrap_or([0.0; 3]))
    }

    pub(super) fn is_sheared(&self) -> bool {
        let edges = self.edges();
        (0..3).any(|axis| dot(edges[axis], edges[(axis + 1) % 3]).abs() > LEAST_SHEAR)
    }

    /// The lengths of a voxel's edges in world units.
    pub(super) fn voxel_size(&self) -> Vector {
        let coarsest = self.spacing.into_iter().fold(0.0, f64::max);
        let spacing = self.spacing.map(|edge| edge / coarsest);
        let sides = (0..3).map(|axis| spacing[axis] * f64::from(self.extent[axis]));
        let longest = sides.fold(0.0, f64::max);
        spacing.map(|edge| 2.0 * edge / longest)
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self {
            extent,
            spacing,
            directions,
            brick,
        } = *self;
        if !extent.iter().all(|side| (1..=LONGEST_SIDE).contains(side)) {
            let rule = format!("each side must be 1 to {LONGEST_SIDE}");
            return Err(Error::invalid("the volume", format!("{extent:?}"), rule));
        }
        if determinant(self.edges()).abs() < FLATTEST_VOXEL {
            let rule = "must be finite, and must not be 0 or lie in one plane";
            return Err(Error::invalid(
                "directions",
                format!("{directions:?}"),
                rule,
            ));
        }
        if !spacing.iter().all(|edge| *edge > 0.0 && edge.is_finite()) {
            let rule = "must be finite and above 0";
            return Err(Error::invalid("spacing", format!("{spacing:?}"), rule));
        }
        let room = |axis: usize| extent[axis].saturating_sub(brick.origin[axis]);
        if !(0..3).all(|axis| (1..=room(axis)).contains(&brick.extent[axis])) {
            let value = format!("{:?} voxels from {:?}", brick.extent, brick.origin);
            let rule = format!("must hold a voxel and lie within the volume's {extent:?}");
            return Err(Error::invalid("the brick", value, rule));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bricks_are_cut_at_the_floor() {
        let bricks = Volume::new([10, 5, 1]).split([3, 2, 1]).unwrap();
        let origins: Vec<_> = bricks.iter().map(|brick| brick.origin).collect();
        assert_eq!(origins[..4], [[0, 0, 0], [3, 0, 0], [6, 0, 0], [0, 2, 0]]);
        assert_eq!(bricks[5].extent, [4, 3, 1]);
        assert_eq!(bricks.iter().map(Brick::voxels).sum::<f64>(), 50.0);
    }

    #[test]
    fn impossible_splits_are_refused() {
        let volume = Volume::new([LONGEST_SIDE; 3]);
        for parts in [[0, 1, 1], [1, LONGEST_SIDE + 1, 1], [LONGEST_SIDE; 3]] {
            let error = volume.split(parts).unwrap_err();
            assert!(error.to_string().starts_with("bricks"), "{error}");
        }
    }

    #[test]
    fn the_longest_side_spans_two() {
        let volume = Volume::new([32, 16, 2]).spacing([1e300, 1e300, 4e300]);
        assert_eq!(volume.voxel_size(), [0.0625, 0.0625, 0.25]);
    }
}
