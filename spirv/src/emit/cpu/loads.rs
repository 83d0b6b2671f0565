//! Loads: one for all lanes, one wide load, or a load for each lane.
//!
//! A load of several elements gives one vector in the order of memory, lane after lane.

use zerun_types::Isa;

use super::Emitter;
use super::addresses::{Scattered, Strided};
use crate::emit::access;
use crate::emit::plain::Machine;
use crate::emit::structured::Condition::Likely;
use crate::emit::structured::Control;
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
            self.remark(value, format!("gather of {} bytes a lane", part.bytes()));
            let at = self.scattered(pointer);
            let columns = self.gather(access, part, &at);
            let all = self.in_memory_order(&columns);
            self.columns.insert(value, columns);
            return all;
        };
        self.remark_on_stride(value, "load", part, &at);
        let Some(usual) = self.whole_and_even(&at) else {
            return self.load_strided(access, part, &at);
        };
        let result = self.w.slot(self.all_lanes(part));
        let even = |e: &mut Self| {
            let loaded = e.load_strided(access, part, &at);
            e.w.set(&result, &loaded);
        };
        let masked = |e: &mut Self, running: &Reg| {
            let name = format!("llvm.masked.load.{}.p0", result.ty.mangled());
            let (align, rest) = (Ty::I32.constant(1), result.ty.named("undef"));
            let loaded =
                e.w.call(result.ty, &name, &[&at.first, &align, running, &rest]);
            e.w.set(&result, &loaded);
        };
        let by_lane = |e: &mut Self| {
            let lanes = e.scattered(pointer);
            let loaded = if at.guessed {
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
        if is_dense(at, part) {
            let all = self.all_lanes(part);
            return access::load(&mut self.w, access, all, &at.first);
        }
        let addresses = self.strided_lanes(at);
        let columns = self.load_each(access, part, &addresses);
        self.in_memory_order(&columns)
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

    pub(super) fn remark_on_stride(&mut self, value: Value, what: &str, part: Ty, at: &Strided) {
        let (bytes, stride) = (part.bytes(), at.stride);
        let proviso = if at.guessed {
            ", where a test finds them so spaced"
        } else {
            ""
        };
        self.remark(
            value,
            match is_dense(at, part) {
                true => format!("wide {what} of {bytes} bytes a lane{proviso}"),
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
        if !native || !is_dense(at, part) || access.hint == Hint::Volatile {
            return self.in_side_branch(by_lane);
        }
        let even = |e: &mut Self| {
            let (running, elements) = (e.running(), 0..e.all_lanes(part).count);
            let running =
                e.w.shuffle(&running, None, elements.map(|n| n / part.count));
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
