//! Fills, sequences and packed tasks.

use std::ops::Range;

use bytemuck::Pod;
use zerun_builtins::copy;

use crate::list::Resource;
use crate::{Buffer, CommandList, Result, Scalar};

/// What [`CommandList::sequence`] can write: any integer of 8 to 64 bits, or `f32`.
pub trait SequenceElement: sealed::Element {}

/// What [`CommandList::tasks`] can write: `i32`, `u32`, `i64` or `u64`.
pub trait TaskElement: SequenceElement {}

mod sealed {
    pub trait Element {
        #[doc(hidden)]
        const NUMBER: crate::Scalar;
    }
}

macro_rules! elements {
    ($($element:ty: $number:ident),*) => {$(
        impl SequenceElement for $element {}

        impl sealed::Element for $element {
            const NUMBER: Scalar = Scalar::$number;
        }
    )*};
}

elements!(i8: I8, u8: U8, i16: I16, u16: U16, i32: I32, u32: U32, i64: I64, u64: U64, f32: F32);

impl TaskElement for i32 {}
impl TaskElement for u32 {}
impl TaskElement for i64 {}
impl TaskElement for u64 {}

impl CommandList {
    /// Repeats `pattern` over all of `destination`, which may start at any address.
    ///
    /// The pattern's size is a power of two from 1 to 128 bytes, and divides the buffer's.
    ///
    /// ```
    /// # fn main() -> zerun::Result<()> {
    /// let device = zerun::Device::open_default()?;
    /// let buffer = device.buffer(8)?;
    /// device.immediate_list()?.fill(&buffer.slice(1..7)?, &[0x34u8, 0x12])?;
    /// assert_eq!(buffer.to_vec::<u8>()?, [0, 0x34, 0x12, 0x34, 0x12, 0x34, 0x12, 0]);
    /// # Ok(())
    /// # }
    /// ```
    pub fn fill<T: Pod>(&mut self, destination: &Buffer, pattern: &[T]) -> Result<()> {
        let (span, pattern) = (destination.span(), bytemuck::cast_slice(pattern));
        let plan = copy::fill(&self.traits(), span, pattern, span.bytes)?;
        let written = Resource::Overwritten(destination, span);
        self.append([], [written], |list, dependencies| {
            // SAFETY: the plan fills just the buffer, whose uses are tracked.
            unsafe { list.append_plan(plan, &[], dependencies) }
        })
    }

    /// Writes the numbers of `range` to the start of `out`.
    ///
    /// It is an error if the range runs backwards, or if an integer type cannot hold one of its
    /// numbers. `f32` takes the nearest value.
    pub fn sequence<T: SequenceElement>(&mut self, out: &Buffer, range: Range<i64>) -> Result<()> {
        let plan = copy::sequence(&self.traits(), out.span(), T::NUMBER, range)?;
        self.append_plan(plan, &[], &[out])
    }

    /// Writes `index * 256 + level` to the start of `out`, for each of `indices`.
    ///
    /// It is an error if an index is negative, or if `T` cannot hold it with every level.
    pub fn tasks<T: TaskElement>(
        &mut self,
        out: &Buffer,
        indices: Range<i64>,
        level: u8,
    ) -> Result<()> {
        let plan = copy::tasks(&self.traits(), out.span(), T::NUMBER, indices, level.into())?;
        self.append_plan(plan, &[], &[out])
    }
}
