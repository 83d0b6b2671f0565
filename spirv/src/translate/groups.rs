//! Barriers, and the collectives of groups and sub-groups.
//!
//! A sub-group works with shuffles. A group's sub-groups then combine their results through local
//! memory, between two barriers.

use spirv::{GroupOperation, Op as Spv};

use super::lanes::{has_bit, lanes_counted, shuffle, vote};
use super::{Operation, Outcome, Translator};
use crate::error::{Result, unsupported};
use crate::ir::{
    Access, Binary, Builder, Cast, Compare, Hint, Input, Op, Scope, Space, Type, Value,
};
use crate::passes::copy_bytes;
use crate::read::{Id, Instruction};
use crate::{MAX_GROUP_SIZE, Target};

impl<'p> Translator<'p, '_> {
    pub(super) fn group(&mut self, Operation { i, .. }: Operation<'_>) -> Outcome {
        self.check_non_uniform_scope(i)?;
        match i.op() {
            Spv::GroupAll | Spv::GroupAny => self.group_vote(i),
            Spv::GroupBroadcast => self.broadcast(i),
            Spv::GroupAsyncCopy => self.async_copy(i),
            op if let Some((op, true)) = combiner(op) => {
                let (sub_group, kind) = (self.is_sub_group(i.id(0)?)?, i.word(1)?);
                self.try_map(i.skip(2), |this, [x]| {
                    this.as_number(x, |this, x| this.collective(sub_group, kind, op, x))
                })
            }
            op if let Some((op, false)) = combiner(op) => self.try_map(i.skip(2), |this, [x]| {
                this.as_number(x, |this, x| this.divergent_collective(i, op, x))
            }),
            _ => return Ok(None),
        }
        .map(Some)
    }

    pub(super) fn is_sub_group(&mut self, scope: Id) -> Result<bool> {
        let number = self.known(scope)?;
        match number.and_then(|number| spirv::Scope::from_u32(number as u32)) {
            Some(spirv::Scope::Subgroup) => Ok(true),
            Some(spirv::Scope::Workgroup) => Ok(false),
            Some(other) => Err(unsupported!("the execution scope {other:?}")),
            None => Err(unsupported!(
                "an execution scope that is not a known constant"
            )),
        }
    }

    /// The instructions for some lanes have no form for a whole group.
    pub(super) fn check_non_uniform_scope(&mut self, i: Instruction<'_>) -> Result<()> {
        let is_non_uniform =
            (Spv::GroupNonUniformElect..=Spv::GroupNonUniformLogicalXor).contains(&i.op());
        if (is_non_uniform || i.op() == Spv::GroupNonUniformRotateKHR)
            && !self.is_sub_group(i.id(0)?)?
        {
            return Err(unsupported!("{i} with the execution scope Workgroup"));
        }
        Ok(())
    }

    pub(super) fn control_barrier(&mut self, i: Instruction<'_>) -> Result<()> {
        if let Some(scope @ (Scope::Device | Scope::System)) = self.ordered_scope(i.skip(1))? {
            self.b.effect(Op::Fence(scope), &[]);
        }
        if self.known(i.id(0)?)? == Some(spirv::Scope::Workgroup as u64) {
            self.note_barrier(i.skip(1))?;
        }
        self.barrier(i.id(0)?)
    }

    pub(super) fn barrier(&mut self, scope: Id) -> Result<()> {
        self.interface.uses_groups = true;
        if self.known(scope)? == Some(spirv::Scope::Device as u64) {
            self.root_barrier();
        } else if self.is_sub_group(scope)? {
            let lanes = self.members();
            self.b.effect(Op::LaneBarrier, &[lanes]);
        } else {
            self.b.effect(Op::Barrier, &[]);
        }
        Ok(())
    }

    /// Starts a collective of the whole sub-group. Gives a bit for each of its lanes.
    fn all_lanes(&mut self) -> Value {
        self.b.effect(Op::Reconverge, &[]);
        self.members()
    }

    /// Lets `work` see a bool as 0 or 1.
    fn as_number(
        &mut self,
        x: Value,
        work: impl FnOnce(&mut Self, Value) -> Result<Value>,
    ) -> Result<Value> {
        if self.b.ty(x) != Type::Bool {
            return work(self, x);
        }
        let number = self.b.bool_as(Type::I32, x);
        let result = work(self, number)?;
        let bit = self.b.binary_with(Binary::And, result, 1);
        Ok(self.b.compare_with(Compare::Ne, bit, 0))
    }

    fn group_vote(&mut self, i: Instruction<'_>) -> Result<Vec<Value>> {
        let (condition, members) = (self.scalar(i.id(1)?)?, self.all_lanes());
        let all = i.op() == Spv::GroupAll;
        let outcome = vote(&mut self.b, all, condition, members);
        if self.is_sub_group(i.id(0)?)? {
            return Ok(vec![outcome]);
        }
        let op = if all { Binary::And } else { Binary::Or };
        Ok(vec![self.as_number(outcome, |this, x| {
            this.across_sub_groups(op, x, false)
        })?])
    }

    fn collective(&mut self, sub_group: bool, kind: u32, op: Binary, x: Value) -> Result<Value> {
        let (members, size) = (self.all_lanes(), self.sub_group_size());
        let scan = self.inclusive_scan(op, x, members);
        let last = self.b.binary_with(Binary::Sub, size, 1);
        let total = shuffle(&mut self.b, scan, last, members);
        let within = match GroupOperation::from_u32(kind) {
            Some(GroupOperation::Reduce) if sub_group => return Ok(total),
            Some(GroupOperation::Reduce) => return self.across_sub_groups(op, total, false),
            Some(GroupOperation::InclusiveScan) => scan,
            Some(GroupOperation::ExclusiveScan) => self.shifted_up(op, scan, 1, members),
            other => return Err(unsupported!("the group operation {other:?}")),
        };
        if sub_group {
            return Ok(within);
        }
        let before = self.across_sub_groups(op, total, true)?;
        Ok(self.b.binary(op, before, within))
    }

    fn inclusive_scan(&mut self, op: Binary, mut x: Value, members: Value) -> Value {
        for step in 0..self.interface.sub_group_size.ilog2() {
            let earlier = self.shifted_up(op, x, 1 << step, members);
            x = self.b.binary(op, earlier, x);
        }
        x
    }

    /// The value from `distance` lanes below, or the identity of `op` if there is no such lane.
    fn shifted_up(&mut self, op: Binary, x: Value, distance: u64, members: Value) -> Value {
        let (ty, b) = (self.b.ty(x), &mut self.b);
        let (lane, identity) = (b.input(Input::Lane), b.bits(ty, op.identity(ty)));
        let source = b.binary_with(Binary::Sub, lane, distance);
        let earlier = shuffle(b, x, source, members);
        let first = b.compare_with(Compare::ULt, lane, distance);
        b.select(first, identity, earlier)
    }

    /// Local memory with 8 bytes for each sub-group.
    fn exchange(&mut self) -> Result<Value> {
        let slots = u64::from(MAX_GROUP_SIZE / self.interface.sub_group_size);
        let offset = match self.exchange_offset {
            Some(offset) => offset,
            None => self.reserve_local(8 * slots, 8)?,
        };
        self.exchange_offset = Some(offset);
        let local = self.b.input(Input::LocalMemory);
        Ok(self.b.offset_by(local, offset))
    }

    /// Combines the `x` of all sub-groups, or of those before this one. All lanes of a sub-group
    /// hold the same.
    fn across_sub_groups(&mut self, op: Binary, x: Value, is_scan: bool) -> Result<Value> {
        let (exchange, access) = (self.exchange()?, Access::new(Space::Local, 8));
        let (ty, id) = (self.b.ty(x), self.b.input(Input::SubGroupId));
        // On a CPU the sub-groups share a thread, so the first does the work of all.
        let is_serial = matches!(self.target, Some(Target::Cpu(_))) && !self.b.checked;
        let count = match is_scan && !is_serial {
            true => id,
            false => self.sub_group_count(),
        };
        let b = &mut self.b;
        let identity = b.bits(ty, op.identity(ty));
        let own = b.element(exchange, id, 8);
        b.store(access, own, &[x]);
        self.collective_barrier();
        let combine = |b: &mut Builder<'_>, leaves_sums: bool| {
            let total = b.variable(identity);
            b.repeat_times(count, |b, index| {
                let slot = b.element(exchange, index, 8);
                let (so_far, next) = (b.get(total), b.load(access, ty, slot));
                if leaves_sums {
                    b.store(access, slot, &[so_far]);
                }
                let sum = b.binary(op, so_far, next);
                b.set(total, sum);
            });
            total
        };
        if !is_serial {
            let total = combine(&mut self.b, false);
            self.collective_barrier();
            return Ok(self.b.get(total));
        }
        let is_first = self.b.compare_with(Compare::Eq, id, 0);
        self.b.when(is_first, |b| {
            let total = combine(b, is_scan);
            if !is_scan {
                let total = b.get(total);
                b.repeat_times(count, |b, index| {
                    let slot = b.element(exchange, index, 8);
                    b.store(access, slot, &[total]);
                });
            }
        });
        self.collective_barrier();
        Ok(self.b.load(access, ty, own))
    }

    fn broadcast(&mut self, i: Instruction<'_>) -> Result<Vec<Value>> {
        if self.is_sub_group(i.id(0)?)? {
            let (source, members) = (self.lane_number(i.id(2)?)?, self.all_lanes());
            return self.map(i.skip(1), |b, [x]| shuffle(b, x, source, members));
        }
        let (ids, zero) = (self.scalars(i.id(2)?)?, self.b.bits(Type::I64, 0));
        let id = |this: &mut Self, axis: u32| {
            let id = ids.get(axis as usize).copied().unwrap_or(zero);
            this.b.resize(Cast::ZExt, Type::I64, id)
        };
        let (source, own) = (self.linear(id, Self::group_size), self.local_index());
        let sends = self.b.compare(Compare::Eq, source, own);
        let (slot, access) = (self.exchange()?, Access::new(Space::Local, 8));
        self.try_map(i.skip(1), |this, [x]| {
            this.as_number(x, |this, x| {
                this.b.when(sends, |b| b.store(access, slot, &[x]));
                this.collective_barrier();
                let received = this.b.load(access, this.b.ty(x), slot);
                this.collective_barrier();
                Ok(received)
            })
        })
    }

    /// Only some lanes take part, so none can pass a partial result on: each reads all the others.
    fn divergent_collective(&mut self, i: Instruction<'_>, op: Binary, x: Value) -> Result<Value> {
        let (kind, active, lanes) = (i.word(1)?, self.active_lanes(), self.lanes());
        let cluster = match GroupOperation::from_u32(kind) {
            Some(GroupOperation::ClusteredReduce) => self.lane_number(i.id(3)?)?,
            Some(plain) if plain <= GroupOperation::ExclusiveScan => lanes,
            other => return Err(unsupported!("the group operation {other:?}")),
        };
        let (ty, b) = (self.b.ty(x), &mut self.b);
        let (lane, identity) = (b.input(Input::Lane), b.bits(ty, op.identity(ty)));
        let (counted, total) = (lanes_counted(b, kind, active), b.variable(identity));
        b.repeat_times(lanes, |b, source| {
            let (next, so_far) = (shuffle(b, x, source, active), b.get(total));
            let distance = b.binary(Binary::Xor, source, lane);
            let near = b.compare(Compare::ULt, distance, cluster);
            let wanted = has_bit(b, counted, source);
            let (counts, sum) = (
                b.binary(Binary::And, near, wanted),
                b.binary(op, so_far, next),
            );
            let kept = b.select(counts, sum, so_far);
            b.set(total, kept);
        });
        Ok(b.get(total))
    }

    /// The work-items copy at once, so waiting for the event is a barrier.
    fn async_copy(&mut self, i: Instruction<'_>) -> Result<Vec<Value>> {
        self.interface.uses_groups = true;
        let (to, from) = (self.pointer(i.id(1)?)?, self.pointer(i.id(2)?)?);
        let (first, step) = match self.is_sub_group(i.id(0)?)? {
            true => (self.b.input(Input::Lane), self.sub_group_size()),
            false => (self.local_index(), self.work_items_in_group()),
        };
        let numbers = [first, self.scalar(i.id(3)?)?, step, self.scalar(i.id(4)?)?];
        let [first, count, step, stride] = numbers.map(|n| self.b.resize(Cast::ZExt, Type::I64, n));
        let element = self.unit().ty(to.pointee)?;
        self.b.repeat([first, count, step], |b, index| {
            let strided = b.binary(Binary::Mul, index, stride);
            let [to, from] = [&to, &from].map(|side| {
                let index = if side.access.space == Space::Local {
                    index
                } else {
                    strided
                };
                b.element(side.address, index, element.bytes)
            });
            let bytes = b.bits(Type::I64, element.bytes);
            copy_bytes(b, to, from, bytes, element.align, Hint::Plain);
        });
        self.scalars(i.id(5)?)
    }
}

/// How a collective combines values, and whether all work-items take part.
fn combiner(op: Spv) -> Option<(Binary, bool)> {
    use Binary::*;
    let uniform = !(Spv::GroupNonUniformIAdd..=Spv::GroupNonUniformLogicalXor).contains(&op);
    let op = match op {
        Spv::GroupIAdd | Spv::GroupNonUniformIAdd => Add,
        Spv::GroupFAdd | Spv::GroupNonUniformFAdd => FAdd,
        Spv::GroupIMulKHR | Spv::GroupNonUniformIMul => Mul,
        Spv::GroupFMulKHR | Spv::GroupNonUniformFMul => FMul,
        Spv::GroupSMin | Spv::GroupNonUniformSMin => SMin,
        Spv::GroupUMin | Spv::GroupNonUniformUMin => UMin,
        Spv::GroupFMin | Spv::GroupNonUniformFMin => FMin,
        Spv::GroupSMax | Spv::GroupNonUniformSMax => SMax,
        Spv::GroupUMax | Spv::GroupNonUniformUMax => UMax,
        Spv::GroupFMax | Spv::GroupNonUniformFMax => FMax,
        Spv::GroupBitwiseAndKHR | Spv::GroupNonUniformBitwiseAnd => And,
        Spv::GroupLogicalAndKHR | Spv::GroupNonUniformLogicalAnd => And,
        Spv::GroupBitwiseOrKHR | Spv::GroupNonUniformBitwiseOr => Or,
        Spv::GroupLogicalOrKHR | Spv::GroupNonUniformLogicalOr => Or,
        Spv::GroupBitwiseXorKHR | Spv::GroupNonUniformBitwiseXor => Xor,
        Spv::GroupLogicalXorKHR | Spv::GroupNonUniformLogicalXor => Xor,
        _ => return None,
    };
    Some((op, uniform))
}
