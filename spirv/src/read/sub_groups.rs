//! Finds the instructions whose results may depend on the size of a sub-group.

use spirv::{BuiltIn, Decoration, Op, Scope};

use super::{Id, Instruction, Unit};

impl Unit {
    /// Whether `id` is a built-in variable that describes sub-groups.
    pub(super) fn is_about_lanes(&self, id: Id) -> bool {
        use BuiltIn::*;
        let number = self.decoration_word(id, Decoration::BuiltIn);
        number.and_then(BuiltIn::from_u32).is_some_and(|builtin| {
            (SubgroupSize..=SubgroupLocalInvocationId).contains(&builtin)
                || (SubgroupEqMask..=SubgroupLtMask).contains(&builtin)
        })
    }

    /// A malformed instruction is refused when it is translated.
    pub(super) fn uses_sub_group(&self, i: Instruction<'_>) -> bool {
        let scope = |position| i.id(position).and_then(|id| self.literal(id)).ok();
        // A scope that is not a constant may turn out to be the sub-group.
        let may_be_sub_group =
            |position| scope(position).is_none_or(|scope| scope == Scope::Subgroup as u64);
        match i.op() {
            Op::Load
            | Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::PtrCastToGeneric
            | Op::Bitcast => i.id(2).is_ok_and(|id| self.lane_variables.contains(&id)),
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
