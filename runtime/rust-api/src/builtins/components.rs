//! The labelling of connected pieces.

pub use zerun_builtins::components::Connectivity;
use zerun_builtins::components::{self, Request};

use crate::{Buffer, CommandList, Labels, Result};

/// Settings for [`CommandList::label_components`]. By default diagonal neighbours count, and only
/// equal ids join.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct LabelOptions {
    connectivity: Connectivity,
    binary: bool,
}

impl LabelOptions {
    /// Which voxels are neighbours.
    pub fn connectivity(self, connectivity: Connectivity) -> Self {
        Self {
            connectivity,
            ..self
        }
    }

    /// Whether neighbours join even if their ids differ, as in SciPy's and OpenCV's labelling.
    pub fn binary(self, binary: bool) -> Self {
        Self { binary, ..self }
    }
}

/// How many pieces a labelling found in its latest run, or 0 before the first.
#[derive(Clone, Debug)]
pub struct ComponentCount(Buffer);

impl ComponentCount {
    /// Waits for the runs that have been submitted, and gives the count.
    pub fn get(&self) -> Result<u32> {
        self.0.view(|count| count[0])
    }

    /// The count on the device, for later commands: one `u32`.
    pub fn buffer(&self) -> &Buffer {
        &self.0
    }
}

impl CommandList {
    /// Writes a `u32` for each voxel of `input` to `output`: the number of its connected piece.
    ///
    /// An id of 0 is background and stays 0. Neighbours with the same id, a negative one too, are
    /// in one piece. Pieces are numbered from 1 in the order of their first voxels, as by
    /// scikit-image's `label`. The output must not overlap the input.
    ///
    /// ```
    /// use zerun::{Device, Scalar, LabelOptions, Labels};
    ///
    /// # fn main() -> zerun::Result<()> {
    /// let device = Device::open_default()?;
    /// let mask = device.buffer_from(&[[9u8, 0, 0, 9], [0, 9, 0, 9]])?;
    /// let output = device.buffer(4 * mask.len())?;
    /// let input = Labels::new(&mask, [4, 2, 1], Scalar::U8);
    /// let mut list = device.immediate_list()?;
    /// let count = list.label_components(&output, input, LabelOptions::default())?;
    /// assert_eq!(output.to_vec::<[u32; 4]>()?, [[1, 0, 0, 2], [0, 1, 0, 2]]);
    /// assert_eq!(count.get()?, 2);
    /// # Ok(())
    /// # }
    /// ```
    pub fn label_components<'a>(
        &mut self,
        output: &Buffer,
        input: impl Into<Labels<'a>>,
        options: LabelOptions,
    ) -> Result<ComponentCount> {
        let input = input.into();
        let count = self.device().result_buffer(size_of::<u32>())?;
        let request = Request {
            input: input.span()?,
            output: output.span(),
            count: count.span(),
            id_type: input.shape.scalar,
            extent: input.shape.extent,
            connectivity: options.connectivity,
            binary: options.binary,
        };
        let plan = components::plan(&request, &self.traits())?;
        self.append_plan(plan, &[input.ids.buffer], &[output, &count])?;
        Ok(ComponentCount(count))
    }
}
