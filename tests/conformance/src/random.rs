//! Test data that is the same in every run and on every machine.

use std::ops::RangeInclusive;

/// A seeded generator (SplitMix64).
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn within(&mut self, range: RangeInclusive<usize>) -> usize {
        range.start() + self.bits() as usize % (range.end() - range.start() + 1)
    }

    /// A number from 0 up to 1.
    pub fn unit(&mut self) -> f32 {
        (self.bits() >> 40) as f32 / (1 << 24) as f32
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.within(0..=choices.len() - 1)]
    }

    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        let words: Vec<u64> = (0..count.div_ceil(8)).map(|_| self.bits()).collect();
        bytemuck::cast_slice(&words)[..count].to_vec()
    }
}
