//! Where an array's voxels lie in the world.

use std::array;

use glam::{DAffine3, DMat3, DVec3};

use crate::units;

/// The axes of the world, under NRRD's names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Space {
    /// The file gives sizes but no directions, so the world's axes are the array's.
    #[default]
    Unoriented,
    /// Two axes without names.
    Plane,
    /// Three axes without names.
    Unnamed,
    /// Towards the patient's left, posterior and superior.
    Lps,
    Ras,
    Las,
    Scanner,
    RightHanded,
    LeftHanded,
}

impl Space {
    /// The factors that take a vector of this space to LPS, which is right-handed, and back.
    pub fn to_lps(self) -> DVec3 {
        match self {
            Self::Ras => DVec3::new(-1.0, -1.0, 1.0),
            Self::Las | Self::LeftHanded => DVec3::new(1.0, -1.0, 1.0),
            _ => DVec3::ONE,
        }
    }
}

/// The transform from a voxel's x, y and z to the world, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Geometry {
    pub(crate) space: Space,
    /// From one voxel to the next along x, y and z.
    pub(crate) steps: [Option<DVec3>; 3],
    /// The centre of the first voxel.
    pub(crate) origin: Option<DVec3>,
    /// Of each axis of the world. They differ only where they cannot be converted.
    pub(crate) units: [Option<String>; 3],
}

impl Geometry {
    /// Leaves out what is no finite step, and converts all axes to the first one's unit.
    pub(crate) fn new(
        space: Space,
        steps: [Option<DVec3>; 3],
        origin: Option<DVec3>,
        mut units: [Option<String>; 3],
    ) -> Self {
        let mut factors = DVec3::ONE;
        if let Some(first) = units.iter().flatten().next().cloned() {
            for (axis, unit) in units.iter_mut().enumerate() {
                if let Some(ratio) = unit.as_ref().and_then(|it| units::ratio(it, &first)) {
                    (factors[axis], *unit) = (ratio, Some(first.clone()));
                }
            }
        }
        let convert = |vector: DVec3| match factors == DVec3::ONE {
            true => vector,
            false => (vector * factors).map(units::tidy),
        };
        let steps = steps.map(|step| step.map(convert).filter(|it| it.length().is_normal()));
        if steps == [None; 3] {
            return Self::default();
        }
        let origin = origin.map(convert).filter(|origin| origin.is_finite());
        Self {
            space,
            steps,
            origin,
            units,
        }
    }

    pub(crate) fn unoriented(spacing: [Option<f64>; 3], units: [Option<String>; 3]) -> Self {
        let steps = array::from_fn(|axis| Some(DVec3::AXES[axis] * spacing[axis]?.abs()));
        Self::new(Space::Unoriented, steps, None, units)
    }

    pub fn is_known(&self) -> bool {
        self.steps != [None; 3]
    }

    /// Whether the file says which way its axes point.
    pub fn is_oriented(&self) -> bool {
        self.space != Space::Unoriented
    }

    /// Whether those directions are a patient's.
    pub fn is_anatomical(&self) -> bool {
        matches!(self.space, Space::Lps | Space::Ras | Space::Las)
    }

    /// A voxel's size along x, y and z.
    pub fn spacing(&self) -> [Option<f64>; 3] {
        self.steps.map(|step| step.map(DVec3::length))
    }

    /// The unit of each figure of [`Self::spacing`].
    pub fn units(&self) -> [Option<&str>; 3] {
        array::from_fn(|axis| self.steps[axis].and(self.units[axis].as_deref()))
    }

    /// The unit of the first axis that has one.
    pub fn unit(&self) -> Option<&str> {
        self.units().into_iter().flatten().next()
    }

    /// The steps along x, y and z in LPS, or in the file's unnamed space.
    pub fn directions(&self) -> Option<[Option<DVec3>; 3]> {
        let signs = self.space.to_lps();
        // Adding 0 turns -0 into 0.
        let directions = self.steps.map(|step| Some(step? * signs + 0.0));
        self.is_oriented().then_some(directions)
    }

    /// The centre of the first voxel, in the space of [`Self::directions`].
    pub fn origin(&self) -> Option<DVec3> {
        Some(self.origin? * self.space.to_lps() + 0.0)
    }

    /// From voxels to the space of [`Self::directions`], with guesses for what is unknown: an axis
    /// is as fine as the first that has a step, z is normal to x and y, and the origin is 0.
    pub fn to_world(&self) -> DAffine3 {
        let size = self.spacing().into_iter().flatten().next().unwrap_or(1.0);
        let signs = self.space.to_lps();
        let known = self.steps.map(|step| Some(step? * signs));
        let [x, y] = [0, 1].map(|axis| known[axis].unwrap_or(DVec3::AXES[axis] * size));
        let normal = match self.space {
            Space::Plane => DVec3::Z,
            _ => x.cross(y).normalize_or(DVec3::Z),
        };
        let steps = DMat3::from_cols(x, y, known[2].unwrap_or(normal * size));
        DAffine3::from_mat3_translation(steps, self.origin().unwrap_or_default())
    }

    /// Takes a vector as this file would write it to the space of [`Self::directions`].
    pub fn vector_to_world(&self, vector: DVec3) -> DVec3 {
        vector * self.space.to_lps()
    }

    /// How many of `other`'s units one of this one's is. An unknown unit is taken for the same.
    pub fn unit_ratio(&self, other: &Self) -> f64 {
        let both = self.unit().zip(other.unit());
        both.and_then(|(ours, theirs)| units::ratio(ours, theirs))
            .unwrap_or(1.0)
    }

    /// Whether the directions say more than the spacing does.
    pub(crate) fn has_orientation(&self) -> bool {
        let is_turned = |axis: usize| {
            self.steps[axis].is_some_and(|step| step != DVec3::AXES[axis] * step.length())
        };
        self.is_anatomical() || (0..3).any(is_turned)
    }

    pub(crate) fn forget_step(&mut self, axis: usize) {
        self.steps[axis] = None;
        if !self.is_known() {
            *self = Self::default();
        }
    }

    /// Only the distance between planes, for planes whose pixels no longer lie on a grid.
    pub(crate) fn between_planes(&self) -> Self {
        let unit = self.units[2].clone();
        Self::unoriented([None, None, self.spacing()[2]], [None, None, unit])
    }

    /// The geometry of the planes of `grid`, stacked as these are.
    pub(crate) fn with_planes_of(&self, grid: &Self) -> Self {
        let signs = self.space.to_lps() * grid.space.to_lps();
        let between = self.steps[2].map(|step| step * signs * self.unit_ratio(grid));
        let mut stack = grid.clone();
        stack.steps[2] = between.or(grid.steps[2]);
        if between.is_some() && grid.space == Space::Plane {
            let height = self.origin.map_or(0.0, |it| it.z * self.unit_ratio(grid));
            stack.origin = grid.origin.map(|origin| origin.with_z(height));
            stack.space = Space::Unnamed;
        }
        if grid.unit().is_none() {
            stack.units = self.units.clone();
        }
        stack
    }

    /// The geometry of new planes, whose pixel p is the old pixel `to_old` · p.
    pub(crate) fn resampled(&self, to_old: glam::DAffine2) -> Self {
        if to_old == glam::DAffine2::IDENTITY {
            return self.clone();
        }
        let [Some(x), Some(y), z] = self.steps else {
            return self.between_planes();
        };
        let along = |pixels: glam::DVec2| x * pixels.x + y * pixels.y + 0.0;
        let (x, y) = (along(to_old.x_axis), along(to_old.y_axis));
        let origin = self.origin.map(|origin| origin + along(to_old.translation));
        let moved = Self::new(
            self.space,
            [Some(x), Some(y), z],
            origin,
            self.units.clone(),
        );
        let cosine = x.normalize().dot(y.normalize()).abs();
        // The comparisons are false for NaN, which a map onto one line or point gives.
        if self.is_oriented() && cosine < 1.0 - 1e-9 {
            moved
        } else if cosine < 1e-4 && self.units[0] == self.units[1] {
            match moved.has_orientation() {
                true => Self::unoriented(moved.spacing(), moved.units),
                false => moved,
            }
        } else {
            self.between_planes()
        }
    }
}
