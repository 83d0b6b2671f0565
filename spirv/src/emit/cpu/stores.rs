//! Stores: one for all lanes, one wide store, or a store for each lane.

use zerun_types::Isa;

use super::Emitter;
use super::interleave::Interleaved;
use super::loads::is_dense;
use crate::analysis::{Byte, byte_origins};
use crate::emit::access;
use crate::emit::opcodes::{Conversion, Opcode, Predicate};
use crate::emit::plain::Machine;
use crate::emit::structured::Condition::Likely;
use crate::emit::structured::Control;
use crate::emit::types::{Reg, Ty};
use crate::emit::writer::STREAMING;
use crate::ir::{Access, Hint, Op, Type, Value};

impl Emitter<'_> {
    pub(super) fn store(&mut self, value: Value, access: Access) {
        let (pointer, elements) = (self.f.args(value)[0], &self.f.args(value)[1..]);
        if self.shapes.is_uniform(pointer) {
            let data = self.shuffled_bytes(elements);
            let data = data.unwrap_or_else(|| self.vector_of_one_lane(elements));
            let pointer = self.scalar(pointer);
            return self.store_wide(access, &data, &pointer);
        }
        let access = Access { align: 1, ..access };
        let part = Ty::from(self.f.element_type(value)).times(access.count);
        let data = self.interleave_elements(elements);
        let moves = self.shapes.of(pointer).stride() != Some(0);
        let Some(at) = moves.then(|| self.strided(pointer)).flatten() else {
            self.remark(value, format!("scatter of {} bytes a lane", part.bytes()));
            let (at, data) = (self.scattered(pointer), data.whole(&mut self.w));
            return self.scatter(access, part, &data, &at);
        };
        let has_masks = self.target.isa == Isa::Avx512;
        let span_step = self.span_step(access, part, &at).filter(|_| has_masks);
        self.remark_on_stride(value, span_step.is_some(), part, &at);
        let masked = |e: &mut Self, running: &Reg| {
            let data = data.whole(&mut e.w);
            match span_step {
                Some(step) if step != 1 => e.store_span(&data, &at.first, step, running),
                _ => e.store_masked(&data, &at.first, running),
            }
        };
        let even = |e: &mut Self| {
            if e.needs_mask(access, part, &at) {
                let running = e.running();
                masked(e, &running);
            } else if is_dense(&at, part) {
                for (index, piece) in (0..).zip(data.pieces(&mut e.w)) {
                    let address = e.w.offset_by(&at.first, index * piece.ty.bytes() as i64);
                    e.store_wide(access, &piece, &address);
                }
            } else if span_step.is_some() {
                masked(e, &e.all_lanes(Ty::BOOL).constant(1));
            } else if e.has_scatter(access, part) {
                let (lanes, data) = (e.scattered(pointer), data.whole(&mut e.w));
                e.scatter(access, part, &data, &lanes);
            } else {
                let (addresses, data) = (e.strided_lanes(&at), data.whole(&mut e.w));
                e.store_each(access, part, &data, &addresses);
            }
        };
        let by_lane = |e: &mut Self| {
            let lanes = e.scattered(pointer);
            if e.has_scatter(access, part) {
                let data = data.whole(&mut e.w);
                return e.scatter(access, part, &data, &lanes);
            }
            let pieces = data.pieces(&mut e.w);
            e.store_in_loop(access, part, &pieces, &lanes);
        };
        let usual = self.whole_and_even(access, part, &at);
        self.guarded(usual.as_ref(), even, |e| {
            e.with_masked_access(access, part, &at, masked, by_lane);
        });
    }

    pub(super) fn store_masked(&mut self, data: &Reg, address: &Reg, mask: &Reg) {
        let name = format!("llvm.masked.store.{}.p0", data.ty.mangled());
        self.w
            .call_void(&name, &[data, address, &Ty::I32.constant(1), mask]);
    }

    /// Four uniform words as one shuffle, if they only rearrange the bytes of a few others.
    fn shuffled_bytes(&mut self, elements: &[Value]) -> Option<Reg> {
        const ZERO: u32 = 31;
        let is_word = |&x: &Value| self.f.ty(x) == Type::I32 && self.shapes.is_uniform(x);
        if elements.len() != 4 || !elements.iter().all(is_word) {
            return None;
        }
        let (mut words, mut picks) = (Vec::new(), Vec::new());
        for byte in elements.iter().flat_map(|&x| byte_origins(self.f, x)) {
            picks.push(match byte {
                Byte::Zero => ZERO,
                Byte::Of(word, index) => {
                    if !words.contains(&word) {
                        words.push(word);
                    }
                    4 * words.iter().position(|&known| known == word)? as u32 + index
                }
            });
        }
        let moves = |(at, &pick): (u32, &u32)| pick != ZERO && pick % 4 != at % 4;
        let fits = words.len() < 8 && words.iter().all(is_word);
        if !fits || !(0..).zip(&picks).any(moves) {
            return None;
        }
        let mut words: Vec<_> = words.into_iter().map(|word| self.scalar(word)).collect();
        words.resize(8, Ty::I32.constant(0));
        let [low, high] = [&words[..4], &words[4..]].map(|half| {
            let half = self.w.vector_of(half);
            self.w
                .cast(Conversion::BitCast, &half, Ty::from(Type::I8).times(16))
        });
        Some(self.w.shuffle(&low, Some(&high), picks.into_iter()))
    }

    /// When all lanes store to one place, any of them may win.
    fn vector_of_one_lane(&mut self, elements: &[Value]) -> Reg {
        let elements: Vec<_> = elements.iter().map(|&x| self.of_lowest_lane(x)).collect();
        self.w.vector_of(&elements)
    }

    /// All the lanes' elements as one vector, lane after lane.
    fn interleave_elements(&mut self, elements: &[Value]) -> Interleaved {
        if let Some(load) = self.whole_load(elements) {
            return Interleaved::already(self.scalar(load));
        }
        let columns: Vec<_> = elements.iter().map(|&x| self.vector(x)).collect();
        self.interleave(&columns)
    }

    /// The load whose parts these are, all of them and in order.
    fn whole_load(&self, elements: &[Value]) -> Option<Value> {
        let load = *self.f.args(elements[0]).first()?;
        let is_part = |(index, &x)| self.f.view(x) == (Op::Part(index), &[load]);
        let complete = matches!(self.f.op(load), Op::Load(a) if a.count as usize == elements.len());
        (complete
            && self.regs[load].is_some()
            && !self.shapes.is_uniform(load)
            && (0..).zip(elements).all(is_part))
        .then_some(load)
    }

    /// x86 can bypass the cache, but only with aligned stores.
    fn store_wide(&mut self, access: Access, data: &Reg, pointer: &Reg) {
        let align = 1 << data.ty.bytes().trailing_zeros().min(6);
        let is_aligned = i64::from(access.align) >= align;
        let access = Access { align: 1, ..access };
        if access.hint != Hint::Streaming || self.target.isa == Isa::Neon || align < 16 {
            return access::store(&mut self.w, access, data, pointer);
        }
        self.streams = true;
        let stream = format!("store {data}, {pointer}, align {align}{STREAMING}");
        if is_aligned {
            return self.w.line(stream);
        }
        let address = self.w.cast(Conversion::PtrToInt, pointer, Ty::I64);
        let excess = self.w.binary_with(Opcode::And, &address, align - 1);
        let aligned = self.w.compare_with(Predicate::Eq, &excess, 0);
        // Volatile, or LLVM would merge the two stores and drop the hint.
        let hint = Hint::Volatile;
        self.w.if_else(
            Likely(&aligned),
            |w| w.line(stream),
            |w| access::store(w, Access { hint, ..access }, data, pointer),
        );
    }
}
