//! Which values may be undefined.
//!
//! LLVM may do anything at a branch on such a value, so its condition must be frozen first. But
//! LLVM learns nothing from a frozen condition, not even a loop's count, so the others are not.

use super::Cfg;
use crate::ir::{Binary, Cast, Function, Op, Space, Table, Value};

pub fn maybe_undefined(f: &Function, cfg: &Cfg) -> Table<Value, bool> {
    let mut doubts = f.values.companion(false);
    for value in cfg.order.iter().flat_map(|&block| f.uses(block)) {
        doubts[value] = f.op(value) == Op::Undef;
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order {
            let data = &f.blocks[block];
            for (position, &param) in data.params.iter().enumerate() {
                let mut edges = cfg.incoming[block].iter();
                let doubt = edges.any(|&edge| doubts[f.edge(edge).args[position]]);
                changed |= doubt != std::mem::replace(&mut doubts[param], doubt);
            }
            for &value in &data.body {
                doubts[value] =
                    !stays_defined(f, value) || f.args(value).iter().any(|&arg| doubts[arg]);
            }
        }
    }
    doubts
}

/// Whether the result is defined whenever the operands are.
fn stays_defined(f: &Function, value: Value) -> bool {
    match f.view(value) {
        (Op::Binary(Binary::Shl | Binary::LShr | Binary::AShr), &[_, count]) => {
            (f.constant(count)).is_some_and(|count| count < f.ty(value).bits().into())
        }
        (Op::Load(access), _) => access.space == Space::Constant,
        (Op::Cast(Cast::FToS | Cast::FToU), _) => false,
        (op, _) => op.is_pure(),
    }
}
