//! Where the kernels' arrays lie in scratch memory.

use std::mem::offset_of;

use super::interface;

/// The bits of a table's word.
pub(super) const WORD_BITS: u64 = 32;
/// Where a `Census` has its number of marks.
pub(super) const MARKS_AT: u64 = offset_of!(interface::Census, marks) as u64;
const CENSUS_BYTES: u64 = size_of::<interface::Census>() as u64;

/// The offset of each array, named as in `kernels/components.cl`.
#[derive(Clone, Copy)]
pub(super) struct Scratch {
    pub id_bits: u64,
    pub runs: u64,
    pub pieces: u64,
    pub starts: u64,
    pub foreground: u64,
    pub roots: u64,
    pub parents: u64,
    pub bytes: u64,
}

impl Scratch {
    pub fn new(words: u64, most_runs: u64) -> Self {
        let mut end = 0_u64;
        let mut take = |bytes| {
            let start = end.next_multiple_of(256);
            end = start + bytes;
            start
        };
        Self {
            id_bits: take(size_of::<interface::IdBits>() as u64),
            runs: take(CENSUS_BYTES),
            pieces: take(CENSUS_BYTES),
            starts: take(8 * words),
            foreground: take(4 * words),
            roots: take(8 * most_runs.div_ceil(WORD_BITS)),
            // The kernels load, and never use, one before the first and up to a word's past the last.
            parents: take(4 * (most_runs + WORD_BITS)),
            bytes: end,
        }
    }
}
