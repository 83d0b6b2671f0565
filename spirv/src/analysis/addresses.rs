//! Pointers as sums, which show how far apart two of them are.

use std::collections::BTreeMap;

use crate::ir::{Binary, Function, Op, Value};

/// How far a pointer is taken apart.
const MAX_DEPTH: u32 = 10;

/// A sum of scaled values, plus a constant.
#[derive(Clone, Debug, Default)]
pub struct Address {
    /// Each value with its factor. The pointer that is counted from is among them.
    pub terms: BTreeMap<Value, i64>,
    pub constant: i64,
}

impl Address {
    pub fn new(f: &Function, pointer: Value) -> Self {
        let mut address = Self::default();
        address.add(f, pointer, 1, MAX_DEPTH);
        address
    }

    fn add(&mut self, f: &Function, value: Value, scale: i64, depth: u32) {
        let mut descend = |part, factor| self.add(f, part, scale.wrapping_mul(factor), depth - 1);
        match f.view(value) {
            (Op::Const(bits), _) => {
                let term = scale.wrapping_mul(bits as i64);
                self.constant = self.constant.wrapping_add(term);
            }
            (op @ (Op::Offset | Op::Binary(Binary::Add | Binary::Sub)), &[a, b]) if depth > 0 => {
                descend(a, 1);
                descend(b, if op == Op::Binary(Binary::Sub) { -1 } else { 1 });
            }
            (Op::Binary(Binary::Mul), &[a, b])
                if depth > 0
                    && let Some(factor) = f.signed_constant(b) =>
            {
                descend(a, factor);
            }
            (Op::Binary(Binary::Shl), &[a, b])
                if depth > 0
                    && let Some(shift @ ..64) = f.constant(b) =>
            {
                descend(a, 1 << shift);
            }
            _ => {
                let factor = self.terms.entry(value).or_default();
                *factor = factor.wrapping_add(scale);
            }
        }
    }
}
