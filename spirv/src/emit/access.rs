//! Loads, stores and atomics at one address.

use super::arithmetic;
use super::types::{Reg, Ty};
use super::writer::{INVARIANT, Writer};
use crate::Trap;
use crate::interface::header;
use crate::ir::{Access, AtomicKind, Binary, Hint, Space};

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

/// Returns the old value. `ordering` is LLVM's word.
pub fn atomic(
    w: &mut Writer,
    kind: AtomicKind,
    ordering: &str,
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
        (AtomicKind::Exchange, _) => "xchg".into(),
        (AtomicKind::Update(Binary::SMin), _) => "min".into(),
        (AtomicKind::Update(Binary::SMax), _) => "max".into(),
        (AtomicKind::Update(op), _) => arithmetic::name(op),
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
            let matches = w.compare("icmp eq", &old, expected);
            w.select(&matches, new, &old)
        }
        _ => return old,
    };
    w.store(&new, pointer);
    old
}
