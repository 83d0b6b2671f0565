//! Tells the checker of accesses, barriers and collectives, and of what a GPU would not forgive.

use super::bounds::{Reach, Reaches};
use super::rewrite::{Rewrite, rewrite};
use crate::analysis::Cfg;
use crate::checking::Event;
use crate::ir::{Binary, Builder, Compare, Function, Hint, Op, Space, Type, Value};

/// No GPU has a wider access, so none needs more.
const MOST_ALIGNMENT: u32 = 16;

/// Plain accesses are told of only if the kernel `watches`.
pub fn add_notices(f: &mut Function, reaches: &Reaches, watches: bool) {
    rewrite(f, &Cfg::new(f), |b, value| {
        match (b.op(value), reaches.get(&value)) {
            (Op::Barrier, _) => b.notify(Event::Barrier, &[]),
            (Op::LaneBarrier, _) => b.notify(Event::SubGroupBarrier, &[]),
            (Op::Reconverge, _) => b.notify(Event::Collective { needs_all: true }, &[]),
            (Op::ActiveLanes, _) if watches => {
                b.notify(Event::Collective { needs_all: false }, &[])
            }
            (Op::Binary(op), _) if op.is_integer_division() => {
                let is_zero = b.compare_with(Compare::Eq, b.args(value)[1], 0);
                if b.constant(is_zero) != Some(0) {
                    b.notify_if(is_zero, Event::DividesByZero, &[]);
                }
            }
            (Op::Atomic(_), Some(reach)) => check_alignment(b, reach, reach.bytes),
            (Op::Load(access) | Op::Store(access), Some(reach))
                if reach.may_be_shared(b)
                    && !matches!(access.space, Space::Constant | Space::Private) =>
            {
                check_alignment(
                    b,
                    reach,
                    access.align.min(1 << reach.bytes.trailing_zeros()),
                );
                if watches {
                    return watch(b, value, reach, access.hint == Hint::Volatile);
                }
            }
            _ => {}
        }
        Rewrite::Keep
    });
}

fn check_alignment(b: &mut Builder<'_>, reach: &Reach, align: u32) {
    let (Reach { bytes, writes, .. }, align) = (*reach, align.min(MOST_ALIGNMENT));
    let address = reach.address(b);
    let rest = b.binary_with(Binary::And, address, u64::from(align) - 1);
    let is_misaligned = b.compare_with(Compare::Ne, rest, 0);
    if align > 1 {
        b.notify_if(
            is_misaligned,
            Event::Misaligned {
                bytes,
                align,
                writes,
            },
            &[address],
        );
    }
}

fn watch(b: &mut Builder<'_>, access: Value, reach: &Reach, is_volatile: bool) -> Rewrite {
    let (address, bytes) = (reach.address(b), reach.bytes);
    if reach.writes {
        let (element, stored) = (
            Type::integer(1 << bytes.trailing_zeros()),
            b.args(access)[1..].to_vec(),
        );
        let elements = b.regroup(&stored, element);
        let (element_bytes, count) = (element.bytes() as u32, elements.len() as u32);
        let event = Event::Writes {
            element_bytes,
            count,
            is_volatile,
        };
        b.notify_if(reach.runs, event, &[vec![address], elements].concat());
        return Rewrite::Keep;
    }
    b.notify_if(reach.runs, Event::Reads { bytes, is_volatile }, &[address]);
    // Nothing may stand between a load and its parts.
    if !is_volatile || u64::from(bytes) > b.ty(access).bytes() {
        return Rewrite::Keep;
    }
    b.append(access);
    let relaxed = [spirv::Scope::Device as u64, 0].map(|bits| b.bits(Type::I64, bits));
    b.notify_if(
        reach.runs,
        Event::HasRead,
        &[address, relaxed[0], relaxed[1]],
    );
    Rewrite::Remove
}
