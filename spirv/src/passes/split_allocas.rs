//! Turns private memory that is only accessed at constant offsets into SSA values.
//!
//! The memory is cut wherever an accessed element starts or ends, and each piece becomes a
//! variable. An element that spans several pieces is put together from them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::rewrite::{Rewrite, rewrite};
use super::variables::promote;
use crate::analysis::{Cfg, alloca_uses};
use crate::ir::{Builder, Function, Op, Type, Value, Variable};

/// The variables of one alloca, by offset.
type Pieces = BTreeMap<u64, Variable>;

pub fn split_allocas(f: &mut Function) -> bool {
    let cfg = Cfg::new(f);
    let mut split = HashMap::new();
    for (alloca, uses) in alloca_uses(f, &cfg) {
        let copied = !uses.copies_in.is_empty() || !uses.copies_out.is_empty();
        if !uses.escapes
            && !copied
            && let Some(elements) = elements(f, &uses.accesses)
            && !(f.checked && overruns(f, alloca, &elements))
        {
            split.insert(alloca, cut(f, &elements));
        }
    }
    if split.is_empty() {
        return false;
    }
    let mut loaded = HashMap::new();
    rewrite(f, &cfg, |b, value| {
        let (op, args) = (b.op(value), b.args(value).to_vec());
        let place = || {
            let (root, offset) = b.pointer_root(args[0]);
            Some((split.get(&root)?, offset? as u64))
        };
        match op {
            // Nothing is carried from one call of an inlined function to the next.
            Op::Alloca { .. } if let Some(pieces) = split.get(&value) => {
                for &variable in pieces.values() {
                    let undefined = b.undef(b.variables[variable]);
                    b.set(variable, undefined);
                }
                Rewrite::Keep
            }
            Op::Load(access) if let Some((pieces, offset)) = place() => {
                let ty = b.ty(value);
                let offsets = (0..access.count.into()).map(|i: u64| offset + i * ty.bytes());
                let parts: Vec<_> = offsets.map(|at| read(b, pieces, at, ty)).collect();
                if let &[only] = &parts[..] {
                    return Rewrite::Replace(only);
                }
                loaded.insert(value, parts);
                Rewrite::Remove
            }
            Op::Part(index) if let Some(parts) = loaded.get(&args[0]) => {
                Rewrite::Replace(parts[index as usize])
            }
            Op::Store(_) if let Some((pieces, offset)) = place() => {
                for (index, &element) in (0..).zip(&args[1..]) {
                    write(b, pieces, offset + index * b.ty(element).bytes(), element);
                }
                Rewrite::Remove
            }
            _ => Rewrite::Keep,
        }
    });
    promote(f);
    true
}

/// The offset and type of every accessed element, if all the offsets are constant.
fn elements(f: &Function, accesses: &[Value]) -> Option<BTreeSet<(u64, Type)>> {
    let mut elements = BTreeSet::new();
    for &value in accesses {
        let (Op::Load(access) | Op::Store(access), args) = f.view(value) else {
            return None;
        };
        let start = u64::from(u32::try_from(f.pointer_root(args[0]).1?).ok()?);
        let ty = f.element_type(value);
        elements.extend((0..access.count.into()).map(|i: u64| (start + i * ty.bytes(), ty)));
    }
    Some(elements)
}

fn overruns(f: &Function, alloca: Value, elements: &BTreeSet<(u64, Type)>) -> bool {
    let mut ends = elements.iter().map(|(offset, ty)| offset + ty.bytes());
    matches!(f.op(alloca), Op::Alloca { bytes, .. } if ends.any(|end| end > bytes))
}

fn cut(f: &mut Function, elements: &BTreeSet<(u64, Type)>) -> Pieces {
    let ends = |&(offset, ty): &(u64, Type)| [offset, offset + ty.bytes()];
    let cuts: BTreeSet<_> = elements.iter().flat_map(ends).collect();
    let mut pieces = Pieces::new();
    for &(start, element) in elements {
        let mut at = start;
        while at < start + element.bytes() {
            let next_cut = cuts.range(at + 1..).next().copied().unwrap_or(at);
            let integer = Type::integer(next_cut - at);
            // Pointers and floats sort last, and are better guesses than a copy's integers.
            let here = elements.range((at, Type::Void)..=(at, Type::Ptr));
            let fitting = here
                .map(|found| found.1)
                .rfind(|t| t.as_integer() == integer);
            let piece = pieces.entry(at);
            piece.or_insert_with(|| f.variables.push(fitting.unwrap_or(integer)));
            at += integer.bytes();
        }
    }
    pieces
}

fn read(b: &mut Builder<'_>, pieces: &Pieces, offset: u64, ty: Type) -> Value {
    let covered = pieces.range(offset..offset + ty.bytes());
    let parts: Vec<_> = covered.map(|(_, &variable)| b.get(variable)).collect();
    b.extract(&parts, 0, ty)
}

fn write(b: &mut Builder<'_>, pieces: &Pieces, offset: u64, element: Value) {
    for (&at, &variable) in pieces.range(offset..offset + b.ty(element).bytes()) {
        let piece = b.extract(&[element], at - offset, b.variables[variable]);
        b.set(variable, piece);
    }
}
