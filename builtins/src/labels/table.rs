//! The size of the table of marks, and the rounds that are enough with it.

use zerun_types::Scalar;

use super::interface;

/// A word of marks and the count of those before it.
const WORD_BYTES: u64 = size_of::<interface::Word>() as u64;
pub(super) const KEYS_PER_WORD: u64 = 32;

/// Every round gains at least three bits, and the table takes half of what 32-bit ids do.
const KEYS_PER_VOXEL: u64 = 8;
/// While it stays this small, the table has more keys to a voxel, which saves rounds.
const SMALL_TABLE_KEYS: u64 = 1 << 24;
const SMALL_TABLE_KEYS_PER_VOXEL: u64 = 64;
const LEAST_KEYS: u64 = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Table {
    pub keys: u64,
    /// Ids below this power of two are done in round 0. Clearing their marks costs little.
    pub small_ids: u32,
    /// How many rounds any ids need at most, with round 0.
    pub rounds: u32,
}

impl Table {
    pub fn new(id_type: Scalar, voxels: u64) -> Self {
        if id_type.bytes() < 4 {
            let ids = 1 << (8 * id_type.bytes());
            return Self {
                keys: ids.into(),
                small_ids: ids,
                rounds: 1,
            };
        }
        // No more ids than this can be distinct.
        let distinct = voxels.clamp(1, 1 << 32);
        let keys = (distinct * SMALL_TABLE_KEYS_PER_VOXEL)
            .clamp(LEAST_KEYS, SMALL_TABLE_KEYS)
            .max(distinct * KEYS_PER_VOXEL)
            .min(1 << 32)
            .next_multiple_of(KEYS_PER_WORD);
        let bits_after_round_1 = 32 - keys.ilog2();
        let least_digit_bits = (keys / distinct).ilog2().max(1);
        Self {
            keys,
            small_ids: 1 << (distinct / 4).max(LEAST_KEYS).ilog2(),
            rounds: 2 + bits_after_round_1.div_ceil(least_digit_bits),
        }
    }

    pub fn keys_in(&self, round: u32) -> u64 {
        if round == 0 {
            self.small_ids.into()
        } else {
            self.keys
        }
    }

    /// Round 0 lists the new id of each old one behind the words that it uses.
    pub fn new_ids_offset(&self) -> u64 {
        u64::from(self.small_ids) / KEYS_PER_WORD * WORD_BYTES
    }

    pub fn bytes(&self) -> u64 {
        let in_round_0 = self.new_ids_offset() + 4 * u64::from(self.small_ids);
        in_round_0.max(self.keys / KEYS_PER_WORD * WORD_BYTES)
    }
}
