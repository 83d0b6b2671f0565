//! Stores to addresses that follow no pattern. Where lanes store to one place, the last wins.

use super::Emitter;
use super::addresses::Scattered;
use crate::emit::access;
use crate::emit::opcodes::Conversion;
use crate::emit::structured::Condition::Unbiased;
use crate::emit::structured::Control;
use crate::emit::types::{Reg, Ty};
use crate::ir::{Access, Hint};

impl Emitter<'_> {
    /// Whether the scatter instruction is the way to store such parts.
    pub(super) fn has_scatter(&self, access: Access, part: Ty) -> bool {
        let is_word = matches!(self.word_for(part).bytes(), 4 | 8);
        self.target.fast_scatter && is_word && access.hint != Hint::Volatile
    }

    pub(super) fn scatter(&mut self, access: Access, part: Ty, data: &Reg, at: &Scattered) {
        if self.has_scatter(access, part) {
            return self.scatter_instruction(self.word_for(part), data, at);
        }
        let whole = (!self.is_whole()).then(|| self.all_running());
        let each = |e: &mut Self| {
            let addresses = e.in_side_branch(|e| e.scattered_lanes(at));
            e.store_each(access, part, data, &addresses);
        };
        let in_loop = |e: &mut Self| e.store_in_loop(access, part, std::slice::from_ref(data), at);
        match whole {
            _ if access.hint == Hint::Volatile => in_loop(self),
            Some(whole) => self.if_else(Unbiased(&whole), each, in_loop),
            None => each(self),
        }
    }

    fn scatter_instruction(&mut self, word: Ty, data: &Reg, at: &Scattered) {
        let words = self.w.cast(Conversion::BitCast, data, self.all_lanes(word));
        let (addresses, running) = (at.addresses(&mut self.w), self.running());
        let name = format!(
            "llvm.masked.scatter.{}.{}",
            words.ty.mangled(),
            addresses.ty.mangled()
        );
        self.w
            .call_void(&name, &[&words, &addresses, &Ty::I32.constant(1), &running]);
    }

    pub(super) fn store_each(&mut self, access: Access, part: Ty, data: &Reg, addresses: &[Reg]) {
        let word = self.word_for(part);
        let words = self.w.cast(Conversion::BitCast, data, self.all_lanes(word));
        for (lane, address) in (0..).zip(addresses) {
            let piece = match word.count {
                1 => self.w.extract_at(&words, lane),
                count => self
                    .w
                    .shuffle(&words, None, lane * count..(lane + 1) * count),
            };
            access::store(&mut self.w, access, &piece, address);
        }
    }

    pub(super) fn store_in_loop(
        &mut self,
        access: Access,
        part: Ty,
        pieces: &[Reg],
        at: &Scattered,
    ) {
        let data = self.spill(pieces);
        self.for_each_running_lane(at, |e, lane, address| {
            let piece = e.load_lane(&data, lane, part);
            access::store(&mut e.w, access, &piece, address);
        });
    }
}
