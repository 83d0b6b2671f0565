//! Samples in memory.

use std::path::PathBuf;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::error::{Error, Problem, Result, unsuitable};
use crate::sample::{StoredScalar, with_sample};
use crate::{Layout, Sample, Statistics};

/// How many samples [`Array::move_into`] moves before it gives their memory back.
const MOVE_STEP: usize = 1 << 18;

/// The samples of a file, tightly packed in this machine's byte order, and their layout.
#[derive(Debug)]
pub struct Array {
    pub(crate) layout: Layout,
    pub(crate) path: PathBuf,
    /// The files beside it that hold the samples of a detached header.
    pub(crate) data_files: Vec<PathBuf>,
    /// For each axis, its place among the axes of the file.
    pub(crate) stored_places: Vec<usize>,
    words: Words,
}

/// Words of a sample's size, so that they are aligned and can be handed over as any such type.
#[derive(Debug)]
enum Words {
    One(Vec<u8>),
    Two(Vec<u16>),
    Four(Vec<u32>),
    Eight(Vec<u64>),
}

macro_rules! with_words {
    ($words:expr, $name:ident => $body:expr) => {
        match $words {
            Words::One($name) => $body,
            Words::Two($name) => $body,
            Words::Four($name) => $body,
            Words::Eight($name) => $body,
        }
    };
}

impl Array {
    /// Memory is not touched until samples are written to it.
    pub(crate) fn zeroed(layout: Layout) -> Result<Self> {
        layout.checked_bytes()?;
        let words = match layout.sample_type.size() {
            1 => Words::One(zeroed(layout.count())?),
            2 => Words::Two(zeroed(layout.count())?),
            4 => Words::Four(zeroed(layout.count())?),
            _ => Words::Eight(zeroed(layout.count())?),
        };
        Ok(Self {
            stored_places: (0..layout.axes.len()).collect(),
            layout,
            path: PathBuf::new(),
            data_files: Vec::new(),
            words,
        })
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The files that it was read from.
    pub fn files(&self) -> Vec<PathBuf> {
        [std::slice::from_ref(&self.path), &self.data_files].concat()
    }

    /// Takes over the record of where `old` came from.
    pub(crate) fn in_place_of(mut self, old: Self) -> Self {
        (self.path, self.data_files) = (old.path, old.data_files);
        self.stored_places = old.stored_places;
        self
    }

    pub fn bytes(&self) -> &[u8] {
        with_words!(&self.words, words => cast_slice(words))
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        with_words!(&mut self.words, words => cast_slice_mut(words))
    }

    /// The samples, if they have the type `T`.
    pub fn samples<T: Sample>(&self) -> Option<&[T]> {
        (T::TYPE == self.layout.sample_type).then(|| cast_slice(self.bytes()))
    }

    /// Of the values that the samples stand for.
    pub fn statistics(&self) -> Statistics {
        let stored = with_sample!(self.layout.sample_type, T => Statistics::of::<T>(cast_slice(self.bytes())));
        self.layout
            .scale
            .as_ref()
            .map_or(stored, |scale| stored.scaled(scale))
    }

    /// Moves the samples to `target`, freeing their memory on the way. Another float type rounds
    /// them; another integer type must hold them exactly.
    ///
    /// # Panics
    /// If `target` does not have one element for each sample.
    pub fn move_into<T: Sample>(mut self, target: &mut [T]) -> Result<(), Error> {
        assert_eq!(target.len(), self.layout.count());
        let sample_type = self.layout.sample_type;
        for (step, target) in target.chunks_mut(MOVE_STEP).enumerate().rev() {
            let first = step * MOVE_STEP;
            let source = &self.bytes()[first * sample_type.size()..];
            with_sample!(sample_type, S => convert::<S, T>(cast_slice(source), target))
                .map_err(|problem| problem.of(&self.path))?;
            with_words!(&mut self.words, words => {
                words.truncate(first);
                words.shrink_to_fit();
            });
        }
        Ok(())
    }

    /// The samples as `T`, converted as by [`Self::move_into`] or else not even copied.
    pub fn into_vec<T: Sample>(self) -> Result<Vec<T>, Error> {
        if T::TYPE == self.layout.sample_type {
            return Ok(with_words!(self.words, words => bytemuck::cast_vec(words)));
        }
        let mut samples = zeroed(self.layout.count()).map_err(|problem| problem.of(&self.path))?;
        self.move_into(&mut samples)?;
        Ok(samples)
    }
}

impl Layout {
    /// The values that the samples at `indices` stand for.
    ///
    /// # Panics
    /// If `samples` is not aligned, or lacks one of them.
    pub fn values(&self, samples: &[u8], indices: impl Iterator<Item = usize>) -> Vec<f32> {
        let (slope, offset) = self.scale().map_or((1.0, 0.0), |it| (it.slope, it.offset));
        with_sample!(self.sample_type, T => {
            let stored: &[T] = cast_slice(samples);
            indices.map(|index| (stored[index].to_f64() * slope + offset) as f32).collect()
        })
    }
}

pub(crate) fn zeroed<T: bytemuck::Zeroable>(count: usize) -> Result<Vec<T>> {
    let bytes = count.saturating_mul(size_of::<T>());
    bytemuck::try_zeroed_vec(count).map_err(|()| Problem::OutOfMemory(bytes))
}

/// A float type rounds, and an integer type refuses what it cannot hold exactly.
pub(crate) fn convert<S: Sample, T: Sample>(source: &[S], target: &mut [T]) -> Result<()> {
    if S::TYPE == T::TYPE {
        target.copy_from_slice(cast_slice(source));
        return Ok(());
    }
    for (to, &from) in target.iter_mut().zip(source) {
        *to = T::from_f64(from.to_f64())
            .ok_or_else(|| unsuitable!("its value {from} does not fit {}", T::TYPE))?;
    }
    Ok(())
}
