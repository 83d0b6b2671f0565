//! Sees through shifts and masks that only move whole bytes, as packing pixels does.

use crate::ir::{Binary, Cast, Function, Op, Type, Value};

/// Longer chains are rarely mere moves, and each step may double the work.
const DEPTH: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Byte {
    Zero,
    /// A value, and which of its bytes, from the lowest.
    Of(Value, u32),
}

/// Where each byte of an integer comes from. At worst that is the integer itself.
pub fn byte_origins(f: &Function, value: Value) -> Vec<Byte> {
    origins(f, value, DEPTH)
}

fn origins(f: &Function, value: Value, depth: u32) -> Vec<Byte> {
    let size = f.ty(value).bytes() as usize;
    let itself = || (0..size as u32).map(|n| Byte::Of(value, n)).collect();
    let moved = (depth > 0).then(|| moved(f, value, depth - 1)).flatten();
    let mut bytes = moved.unwrap_or_else(itself);
    bytes.resize(size, Byte::Zero);
    bytes
}

/// The caller cuts the result to size, or pads it with zeros.
fn moved(f: &Function, value: Value, depth: u32) -> Option<Vec<Byte>> {
    let of = |operand| origins(f, operand, depth);
    let whole_bytes =
        |bits: u64| (bits < 64 && bits.is_multiple_of(8)).then_some(bits as usize / 8);
    Some(match f.view(value) {
        (Op::Const(0), _) => Vec::new(),
        (Op::Cast(Cast::ZExt), &[a]) if f.ty(a) != Type::Bool => of(a),
        (Op::Join, parts) => parts.iter().flat_map(|&part| of(part)).collect(),
        (Op::Slice(low), &[a]) => of(a).get(whole_bytes(low.into())?..)?.to_vec(),
        (Op::Binary(Binary::LShr), &[a, b]) => of(a).get(whole_bytes(f.constant(b)?)?..)?.to_vec(),
        (Op::Binary(Binary::Shl), &[a, b]) => {
            [vec![Byte::Zero; whole_bytes(f.constant(b)?)?], of(a)].concat()
        }
        (Op::Binary(Binary::And), &[a, b]) => {
            let masked = |(mask, byte)| match mask {
                0 => Some(Byte::Zero),
                0xff => Some(byte),
                _ => None,
            };
            let masks = f.constant(b)?.to_le_bytes().into_iter();
            masks.zip(of(a)).map(masked).collect::<Option<_>>()?
        }
        (Op::Binary(Binary::Or), &[a, b]) => {
            let either = |pair| match pair {
                (Byte::Zero, byte) | (byte, Byte::Zero) => Some(byte),
                _ => None,
            };
            of(a)
                .into_iter()
                .zip(of(b))
                .map(either)
                .collect::<Option<_>>()?
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::ir::{Block, Builder, evaluate};

    fn compute(f: &Function, inputs: &HashMap<Value, u64>, value: Value) -> u64 {
        let (op, args) = f.view(value);
        let typed = |&arg| (f.ty(arg), compute(f, inputs, arg));
        let args: Vec<_> = args.iter().map(typed).collect();
        let known = inputs.get(&value).copied().or(f.constant(value));
        known.unwrap_or_else(|| evaluate(op, f.ty(value), &args).unwrap())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn each_byte_equals_its_origin(
            words: [u32; 2],
            steps in prop::collection::vec((0..5u8, any::<[u8; 3]>()), 1..12),
        ) {
            let mut f = Function::default();
            let mut values = words.map(|_| f.add_param(Block::ENTRY, Type::I32)).to_vec();
            let inputs = values.iter().copied().zip(words.map(u64::from)).collect();
            let mut b = Builder::new(&mut f, Block::ENTRY);
            for (kind, [first, second, number]) in steps {
                let [x, y] = [first, second].map(|index| values[usize::from(index) % values.len()]);
                let bits = u64::from(number % 8 * 4);
                let mask = [0xff, 0xff_ffff, 0xffff_0000, 0xf0ff][usize::from(number % 4)];
                values.push(match kind {
                    0 => b.binary_with(Binary::Shl, x, bits),
                    1 => b.binary_with(Binary::LShr, x, bits),
                    2 => b.binary_with(Binary::And, x, mask),
                    3 => b.binary(Binary::Or, x, y),
                    _ => {
                        let both = b.emit(Op::Join, Type::I64, &[x, y]);
                        let middle = b.emit(Op::Slice(bits as u32), Type::I16, &[both]);
                        b.cast(Cast::ZExt, Type::I32, middle)
                    }
                });
            }
            let byte = |value, index: u32| compute(&f, &inputs, value).to_le_bytes()[index as usize];
            for value in values {
                for (index, origin) in (0..).zip(byte_origins(&f, value)) {
                    let expected = match origin {
                        Byte::Zero => 0,
                        Byte::Of(source, index) => byte(source, index),
                    };
                    prop_assert_eq!(byte(value, index), expected);
                }
            }
        }
    }
}
