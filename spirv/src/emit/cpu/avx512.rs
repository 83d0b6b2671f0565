//! Arithmetic that AVX-512 has instructions for, which LLVM would not choose.

use super::Emitter;
use crate::emit::opcodes::{Opcode, Predicate};
use crate::emit::types::{Reg, Ty};
use crate::ir::{Op, Type, float_bits};

/// The last operand of an instruction that can name its rounding: as the thread is set.
const CURRENT_ROUNDING: i64 = 4;

impl Emitter<'_> {
    pub(super) fn scale(&mut self, x: &Reg, exponent: &Reg) -> Reg {
        self.by_register("mask.scalef", &[x, exponent], true)
    }

    /// The estimate has 14 bits. With e = 1 − x · estimate², the result is estimate / √(1 − e), and
    /// the series of that converges fast.
    pub(super) fn inverse_sqrt(&mut self, ty: Type, x: &Reg) -> Reg {
        let series: &[f64] = match ty {
            Type::F32 => &[0.5],
            _ => &[0.3125, 0.375, 0.5],
        };
        let estimate = self.by_register("rsqrt14", &[x], false);
        let (one, mut factor) = (self.float(ty, 1.0, x.ty), self.float(ty, series[0], x.ty));
        let root = self.w.binary(Opcode::FMul, x, &estimate);
        let negated = self.w.value(x.ty, format_args!("fneg {root}"));
        let error = self.w.intrinsic("fma", &[&negated, &estimate, &one]);
        for &term in &series[1..] {
            let term = self.float(ty, term, x.ty);
            factor = self.w.intrinsic("fma", &[&factor, &error, &term]);
        }
        let slope = self.w.binary(Opcode::FMul, &estimate, &factor);
        let refined = self.w.intrinsic("fma", &[&slope, &error, &estimate]);
        // The error is NaN for zeros and infinity, whose estimates are exact.
        let is_ordinary = self.w.compare(Predicate::Ordered, &error, &error);
        self.w.select(&is_ordinary, &refined, &estimate)
    }

    fn float(&mut self, ty: Type, number: f64, like: Ty) -> Reg {
        let one = Reg::literal(Op::Const(float_bits(ty, number)), ty).expect("it is a constant");
        match like.count {
            1 => one,
            count => self.w.splat(&one, count),
        }
    }

    /// Calls an intrinsic on each register of the operands, with all its elements.
    fn by_register(&mut self, name: &str, operands: &[&Reg], can_round: bool) -> Reg {
        let (ty, element_bits) = (operands[0].ty, operands[0].ty.element_bits());
        let bits = (ty.count * element_bits).clamp(128, 512);
        let register = ty.times(bits / element_bits);
        let kind = if element_bits == 32 { "ps" } else { "pd" };
        let name = format!("llvm.x86.avx512.{name}.{kind}.{bits}");
        let call = |start: u32| {
            let piece = |operand: &&Reg| match ty.count {
                1 => self.w.splat(operand, register.count),
                _ => self.w.shuffle(operand, None, start..start + register.count),
            };
            let mut args: Vec<_> = operands.iter().map(piece).collect();
            let all = Ty::integer(register.count.max(8)).constant(-1);
            args.extend([args[0].clone(), all]);
            if can_round && bits == 512 {
                args.push(Ty::I32.constant(CURRENT_ROUNDING));
            }
            self.w.call(register, &name, &Vec::from_iter(&args))
        };
        let results: Vec<_> = (0..ty.count)
            .step_by(register.count as usize)
            .map(call)
            .collect();
        match ty.count {
            1 => self.w.extract_at(&results[0], 0),
            _ => self.concatenate(&results),
        }
    }
}
