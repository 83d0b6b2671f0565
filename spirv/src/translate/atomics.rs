//! Atomics and memory barriers.

use spirv::{MemorySemantics, Op as Spv};

use super::checks::noted_atomic;
use super::{Operation, Outcome, Translator};
use crate::checking::Event;
use crate::error::{Result, unsupported};
use crate::ir::{Atomic, AtomicKind, Binary, Compare, Op, Scope, Type, Value};
use crate::read::Instruction;

impl<'p> Translator<'p, '_> {
    pub(super) fn atomic(&mut self, Operation { ty, i, .. }: Operation<'_>) -> Outcome {
        use AtomicKind::*;
        let mut operand = |position| self.scalar(i.id(position)?);
        let (kind, operands) = match i.op() {
            Spv::AtomicLoad => (Load, Vec::new()),
            Spv::AtomicExchange => (Exchange, vec![operand(3)?]),
            Spv::AtomicCompareExchange | Spv::AtomicCompareExchangeWeak => {
                (CompareExchange, vec![operand(5)?, operand(4)?])
            }
            op if let Some(op) = update(op) => (Update(op), vec![operand(3)?]),
            op @ (Spv::AtomicIIncrement | Spv::AtomicIDecrement) => {
                let step = if op == Spv::AtomicIIncrement {
                    1
                } else {
                    u64::MAX
                };
                (
                    Update(Binary::Add),
                    vec![self.b.bits(self.components(ty)?.0, step)],
                )
            }
            Spv::AtomicFlagTestAndSet => {
                let set = self.b.bits(Type::I32, 1);
                let old = self.emit_atomic(i, Exchange, Type::I32, &[set])?;
                return Ok(Some(vec![self.b.compare_with(Compare::Ne, old, 0)]));
            }
            _ => return Ok(None),
        };
        let (ty, _) = self.components(ty)?;
        Ok(Some(vec![self.emit_atomic(i, kind, ty, &operands)?]))
    }

    pub(super) fn atomic_store(&mut self, i: Instruction<'_>) -> Result<()> {
        let value = match i.op() {
            Spv::AtomicStore => self.scalar(i.id(3)?)?,
            _ => self.b.bits(Type::I32, 0),
        };
        self.emit_atomic(i, AtomicKind::Store, self.b.ty(value), &[value])
            .map(drop)
    }

    /// `i` starts with the pointer, the scope and the semantics.
    fn emit_atomic(
        &mut self,
        i: Instruction<'_>,
        kind: AtomicKind,
        ty: Type,
        operands: &[Value],
    ) -> Result<Value> {
        let pointer = self.pointer(i.id(0)?)?;
        if let Some(bits) = self.unit().ty(pointer.pointee)?.odd_bits {
            return Err(unsupported!("{i} on an integer of {bits} bits"));
        }
        let atomic = Atomic {
            kind,
            space: pointer.access.space,
            scope: self.memory_scope(i.skip(1))?,
            is_ordered: self.ordered_scope(i.skip(1))?.is_some(),
        };
        let is_arithmetic = matches!(kind, AtomicKind::Update(_));
        let stored = if is_arithmetic { ty } else { ty.as_integer() };
        let mut args = vec![pointer.address];
        args.extend(operands.iter().map(|&x| self.b.reinterpret(stored, x)));
        let ordering = self.ordering(i.skip(1))?;
        let old = noted_atomic(&mut self.b, atomic, stored, &args, ordering);
        Ok(self.b.reinterpret(ty, old))
    }

    /// What a scope and semantics order. If they are not constant, the most that they could.
    pub(super) fn ordered_scope(&mut self, i: Instruction<'_>) -> Result<Option<Scope>> {
        let ordering = MemorySemantics::ACQUIRE
            | MemorySemantics::RELEASE
            | MemorySemantics::ACQUIRE_RELEASE
            | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        let semantics = self.known(i.id(1)?)?;
        if semantics.is_some_and(|bits| bits as u32 & ordering.bits() == 0) {
            return Ok(None);
        }
        self.memory_scope(i).map(Some)
    }

    fn memory_scope(&mut self, i: Instruction<'_>) -> Result<Scope> {
        let scope = self.known(i.id(0)?)?;
        Ok(
            match scope.and_then(|scope| spirv::Scope::from_u32(scope as u32)) {
                None | Some(spirv::Scope::CrossDevice) => Scope::System,
                Some(spirv::Scope::Device | spirv::Scope::QueueFamily) => Scope::Device,
                Some(_) => Scope::Group,
            },
        )
    }

    /// OpenCL 1.2's fences state no ordering, so none is asked for here.
    pub(super) fn memory_barrier(&mut self, i: Instruction<'_>) -> Result<()> {
        if let Some([scope, _]) = self.ordering(i)? {
            self.b.notify(Event::Fence, &[scope]);
        }
        let scope = self.memory_scope(i)?;
        self.b.effect(Op::Fence(scope), &[]);
        Ok(())
    }
}

fn update(op: Spv) -> Option<Binary> {
    Some(match op {
        Spv::AtomicIAdd => Binary::Add,
        Spv::AtomicISub => Binary::Sub,
        Spv::AtomicSMin => Binary::SMin,
        Spv::AtomicUMin => Binary::UMin,
        Spv::AtomicSMax => Binary::SMax,
        Spv::AtomicUMax => Binary::UMax,
        Spv::AtomicAnd => Binary::And,
        Spv::AtomicOr => Binary::Or,
        Spv::AtomicXor => Binary::Xor,
        Spv::AtomicFAddEXT => Binary::FAdd,
        Spv::AtomicFMinEXT => Binary::FMin,
        Spv::AtomicFMaxEXT => Binary::FMax,
        _ => return None,
    })
}
