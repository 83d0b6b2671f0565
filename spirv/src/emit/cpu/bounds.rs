//! Comparisons of an index that counts up along the lanes with a bound that they share.
//!
//! Nearly every kernel starts with one. It holds in a run of lanes, which scalars can find.

use super::Emitter;
use crate::analysis::Shape;
use crate::emit::opcodes::{Conversion, Opcode, Predicate};
use crate::emit::plain::Machine;
use crate::emit::structured::Condition::Unbiased;
use crate::emit::structured::Control;
use crate::emit::types::{Reg, Ty};
use crate::ir::{Compare, Op, Type, Value};

pub struct BoundTest {
    op: Compare,
    index: Value,
    bound: Value,
    index_is_first: bool,
}

impl Emitter<'_> {
    pub(super) fn bound_test(&self, condition: Value) -> Option<BoundTest> {
        let (Op::Compare(op), &[a, b]) = self.f.view(condition) else {
            return None;
        };
        let (index, bound) = match (self.shapes.of(a), self.shapes.of(b)) {
            (Shape::Linear(1), Shape::UNIFORM) => (a, b),
            (Shape::UNIFORM, Shape::Linear(1)) => (b, a),
            _ => return None,
        };
        matches!(self.f.ty(a), Type::I32 | Type::I64).then_some(BoundTest {
            op,
            index,
            bound,
            index_is_first: index == a,
        })
    }

    /// A bit for each lane that passes. The bits beyond the lanes may be set.
    ///
    /// Adding the sign bit to both sides makes a signed comparison unsigned. In wrapping
    /// arithmetic, with `past = index - bound - 1 = index + !bound`, each strict test then has the
    /// form `x < limit`:
    ///
    /// - `index < bound` as it stands,
    /// - `index > bound` as `past < !bound`, since `!bound` values lie above the bound,
    /// - `index != bound` as `past < MAX`, since only equality makes `past` all ones.
    ///
    /// Each of the other tests is the negation of a strict one.
    pub(super) fn bound_bits(&mut self, test: &BoundTest) -> Reg {
        let [mut index, mut bound] = [test.index, test.bound].map(|value| {
            let held = self.scalar(value);
            self.w.freeze(&held)
        });
        if matches!(test.op, Compare::SLt | Compare::SLe) {
            let sign = -1 << (index.ty.element_bits() - 1);
            [index, bound] = [index, bound].map(|x| self.w.binary_with(Opcode::Add, &x, sign));
        }
        let strict = matches!(test.op, Compare::ULt | Compare::SLt | Compare::Ne);
        let inverted = self.w.binary_with(Opcode::Xor, &bound, -1);
        let past_bound = self.w.binary(Opcode::Add, &index, &inverted);
        let bits = match test.op {
            Compare::Eq | Compare::Ne => self.lanes_below(&past_bound, &bound.ty.constant(-1)),
            _ if test.index_is_first != strict => self.lanes_below(&past_bound, &inverted),
            _ if self.shapes.is_aligned_run(self.f, test.index) => self.first_lanes(&index, &bound),
            _ => self.lanes_below(&index, &bound),
        };
        self.w
            .binary_with(Opcode::Xor, &bits, if strict { 0 } else { -1 })
    }

    /// The lanes `n` for which `first + n`, which does not wrap round, is below `limit`.
    fn first_lanes(&mut self, first: &Reg, limit: &Reg) -> Reg {
        let (w, lanes) = (&mut self.w, i64::from(self.target.lanes));
        let result = w.slot_with(&Ty::I32.constant(0));
        let any = w.compare(Predicate::ULt, first, limit);
        // Branches, so that LLVM can lead all lanes and none past the tests of the mask that follow.
        w.if_then(Unbiased(&any), |w| {
            w.set(&result, &Ty::I32.constant(-1));
            let count = w.binary(Opcode::Sub, limit, first);
            let all = w.compare_with(Predicate::UGt, &count, lanes - 1);
            w.unless(&all, |w| {
                let count = w.cast(Conversion::Trunc, &count, Ty::I32);
                let others = w.binary(Opcode::Shl, &Ty::I32.constant(-1), &count);
                let bits = w.binary_with(Opcode::Xor, &others, -1);
                w.set(&result, &bits);
            });
        });
        w.get(&result)
    }

    /// The lanes `n` for which `first + n`, wrapping round, is below `limit`.
    fn lanes_below(&mut self, first: &Reg, limit: &Reg) -> Reg {
        let (w, lanes) = (&mut self.w, i64::from(self.target.lanes));
        let result = w.slot_with(&Ty::I32.constant(-1));
        let limit_for_all = w.intrinsic("usub.sat", &[limit, &limit.ty.constant(lanes - 1)]);
        let some_fail = w.compare(Predicate::UGe, first, &limit_for_all);
        // No bias: the lanes that fail may do all the work, and LLVM keeps cold loops out of registers.
        w.if_then(Unbiased(&some_fail), |w| {
            // The run goes from the lane that holds 0 to the one that holds `limit`, and may wrap.
            let start = w.binary(Opcode::Sub, &first.ty.constant(0), first);
            let end = w.binary(Opcode::Sub, limit, first);
            let [from_start, from_end] = [&start, &end].map(|lane| {
                let lane = w.intrinsic("umin", &[lane, &lane.ty.constant(lanes)]);
                let lane = w.cast(Conversion::ZExt, &lane, Ty::I64);
                let onwards = w.binary(Opcode::Shl, &Ty::I64.constant(-1), &lane);
                w.cast(Conversion::Trunc, &onwards, Ty::I32)
            });
            let wraps = w.compare(Predicate::UGt, &start, &end);
            let wraps = w.cast(Conversion::SExt, &wraps, Ty::I32);
            let between = w.binary(Opcode::Xor, &from_start, &from_end);
            let bits = w.binary(Opcode::Xor, &between, &wraps);
            w.set(&result, &bits);
        });
        w.get(&result)
    }
}
