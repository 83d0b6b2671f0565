//! Loops over the running lanes, and how single elements get out of a vector and into one.

use super::Emitter;
use super::addresses::Scattered;
use crate::emit::access;
use crate::emit::opcodes::{Conversion, Opcode};
use crate::emit::structured::Control;
use crate::emit::types::{Reg, Ty};
use crate::emit::writer::Slot;
use crate::ir::{Access, Hint, Space};

/// Intel's cores cannot forward the upper half of a wider store to a narrow load.
const FORWARDED_BYTES: u64 = 32;

impl Emitter<'_> {
    /// Writes a loop over the running lanes. `body` gets the lane and its address.
    pub(super) fn for_each_running_lane(
        &mut self,
        at: &Scattered,
        body: impl FnOnce(&mut Self, &Reg, &Reg),
    ) {
        let indices = self.spill(std::slice::from_ref(&at.index));
        self.for_each_bit(&self.mask.clone(), |e, lane| {
            let index = e.load_lane(&indices, lane, at.index.ty.times(1));
            let offset = at.offset(&mut e.w, &index);
            let address = at.address(&mut e.w, &offset);
            body(e, lane, &address);
        });
    }

    /// Puts vectors in memory, end to end, for their elements to be loaded. Returns the address.
    pub(super) fn spill(&mut self, vectors: &[Reg]) -> Reg {
        let element = vectors[0].ty.times(1);
        let count = vectors.iter().map(|vector| vector.ty.count).sum();
        let place = self.w.slot(element.times(count)).address;
        // Volatile, or LLVM would join the pieces again.
        let access = Access {
            hint: Hint::Volatile,
            ..Access::new(Space::Private, 1)
        };
        let (most, mut offset) = ((FORWARDED_BYTES / element.bytes()) as u32, 0);
        for vector in vectors {
            let count = vector.ty.count;
            for start in (0..count).step_by(most as usize) {
                let piece = match count - start {
                    _ if count <= most => vector.clone(),
                    1 => self.w.extract_at(vector, start),
                    left => self.w.shuffle(vector, None, start..start + left.min(most)),
                };
                let address = self.w.offset_by(&place, offset);
                access::store(&mut self.w, access, &piece, &address);
                offset += piece.ty.bytes() as i64;
            }
        }
        place
    }

    /// A lane's `part` of what was spilled.
    pub(super) fn load_lane(&mut self, spilled: &Reg, lane: &Reg, part: Ty) -> Reg {
        let place = self.lane_place(spilled, lane, part);
        self.w.load(part, &place)
    }

    /// Replaces a lane's part of the vector in `all`.
    pub(super) fn set_lane(&mut self, all: &Slot, lane: &Reg, part: &Reg) {
        let word = self.word_for(part.ty);
        if word.count > 1 || self.target.lanes == 1 {
            let place = self.lane_place(&all.address, lane, part.ty);
            return self.w.store(part, &place);
        }
        // A blend, since loading the vector would have to wait for narrow stores to reach the cache.
        let bit = self.w.binary(Opcode::Shl, &Ty::I32.constant(1), lane);
        let (is_own, words) = (self.bools_of(&bit), self.all_lanes(word));
        let w = &mut self.w;
        let (new, old) = (w.cast(Conversion::BitCast, part, word), w.get(all));
        let (new, old) = (
            w.splat(&new, words.count),
            w.cast(Conversion::BitCast, &old, words),
        );
        let blended = w.select(&is_own, &new, &old);
        let blended = w.cast(Conversion::BitCast, &blended, all.ty);
        w.set(all, &blended);
    }

    fn lane_place(&mut self, vector: &Reg, lane: &Reg, part: Ty) -> Reg {
        let bytes = self.w.binary_with(Opcode::Mul, lane, part.bytes() as i64);
        self.w.offset(vector, &bytes)
    }
}
