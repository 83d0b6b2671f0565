//! Loads: one for all lanes, one wide load, or a load for each lane.
//!
//! A load of several elements gives one vector in the order of memory, lane after lane.

use super::Emitter;
use super::addresses::{Scattered, Strided};
use crate::Isa;
use crate::emit::access;
use crate::emit::plain::Machine;
use crate::emit::types::{Reg, Ty};
use crate::ir::{Access, Hint, Value};

impl Emitter<'_> {
    pub(super) fn load(&mut self, value: Value, access: Access) -> Reg {
        // Unaligned instructions cost nothing, and spare a kernel that overstates its alignment.
        let access = Access { align: 1, ..access };
        let pointer = self.f.args(value)[0];
        let part = Ty::from(self.f.ty(value)).times(access.count);
        if self.shapes.is_uniform(pointer) {
            let pointer = self.scalar(pointer);
            return access::load(&mut self.w, access, part, &pointer);
        }
        let Some(at) = self.strided(pointer) else {
            self.remark(format!("gather of {} bytes a lane", part.bytes()));
            let at = self.scattered(pointer);
            if self.transposes(part) {
                return self.gather_columns(value, access, part, &at);
            }
            return self.gather(access, part, &at);
        };
        self.remark_on_stride("load", part, &at);
        let result = self.w.slot(self.all_lanes(part));
        let fast = self.whole_and_even(&at);
        let other = self.w.when_likely(&fast);
        let loaded = if is_dense(&at, part) {
            access::load(&mut self.w, access, result.ty, &at.first)
        } else {
            let addresses = self.strided_lanes(&at);
            self.load_each(access, part, &addresses)
        };
        self.w.set(&result, &loaded);
        let after = self.w.otherwise(other);
        self.with_masked_access(
            access,
            part,
            &at,
            |e, running| {
                let name = format!("llvm.masked.load.{}.p0", result.ty.mangled());
                let (align, rest) = (Ty::I32.constant(1), result.ty.named("undef"));
                let loaded =
                    e.w.call(result.ty, &name, &[&at.first, &align, running, &rest]);
                e.w.set(&result, &loaded);
            },
            |e| {
                let lanes = e.scattered(pointer);
                let loaded = match at.guessed {
                    true => e.gather(access, part, &lanes),
                    false => e.load_in_loop(access, part, &lanes),
                };
                e.w.set(&result, &loaded);
            },
        );
        self.w.enter(after);
        self.w.get(&result)
    }

    pub(super) fn part(&mut self, load: Value, index: u32) -> Reg {
        let (whole, lanes) = (self.scalar(load), self.target.lanes);
        if self.shapes.is_uniform(load) {
            return self.w.extract_at(&whole, index);
        }
        if let Some(columns) = self.columns.get(&load) {
            return columns[index as usize].clone();
        }
        let count = whole.ty.count / lanes;
        self.w
            .shuffle(&whole, None, (0..lanes).map(|lane| lane * count + index))
    }

    pub(super) fn all_lanes(&self, part: Ty) -> Ty {
        part.times(part.count * self.target.lanes)
    }

    pub(super) fn remark_on_stride(&mut self, what: &str, part: Ty, at: &Strided) {
        let (bytes, stride) = (part.bytes(), at.stride);
        let proviso = if at.guessed {
            ", where a test finds them so spaced"
        } else {
            ""
        };
        self.remark(match is_dense(at, part) {
            true => format!("wide {what} of {bytes} bytes a lane{proviso}"),
            false => format!("scalar {what}s of {bytes} bytes, {stride} apart{proviso}"),
        });
    }

    /// The slow side of a strided access: `masked` if the instruction set has such an access and
    /// the guard holds, else `by_lane`. `masked` gets a bool for each element.
    pub(super) fn with_masked_access(
        &mut self,
        access: Access,
        part: Ty,
        at: &Strided,
        masked: impl FnOnce(&mut Self, &Reg),
        by_lane: impl FnOnce(&mut Self),
    ) {
        let native = match self.target.isa {
            Isa::Avx512 => true,
            Isa::Avx2 => part.element_bits() >= 32 && part.count == 1,
            Isa::Sse | Isa::Neon => false,
        };
        if !native || !is_dense(at, part) || access.hint == Hint::Volatile {
            return self.aside(by_lane);
        }
        let uneven = at.guard.as_ref().map(|guard| self.w.when_likely(guard));
        let (running, elements) = (self.running(), 0..self.all_lanes(part).count);
        let running = self
            .w
            .shuffle(&running, None, elements.map(|n| n / part.count));
        masked(self, &running);
        if let Some(uneven) = uneven {
            let after = self.w.otherwise(uneven);
            self.aside(by_lane);
            self.w.enter(after);
        }
    }

    fn gather(&mut self, access: Access, part: Ty, at: &Scattered) -> Reg {
        let word = self.word_for(part);
        let plain = access.hint != Hint::Volatile;
        if !(self.target.isa == Isa::Avx512
            && word.count == 1
            && word.element_bits() >= 32
            && plain)
        {
            let addresses = self.scattered_lanes(at);
            return self.load_each(access, part, &addresses);
        }
        let (words, addresses, running) = (
            self.all_lanes(word),
            at.addresses(&mut self.w),
            self.running(),
        );
        let name = format!(
            "llvm.masked.gather.{}.{}",
            words.mangled(),
            addresses.ty.mangled()
        );
        let (align, rest) = (Ty::I32.constant(1), words.named("undef"));
        let gathered = self
            .w
            .call(words, &name, &[&addresses, &align, &running, &rest]);
        self.w.cast("bitcast", &gathered, self.all_lanes(part))
    }

    /// A lane's part as one integer, if it fits in a register.
    pub(super) fn word_for(&self, part: Ty) -> Ty {
        match part.bytes() {
            bytes @ (2 | 4 | 8) if part.count > 1 => Ty::integer(8 * bytes as u32),
            _ => part,
        }
    }

    fn load_each(&mut self, access: Access, part: Ty, addresses: &[Reg]) -> Reg {
        let word = self.word_for(part);
        let load = |address| access::load(&mut self.w, access, word, address);
        let words: Vec<_> = addresses.iter().map(load).collect();
        let all = match word.count {
            1 => self.w.vector_of(&words),
            _ => self.concatenate(&words),
        };
        self.w.cast("bitcast", &all, self.all_lanes(part))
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

    /// Little code, for what seldom runs.
    fn load_in_loop(&mut self, access: Access, part: Ty, at: &Scattered) -> Reg {
        let result = self.w.slot(self.all_lanes(part));
        self.for_each_running_lane(at, |e, lane, address| {
            let loaded = access::load(&mut e.w, access, part, address);
            let place = e.lane_place(&result.address, lane, part);
            e.w.store(&loaded, &place);
        });
        self.w.get(&result)
    }
}

/// Whether the lanes' parts lie end to end.
pub fn is_dense(at: &Strided, part: Ty) -> bool {
    at.stride == part.bytes() as i64
}
