//! Copies between buffers.

use bytemuck::Pod;
use zerun_core::{Address, Span};

use super::Pitched;
use crate::error::invalid;
use crate::list::Resource;
use crate::{Buffer, CommandList, Result};

/// A copy's destination may share no byte with its source, and nothing around it is written.
impl CommandList {
    /// Copies all of `source` to the start of `destination`. Both may start at any address.
    pub fn copy(&mut self, destination: &Buffer, source: &Buffer) -> Result<()> {
        self.copy_box(destination, source, [source.len(), 1, 1])
    }

    /// Copies the first `count` elements of `source` to the start of `destination`, bit for bit.
    pub fn copy_elements<T: Pod>(
        &mut self,
        destination: &Buffer,
        source: &Buffer,
        count: usize,
    ) -> Result<()> {
        let each = size_of::<T>();
        let bytes = count.checked_mul(each).ok_or_else(|| {
            invalid!("a copy of {count} elements of {each} bytes needs more than any memory holds")
        })?;
        self.copy_box(destination, source, [bytes, 1, 1])
    }

    /// Copies a box whose `extent` is bytes in a row, rows and slices.
    ///
    /// ```
    /// # fn main() -> zerun::Result<()> {
    /// let device = zerun::Device::open_default()?;
    /// let (square, corner) = (device.buffer_from(b"abcdefghi")?, device.buffer(4)?);
    /// let mut list = device.immediate_list()?;
    /// list.copy_box(&corner, square.pitched(3).offset(4), [2, 2, 1])?;
    /// assert_eq!(corner.to_vec::<u8>()?, b"efhi");
    /// # Ok(())
    /// # }
    /// ```
    pub fn copy_box<'a>(
        &mut self,
        destination: impl Into<Pitched<'a>>,
        source: impl Into<Pitched<'a>>,
        extent: [usize; 3],
    ) -> Result<()> {
        let (to, from) = (destination.into(), source.into());
        let extent = extent.map(|side| side as u64);
        let start = Address(to.buffer.address().saturating_add(to.view().offset));
        let written = match extent {
            [bytes, 1, 1] => Resource::Overwritten(to.buffer, Span { start, bytes }),
            _ => Resource::Buffer(to.buffer),
        };
        self.append(
            [Resource::Buffer(from.buffer)],
            [written],
            |list, dependencies| {
                // SAFETY: the engine keeps the box within both buffers, whose uses are tracked.
                unsafe { list.append_copy(to.view(), from.view(), extent, dependencies) }
            },
        )
    }
}
