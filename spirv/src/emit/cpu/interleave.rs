//! Between columns, which hold one element of every lane's part, and the order of memory.

use std::ops::Range;

use super::Emitter;
use crate::emit::arithmetic;
use crate::emit::opcodes::Conversion;
use crate::emit::types::{Reg, Ty};
use crate::emit::writer::Writer;

/// A vector in the order of memory, as the elements to pick from another.
pub struct Interleaved {
    source: Reg,
    picks: Vec<u32>,
}

impl Interleaved {
    pub fn already(source: Reg) -> Self {
        let picks = (0..source.ty.count).collect();
        Self { source, picks }
    }

    pub fn whole(&self, w: &mut Writer) -> Reg {
        self.part(w, 0..self.picks.len())
    }

    /// LLVM builds a shuffle element by element unless its length is a power of two.
    pub fn pieces(&self, w: &mut Writer) -> Vec<Reg> {
        let length = 1 << self.picks.len().trailing_zeros();
        let starts = (0..self.picks.len()).step_by(length);
        starts.map(|at| self.part(w, at..at + length)).collect()
    }

    fn part(&self, w: &mut Writer, range: Range<usize>) -> Reg {
        w.shuffle(&self.source, None, self.picks[range].iter().copied())
    }
}

impl Emitter<'_> {
    pub(super) fn interleave(&mut self, columns: &[Reg]) -> Interleaved {
        let (count, lanes) = (columns.len() as u32, self.target.lanes);
        let column = columns[0].ty;
        if count == 3 && column.element_bits() == 8 {
            // Bytes usually come out of a word anyway, and LLVM sees through putting them back.
            let words = arithmetic::join(&mut self.w, Ty::I32.times(lanes), columns);
            return Interleaved {
                source: self
                    .w
                    .cast(Conversion::BitCast, &words, column.times(4 * lanes)),
                picks: (0..4 * lanes).filter(|n| n % 4 != 3).collect(),
            };
        }
        let mut padded = columns.to_vec();
        padded.resize(columns.len().next_power_of_two(), column.named("poison"));
        Interleaved {
            source: self.concatenate(&padded),
            picks: (0..count * lanes)
                .map(|n| n % count * lanes + n / count)
                .collect(),
        }
    }

    pub(super) fn in_memory_order(&mut self, columns: &[Reg]) -> Reg {
        self.interleave(columns).whole(&mut self.w)
    }

    /// Element `index` of each lane's part.
    pub(super) fn column(&mut self, all: &Reg, index: u32) -> Reg {
        let (lanes, count) = (self.target.lanes, all.ty.count / self.target.lanes);
        self.w
            .shuffle(all, None, (0..lanes).map(|lane| lane * count + index))
    }

    pub(super) fn columns_of(&mut self, all: &Reg) -> Vec<Reg> {
        let indices = 0..all.ty.count / self.target.lanes;
        indices.map(|index| self.column(all, index)).collect()
    }

    /// The vectors end to end. There must be a power of two of them.
    pub(super) fn concatenate(&mut self, vectors: &[Reg]) -> Reg {
        if let [only] = vectors {
            return only.clone();
        }
        let (low, high) = vectors.split_at(vectors.len() / 2);
        let (low, high) = (self.concatenate(low), self.concatenate(high));
        self.w.shuffle(&low, Some(&high), 0..2 * low.ty.count)
    }
}
