//! Puts samples from the order of a file into the order of an [`Array`], a block at a time.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::array::zeroed;
use crate::error::Result;
use crate::sample::{StoredScalar, with_sample};
use crate::{Array, Axis, Layout, Sample};

/// The size in samples of a block of a file that can be read in pieces of any size.
pub(crate) const STREAM_BLOCK: usize = 1 << 18;

/// Where each sample of a file belongs.
pub(crate) struct Arrangement {
    layout: Layout,
    /// For each axis of the file, slowest first: its length, and its stride in the array.
    stored: Vec<(usize, isize)>,
    /// Where the file's first sample belongs.
    origin: isize,
    /// The file's axis for each of the array's.
    order: Vec<usize>,
}

impl Arrangement {
    /// Sorts the file's axes by their meaning, which puts channels last.
    pub fn by_meaning(stored: Layout) -> Result<Self> {
        let mut order: Vec<usize> = (0..stored.axes.len()).collect();
        order.sort_by_key(|&index| stored.axes[index].0);
        Self::new(stored, &order)
    }

    /// Makes the file's axis `order[i]` the array's axis `i`.
    pub fn new(mut layout: Layout, order: &[usize]) -> Result<Self> {
        layout.checked_bytes()?;
        let mut stored = vec![(1, 1); order.len().max(1)];
        let mut stride = 1;
        for &index in order.iter().rev() {
            let (_, length) = layout.axes[index];
            stored[index] = (length, stride);
            stride *= length as isize;
        }
        layout.axes = order.iter().map(|&index| layout.axes[index]).collect();
        Ok(Self {
            layout,
            stored,
            origin: 0,
            order: order.to_vec(),
        })
    }

    /// Reverses one of the file's axes.
    pub fn flip(&mut self, index: usize) {
        let (length, stride) = &mut self.stored[index];
        self.origin += (*length as isize - 1) * *stride;
        *stride = -*stride;
    }

    /// Builds the array. Each call of `read` gives the file's next `block` samples, or its last.
    pub fn fill(
        self,
        block: usize,
        mut read: impl FnMut(&mut [u8]) -> Result<()>,
    ) -> Result<Array> {
        let sample_type = self.layout.sample_type;
        let mut array = Array::zeroed(self.layout.clone())?;
        array.stored_places.clone_from(&self.order);
        if self.keeps_order() {
            let mut blocks = array.bytes_mut().chunks_mut(block * sample_type.size());
            blocks.try_for_each(read)?;
            return Ok(array);
        }
        let count = self.layout.count();
        let mut buffer: Vec<u64> = zeroed((block.min(count) * sample_type.size()).div_ceil(8))?;
        for first in (0..count).step_by(block) {
            let bytes = block.min(count - first) * sample_type.size();
            let samples = &mut cast_slice_mut(&mut buffer)[..bytes];
            read(samples)?;
            with_sample!(sample_type, T => {
                self.scatter::<T>(first, cast_slice(samples), cast_slice_mut(array.bytes_mut()));
            });
        }
        Ok(array)
    }

    /// Builds the array from samples that are in memory, and aligned.
    pub fn copy(self, bytes: &[u8]) -> Result<Array> {
        let mut array = Array::zeroed(self.layout.clone())?;
        with_sample!(self.layout.sample_type, T => {
            self.scatter::<T>(0, cast_slice(bytes), cast_slice_mut(array.bytes_mut()));
        });
        Ok(array)
    }

    fn keeps_order(&self) -> bool {
        let long_axes = self.stored.iter().filter(|&&(length, _)| length > 1);
        self.origin == 0 && long_axes.rev().is_sorted_by_key(|&(_, stride)| stride)
    }

    /// Places `samples`, of which the first is the file's sample number `first`.
    fn scatter<T: Copy>(&self, mut first: usize, mut samples: &[T], array: &mut [T]) {
        let (row_length, stride) = self.stored[self.stored.len() - 1];
        while !samples.is_empty() {
            let (row, rest) = samples.split_at(samples.len().min(row_length - first % row_length));
            let mut place = self.place_of(first);
            for &sample in row {
                array[place as usize] = sample;
                place += stride;
            }
            (first, samples) = (first + row.len(), rest);
        }
    }

    fn place_of(&self, mut sample: usize) -> isize {
        let mut place = self.origin;
        for &(length, stride) in self.stored.iter().rev() {
            place += (sample % length) as isize * stride;
            sample /= length;
        }
        place
    }
}

pub(crate) fn copy_of(layout: &Layout, bytes: &[u8]) -> Result<Array> {
    let mut array = Array::zeroed(layout.clone())?;
    array.bytes_mut().copy_from_slice(bytes);
    Ok(array)
}

/// The samples with their axes in `order`, for a writer. Axes that it does not list come last.
pub(crate) fn transposed(layout: &Layout, bytes: &[u8], order: &[Axis]) -> Result<Array> {
    let mut places: Vec<usize> = (0..layout.axes.len()).collect();
    let rank = |axis| {
        order
            .iter()
            .position(|&it| it == axis)
            .unwrap_or(usize::MAX)
    };
    places.sort_by_key(|&place| rank(layout.axes[place].0));
    Arrangement::new(layout.clone(), &places)?.copy(bytes)
}

/// Unpacks samples of fewer bits than `T` has. The first starts at the first byte's highest bit.
pub(crate) fn unpack_bits<T: Sample + TryFrom<u32>>(bits: usize, packed: &[u8], samples: &mut [T]) {
    let (mut bytes, mut pending, mut pending_bits) = (packed.iter(), 0_u32, 0);
    for sample in samples {
        while pending_bits < bits {
            pending = pending << 8 | bytes.next().map_or(0, |&byte| u32::from(byte));
            pending_bits += 8;
        }
        pending_bits -= bits;
        *sample = T::try_from(pending >> pending_bits & ((1 << bits) - 1)).unwrap_or(T::zeroed());
    }
}
