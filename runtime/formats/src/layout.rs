//! What an array's samples are, how they are arranged, and what they mean.

use crate::annotations::Annotations;
use crate::colours::{Channels, Colours};
use crate::error::{Problem, Result, unsuitable};
use crate::sample::StoredScalar;
use crate::{Geometry, Scalar, Scale};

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

    pub fn letters(axes: &[Self]) -> String {
        axes.iter().map(|axis| axis.letter()).collect()
    }

    /// tifffile has S for the samples of a pixel.
    pub(crate) fn of_letter(letter: char) -> Option<Self> {
        match letter.to_ascii_uppercase() {
            'T' => Some(Self::Time),
            'Z' => Some(Self::Z),
            'Y' => Some(Self::Y),
            'X' => Some(Self::X),
            'C' | 'S' => Some(Self::Channel),
            _ => None,
        }
    }

    /// 0, 1 and 2 for x, y and z.
    pub(crate) fn in_space(self) -> Option<usize> {
        [Self::X, Self::Y, Self::Z]
            .iter()
            .position(|&it| it == self)
    }
}

/// Axes and their lengths, slowest first.
pub(crate) type Axes = Vec<(Axis, usize)>;

/// The time from one time point to the next.
#[derive(Clone, Debug, PartialEq)]
pub struct TimeStep {
    pub length: f64,
    pub unit: Option<String>,
}

impl TimeStep {
    pub(crate) fn new(length: f64, unit: Option<String>) -> Option<Self> {
        (length.is_normal() && length > 0.0).then_some(Self { length, unit })
    }
}

/// Everything about an array but its samples. What a file does not say stays unknown.
#[derive(Clone, Debug)]
pub struct Layout {
    pub(crate) axes: Axes,
    pub(crate) sample_type: Scalar,
    pub(crate) geometry: Geometry,
    pub(crate) time_step: Option<TimeStep>,
    /// Along x and y, in a scan or a print. It says nothing of the size of what a photo shows.
    pub(crate) dots_per_inch: Option<[f64; 2]>,
    pub(crate) scale: Option<Scale>,
    pub(crate) colours: Colours,
    pub(crate) annotations: Annotations,
    /// Whether the samples are ids, which no format may change.
    pub(crate) holds_ids: bool,
    /// The order in which the user named the axes, if they did. NPY can keep no other record.
    pub(crate) named_order: Vec<Axis>,
}

impl Layout {
    pub(crate) fn new(axes: Axes, sample_type: Scalar) -> Self {
        Self {
            axes,
            sample_type,
            geometry: Geometry::default(),
            time_step: None,
            dots_per_inch: None,
            scale: None,
            colours: Colours::default(),
            annotations: Annotations::default(),
            holds_ids: false,
            named_order: Vec::new(),
        }
    }

    /// A picture in grey or RGB, perhaps with alpha. It has no channel axis if it has one channel.
    pub fn image(width: usize, height: usize, channels: usize, sample_type: Scalar) -> Self {
        let mut axes = vec![(Axis::Y, height), (Axis::X, width)];
        axes.extend((channels != 1).then_some((Axis::Channel, channels)));
        let mut layout = Self::new(axes, sample_type);
        layout.colours.channels = Channels::of_picture(channels);
        layout
    }

    /// A stack of `depth` pictures like this one.
    pub fn stacked(mut self, depth: usize) -> Self {
        self.axes.insert(0, (Axis::Z, depth));
        self
    }

    /// With voxels of this size along x, y and z.
    pub fn spaced(mut self, spacing: [f64; 3]) -> Self {
        self.geometry = Geometry::unoriented(spacing.map(Some), Default::default());
        self
    }

    pub fn sample_type(&self) -> Scalar {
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

    /// The number of voxels along x, y and z.
    pub fn extent(&self) -> [usize; 3] {
        [self.width(), self.height(), self.depth()]
    }

    /// The number of slices in all time points.
    pub fn planes(&self) -> usize {
        self.length(Axis::Time) * self.depth()
    }

    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    pub fn time_step(&self) -> Option<&TimeStep> {
        self.time_step.as_ref()
    }

    pub fn dots_per_inch(&self) -> Option<[f64; 2]> {
        self.dots_per_inch
    }

    pub fn scale(&self) -> Option<&Scale> {
        self.scale.as_ref()
    }

    /// One for each channel, or none.
    pub fn channel_names(&self) -> &[String] {
        &self.colours.names
    }

    /// The id and the name of each segment that has both.
    pub fn segment_names(&self) -> Vec<(u32, &str)> {
        let segments = self.annotations.segments.iter();
        segments.filter_map(|it| it.id().zip(it.name())).collect()
    }

    /// Whether the file says that its samples are labels, or it was read as such.
    pub fn holds_ids(&self) -> bool {
        self.holds_ids
    }

    /// Whether the samples are indices into a table of colours.
    pub fn has_palette(&self) -> bool {
        self.colours.palette.is_some()
    }

    /// Whether that table is the file's own, rather than the greys of 1, 2 or 4 bits.
    pub fn has_own_palette(&self) -> bool {
        let palette = self.colours.palette.as_ref();
        palette.is_some_and(|palette| !palette.is_implied)
    }

    pub fn has(&self, axis: Axis) -> bool {
        self.axes.iter().any(|&(other, _)| other == axis)
    }

    /// The size of the samples, if there are any and they are within the limit.
    pub(crate) fn checked_bytes(&self) -> Result<usize> {
        let (shape, sample_type) = (self.shape(), self.sample_type);
        let times = |bytes: usize, &length: &usize| bytes.saturating_mul(length);
        match shape.iter().fold(sample_type.size(), times) {
            0 => Err(unsuitable!("it is empty: its shape is {shape:?}")),
            bytes @ ..=MAX_BYTES => Ok(bytes),
            _ => Err(Problem::Limit {
                what: format!("an array of shape {shape:?} and type {sample_type}"),
                limit: "64 GiB",
            }),
        }
    }
}
