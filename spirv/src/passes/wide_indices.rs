//! Computes addresses in 64 bits, as far as the module promises that its 32-bit sums do not wrap.
//!
//! `p[i + k]` becomes `p[long(i) + long(k)]`. The vectoriser then needs no test that the lanes stay
//! evenly spaced, and sees which accesses are neighbours.

use super::rewrite::{Rewrite, rewrite};
use crate::analysis::Cfg;
use crate::ir::{Binary, Builder, Cast, Function, NoWrap, Op, Type, Value};

/// How far an index is taken apart.
const MAX_DEPTH: u32 = 7;

pub fn widen_indices(f: &mut Function) {
    rewrite(f, &Cfg::new(f), |b, value| {
        if let (Op::Offset, &[_, bytes]) = b.view(value)
            && let Some(widened) = widen_within(b, bytes, MAX_DEPTH)
        {
            b.values[value].args[1] = widened;
        }
        Rewrite::Keep
    });
}

/// The `I64` anew, if it is made from an extension that can move inwards.
fn widen_within(b: &mut Builder<'_>, wide: Value, depth: u32) -> Option<Value> {
    let depth = depth.checked_sub(1)?;
    match b.view(wide) {
        (Op::Cast(cast @ (Cast::SExt | Cast::ZExt)), &[narrow]) => widen(b, cast, narrow, depth),
        (Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl)), &[x, y]) => {
            let [new_x, new_y] = [x, y].map(|operand| widen_within(b, operand, depth));
            new_x.or(new_y)?;
            Some(b.binary(op, new_x.unwrap_or(x), new_y.unwrap_or(y)))
        }
        _ => None,
    }
}

fn widen(b: &mut Builder<'_>, cast: Cast, narrow: Value, depth: u32) -> Option<Value> {
    let depth = depth.checked_sub(1)?;
    let (Op::Binary(op), &[x, y]) = b.view(narrow) else {
        return None;
    };
    let NoWrap { signed, unsigned } = b.values[narrow].no_wrap;
    let fits = if cast == Cast::SExt { signed } else { unsigned };
    // A product of two variables is cheaper in 32 bits.
    let is_linear = matches!(op, Binary::Add | Binary::Sub) || b.constant(y).is_some();
    if !fits || !is_linear {
        return None;
    }
    let [x, y] = [x, y].map(|operand| {
        widen(b, cast, operand, depth).unwrap_or_else(|| b.cast(cast, Type::I64, operand))
    });
    Some(b.binary(op, x, y))
}
