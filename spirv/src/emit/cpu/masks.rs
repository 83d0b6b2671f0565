//! Sets of lanes, as the bits of a scalar and as vectors of bools.

use zerun_types::Isa;

use super::Emitter;
use crate::emit::arithmetic;
use crate::emit::opcodes::{Conversion, Opcode, Predicate};
use crate::emit::plain::Machine;
use crate::emit::types::{Reg, Ty};
use crate::ir::{Binary, Op, Value};

/// How far a condition is searched for parts that are cheaper as scalars.
const MAX_DEPTH: u32 = 4;

impl Emitter<'_> {
    /// A vector of bools as a bit for each lane. Lanes that are not running may hold poison.
    pub(super) fn bits_of(&mut self, conditions: &Reg) -> Reg {
        let frozen = self.w.freeze(conditions);
        let bits = self.w.cast(
            Conversion::BitCast,
            &frozen,
            Ty::integer(conditions.ty.count),
        );
        self.w.cast(Conversion::ZExt, &bits, Ty::I32)
    }

    pub(super) fn bools_of(&mut self, bits: &Reg) -> Reg {
        let lanes = self.target.lanes;
        if self.target.isa == Isa::Avx512 {
            let bits = self.w.cast(Conversion::Trunc, bits, Ty::integer(lanes));
            return self
                .w
                .cast(Conversion::BitCast, &bits, Ty::BOOL.times(lanes));
        }
        // Without mask registers, LLVM may build that cast one lane at a time.
        let all = self.w.splat(bits, lanes);
        let own = all.ty.sequence((0..lanes).map(|lane| 1 << lane));
        let kept = self.w.binary(Opcode::And, &all, &own);
        self.w.compare_with(Predicate::Ne, &kept, 0)
    }

    /// A bit for each lane in which `condition` holds. The bits beyond the lanes may be set.
    pub(super) fn condition_bits(&mut self, condition: Value) -> Reg {
        self.bits_within(condition, MAX_DEPTH)
    }

    fn bits_within(&mut self, condition: Value, depth: u32) -> Reg {
        if let Some(bits) = self.lane_bits.get(&condition) {
            return bits.clone();
        }
        if self.shapes.is_uniform(condition) {
            let holds = self.scalar(condition);
            let holds = self.w.freeze(&holds);
            return self.w.cast(Conversion::SExt, &holds, Ty::I32);
        }
        if let Some(test) = self.bound_test(condition) {
            return self.bound_bits(&test);
        }
        if !self.has_scalar_part(condition, depth) {
            let conditions = self.vector(condition);
            return self.bits_of(&conditions);
        }
        let (op, args) = self.f.view(condition);
        let args: Vec<_> = args
            .iter()
            .map(|&a| self.bits_within(a, depth - 1))
            .collect();
        match op {
            Op::Binary(op) => arithmetic::binary(&mut self.w, op, &args[0], &args[1]),
            _ => self.blend_bits(&args[0], &args[1], &args[2]),
        }
    }

    /// Whether this is logic with an operand that would have to be made a vector first.
    fn has_scalar_part(&self, condition: Value, depth: u32) -> bool {
        let (op, args) = self.f.view(condition);
        let is_scalar = |&arg: &Value| {
            self.shapes.is_uniform(arg) && self.f.constant(arg).is_none()
                || self.lane_bits.contains_key(&arg)
                || self.bound_test(arg).is_some()
                || self.has_scalar_part(arg, depth - 1)
        };
        let is_logic = matches!(
            op,
            Op::Binary(Binary::And | Binary::Or | Binary::Xor) | Op::Select
        );
        depth > 0 && is_logic && args.iter().any(is_scalar)
    }

    /// The bits of `a` where `choice` has one, and of `b` elsewhere.
    pub(super) fn blend_bits(&mut self, choice: &Reg, a: &Reg, b: &Reg) -> Reg {
        let others = self.w.binary_with(Opcode::Xor, choice, -1);
        let (a, b) = (
            self.w.binary(Opcode::And, a, choice),
            self.w.binary(Opcode::And, b, &others),
        );
        self.w.binary(Opcode::Or, &a, &b)
    }

    /// The running lanes in which `condition` holds.
    pub(super) fn lanes_where(&mut self, condition: Value) -> Reg {
        let bits = self.condition_bits(condition);
        self.w.binary(Opcode::And, &self.mask, &bits)
    }

    /// The mask as a vector of bools.
    pub(super) fn running(&mut self) -> Reg {
        self.bools_of(&self.mask.clone())
    }

    pub(super) fn full_mask(&self) -> Reg {
        Ty::I32.constant((1 << self.target.lanes) - 1)
    }

    /// Whether all lanes are known to run.
    pub(super) fn is_whole(&self) -> bool {
        self.mask == self.full_mask()
    }

    pub(super) fn all_running(&mut self) -> Reg {
        let full = self.full_mask();
        self.w.compare(Predicate::Eq, &self.mask, &full)
    }

    pub(super) fn lowest_lane(&mut self, mask: &Reg) -> Reg {
        self.w.intrinsic("cttz", &[mask, &Ty::BOOL.constant(1)])
    }
}
