//! Gathers of two or four words a lane, transposed within blocks of 128 bits.
//!
//! Left to pick each element out of all the lanes' words, LLVM uses up to four times the shuffles.

use super::Emitter;
use super::addresses::Scattered;
use crate::Isa;
use crate::emit::access;
use crate::emit::types::{Reg, Ty};
use crate::ir::{Access, Value};

/// The words, and so the lanes, in a block.
const BLOCK: u32 = 4;

impl Emitter<'_> {
    pub(super) fn transposes(&self, part: Ty) -> bool {
        let has_gather = part.count == 2 && self.target.isa == Isa::Avx512;
        part.element_bits() == 32 && matches!(part.count, 2 | 4) && !has_gather
    }

    /// Leaves a vector for each element in `columns`, and gives all in the order of memory.
    pub(super) fn gather_columns(
        &mut self,
        load: Value,
        access: Access,
        part: Ty,
        at: &Scattered,
    ) -> Reg {
        let (word, lanes) = (self.word_for(part), self.target.lanes);
        let addresses = self.scattered_lanes(at);
        let words: Vec<_> = (addresses.iter())
            .map(|address| access::load(&mut self.w, access, word, address))
            .collect();
        // Row `n` holds the `n`th piece of 128 bits of every block.
        let lanes_in_piece = (BLOCK / part.count) as usize;
        let row = |n: u32| {
            let pieces = words.chunks(lanes_in_piece).skip(n as usize);
            let words: Vec<_> = pieces
                .step_by(part.count as usize)
                .flatten()
                .cloned()
                .collect();
            let row = match word.count {
                1 => self.w.vector_of(&words),
                _ => self.concatenate(&words),
            };
            self.w.cast("bitcast", &row, part.times(lanes))
        };
        let rows: Vec<_> = (0..part.count).map(row).collect();
        let columns: Vec<_> = match &rows[..] {
            [a, b] => self.mix(a, b, [[0, 2, 4, 6], [1, 3, 5, 7]]).into(),
            _ => {
                let interleave = [[0, 4, 1, 5], [2, 6, 3, 7]];
                let upper = self.mix(&rows[0], &rows[1], interleave);
                let lower = self.mix(&rows[2], &rows[3], interleave);
                let halves = |(a, b)| self.mix(a, b, [[0, 1, 4, 5], [2, 3, 6, 7]]);
                upper.iter().zip(&lower).flat_map(halves).collect()
            }
        };
        let all = self.concatenate(&columns);
        self.columns.insert(load, columns);
        let picks = (0..part.count * lanes).map(|n| n % part.count * lanes + n / part.count);
        self.w.shuffle(&all, None, picks)
    }

    /// Shuffles every block alike. In a pattern, 0 to 3 are words of `a` and 4 to 7 of `b`.
    fn mix(&mut self, a: &Reg, b: &Reg, patterns: [[u32; 4]; 2]) -> [Reg; 2] {
        let lanes = self.target.lanes;
        patterns.map(|pattern| {
            let pick = |lane: u32| {
                let word = pattern[(lane % BLOCK) as usize];
                word / BLOCK * lanes + lane / BLOCK * BLOCK + word % BLOCK
            };
            self.w.shuffle(a, Some(b), (0..lanes).map(pick))
        })
    }
}
