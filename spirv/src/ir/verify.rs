//! Checks that a function is well typed and that every definition comes before its uses.

use super::*;
use crate::analysis::{Cfg, reverse_postorder};

pub fn verify(f: &Function) -> Result<(), String> {
    verify_edges(f)?;
    let cfg = Cfg::new(f);
    let mut defined_in = f.values.companion(None);
    for &block in &cfg.order {
        let data = &f.blocks[block];
        for value in f.definitions(block) {
            let Instruction { op, ty, args, .. } = &f.values[value];
            let types: Vec<_> = args.iter().map(|&arg| f.ty(arg)).collect();
            if !well_typed(f, *op, *ty, &types) {
                return Err(format!("{op:?} cannot make {ty:?} from {types:?}"));
            }
            check_defined(f, &cfg, &defined_in, block, args.iter().copied())?;
            defined_in[value] = Some(block);
        }
        check_defined(f, &cfg, &defined_in, block, data.end.uses())?;
        if data.end.condition().is_some_and(|c| f.ty(c) != Type::Bool) {
            return Err("a branch's condition is not a bool".into());
        }
    }
    Ok(())
}

/// Checks only that each edge sets each phi of its target. This is quick enough for release builds.
pub fn verify_edges(f: &Function) -> Result<(), String> {
    for block in reverse_postorder(f) {
        for edge in f.blocks[block].end.edges() {
            let types = |values: &[Value]| Vec::from_iter(values.iter().map(|&value| f.ty(value)));
            let (given, wanted) = (types(&edge.args), types(&f.blocks[edge.to].params));
            if given != wanted {
                return Err(format!("an edge sets {given:?} for the phis {wanted:?}"));
            }
        }
    }
    Ok(())
}

fn check_defined(
    f: &Function,
    cfg: &Cfg,
    defined_in: &Table<Value, Option<Block>>,
    block: Block,
    mut uses: impl Iterator<Item = Value>,
) -> Result<(), String> {
    let available = |value| {
        f.op(value).is_floating() || defined_in[value].is_some_and(|at| cfg.dominates(at, block))
    };
    match uses.find(|&value| !available(value)) {
        Some(value) => Err(format!(
            "the result of {:?} is used where it may not be defined",
            f.op(value)
        )),
        None => Ok(()),
    }
}

fn well_typed(f: &Function, op: Op, ty: Type, args: &[Type]) -> bool {
    use Type::{Bool, I32, I64, Ptr, Void};
    let all_same = args.iter().all(|&arg| arg == ty);
    let numeric = |float: bool, ty: Type| ty.is_float() == float && ty != Void;
    match (op, args) {
        (Op::Param | Op::Restore(_), []) => ty != Void,
        (Op::Unary(op), [_]) => all_same && numeric(op.is_float(), ty) && ty != Ptr && ty != Bool,
        (Op::Binary(Binary::And | Binary::Or | Binary::Xor), [Bool, Bool]) => ty == Bool,
        (Op::Binary(op), [_, _]) if op.is_float() => all_same && ty.is_float(),
        (Op::Binary(_), [_, _]) => all_same && ty.is_integer(),
        (Op::Compare(op), &[a, b]) => ty == Bool && a == b && numeric(op.is_float(), a),
        (Op::Cast(op), &[from]) => casts(op, from, ty),
        (Op::Slice(low), &[from]) => {
            from.is_integer() && ty.is_integer() && low + ty.bits() <= from.bits()
        }
        (Op::Join, parts) => {
            let bits: u32 = parts.iter().map(|part| part.bits()).sum();
            parts.iter().all(|part| part.is_integer()) && ty.is_integer() && bits == ty.bits()
        }
        (Op::Select, &[Bool, a, b]) => a == ty && b == ty,
        (Op::Fma | Op::Mad, [_, _, _]) => all_same && ty.is_float(),
        (Op::Offset, [Ptr, I64]) | (Op::Alloca { .. }, []) => ty == Ptr,
        (Op::PointsInto(_), [Ptr]) => ty == Bool,
        (Op::Load(_), [Ptr]) | (Op::Part(_), [_]) => ty.bits() >= 8,
        (Op::Store(access), [Ptr, elements @ ..]) => {
            let fits = |&element: &Type| element == elements[0] && element.bits() >= 8;
            elements.len() == access.count as usize && access.count > 0 && elements.iter().all(fits)
        }
        (Op::Atomic(atomic), [Ptr, operands @ ..]) => {
            let (count, float) = match atomic.kind {
                AtomicKind::Load => (0, false),
                AtomicKind::Store | AtomicKind::Exchange => (1, false),
                AtomicKind::CompareExchange => (2, false),
                AtomicKind::Update(op) => (1, op.is_float()),
            };
            let number = if float {
                ty.is_float()
            } else {
                ty.is_integer()
            };
            number && operands.len() == count && operands.iter().all(|&operand| operand == ty)
        }
        (Op::Copy { .. }, [Ptr, Ptr]) | (Op::Prefetch, [Ptr]) | (Op::Save(_), [_]) => true,
        (Op::Fence(_) | Op::Trap(_) | Op::Pause | Op::Barrier | Op::Reconverge, [])
        | (Op::Unroll(_), [])
        | (Op::LaneBarrier, [I32]) => true,
        (Op::OfSoleLane, [_]) => all_same,
        (Op::ActiveLanes, []) | (Op::Ballot, [Bool, I32]) | (Op::Shuffle, [I32, I32, I32]) => {
            ty == I32
        }
        (Op::Object(_), [Ptr, I64]) | (Op::Tabulated, [Ptr, Ptr]) => ty == Ptr,
        (Op::Notify(_), [Bool, operands @ ..]) => ty == I32 && operands.iter().all(|&it| it == I64),
        (Op::Get(variable), []) => ty == f.variables[variable],
        (Op::Set(variable), &[value]) => value == f.variables[variable],
        _ => false,
    }
}

fn casts(op: Cast, from: Type, to: Type) -> bool {
    match op {
        Cast::ZExt | Cast::SExt => from.is_integer() && to.is_integer() && from < to,
        Cast::FloatResize => from.is_float() && to.is_float(),
        Cast::SToF | Cast::UToF => from.is_integer() && to.is_float(),
        Cast::FToS | Cast::FToU => from.is_float() && to.is_integer(),
        Cast::Bits => from.bits() == to.bits() && from.is_integer() != to.is_integer(),
    }
}
