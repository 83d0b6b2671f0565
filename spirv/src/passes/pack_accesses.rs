//! Moves runs of bytes and shorts as whole words, and takes them apart in registers.

use std::collections::HashMap;

use super::rewrite::{Rewrite, rewrite};
use crate::analysis::Cfg;
use crate::ir::{Access, Function, Op, Type};

/// `unaligned` says whether the target can access a word at any address.
pub fn pack_accesses(f: &mut Function, unaligned: bool) {
    let mut loaded = HashMap::new();
    rewrite(f, &Cfg::new(f), |b, value| {
        let (op, args) = (b.op(value), b.args(value).to_vec());
        let element = b.element_type(value);
        match op {
            Op::Load(access) if let Some((word, count)) = words(access, element, unaligned) => {
                loaded.insert(value, b.load_run(access, word, count, args[0]));
                Rewrite::Remove
            }
            Op::Part(index) if let Some(words) = loaded.get(&args[0]) => {
                Rewrite::Replace(b.extract(words, u64::from(index) * element.bytes(), element))
            }
            Op::Store(access) if let Some((word, _)) = words(access, element, unaligned) => {
                let words = b.regroup(&args[1..], word);
                b.store(access, args[0], &words);
                Rewrite::Remove
            }
            _ => Rewrite::Keep,
        }
    });
}

fn words(access: Access, element: Type, unaligned: bool) -> Option<(Type, u32)> {
    let bytes = access.count * element.bytes() as u32;
    let allowed = if unaligned { 4 } else { access.align.min(4) };
    let size = 1 << (bytes | allowed).trailing_zeros();
    (u64::from(size) > element.bytes()).then(|| (Type::integer(size.into()), bytes / size))
}
