//! Which of its pointer parameters a kernel needs, and which of them each pointer comes from.

use std::collections::{BTreeSet, HashSet};

use super::Cfg;
use crate::ir::{Function, Input, Op, Scope, Space, Table, Type, Value};
use crate::{Kernel, ParameterKind};

/// Where `value` lies among the packed arguments, if it is loaded from there.
pub fn argument_offset(f: &Function, value: Value) -> Option<u32> {
    let (load, skipped) = match f.view(value) {
        (Op::Load(_), _) => (value, 0),
        (Op::Part(index), &[load]) => (load, u64::from(index) * f.ty(value).bytes()),
        _ => return None,
    };
    let (root, offset) = f.pointer_root(*f.args(load).first()?);
    let offset = offset.filter(|_| f.op(root) == Op::Input(Input::Arguments))?;
    (offset as u64).checked_add(skipped)?.try_into().ok()
}

/// The index of the pointer parameter that `value` loads from the arguments.
pub fn pointer_parameter(f: &Function, kernel: &Kernel, value: Value) -> Option<usize> {
    let offset = argument_offset(f, value)?;
    let mut parameters = kernel.parameters.iter();
    parameters.position(|it| it.kind == ParameterKind::Pointer && it.offset == offset)
}

/// The indices of the pointers that `f` never loads from its arguments. It must have no dead code.
pub fn unused_pointers(f: &Function, kernel: &Kernel) -> Vec<usize> {
    let cfg = Cfg::new(f);
    let loaded = |value| pointer_parameter(f, kernel, value);
    let read: HashSet<_> = cfg.instructions(f).filter_map(loaded).collect();
    let is_pointer = |&index: &usize| kernel.parameters[index].kind == ParameterKind::Pointer;
    let pointers = (0..kernel.parameters.len()).filter(is_pointer);
    pointers.filter(|index| !read.contains(index)).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Unseen,
    Parameter(usize),
    Unknown,
}

/// The parameter that each pointer is an offset from.
pub struct Origins(Table<Value, Origin>);

impl Origins {
    pub fn new(f: &Function, cfg: &Cfg, kernel: &Kernel) -> Self {
        let mut origins = f.values.companion(Origin::Unseen);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order {
                let pointers = f.definitions(block).enumerate();
                for (position, value) in pointers.filter(|&(_, value)| f.ty(value) == Type::Ptr) {
                    let join = |known, source| match (known, origins[source]) {
                        _ if f.op(source).is_floating() => Origin::Unknown,
                        (Origin::Unseen, origin) | (origin, Origin::Unseen) => origin,
                        (a, b) if a == b => a,
                        _ => Origin::Unknown,
                    };
                    let found = match f.view(value) {
                        (Op::Param, _) => (cfg.incoming[block].iter())
                            .map(|&edge| f.edge(edge).args[position])
                            .fold(Origin::Unseen, join),
                        (Op::Select, &[_, a, b]) => join(join(Origin::Unseen, a), b),
                        (Op::Offset, &[base, _]) => join(Origin::Unseen, base),
                        _ => pointer_parameter(f, kernel, value)
                            .map_or(Origin::Unknown, Origin::Parameter),
                    };
                    changed |= std::mem::replace(&mut origins[value], found) != found;
                }
            }
        }
        Self(origins)
    }

    pub fn parameter(&self, pointer: Value) -> Option<usize> {
        match self.0[pointer] {
            Origin::Parameter(index) => Some(index),
            _ => None,
        }
    }

    /// Those of the parameters whose memory stays the same, as far as the kernel can rightly tell.
    /// No other parameter may reach that memory, and ordered atomics must have become fences.
    pub fn unchanging(
        &self,
        f: &Function,
        cfg: &Cfg,
        mut among: BTreeSet<usize>,
    ) -> BTreeSet<usize> {
        let is_global = |space| matches!(space, Space::Global | Space::Generic);
        let used: HashSet<_> = cfg.order.iter().flat_map(|&block| f.uses(block)).collect();
        for value in cfg.instructions(f) {
            let written = match f.op(value) {
                // These may hear that another kernel or the host has written something.
                Op::Fence(Scope::Device | Scope::System) => None,
                op @ Op::Load(access) if is_global(access.space) && op.has_effect() => None,
                Op::Atomic(atomic) if is_global(atomic.space) && used.contains(&value) => None,
                Op::Atomic(atomic) if is_global(atomic.space) => self.parameter(f.args(value)[0]),
                Op::Store(access) if is_global(access.space) => self.parameter(f.args(value)[0]),
                _ => continue,
            };
            match written {
                Some(index) => _ = among.remove(&index),
                None => return BTreeSet::new(),
            }
        }
        among
    }
}
