//! Finds the kernels whose results may depend on the size of a sub-group.

use std::collections::{HashMap, HashSet};

use spirv::{BuiltIn, Decoration, Op, Scope};

use super::program::Place;
use super::{Body, Id, Instruction, Item, Program, Unit};

impl Program {
    /// The functions that use sub-groups, themselves or through calls.
    pub(super) fn sub_group_users(&self) -> HashSet<Place> {
        let mut callers = HashMap::<Place, Vec<Place>>::new();
        let mut pending = Vec::new();
        for (number, unit) in self.units.iter().enumerate() {
            let declared = unit.declarations.keys().copied();
            let variables: Vec<_> = declared.filter(|&id| unit.is_about_lanes(id)).collect();
            for (&function, body) in &unit.functions {
                for i in unit.instructions(body) {
                    if unit.uses_sub_group(i, &variables) {
                        pending.push((number, function));
                    } else if let Some(callee) = self.callee(unit, i) {
                        callers.entry(callee).or_default().push((number, function));
                    }
                }
            }
        }
        let mut users = HashSet::new();
        while let Some(function) = pending.pop() {
            users.insert(function);
            pending.extend(callers.remove(&function).unwrap_or_default());
        }
        users
    }

    fn callee(&self, unit: &Unit, i: Instruction<'_>) -> Option<Place> {
        if i.op() != Op::FunctionCall {
            return None;
        }
        let id = i.id(2).ok()?;
        self.place(self.resolve(Item { unit, id }).ok()?)
    }
}

impl Unit {
    fn instructions(&self, body: &Body) -> impl Iterator<Item = Instruction<'_>> {
        let mut next = body.entry.map(|entry| body.blocks[&entry].start);
        std::iter::from_fn(move || {
            let i = self.instruction(next?).ok()?;
            next = Some(next? + i.length());
            (i.op() != Op::FunctionEnd).then_some(i)
        })
    }

    /// Whether `id` is a built-in variable that describes sub-groups.
    fn is_about_lanes(&self, id: Id) -> bool {
        use BuiltIn::*;
        let number = self.decoration_word(id, Decoration::BuiltIn);
        number.and_then(BuiltIn::from_u32).is_some_and(|builtin| {
            (SubgroupSize..=SubgroupLocalInvocationId).contains(&builtin)
                || (SubgroupEqMask..=SubgroupLtMask).contains(&builtin)
        })
    }

    /// `variables` are sorted. A malformed instruction is refused when it is translated.
    fn uses_sub_group(&self, i: Instruction<'_>, variables: &[Id]) -> bool {
        let scope = |position| i.id(position).and_then(|id| self.literal(id)).ok();
        // A scope that is not a constant may turn out to be the sub-group.
        let may_be_sub_group = |position| scope(position) != Some(Scope::Workgroup as u64);
        match i.op() {
            Op::Load
            | Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::PtrCastToGeneric
            | Op::Bitcast => i.id(2).is_ok_and(|id| variables.binary_search(&id).is_ok()),
            Op::ControlBarrier => may_be_sub_group(0),
            Op::MemoryBarrier => scope(0) == Some(Scope::Subgroup as u64),
            op if has_execution_scope(op) => may_be_sub_group(2),
            op => (Op::SubgroupShuffleINTEL..=Op::SubgroupBlockWriteINTEL).contains(&op),
        }
    }
}

fn has_execution_scope(op: Op) -> bool {
    (Op::GroupAll..=Op::GroupSMax).contains(&op)
        || (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&op)
        || (Op::GroupIMulKHR..=Op::GroupLogicalXorKHR).contains(&op)
        || matches!(op, Op::GroupAsyncCopy | Op::GroupNonUniformRotateKHR)
}
