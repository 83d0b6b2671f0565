//! How many of the lowest bits are zero in lane 0, and the shapes that follow from that.
//!
//! A linear value is an *aligned run* if its lanes differ only in bits that are zero in lane 0, as
//! the ids 32 to 47 do. Such a run never wraps round, and never straddles a multiple of its length.

use std::collections::HashMap;

use super::Cfg;
use super::shapes::{Shape, is_small};
use crate::ir::{Binary, Cast, Compare, Function, Input, Op, Table, Value};

/// More would tell nothing, and take more sweeps.
const MOST_ZEROS: u32 = 12;

pub struct Alignments {
    pub lanes: u32,
    /// It holds only for values that are linear.
    zeros: Table<Value, u32>,
}

impl Alignments {
    /// Every value starts as aligned as can be, until a sweep lowers none.
    pub fn new(f: &Function, cfg: &Cfg, lanes: u32) -> Self {
        let zeros = f.values.companion(MOST_ZEROS);
        let (mut this, mut slots) = (Self { lanes, zeros }, HashMap::new());
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order {
                for (position, value) in f.definitions(block).enumerate() {
                    let found = match f.view(value) {
                        (Op::Param, _) => {
                            let edges = cfg.incoming[block].iter();
                            let args = edges.map(|&edge| f.edge(edge).args[position]);
                            let defined = args.filter(|&arg| f.op(arg) != Op::Undef);
                            defined.map(|arg| this.zeros(f, arg)).min().unwrap_or(0)
                        }
                        (Op::Save(slot), &[saved]) if f.op(saved) != Op::Undef => {
                            let zeros = slots.entry(slot).or_insert(MOST_ZEROS);
                            *zeros = this.zeros(f, saved).min(*zeros);
                            *zeros
                        }
                        (Op::Restore(slot), _) => slots.get(&slot).copied().unwrap_or(MOST_ZEROS),
                        _ => this.of_result(f, value),
                    };
                    changed |= found < this.zeros[value];
                    this.zeros[value] = found.min(this.zeros[value]);
                }
            }
        }
        this
    }

    pub fn zeros(&self, f: &Function, value: Value) -> u32 {
        match f.op(value) {
            Op::Const(bits) => bits.trailing_zeros().min(MOST_ZEROS),
            Op::Input(Input::Lane) => MOST_ZEROS,
            Op::Input(Input::LocalId(0)) => self.lanes.ilog2(),
            Op::Input(_) | Op::Undef => 0,
            _ => self.zeros[value],
        }
    }

    fn of_result(&self, f: &Function, value: Value) -> u32 {
        use Binary::*;
        let of = |operand| self.zeros(f, operand);
        let shift = |amount| f.constant(amount).map(|bits| bits.min(64) as u32);
        match f.view(value) {
            (Op::Binary(Add | Sub | Or | Xor | URem | SRem), &[a, b]) => of(a).min(of(b)),
            (Op::Select, &[_, a, b]) => of(a).min(of(b)),
            (Op::Binary(And), &[a, b]) => of(a).max(of(b)),
            (Op::Binary(Mul), &[a, b]) => of(a) + of(b),
            (Op::Binary(Shl), &[a, b]) => of(a) + shift(b).unwrap_or(0),
            (Op::Binary(LShr | AShr), &[a, b]) => of(a).saturating_sub(shift(b).unwrap_or(64)),
            (Op::Cast(Cast::ZExt | Cast::SExt) | Op::Slice(0), &[a]) => of(a),
            _ => 0,
        }
    }

    /// The stride that an instruction is sure to give, if one operand is an aligned run and any
    /// other is uniform.
    pub(super) fn exact_stride(&self, f: &Function, value: Value, shapes: &[Shape]) -> Option<i64> {
        use {Binary::*, Compare::*};
        let (op, args) = f.view(value);
        let (run, stride, other) = match *shapes {
            [Shape::Linear(stride @ 1..)] => (args[0], stride, None),
            [Shape::Linear(stride @ 1..), Shape::UNIFORM] => (args[0], stride, Some(args[1])),
            [Shape::UNIFORM, Shape::Linear(stride @ 1..)] => (args[1], stride, Some(args[0])),
            _ => return None,
        };
        // The lanes differ in so many of the lowest bits.
        let bits = stride.checked_mul((self.lanes - 1).into())?.ilog2() + 1;
        if self.zeros(f, run) < bits || bits >= f.ty(run).bits() {
            return None;
        }
        let (is_first, constant) = (run == args[0], other.and_then(|it| f.constant(it)));
        let is_aligned = other.is_some_and(|it| self.zeros(f, it) >= bits);
        let ends_in_ones = constant.is_some_and(|it| it.trailing_ones() >= bits);
        let is_unsigned = |op| matches!(op, UDiv | URem) || is_small(f, run);
        match op {
            Op::Cast(Cast::ZExt | Cast::SExt) => Some(stride),
            Op::Binary(And) if ends_in_ones => Some(stride),
            Op::Binary(And) if is_aligned => Some(0),
            Op::Binary(Or | Xor) if is_aligned => Some(stride),
            Op::Binary(LShr | AShr) if is_first => match constant? {
                amount if amount >= bits.into() => Some(0),
                amount => (amount <= stride.trailing_zeros().into()).then(|| stride >> amount),
            },
            Op::Binary(op @ (UDiv | SDiv)) if is_first && is_aligned && is_unsigned(op) => Some(0),
            Op::Binary(op @ (URem | SRem)) if is_first && is_aligned && is_unsigned(op) => {
                Some(stride)
            }
            Op::Compare(op @ (ULt | SLt | ULe | SLe)) => {
                let starts_at_bound = is_first == matches!(op, ULt | SLt);
                (if starts_at_bound {
                    is_aligned
                } else {
                    ends_in_ones
                })
                .then_some(0)
            }
            _ => None,
        }
    }
}
