//! Loads from addresses that follow no pattern.
//!
//! Each way gives a *column* for each element of a lane's part: a vector of that element in all
//! the lanes.

use super::Emitter;
use super::addresses::Scattered;
use crate::emit::access;
use crate::emit::opcodes::Conversion;
use crate::emit::types::{Reg, Ty};
use crate::ir::{Access, Hint};

/// The words, and so the lanes, in 128 bits.
const BLOCK: u32 = 4;

impl Emitter<'_> {
    /// Whether the gather instruction is the way to load such parts.
    pub(super) fn has_gather(&self, access: Access, part: Ty) -> bool {
        // For words of 8 bytes, separate loads measure as fast or faster.
        self.target.fast_gather && part.bytes() == 4 && access.hint != Hint::Volatile
    }

    pub(super) fn gather(&mut self, access: Access, part: Ty, at: &Scattered) -> Vec<Reg> {
        if self.has_gather(access, part) {
            let all = self.gather_instruction(self.word_for(part), at);
            let all = self.w.cast(Conversion::BitCast, &all, self.all_lanes(part));
            return self.columns_of(&all);
        }
        let addresses = self.scattered_lanes(at);
        self.load_each(access, part, &addresses)
    }

    fn gather_instruction(&mut self, word: Ty, at: &Scattered) -> Reg {
        let (words, addresses) = (self.all_lanes(word), at.addresses(&mut self.w));
        let name = format!(
            "llvm.masked.gather.{}.{}",
            words.mangled(),
            addresses.ty.mangled()
        );
        let (align, running, rest) = (Ty::I32.constant(1), self.running(), words.zero());
        self.w
            .call(words, &name, &[&addresses, &align, &running, &rest])
    }

    pub(super) fn load_each(&mut self, access: Access, part: Ty, addresses: &[Reg]) -> Vec<Reg> {
        let word = self.word_for(part);
        let load = |address| access::load(&mut self.w, access, word, address);
        let words: Vec<_> = addresses.iter().map(load).collect();
        if part.element_bits() == 32 && matches!(part.count, 2 | 4) {
            return self.transpose(part, &words);
        }
        let all = self.join_words(&words, self.all_lanes(part));
        self.columns_of(&all)
    }

    fn join_words(&mut self, words: &[Reg], whole: Ty) -> Reg {
        let all = match words[0].ty.count {
            1 => self.w.vector_of(words),
            _ => self.concatenate(words),
        };
        self.w.cast(Conversion::BitCast, &all, whole)
    }

    /// Shuffles across 128-bit blocks are slow. So each lane's word goes straight into the block
    /// where its elements will end, and all shuffles stay within blocks.
    fn transpose(&mut self, part: Ty, words: &[Reg]) -> Vec<Reg> {
        let lanes_in_piece = (BLOCK / part.count) as usize;
        let row = |n: usize| {
            let pieces = words
                .chunks(lanes_in_piece)
                .skip(n)
                .step_by(part.count as usize);
            let words: Vec<_> = pieces.flatten().cloned().collect();
            self.join_words(&words, part.times(self.target.lanes))
        };
        let rows: Vec<_> = (0..part.count as usize).map(row).collect();
        if let [a, b] = &rows[..] {
            return self.mix(a, b, [[0, 2, 4, 6], [1, 3, 5, 7]]).into();
        }
        let interleave = [[0, 4, 1, 5], [2, 6, 3, 7]];
        let upper = self.mix(&rows[0], &rows[1], interleave);
        let lower = self.mix(&rows[2], &rows[3], interleave);
        let halves = |(a, b)| self.mix(a, b, [[0, 1, 4, 5], [2, 3, 6, 7]]);
        upper.iter().zip(&lower).flat_map(halves).collect()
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
