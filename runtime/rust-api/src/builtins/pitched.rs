//! Boxes in buffers whose rows and slices are padded.

use zerun_types::View;

use super::array::Shape;
use crate::{ArrayView, Buffer, Result};

/// Where the rows and slices of a box lie in a buffer.
///
/// All numbers are bytes, and may be odd. A pitch of 0 means tight, so a `&Buffer` converts to a
/// tight box at its start. The last row needs no padding after it.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Pitched<'a> {
    pub(crate) buffer: &'a Buffer,
    view: View,
    /// What the box holds, if it is an array.
    pub(super) shape: Option<Shape>,
}

impl Buffer {
    /// A box at its start, whose rows start `row_pitch` bytes apart.
    pub fn pitched(&self, row_pitch: usize) -> Pitched<'_> {
        let mut pitched = Pitched::from(self);
        pitched.view.row_pitch = row_pitch as u64;
        pitched
    }
}

impl<'a> From<&'a Buffer> for Pitched<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        let view = buffer.span().into();
        Self {
            buffer,
            view,
            shape: None,
        }
    }
}

impl<'a> From<&'a ArrayView> for Pitched<'a> {
    fn from(array: &'a ArrayView) -> Self {
        Self {
            buffer: array.buffer(),
            view: array.view(),
            shape: Some(array.shape),
        }
    }
}

impl Pitched<'_> {
    /// Makes slices start this far apart.
    pub fn slice_pitch(mut self, bytes: usize) -> Self {
        self.view.slice_pitch = bytes as u64;
        self
    }

    /// Makes the box start this far into the buffer.
    pub fn offset(mut self, bytes: usize) -> Self {
        self.view.offset = bytes as u64;
        self
    }

    /// What the builtins' planners take.
    pub(crate) fn view(&self) -> View {
        self.view
    }

    /// Requires the box that errors call `name` to have the shape `needed`, if it is an array.
    pub(super) fn check_shape(&self, name: &str, needed: Shape) -> Result<()> {
        self.shape.map_or(Ok(()), |shape| shape.check(name, needed))
    }
}
