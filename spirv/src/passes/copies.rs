//! Removes copies of memory: by reading the original instead, or by spelling them out.

use std::collections::HashMap;

use super::rewrite::{Rewrite, rewrite};
use crate::analysis::{Cfg, alloca_uses};
use crate::ir::{Access, Binary, Builder, Function, Hint, Input, Op, Space, Type, Value};

/// Longer copies become loops.
const STRAIGHT_LINE_BYTES: u64 = 256;

/// Replaces private memory that only ever holds a copy of an argument or table by the original.
pub fn read_in_place(f: &mut Function) -> bool {
    let cfg = Cfg::new(f);
    let mut originals = HashMap::new();
    let mut needless = Vec::new();
    for (alloca, uses) in alloca_uses(f, &cfg) {
        let stores = |&access: &Value| matches!(f.op(access), Op::Store(_));
        if let (&[copy], false) = (&uses.copies_in[..], uses.escapes)
            && !uses.accesses.iter().any(stores)
            && let (Op::Copy { bytes, align }, &[to, from]) = f.view(copy)
            && to == alloca
            && let Op::Alloca { bytes: size, align: wanted } = f.op(alloca)
            && wanted <= align
            // C++ leaves out the padding at a struct's end, which lies within its last word.
            && (size == bytes || size == bytes.next_multiple_of(wanted.min(8).into()))
            && let (root, Some(offset)) = f.pointer_root(from)
            && matches!(f.op(root), Op::Input(Input::Arguments | Input::Tables))
        {
            originals.insert(alloca, (root, offset as u64));
            needless.push(copy);
        }
    }
    needless.sort();
    rewrite(f, &cfg, |b, value| match originals.get(&value) {
        Some(&(root, offset)) => Rewrite::Replace(b.offset_by(root, offset)),
        None if needless.binary_search(&value).is_ok() => Rewrite::Remove,
        None => Rewrite::Keep,
    });
    !originals.is_empty()
}

/// Turns the remaining copies into loads and stores. Returns whether there were any.
pub fn expand(f: &mut Function) -> bool {
    let mut any = false;
    rewrite(f, &Cfg::new(f), |b, value| {
        let (Op::Copy { bytes, align }, &[to, from]) = b.view(value) else {
            return Rewrite::Keep;
        };
        let bytes = b.bits(Type::I64, bytes);
        copy_bytes(b, to, from, bytes, align.into(), Hint::Plain);
        any = true;
        Rewrite::Remove
    });
    any
}

/// Copies in words as wide as the alignment, so that a pointer in a struct stays in one piece.
pub fn copy_bytes(
    b: &mut Builder<'_>,
    to: Value,
    from: Value,
    bytes: Value,
    align: u64,
    hint: Hint,
) {
    let access = Access {
        hint,
        ..Access::new(Space::Generic, align)
    };
    let copy = |b: &mut Builder<'_>, offset: Value, access: Access, word: Type, count: u64| {
        let (source, destination) = (b.offset(from, offset), b.offset(to, offset));
        let words = b.load_run(access, word, count as u32, source);
        b.store(access, destination, &words);
    };
    match b.constant(bytes) {
        Some(bytes) if bytes <= STRAIGHT_LINE_BYTES => {
            let mut done = 0;
            while done < bytes {
                // Copies of packed structs claim no alignment, but words serve them as well.
                let word = Type::integer((bytes - done).min(align.max(4)));
                let count = (bytes - done).min(16) / word.bytes();
                let offset = b.bits(Type::I64, done);
                copy(b, offset, access.at(done), word, count);
                done += count * word.bytes();
            }
        }
        known => {
            let word = Type::integer(1 << (known.unwrap_or(1) | align).trailing_zeros());
            let count = b.binary_with(Binary::UDiv, bytes, word.bytes());
            b.repeat_times(count, |b, index| {
                let offset = b.binary_with(Binary::Mul, index, word.bytes());
                copy(b, offset, access.at(word.bytes()), word, 1);
            });
        }
    }
}
