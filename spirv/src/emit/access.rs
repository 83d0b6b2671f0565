//! Loads, stores and atomics at one address.

use super::arithmetic;
use super::opcodes::{Ordering, Predicate};
use super::types::{Reg, Ty};
use super::writer::{INVARIANT, Writer};
use crate::ir::{Access, AtomicKind, Binary, Hint, Space};
use crate::{Trap, header};

fn volatile(access: Access) -> &'static str {
    if access.hint == Hint::Volatile {
        " volatile"
    } else {
        ""
    }
}

pub fn load(w: &mut Writer, access: Access, ty: Ty, pointer: &Reg) -> Reg {
    let (align, metadata) = match access.space {
        Space::Constant => (access.align.min(16), INVARIANT),
        _ => (access.align, ""),
    };
    let volatile = volatile(access);
    w.value(
        ty,
        format_args!("load{volatile} {ty}, {pointer}, align {align}{metadata}"),
    )
}

pub fn store(w: &mut Writer, access: Access, value: &Reg, pointer: &Reg) {
    let (volatile, align) = (volatile(access), access.align);
    w.line(format_args!(
        "store{volatile} {value}, {pointer}, align {align}"
    ));
}

/// Tells the host that the launch has failed.
pub fn trap(w: &mut Writer, trap: Trap) {
    let field = w.offset_by(&Ty::PTR.named("%arguments"), header::TRAP_FLAG.into());
    let flag = load(w, Access::new(Space::Constant, 8), Ty::PTR, &field);
    let hint = Hint::Volatile;
    store(
        w,
        Access {
            hint,
            ..Access::new(Space::Global, 4)
        },
        &Ty::I32.constant(trap as i64),
        &flag,
    );
}

/// Returns the old value.
pub fn atomic(
    w: &mut Writer,
    kind: AtomicKind,
    ordering: Ordering,
    ty: Ty,
    pointer: &Reg,
    operands: &[Reg],
) -> Reg {
    let align = ty.bytes();
    let op = match (kind, operands) {
        (AtomicKind::Store, [new]) => {
            w.line(format_args!(
                "store atomic {new}, {pointer} {ordering}, align {align}"
            ));
            return new.clone();
        }
        (AtomicKind::CompareExchange, [expected, new]) => {
            let exchange = format!("cmpxchg {pointer}, {expected}, {new} {ordering} {ordering}");
            let pair = w.value(ty, exchange).name;
            return w.value(ty, format_args!("extractvalue {{ {ty}, i1 }} {pair}, 0"));
        }
        (AtomicKind::Exchange, _) => "xchg",
        (AtomicKind::Update(op), _) => atomic_update(op),
        _ => {
            return w.value(
                ty,
                format_args!("load atomic {ty}, {pointer} {ordering}, align {align}"),
            );
        }
    };
    w.value(
        ty,
        format_args!("atomicrmw {op} {pointer}, {} {ordering}", operands[0]),
    )
}

/// The operation of an `atomicrmw`.
fn atomic_update(op: Binary) -> &'static str {
    match op {
        Binary::Add => "add",
        Binary::Sub => "sub",
        Binary::And => "and",
        Binary::Or => "or",
        Binary::Xor => "xor",
        Binary::SMin => "min",
        Binary::SMax => "max",
        Binary::UMin => "umin",
        Binary::UMax => "umax",
        Binary::FAdd => "fadd",
        Binary::FSub => "fsub",
        Binary::FMin => "fmin",
        Binary::FMax => "fmax",
        _ => unreachable!("SPIR-V has no atomic {op:?}"),
    }
}

/// What an atomic does, for memory that only one thread can reach.
pub fn unshared_atomic(
    w: &mut Writer,
    kind: AtomicKind,
    ty: Ty,
    pointer: &Reg,
    operands: &[Reg],
) -> Reg {
    let old = w.load(ty, pointer);
    let new = match (kind, operands) {
        (AtomicKind::Update(op), [operand]) => arithmetic::binary(w, op, &old, operand),
        (_, [new]) => new.clone(),
        (_, [expected, new]) => {
            let matches = w.compare(Predicate::Eq, &old, expected);
            w.select(&matches, new, &old)
        }
        _ => return old,
    };
    w.store(&new, pointer);
    old
}
