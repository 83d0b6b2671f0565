//! Sends the accesses that are meant for the mirror of private memory there.
//!
//! Until that memory is placed they have the address of what they mirror, so they are interleaved alike.

use super::rewrite::{Rewrite, rewrite};
use crate::analysis::Cfg;
use crate::checking::CheckHooks;
use crate::ir::{Function, Hint, Op, Type};

pub fn reach_private_mirrors(f: &mut Function) {
    rewrite(f, &Cfg::new(f), |b, value| {
        if let Op::Load(access) | Op::Store(access) = &mut b.values[value].op
            && access.hint == Hint::Mirror
        {
            access.hint = Hint::Plain;
            let distance = b.hook_field(Type::I64, CheckHooks::WORKSPACE_MIRROR);
            b.values[value].args[0] = b.offset(b.args(value)[0], distance);
        }
        Rewrite::Keep
    });
}
