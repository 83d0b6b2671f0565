//! Loads: one for all lanes, one wide load, or a load for each lane.
//!
//! A load of several elements gives one vector in the order of memory, lane after lane. Lanes
//! that do not run get zeros or another lane's data. Stale bits would often be subnormal floats,
//! with which Intel's cores compute a hundred times as slowly.

use zerun_types::Isa;

use super::Emitter;
use super::addresses::{Scattered, Strided};
use crate::emit::access;
use crate::emit::opcodes::{Conversion, Opcode};
use crate::emit::plain::Machine;
use crate::emit::structured::Condition::Likely;
use crate::emit::structured::Control;
use crate::emit::types::{Reg, Ty};
use crate::ir::{Access, Hint, Op, Space, Value};

/// The longest step of a span that is worth its masks.
const MASKED_STEP: i64 = 4;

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
            self.remark(value, format!("gather of {} bytes a lane", part.bytes()));
            let at = self.scattered(pointer);
            let columns = self.gather(access, part, &at);
            let all = self.in_memory_order(&columns);
            self.columns.insert(value, columns);
            return all;
        };
        let is_span = self.span_step(access, self.word_for(part), &at).is_some();
        self.remark_on_stride(value, is_span, part, &at);
        let Some(usual) = self.whole_and_even(access, part, &at) else {
            return self.load_strided(access, part, &at);
        };
        let result = self.w.slot(self.all_lanes(part));
        let even = |e: &mut Self| {
            let loaded = e.load_strided(access, part, &at);
            e.w.set(&result, &loaded);
        };
        let masked = |e: &mut Self, running: &Reg| {
            let loaded = match e.span_step(access, part, &at) {
                Some(step) if step != 1 => {
                    e.load_span(access, part, &at.first, step, Some(running))
                }
                _ => e.load_masked(result.ty, &at.first, running),
            };
            e.w.set(&result, &loaded);
        };
        let by_lane = |e: &mut Self| {
            let lanes = e.scattered(pointer);
            let loaded = if at.guessed || e.has_gather(access, part) {
                let columns = e.gather(access, part, &lanes);
                e.in_memory_order(&columns)
            } else {
                e.load_in_loop(access, part, &lanes)
            };
            e.w.set(&result, &loaded);
        };
        self.if_else(Likely(&usual), even, |e| {
            e.with_masked_access(access, part, &at, masked, by_lane);
        });
        self.w.get(&result)
    }

    fn load_strided(&mut self, access: Access, part: Ty, at: &Strided) -> Reg {
        let all = self.all_lanes(part);
        if self.needs_mask(access, part, at) {
            let running = self.running_elements(part);
            return self.load_masked(all, &at.first, &running);
        }
        if is_dense(at, part) {
            return access::load(&mut self.w, access, all, &at.first);
        }
        if at.stride == 0 {
            let own = access::load(&mut self.w, access, part, &at.first);
            return match part.count {
                1 => self.w.splat(&own, all.count),
                count => self
                    .w
                    .shuffle(&own, None, (0..all.count).map(|n| n % count)),
            };
        }
        let word = self.word_for(part);
        if let Some(step) = self.span_step(access, word, at) {
            let words = self.load_span(access, word, &at.first, step, None);
            return self.w.cast(Conversion::BitCast, &words, all);
        }
        let addresses = self.strided_lanes(at);
        let columns = self.load_each(access, part, &addresses);
        self.in_memory_order(&columns)
    }

    pub(super) fn load_masked(&mut self, ty: Ty, address: &Reg, mask: &Reg) -> Reg {
        let name = format!("llvm.masked.load.{}.p0", ty.mangled());
        let (align, rest) = (Ty::I32.constant(1), ty.zero());
        let loaded = self.w.call(ty, &name, &[address, &align, mask, &rest]);
        // LLVM 22 would move the load down to a blend by the same mask, even past a store to its
        // address (llvm-project issue 215453).
        self.w.freeze(&loaded)
    }

    /// Whether a dense access just takes the mask, with no test for a full one. That saves code, but
    /// is slower on AMD's cores where the memory is not in the cache.
    pub(super) fn masks_freely(&self, access: Access, part: Ty, stride: i64) -> bool {
        let is_cached = matches!(access.space, Space::Local | Space::Private);
        self.target.isa == Isa::Avx512
            && (is_cached || self.is_unusual)
            && access.hint == Hint::Plain
            && part.count == 1
            && stride == part.bytes() as i64
    }

    /// Whether the usual way of an access is a masked one.
    pub(super) fn needs_mask(&self, access: Access, part: Ty, at: &Strided) -> bool {
        !self.is_whole() && self.masks_freely(access, part, at.stride)
    }

    /// Whether the access may go its usual way, unless that is known.
    pub(super) fn whole_and_even(&mut self, access: Access, part: Ty, at: &Strided) -> Option<Reg> {
        let takes_any_mask = at.stride == 0 || self.masks_freely(access, part, at.stride);
        let whole = (!self.is_whole() && !takes_any_mask).then(|| self.all_running());
        let tests = whole.into_iter().chain(at.guard.clone());
        tests.reduce(|a, b| self.w.binary(Opcode::And, &a, &b))
    }

    /// A bool for each element of each lane's part.
    pub(super) fn running_elements(&mut self, part: Ty) -> Reg {
        let (running, elements) = (self.running(), 0..self.all_lanes(part).count);
        self.w
            .shuffle(&running, None, elements.map(|n| n / part.count))
    }

    pub(super) fn part(&mut self, load: Value, index: u32) -> Reg {
        let whole = self.scalar(load);
        match self.columns.get(&load) {
            Some(columns) => columns[index as usize].clone(),
            None if self.shapes.is_uniform(load) => self.w.extract_at(&whole, index),
            None => self.column(&whole, index),
        }
    }

    pub(super) fn all_lanes(&self, part: Ty) -> Ty {
        part.times(part.count * self.target.lanes)
    }

    pub(super) fn remark_on_stride(&mut self, value: Value, is_span: bool, part: Ty, at: &Strided) {
        let (bytes, stride) = (part.bytes(), at.stride);
        let what = match self.f.op(value) {
            Op::Load(_) => "load",
            _ => "store",
        };
        let proviso = if at.guessed {
            ", where a test finds them so spaced"
        } else {
            ""
        };
        self.remark(
            value,
            match is_dense(at, part) {
                true => format!("wide {what} of {bytes} bytes a lane{proviso}"),
                false if stride == 0 => format!("one {what} of {bytes} bytes{proviso}"),
                false if is_span => {
                    format!("shuffled {what} of {bytes} bytes, {stride} apart{proviso}")
                }
                false => format!("scalar {what}s of {bytes} bytes, {stride} apart{proviso}"),
            },
        );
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
            _ => false,
        };
        let is_tried = self.is_whole() || self.masks_freely(access, part, at.stride);
        let step = self.span_step(access, part, at);
        let is_near = is_dense(at, part)
            || self.target.isa == Isa::Avx512 && step.is_some_and(|it| it.abs() <= MASKED_STEP);
        if !native || is_tried || !is_near || access.hint == Hint::Volatile {
            return self.in_side_branch(by_lane);
        }
        let even = |e: &mut Self| {
            let running = e.running_elements(part);
            masked(e, &running);
        };
        self.guarded(at.guard.as_ref(), even, |e| e.in_side_branch(by_lane));
    }

    /// A lane's part as one integer, if it fits in a register.
    pub(super) fn word_for(&self, part: Ty) -> Ty {
        match part.bytes() {
            bytes @ (2 | 4 | 8) if part.count > 1 => Ty::integer(8 * bytes as u32),
            _ => part,
        }
    }

    /// A loop over the lanes. It is slow but short, which suits a path that seldom runs.
    fn load_in_loop(&mut self, access: Access, part: Ty, at: &Scattered) -> Reg {
        let result = self.w.slot_with(&self.all_lanes(part).zero());
        self.for_each_running_lane(at, |e, lane, address| {
            let loaded = access::load(&mut e.w, access, part, address);
            e.set_lane(&result, lane, &loaded);
        });
        self.w.get(&result)
    }
}

/// Whether the lanes' parts lie end to end.
pub fn is_dense(at: &Strided, part: Ty) -> bool {
    at.stride == part.bytes() as i64
}
