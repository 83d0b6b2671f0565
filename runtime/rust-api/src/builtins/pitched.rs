//! Boxes in buffers whose rows and slices are padded.

use zerun_types::View;

use crate::Buffer;

/// Where the rows and slices of a box lie in a buffer.
///
/// All numbers are bytes, and may be odd. A pitch of 0 means tight, so a `&Buffer` converts to a
/// tight box at its start. The last row needs no padding after it.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Pitched<'a> {
    pub(crate) buffer: &'a Buffer,
    view: View,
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
        Self { buffer, view }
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
}
