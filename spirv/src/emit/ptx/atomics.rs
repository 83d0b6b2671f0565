//! The atomics that are left by [`expand_atomics`](crate::passes::expand_atomics), with their scope.

use super::Thread;
use crate::emit::access;
use crate::emit::opcodes::Conversion;
use crate::emit::types::{Reg, Ty};
use crate::ir::{Access, Atomic, AtomicKind, Binary, Hint, Scope, Space};

impl Thread<'_> {
    pub(super) fn atomic(&mut self, atomic: Atomic, ty: Ty, args: &[Reg]) -> Reg {
        let (pointer, operands) = (self.in_space(atomic.space, &args[0]), &args[1..]);
        // PTX takes a volatile access for a relaxed one at the scope of the system.
        let volatile = Access {
            hint: Hint::Volatile,
            ..Access::new(atomic.space, ty.bytes())
        };
        let operation = match atomic.kind {
            kind if atomic.space == Space::Private => {
                return access::unshared_atomic(&mut self.w, kind, ty, &pointer, operands);
            }
            AtomicKind::Load => return access::load(&mut self.w, volatile, ty, &pointer),
            AtomicKind::Store => {
                access::store(&mut self.w, volatile, &operands[0], &pointer);
                return operands[0].clone();
            }
            AtomicKind::Exchange => "exch.b",
            AtomicKind::CompareExchange => "cas.b",
            AtomicKind::Update(op) => update(op),
        };
        // Front ends give OpenCL 1.2's atomics the scope of a group, though they serve the device.
        let place = match (atomic.space, atomic.scope) {
            (Space::Local, _) => "shared",
            (Space::Global, Scope::System) => "sys.global",
            (Space::Global, _) => "gpu.global",
            (_, Scope::System) => "sys",
            _ => "gpu",
        };
        let bits = ty.element_bits();
        let (word, register) = (Ty::integer(bits), if bits == 64 { "l" } else { "r" });
        let mut code = format!("atom.{place}.{operation}{bits} $0, [$1]");
        let mut constraints = format!("={register},l");
        let mut arguments = self
            .w
            .cast(Conversion::PtrToInt, &pointer, Ty::I64)
            .to_string();
        for (number, operand) in (2..).zip(operands) {
            code += &format!(", ${number}");
            constraints += &format!(",{register}");
            arguments += &format!(", {}", self.w.cast(Conversion::BitCast, operand, word));
        }
        let call = format!(
            r#"call {word} asm sideeffect "{code};", "{constraints},~{{memory}}"({arguments}) nounwind"#
        );
        let old = self.w.value(word, call);
        self.w.cast(Conversion::BitCast, &old, ty)
    }
}

/// PTX's name for the operation and its type, up to the number of bits.
fn update(op: Binary) -> &'static str {
    match op {
        Binary::Add => "add.u",
        Binary::FAdd => "add.f",
        Binary::And => "and.b",
        Binary::Or => "or.b",
        Binary::Xor => "xor.b",
        Binary::SMin => "min.s",
        Binary::SMax => "max.s",
        Binary::UMin => "min.u",
        Binary::UMax => "max.u",
        _ => unreachable!("an atomic {op:?} is expanded"),
    }
}
