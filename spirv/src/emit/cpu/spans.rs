//! Accesses a few elements apart, as to one field of small records. Whole vectors cover the memory
//! from the first lane's element to the last's, and shuffles pick the elements or place them.

use zerun_types::Isa;

use super::Emitter;
use super::addresses::Strided;
use crate::emit::access;
use crate::emit::types::{Reg, Ty};
use crate::ir::{Access, Hint};

/// One of the vectors.
struct Piece {
    /// In elements from lane 0's.
    start: i64,
    /// For each lane whose element it is the first to hold, the element's index in it.
    indices: Vec<Option<u32>>,
}

impl Piece {
    /// For each of its elements, the lane that it serves.
    fn owners(&self) -> impl Iterator<Item = Option<u32>> {
        let owner = |index| self.indices.iter().position(|&it| it == Some(index));
        (0..self.indices.len() as u32).map(move |index| owner(index).map(|lane| lane as u32))
    }
}

impl Emitter<'_> {
    /// The lanes' distance in elements, if it is short enough.
    pub(super) fn span_step(&self, access: Access, part: Ty, at: &Strided) -> Option<i64> {
        let (bytes, is_word) = (part.bytes() as i64, part.element_bits() >= 32);
        let most = match self.target.isa {
            Isa::Avx512 if is_word => 8,
            _ => 4,
        };
        let step = at.stride / bytes;
        let fits = at.stride % bytes == 0 && (1..=most).contains(&step.unsigned_abs());
        (fits && part.count == 1 && access.hint != Hint::Volatile).then_some(step)
    }

    /// The last piece overlaps the one before it, so that it ends with the span.
    fn pieces(&self, step: i64) -> Vec<Piece> {
        let lanes = i64::from(self.target.lanes);
        let (low, high) = ((step * (lanes - 1)).min(0), (step * (lanes - 1)).max(0));
        let piece = |from: i64| {
            let start = from.min(high + 1 - lanes);
            let index = |lane: i64| {
                let is_within = (from..start + lanes).contains(&(lane * step));
                is_within.then(|| (lane * step - start) as u32)
            };
            let indices = (0..lanes).map(index).collect();
            Piece { start, indices }
        };
        (low..=high).step_by(lanes as usize).map(piece).collect()
    }

    /// Without `running`, all lanes must run.
    pub(super) fn load_span(
        &mut self,
        access: Access,
        part: Ty,
        first: &Reg,
        step: i64,
        running: Option<&Reg>,
    ) -> Reg {
        let (ty, lanes) = (self.all_lanes(part), self.target.lanes);
        let mut result = ty.named("poison");
        for piece in self.pieces(step) {
            let address = self.w.offset_by(first, piece.start * part.bytes() as i64);
            let loaded = match running {
                None => access::load(&mut self.w, access, ty, &address),
                Some(running) => {
                    let wanted = self.mask_of(&piece, running);
                    self.load_masked(ty, &address, &wanted)
                }
            };
            let pick = |(lane, index): (u32, Option<u32>)| index.map_or(lane, |it| lanes + it);
            let picks = (0..).zip(piece.indices).map(pick);
            result = self.w.shuffle(&result, Some(&loaded), picks);
        }
        result
    }

    /// The instruction set must have masked stores.
    pub(super) fn store_span(&mut self, data: &Reg, first: &Reg, step: i64, running: &Reg) {
        let bytes = data.ty.times(1).bytes() as i64;
        for piece in self.pieces(step) {
            let picks = piece.owners().map(|lane| lane.unwrap_or(0));
            let placed = self.w.shuffle(data, None, picks);
            let written = self.mask_of(&piece, running);
            let address = self.w.offset_by(first, piece.start * bytes);
            self.store_masked(&placed, &address, &written);
        }
    }

    /// Which of a piece's elements belong to a running lane.
    fn mask_of(&mut self, piece: &Piece, running: &Reg) -> Reg {
        let picks = piece.owners().map(|lane| lane.unwrap_or(running.ty.count));
        self.w
            .shuffle(running, Some(&running.ty.constant(0)), picks)
    }
}
