//! The doubt of each operation's result. Where a rule is not exact, it errs towards defined.

use crate::checking::COMPUTED;
use crate::ir::{Binary, Builder, Cast, Compare, Input, Op, Type, Value};

const ALL_COMPUTED: u64 = u64::from_ne_bytes([COMPUTED; 8]);

pub fn doubt_type(ty: Type) -> Type {
    if ty == Type::Bool {
        ty
    } else {
        ty.as_integer()
    }
}

pub fn is_any(b: &mut Builder<'_>, doubt: Value) -> Value {
    match b.ty(doubt) {
        Type::Bool => doubt,
        _ => b.compare_with(Compare::Ne, doubt, 0),
    }
}

/// Zero if the value is wholly computed.
pub fn unless_computed(b: &mut Builder<'_>, doubt: Value) -> Value {
    b.binary_with(Binary::And, doubt, !ALL_COMPUTED)
}

/// The doubt of a result that is computed where `condition` holds, and else has `otherwise`.
fn computed_if(b: &mut Builder<'_>, condition: Value, otherwise: Value) -> Value {
    let computed = b.bits(b.ty(otherwise), ALL_COMPUTED);
    b.select(condition, computed, otherwise)
}

/// The mark of a computed value leaves a bit of each byte out. This puts it back.
fn undefined_bits(b: &mut Builder<'_>, doubt: Value) -> Value {
    let is_computed = b.compare_with(Compare::Eq, doubt, ALL_COMPUTED);
    let all = b.bits(b.ty(doubt), u64::MAX);
    b.select(is_computed, all, doubt)
}

pub fn doubt_of(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value], doubts: &[Value]) -> Value {
    use Binary::*;
    let ty = doubt_type(ty);
    match (op, args, doubts) {
        (Op::Cast(Cast::Bits) | Op::Object(_), _, &[doubt, ..]) => doubt,
        (Op::Cast(Cast::ZExt | Cast::SExt) | Op::Slice(_) | Op::Join, ..) => b.emit(op, ty, doubts),
        (Op::Offset | Op::Binary(Add | Sub), _, &[x, y]) => {
            let either = b.binary(Or, x, y);
            b.binary_with(And, either, ALL_COMPUTED)
        }
        (Op::Binary(op @ (And | Or)), &[x, y], &[x_doubt, y_doubt]) => {
            // A defined 0 settles an And, and a defined 1 an Or.
            let [x_open, y_open] = [(x, x_doubt), (y, y_doubt)].map(|(operand, doubt)| {
                let open = if op == And { operand } else { b.not(operand) };
                b.binary(Or, open, doubt)
            });
            let (either, open) = (
                b.binary(Or, x_doubt, y_doubt),
                b.binary(And, x_open, y_open),
            );
            b.binary(And, either, open)
        }
        (Op::Binary(Xor), _, &[x, y]) => {
            let either = b.binary(Or, x, y);
            let is_whole = b.compare_with(Compare::Eq, either, u64::MAX);
            computed_if(b, is_whole, either)
        }
        (Op::Binary(op @ (Shl | LShr | AShr)), &[_, count], &[doubt, count_doubt]) => {
            let bits = undefined_bits(b, doubt);
            let (shifted, is_computed) = (
                b.binary(op, bits, count),
                b.compare(Compare::Ne, bits, doubt),
            );
            let marked = b.binary_with(And, shifted, ALL_COMPUTED);
            let (shifted, is_lost) = (
                b.select(is_computed, marked, shifted),
                is_any(b, count_doubt),
            );
            computed_if(b, is_lost, shifted)
        }
        (Op::Compare(op), &[x, y], &[x_doubt, y_doubt]) if b.ty(x).is_integer() => {
            let [x_doubt, y_doubt] = [x_doubt, y_doubt].map(|doubt| undefined_bits(b, doubt));
            compare(b, op, [x, y], [x_doubt, y_doubt])
        }
        (Op::Select, &[condition, ..], &[is_lost, yes, no]) => {
            let chosen = b.select(condition, yes, no);
            match (ty, b.constant(args[1]), b.constant(args[2])) {
                // This is how LLVM writes `&&` and `||`.
                (Type::Bool, _, Some(0)) => {
                    doubt_of(b, Op::Binary(And), ty, &args[..2], &doubts[..2])
                }
                (Type::Bool, Some(1), _) => {
                    doubt_of(b, Op::Binary(Or), ty, &[condition, args[2]], &[is_lost, no])
                }
                _ => computed_if(b, is_lost, chosen),
            }
        }
        (Op::Ballot, &[_, lanes], &[doubt, _]) => b.emit(op, ty, &[doubt, lanes]),
        (Op::Shuffle, &[_, source, lanes], &[doubt, source_doubt, _]) => {
            let moved = b.emit(op, ty, &[doubt, source, lanes]);
            // A lane that does not run gives nothing. The source is shuffled too, as it wraps round.
            let (one, all) = (b.bits(Type::Bool, 1), b.bits(ty, u64::MAX));
            let (running, lane) = (b.emit(Op::Ballot, ty, &[one, lanes]), b.input(Input::Lane));
            let source = b.emit(op, ty, &[lane, source, lanes]);
            let running = b.binary(LShr, running, source);
            let running = b.binary_with(And, running, 1);
            let running = is_any(b, running);
            let (moved, is_lost) = (b.select(running, moved, all), is_any(b, source_doubt));
            computed_if(b, is_lost, moved)
        }
        _ => {
            let mut is_lost = b.bits(Type::Bool, 0);
            for &doubt in doubts {
                let is_undefined = is_any(b, doubt);
                is_lost = b.binary(Or, is_lost, is_undefined);
            }
            let defined = b.bits(ty, 0);
            computed_if(b, is_lost, defined)
        }
    }
}

/// Whether the undefined bits could change the outcome.
fn compare(b: &mut Builder<'_>, op: Compare, operands: [Value; 2], doubts: [Value; 2]) -> Value {
    if matches!(op, Compare::Eq | Compare::Ne) {
        let either = b.binary(Binary::Or, doubts[0], doubts[1]);
        let (differing, defined) = (
            b.binary(Binary::Xor, operands[0], operands[1]),
            b.not(either),
        );
        let differing = b.binary(Binary::And, differing, defined);
        let (may_be_equal, is_undefined) =
            (b.compare_with(Compare::Eq, differing, 0), is_any(b, either));
        return b.binary(Binary::And, may_be_equal, is_undefined);
    }
    let sign = Binary::SMax.identity(b.ty(operands[0]));
    let (op, bias) = match op {
        Compare::SLt => (Compare::ULt, sign),
        Compare::SLe => (Compare::ULe, sign),
        unsigned => (unsigned, 0),
    };
    let [[x_least, x_most], [y_least, y_most]] = [0, 1].map(|side| {
        let biased = b.binary_with(Binary::Xor, operands[side], bias);
        let most = b.binary(Binary::Or, biased, doubts[side]);
        [b.binary(Binary::Xor, most, doubts[side]), most]
    });
    let (at_best, at_worst) = (
        b.compare(op, x_least, y_most),
        b.compare(op, x_most, y_least),
    );
    b.binary(Binary::Xor, at_best, at_worst)
}
