//! Exclusion of the labels that touch an edge.

use zerun_builtins::labels::{self, Request};
use zerun_types::{Region, Span};

use super::array::Shape;
use crate::error::invalid;
use crate::{ArrayView, Buffer, CommandList, Pitched, Result, Scalar};

/// A picture or a volume of ids in a buffer, tightly packed with x fastest.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Labels<'a> {
    pub(super) ids: Pitched<'a>,
    pub(super) shape: Shape,
}

impl<'a> Labels<'a> {
    /// `extent` is the width, height and depth. A picture has a depth of 1. The ids are `u8`,
    /// `u16`, `u32` or `i32`.
    pub fn new(buffer: &'a Buffer, extent: [usize; 3], id_type: Scalar) -> Self {
        Self {
            ids: buffer.into(),
            shape: Shape::new(extent.map(|side| side as u64), id_type, 1),
        }
    }

    /// The memory from the first id on. The ids must be of one channel, and without gaps.
    pub(super) fn span(&self) -> Result<Span> {
        let (view, shape) = (self.ids.view(), self.shape);
        shape.check(
            "the input",
            Shape {
                channels: 1,
                ..shape
            },
        )?;
        if self.ids.shape.is_none() {
            return Ok(view.memory);
        }
        let region = Region::new("the input", view, shape.scalar.bytes(), shape.extent)?;
        if region.hull().bytes != region.bytes() {
            return Err(invalid!(
                "the input has gaps between its rows or slices, but must be tight"
            ));
        }
        Ok(region.hull())
    }
}

impl<'a> From<&'a ArrayView> for Labels<'a> {
    fn from(array: &'a ArrayView) -> Self {
        Self {
            ids: array.into(),
            shape: array.shape,
        }
    }
}

/// Settings for [`CommandList::exclude_edges`]. By default all axes count and ids are renumbered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct ExcludeOptions {
    axes: [bool; 3],
    keep_ids: bool,
}

impl Default for ExcludeOptions {
    fn default() -> Self {
        Self {
            axes: [true; 3],
            keep_ids: false,
        }
    }
}

impl ExcludeOptions {
    /// Whether the first and last layers along x, y and z are edges. An axis of one layer has none.
    pub fn axes(self, axes: [bool; 3]) -> Self {
        Self { axes, ..self }
    }

    /// Whether the surviving ids stay as they are, rather than becoming 1, 2, 3… in their order.
    pub fn keep_ids(self, keep_ids: bool) -> Self {
        Self { keep_ids, ..self }
    }
}

/// How many objects an exclusion kept and removed in its latest run, or 0 before the first.
///
/// Reading a count waits for the runs that have been submitted.
#[derive(Clone, Debug)]
pub struct LabelCounts(Buffer);

impl LabelCounts {
    /// The number of ids in the output, without the background.
    pub fn kept(&self) -> Result<u32> {
        self.0.view(|counts| counts[0])
    }

    /// The number of ids that touched an edge.
    pub fn removed(&self) -> Result<u32> {
        self.0.view(|counts| counts[1])
    }

    /// Both counts on the device, for later commands: two `u32`, kept and then removed.
    pub fn buffer(&self) -> &Buffer {
        &self.0
    }
}

impl CommandList {
    /// Copies `labels` to `output`, without the ids that occur on an edge.
    ///
    /// An id goes wherever it occurs, connected to the edge or not. Ids of 0 and below are
    /// background and come out as 0. The output has the input's extent and type and must not
    /// overlap it, and both must be aligned to an id.
    ///
    /// ```
    /// use zerun::{Device, ExcludeOptions, Scalar, Labels};
    ///
    /// # fn main() -> zerun::Result<()> {
    /// let device = Device::open_default()?;
    /// let input = device.buffer_from(&[3u16, 500, 0, 9, 3, 0])?;
    /// let output = device.buffer(input.len())?;
    /// let labels = Labels::new(&input, [6, 1, 1], Scalar::U16);
    /// let mut list = device.immediate_list()?;
    /// let counts = list.exclude_edges(&output, labels, ExcludeOptions::default())?;
    /// assert_eq!(output.to_vec::<u16>()?, [0, 2, 0, 1, 0, 0]);
    /// assert_eq!((counts.kept()?, counts.removed()?), (2, 1));
    /// # Ok(())
    /// # }
    /// ```
    pub fn exclude_edges<'a>(
        &mut self,
        output: &Buffer,
        labels: impl Into<Labels<'a>>,
        options: ExcludeOptions,
    ) -> Result<LabelCounts> {
        let labels = labels.into();
        let counts = self.device().result_buffer(size_of::<[u32; 2]>())?;
        let request = Request {
            input: labels.span()?,
            output: output.span(),
            counts: counts.span(),
            id_type: labels.shape.scalar,
            extent: labels.shape.extent,
            axes: options.axes,
            keep_ids: options.keep_ids,
        };
        let plan = labels::plan(&request, &self.traits())?;
        self.append_plan(plan, &[labels.ids.buffer], &[output, &counts])?;
        Ok(LabelCounts(counts))
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/labels.md")]
struct Manual;
