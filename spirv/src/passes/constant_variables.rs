//! Reads constant variables from their copies in the tables, where loads fold.
//!
//! C++ puts its constant arrays in global memory. Their addresses stay there, since one kernel may
//! store such an address for another to follow or compare.

use super::rewrite::{Rewrite, rewrite};
use crate::analysis::Cfg;
use crate::ir::{Builder, Function, Op, Value};
use crate::stack::with_stack;

/// Returns whether any load or copy has changed.
pub fn read_from_tables(f: &mut Function) -> bool {
    let mut any = false;
    if f.tables.is_empty() {
        return any;
    }
    rewrite(f, &Cfg::new(f), |b, value| {
        let source = match b.op(value) {
            Op::Load(access) if !Op::Load(access).has_effect() => 0,
            Op::Copy { .. } => 1,
            _ => return Rewrite::Keep,
        };
        let pointer = b.args(value)[source];
        if b.op(b.pointer_root(pointer).0) == Op::Tabulated {
            b.values[value].args[source] = in_tables(b, pointer);
            any = true;
        }
        Rewrite::Keep
    });
    any
}

fn in_tables(b: &mut Builder<'_>, pointer: Value) -> Value {
    match b.view(pointer) {
        (Op::Offset, &[base, bytes]) => {
            let base = with_stack(|| in_tables(b, base));
            b.offset(base, bytes)
        }
        (_, args) => args[1],
    }
}

pub fn forget_copies(f: &mut Function) {
    rewrite(f, &Cfg::new(f), |b, value| match b.view(value) {
        (Op::Tabulated, &[address, _]) => Rewrite::Replace(address),
        _ => Rewrite::Keep,
    });
}
