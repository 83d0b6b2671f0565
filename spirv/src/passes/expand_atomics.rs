//! Leaves only the atomics that PTX has: relaxed ones, on words and long words.
//!
//! Ordering becomes fences. Any other operation becomes a loop of compare-and-exchange, on the word
//! around the operand if that is narrower.

use super::rewrite::{Rewrite, rewrite};
use super::variables::promote;
use crate::analysis::Cfg;
use crate::ir::{
    Atomic, AtomicKind, Binary, Builder, Cast, Compare, End, Function, Op, Space, Type, Unary,
    Value,
};

/// The hardware's sum of floats flushes subnormals to zero, except in local memory. With an operand
/// this large, a subnormal is too small to count, and the sum cannot be one.
const LEAST_SAFE_OPERAND: f64 = 1e-30;

pub fn expand_atomics(f: &mut Function) {
    rewrite(f, &Cfg::new(f), |b, value| {
        let Op::Atomic(atomic) = b.op(value) else {
            return Rewrite::Keep;
        };
        if atomic.space == Space::Private {
            return Rewrite::Keep;
        }
        let fence = |b: &mut Builder<'_>| {
            if atomic.is_ordered {
                b.effect(Op::Fence(atomic.scope), &[]);
            }
        };
        let (ty, args) = (b.ty(value), b.args(value).to_vec());
        fence(b);
        let old = relaxed(
            b,
            Atomic {
                is_ordered: false,
                ..atomic
            },
            ty,
            &args,
        );
        fence(b);
        Rewrite::Replace(old)
    });
    promote(f);
}

fn relaxed(b: &mut Builder<'_>, atomic: Atomic, ty: Type, args: &[Value]) -> Value {
    use AtomicKind::*;
    match atomic.kind {
        Load | Store => b.emit(Op::Atomic(atomic), ty, args),
        _ if ty.bits() < 32 => exchange_loop(b, atomic, ty, args),
        Update(Binary::FMin | Binary::FMax) => exchange_loop(b, atomic, ty, args),
        Update(Binary::Sub) => {
            let (kind, negated) = (
                Update(Binary::Add),
                b.binary_with(Binary::Mul, args[1], u64::MAX),
            );
            b.emit(
                Op::Atomic(Atomic { kind, ..atomic }),
                ty,
                &[args[0], negated],
            )
        }
        Update(Binary::FAdd) if ty == Type::F32 && atomic.space != Space::Local => {
            let (size, limit) = (
                b.unary(Unary::FAbs, args[1]),
                b.float(ty, LEAST_SAFE_OPERAND),
            );
            let is_tiny = b.compare(Compare::FLt, size, limit);
            let (result, [exact, fast, after]) =
                (b.variables.push(ty), [(); 3].map(|()| b.add_block()));
            b.end(End::Branch(is_tiny, [exact.into(), fast.into()]));
            for side in [exact, fast] {
                b.block = side;
                let old = match side == exact {
                    true => exchange_loop(b, atomic, ty, args),
                    false => b.emit(Op::Atomic(atomic), ty, args),
                };
                b.set(result, old);
                b.end(End::Jump(after.into()));
            }
            b.block = after;
            b.get(result)
        }
        _ => b.emit(Op::Atomic(atomic), ty, args),
    }
}

fn exchange_loop(b: &mut Builder<'_>, atomic: Atomic, ty: Type, args: &[Value]) -> Value {
    let (integer, word) = (ty.as_integer(), ty.as_integer().max(Type::I32));
    let address = b.reinterpret(Type::I64, args[0]);
    let skipped = b.binary_with(Binary::And, address, word.bytes() - ty.bytes());
    let back = b.binary_with(Binary::Mul, skipped, u64::MAX);
    let pointer = b.offset(args[0], back);
    let skipped = b.resize(Cast::ZExt, word, skipped);
    let shift = b.binary_with(Binary::Mul, skipped, 8);
    let on_word = |b: &mut Builder<'_>, kind, operands: &[Value]| {
        let args = [&[pointer], operands].concat();
        b.emit(Op::Atomic(Atomic { kind, ..atomic }), word, &args)
    };
    let first = on_word(b, AtomicKind::Load, &[]);
    let seen = b.variable(first);
    let [compute, exchange, after] = [(); 3].map(|()| b.add_block());
    b.end(End::Jump(compute.into()));

    b.block = compute;
    let expected = b.get(seen);
    let shifted = b.binary(Binary::LShr, expected, shift);
    let old_bits = b.resize(Cast::ZExt, integer, shifted);
    let old = b.reinterpret(ty, old_bits);
    let new = match (atomic.kind, &args[1..]) {
        (AtomicKind::Update(op), &[operand]) => b.binary(op, old, operand),
        (_, &[wanted, new]) => {
            let matches = b.compare(Compare::Eq, old, wanted);
            b.select(matches, new, old)
        }
        _ => args[1],
    };
    let new_bits = b.reinterpret(integer, new);
    let flips = b.binary(Binary::Xor, old_bits, new_bits);
    let is_unchanged = b.compare_with(Compare::Eq, flips, 0);
    b.end(End::Branch(is_unchanged, [after.into(), exchange.into()]));

    b.block = exchange;
    let flips = b.resize(Cast::ZExt, word, flips);
    let flips = b.binary(Binary::Shl, flips, shift);
    let replacement = b.binary(Binary::Xor, expected, flips);
    let found = on_word(b, AtomicKind::CompareExchange, &[expected, replacement]);
    b.set(seen, found);
    let succeeded = b.compare(Compare::Eq, found, expected);
    b.end(End::Branch(succeeded, [after.into(), compute.into()]));
    b.block = after;
    old
}
