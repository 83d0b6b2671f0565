//! Where the kernels' arrays lie in scratch memory.

use crate::labels::grid::TALLY_BYTES;

/// The bits of a table's word.
pub(super) const WORD_BITS: u64 = 32;
/// Where a `Census` has its number of marks.
pub(super) const MARKS_AT: u64 = TALLY_BYTES + 4;
const CENSUS_BYTES: u64 = MARKS_AT + 4;
const _: () = assert!(c_size!("components.cl", Census) == CENSUS_BYTES);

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
            id_bits: take(8),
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
