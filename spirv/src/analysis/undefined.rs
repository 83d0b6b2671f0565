//! Which values may be undefined.
//!
//! LLVM may do anything at a branch on such a value, so its condition must be frozen first. But
//! LLVM learns nothing from a frozen condition, not even a loop's count, so the others are not.

use super::Cfg;
use crate::ir::{Access, Atomic, Binary, Cast, Function, Op, Space, Table, Value};

pub fn maybe_undefined(f: &Function, cfg: &Cfg) -> Table<Value, bool> {
    let mut doubts = f.values.companion(false);
    for value in cfg.order.iter().flat_map(|&block| f.uses(block)) {
        doubts[value] = f.op(value) == Op::Undef;
    }
    // LLVM takes global or local memory to be undefined only if it has seen such a value stored.
    let (mut changed, mut is_doubt_stored) = (true, false);
    while std::mem::take(&mut changed) {
        for &block in &cfg.order {
            let data = &f.blocks[block];
            for (position, &param) in data.params.iter().enumerate() {
                let mut edges = cfg.incoming[block].iter();
                let doubt = edges.any(|&edge| doubts[f.edge(edge).args[position]]);
                changed |= doubt != std::mem::replace(&mut doubts[param], doubt);
            }
            for &value in &data.body {
                let has_doubtful_operand = f.args(value).iter().any(|&arg| doubts[arg]);
                doubts[value] = has_doubtful_operand || !stays_defined(f, value, is_doubt_stored);
                if let Op::Store(Access { space, .. }) | Op::Atomic(Atomic { space, .. }) =
                    f.op(value)
                    && space != Space::Private
                    && f.args(value)[1..].iter().any(|&arg| doubts[arg])
                {
                    changed |= !std::mem::replace(&mut is_doubt_stored, true);
                }
            }
        }
    }
    doubts
}

/// Whether the result is defined whenever the operands are.
fn stays_defined(f: &Function, value: Value, is_doubt_stored: bool) -> bool {
    match f.view(value) {
        (Op::Binary(Binary::Shl | Binary::LShr | Binary::AShr), &[_, count]) => {
            let most = match f.view(count) {
                (Op::Binary(Binary::And), &[_, mask]) => mask,
                _ => count,
            };
            (f.constant(most)).is_some_and(|most| most < f.ty(value).bits().into())
        }
        (Op::Load(access), _) => match access.space {
            Space::Constant => true,
            Space::Global | Space::Local => !is_doubt_stored,
            Space::Private | Space::Generic => false,
        },
        (Op::Cast(Cast::FToS | Cast::FToU), _) => false,
        (op, _) => op.is_pure(),
    }
}
