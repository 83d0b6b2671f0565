//! Copies, fills, generators and image copies.

pub(crate) mod boxes;
pub(crate) mod buffers;
pub(crate) mod far;
pub(crate) mod generators;
pub(crate) mod images;
pub mod reference;

use zerun::{Buffer, Pitched};

use reference::Layout;

impl Layout {
    fn within(self, buffer: &Buffer) -> Pitched<'_> {
        let rows = buffer.pitched(self.row_pitch);
        rows.slice_pitch(self.slice_pitch).offset(self.offset)
    }
}
