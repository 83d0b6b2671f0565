//! Divides vectors of integers. Vector units divide only floats.

use super::Emitter;
use crate::emit::arithmetic;
use crate::emit::opcodes::{Conversion, Opcode, Predicate};
use crate::emit::plain::Machine;
use crate::emit::structured::Condition::Likely;
use crate::emit::structured::Control;
use crate::emit::types::{Reg, Ty};
use crate::ir::{Binary, Type, Value};

impl Emitter<'_> {
    pub(super) fn divide(&mut self, op: Binary, dividend: Value, divisor: Value) -> Reg {
        let constant = self.f.signed_constant(divisor).filter(|&it| it > 0);
        let is_long = self.f.ty(dividend) == Type::I64;
        let a = self.vector(dividend);
        // LLVM shifts or multiplies for these.
        if constant.is_some_and(|constant| !is_long || constant.count_ones() == 1) {
            let b = self.vector(divisor);
            return arithmetic::binary(&mut self.w, op, &a, &b);
        }
        let b = match self.shapes.is_uniform(divisor) {
            true => self.scalar(divisor),
            false => self.vector(divisor),
        };
        let (a, b) = (self.w.freeze(&a), self.w.freeze(&b));
        match is_long {
            true => self.divide_longs(op, &a, &b),
            false => self.divide_as_doubles(op, &a, &b),
        }
    }

    /// `b` may be one scalar for all lanes.
    fn divide_as_doubles(&mut self, op: Binary, a: &Reg, b: &Reg) -> Reg {
        let (to_float, to_integer) = match op {
            Binary::SDiv | Binary::SRem => (Conversion::SiToFp, Conversion::FpToSi),
            _ => (Conversion::UiToFp, Conversion::FpToUi),
        };
        let (w, lanes, double) = (&mut self.w, a.ty.count, Ty::from(Type::F64));
        let [x, y] = [a, b].map(|it| w.cast(to_float, it, double.times(it.ty.count)));
        // A double's quotient never rounds up to the next integer. Its product with a reciprocal
        // may fall short of one, so that is made larger by a few units in the last place.
        let quotient = match b.ty.count {
            1 => {
                let reciprocal = w.binary(Opcode::FDiv, &double.named("0x3FF0000000000004"), &y);
                let reciprocal = w.splat(&reciprocal, lanes);
                w.binary(Opcode::FMul, &x, &reciprocal)
            }
            _ => w.binary(Opcode::FDiv, &x, &y),
        };
        // A division by zero gives poison.
        let quotient = w.cast(to_integer, &quotient, a.ty);
        let quotient = w.freeze(&quotient);
        if matches!(op, Binary::SDiv | Binary::UDiv) {
            return quotient;
        }
        let b = self.in_all_lanes(b);
        let multiple = self.w.binary(Opcode::Mul, &quotient, &b);
        self.w.binary(Opcode::Sub, a, &multiple)
    }

    /// Most are indices, which fit in 31 bits.
    fn divide_longs(&mut self, op: Binary, a: &Reg, b: &Reg) -> Reg {
        let (divisors, result) = (self.in_all_lanes(b), self.w.slot(a.ty));
        let either = self.w.binary(Opcode::Or, a, &divisors);
        let large = self
            .w
            .compare_with(Predicate::UGt, &either, i32::MAX.into());
        let large = self.bits_of(&large);
        let large = self.w.binary(Opcode::And, &large, &self.mask);
        let all_fit = self.w.compare_with(Predicate::Eq, &large, 0);
        let narrowly = |e: &mut Self| {
            let [x, y] =
                [a, b].map(|it| e.w.cast(Conversion::Trunc, it, Ty::I32.times(it.ty.count)));
            let signed = match op {
                Binary::SDiv | Binary::UDiv => Binary::SDiv,
                _ => Binary::SRem,
            };
            let narrow = e.divide_as_doubles(signed, &x, &y);
            let wide = e.w.cast(Conversion::ZExt, &narrow, a.ty);
            e.w.set(&result, &wide);
        };
        let by_lane = |e: &mut Self| {
            let operands = [a, &divisors].map(|it| e.spill(std::slice::from_ref(it)));
            e.for_each_bit(&e.mask.clone(), |e, lane| {
                let [x, y] = operands.each_ref().map(|it| e.load_lane(it, lane, Ty::I64));
                let own = arithmetic::divide_safely(&mut e.w, op, &x, &y);
                e.set_lane(&result, lane, &own);
            });
        };
        self.if_else(Likely(&all_fit), narrowly, by_lane);
        self.w.get(&result)
    }

    fn in_all_lanes(&mut self, held: &Reg) -> Reg {
        match held.ty.count {
            1 => self.w.splat(held, self.target.lanes),
            _ => held.clone(),
        }
    }
}
