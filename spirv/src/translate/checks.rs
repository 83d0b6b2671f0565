//! What a checked kernel keeps of its source: the bounds of its variables, and what orders its accesses.

use spirv::MemorySemantics;

use super::Translator;
use crate::checking::{Effect, Event, Memory};
use crate::error::Result;
use crate::ir::{Atomic, AtomicKind, Binary, Builder, Op, Type, Value};
use crate::read::Instruction;

impl Translator<'_, '_> {
    /// `address`, which a checked kernel may not use to reach beyond `bytes`.
    pub(super) fn object(&mut self, memory: Memory, address: Value, bytes: Value) -> Value {
        if !self.b.checked {
            return address;
        }
        self.b
            .emit(Op::Object(memory), Type::Ptr, &[address, bytes])
    }

    /// The scope and the semantics that `i` starts with, if the kernel is checked. Front ends give
    /// OpenCL 1.2's atomics and fences the scope of a group, though they work across the device.
    pub(super) fn ordering(&mut self, i: Instruction<'_>) -> Result<Option<[Value; 2]>> {
        if !self.b.checked {
            return Ok(None);
        }
        let scope = match self.unit().is_opencl_c {
            true => self.b.bits(Type::I32, spirv::Scope::Device as u64),
            false => self.scalar(i.id(0)?)?,
        };
        Ok(Some([scope, self.scalar(i.id(1)?)?]))
    }

    /// `i` starts with the scope and the semantics.
    pub(super) fn note_barrier(&mut self, i: Instruction<'_>) -> Result<()> {
        if self.b.checked {
            let ordering = [self.scalar(i.id(0)?)?, self.scalar(i.id(1)?)?];
            self.b.notify(Event::BarrierFences, &ordering);
        }
        Ok(())
    }

    /// A barrier within a collective. SYCL promises that those order memory, and OpenCL C does not.
    pub(super) fn collective_barrier(&mut self) {
        if self.b.checked && self.unit().is_opencl_c {
            let ordering =
                [spirv::Scope::Workgroup as u64, 0].map(|bits| self.b.bits(Type::I32, bits));
            self.b.notify(Event::BarrierFences, &ordering);
        }
        self.b.effect(Op::Barrier, &[]);
    }
}

/// The ordering of what the compiler itself synchronises groups with.
pub(super) fn strongest_ordering(b: &mut Builder<'_>) -> Option<[Value; 2]> {
    let words = [
        spirv::Scope::Device as u32,
        MemorySemantics::ACQUIRE_RELEASE.bits(),
    ];
    b.checked
        .then(|| words.map(|word| b.bits(Type::I32, word.into())))
}

/// Emits an atomic, and tells the checker of it if there is an `ordering`.
pub(super) fn noted_atomic(
    b: &mut Builder<'_>,
    atomic: Atomic,
    ty: Type,
    args: &[Value],
    ordering: Option<[Value; 2]>,
) -> Value {
    let Some([scope, semantics]) = ordering else {
        return b.emit(Op::Atomic(atomic), ty, args);
    };
    let effect = match atomic.kind {
        AtomicKind::Load => Effect::Reads,
        AtomicKind::Store | AtomicKind::Exchange | AtomicKind::Update(Binary::And | Binary::Or) => {
            Effect::Replaces
        }
        _ => Effect::Updates,
    };
    let (bytes, operands) = (ty.bytes() as u32, [args[0], scope, semantics]);
    b.notify(Event::Atomic { bytes, effect }, &operands);
    let old = b.emit(Op::Atomic(atomic), ty, args);
    if atomic.kind != AtomicKind::Store {
        b.notify(Event::HasRead, &operands);
    }
    old
}
