//! What an array's samples are, and how they are arranged.

use crate::SampleType;
use crate::error::{Problem, Result, unsuitable};

const MAX_BYTES: usize = 64 << 30;

/// What an axis means. An array's axes are in this order, slowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Axis {
    /// The file does not say, as in NPY.
    Unnamed,
    Time,
    Z,
    Y,
    X,
    Channel,
}

impl Axis {
    /// The letter that tifffile and OME have for the axis.
    pub fn letter(self) -> char {
        match self {
            Self::Unnamed => 'Q',
            Self::Time => 'T',
            Self::Z => 'Z',
            Self::Y => 'Y',
            Self::X => 'X',
            Self::Channel => 'C',
        }
    }
}

/// Axes and their lengths, slowest first.
pub(crate) type Axes = Vec<(Axis, usize)>;

/// The size of a voxel, and what else a file says about its place in the world.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Geometry {
    /// Along x, y and z, for as many axes as the file has a figure for.
    pub spacing: Vec<f64>,
    pub unit: Option<String>,
    /// NRRD's direction of x, y and z, as written.
    pub directions: Vec<String>,
    /// NRRD's header lines about the space that the directions are in.
    pub space: Vec<String>,
}

/// Everything about an array but its samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub(crate) axes: Axes,
    pub(crate) sample_type: SampleType,
    pub(crate) geometry: Geometry,
    /// Red, green, blue and alpha for each index, if the samples are indices.
    pub(crate) palette: Option<Vec<[u8; 4]>>,
}

impl Layout {
    pub(crate) fn new(axes: Axes, sample_type: SampleType) -> Self {
        Self {
            axes,
            sample_type,
            geometry: Geometry::default(),
            palette: None,
        }
    }

    /// A picture, which has no channel axis if it has one channel.
    pub fn image(width: usize, height: usize, channels: usize, sample_type: SampleType) -> Self {
        let mut axes = vec![(Axis::Y, height), (Axis::X, width)];
        axes.extend((channels != 1).then_some((Axis::Channel, channels)));
        Self::new(axes, sample_type)
    }

    /// A stack of `depth` pictures like this one.
    pub fn stacked(mut self, depth: usize) -> Self {
        self.axes.insert(0, (Axis::Z, depth));
        self
    }

    /// The same kind of picture in another size, which no longer lies where the file put it.
    pub fn resized(mut self, width: usize, height: usize) -> Self {
        for (axis, length) in &mut self.axes {
            match axis {
                Axis::X => *length = width,
                Axis::Y => *length = height,
                _ => {}
            }
        }
        self.geometry.directions.clear();
        self
    }

    pub fn sample_type(&self) -> SampleType {
        self.sample_type
    }

    /// The meaning of each axis of [`Self::shape`].
    pub fn axes(&self) -> Vec<Axis> {
        self.axes.iter().map(|&(axis, _)| axis).collect()
    }

    /// The length of each axis, slowest first.
    pub fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|&(_, length)| length).collect()
    }

    /// The length of `axis`, or 1 if there is none.
    pub fn length(&self, axis: Axis) -> usize {
        let matching = self.axes.iter().filter(|&&(other, _)| other == axis);
        matching.map(|&(_, length)| length).product()
    }

    pub fn width(&self) -> usize {
        self.length(Axis::X)
    }

    pub fn height(&self) -> usize {
        self.length(Axis::Y)
    }

    pub fn depth(&self) -> usize {
        self.length(Axis::Z)
    }

    pub fn channels(&self) -> usize {
        self.length(Axis::Channel)
    }

    /// The number of samples.
    pub fn count(&self) -> usize {
        self.axes.iter().map(|&(_, length)| length).product()
    }

    /// A voxel's size along x, y and z. An axis that the file has no figure for takes that of x.
    pub fn spacing(&self) -> Option<[f64; 3]> {
        let known = &self.geometry.spacing;
        let x = *known.first()?;
        Some([0, 1, 2].map(|axis| known.get(axis).copied().unwrap_or(x)))
    }

    /// The unit of the spacing.
    pub fn unit(&self) -> Option<&str> {
        self.geometry.unit.as_deref()
    }

    /// Whether the samples are indices into a table of colours.
    pub fn has_palette(&self) -> bool {
        self.palette.is_some()
    }

    pub(crate) fn has(&self, axis: Axis) -> bool {
        self.axes.iter().any(|&(other, _)| other == axis)
    }

    /// The size of the samples, if there are any and they are within the limit.
    pub(crate) fn checked_bytes(&self) -> Result<usize> {
        let (shape, sample_type) = (self.shape(), self.sample_type);
        let times = |bytes: usize, &length: &usize| bytes.saturating_mul(length);
        match shape.iter().fold(sample_type.bytes(), times) {
            0 => Err(unsuitable!("it is empty: its shape is {shape:?}")),
            bytes @ ..=MAX_BYTES => Ok(bytes),
            _ => Err(Problem::Limit {
                what: format!("an array of shape {shape:?} and type {sample_type}"),
                limit: "64 GiB",
            }),
        }
    }
}
