//! Multiplies where a kernel divides by what the host can work out, such as the sides of an array.
//!
//! NVIDIA's GPUs take about 20 instructions to divide words, and up to 80 for long words.

use std::mem::offset_of;

use super::rewrite::{Rewrite, rewrite};
use crate::analysis::{Cfg, argument_offset};
use crate::divisors::{Divisor, Formula, Reciprocal, Term};
use crate::ir::{Binary, Builder, Cast, Function, Op, Type, Value};

/// These two bound what each launch costs the host.
const MOST_DIVISORS: usize = 16;
const MAX_DEPTH: u32 = 5;
/// What every GPU takes.
const MAX_ARGUMENT_BYTES: u32 = 4096;

/// Gives the divisors whose reciprocals the launch must put behind the arguments.
pub fn multiply_by_reciprocals(f: &mut Function, argument_bytes: &mut u32) -> Vec<Divisor> {
    let mut divisors: Vec<Divisor> = Vec::new();
    rewrite(f, &Cfg::new(f), |b, value| {
        let (Op::Binary(op), &[dividend, divisor]) = b.view(value) else {
            return Rewrite::Keep;
        };
        if !op.is_integer_division() || b.ty(value).bits() < 32 || b.constant(divisor).is_some() {
            return Rewrite::Keep;
        }
        let Some(term) = term_of(b, divisor, MAX_DEPTH) else {
            return Rewrite::Keep;
        };
        let is_signed = matches!(op, Binary::SDiv | Binary::SRem);
        let is_same = |known: &&Divisor| known.term == term && known.is_signed == is_signed;
        let offset = match divisors.iter().find(is_same) {
            Some(known) => known.offset,
            None if divisors.len() < MOST_DIVISORS && *argument_bytes < MAX_ARGUMENT_BYTES => {
                let offset = *argument_bytes;
                *argument_bytes += size_of::<Reciprocal>() as u32;
                divisors.push(Divisor {
                    term,
                    is_signed,
                    offset,
                });
                offset
            }
            None => return Rewrite::Keep,
        };
        let quotient = quotient(b, dividend, is_signed, offset);
        if matches!(op, Binary::UDiv | Binary::SDiv) {
            return Rewrite::Replace(quotient);
        }
        let multiple = b.binary(Binary::Mul, quotient, divisor);
        Rewrite::Replace(b.binary(Binary::Sub, dividend, multiple))
    });
    divisors
}

fn term_of(f: &Function, value: Value, depth: u32) -> Option<Term> {
    let of = |operand| term_of(f, operand, depth.checked_sub(1)?);
    let ty = Some(f.ty(value)).filter(|ty| ty.is_integer())?;
    let formula = match f.view(value) {
        (Op::Const(bits), _) => Formula::Constant(bits),
        (Op::Load(_) | Op::Part(_), _) => Formula::Argument(argument_offset(f, value)?),
        (Op::Binary(op), &[a, b]) => Formula::Binary(op, Box::new([of(a)?, of(b)?])),
        (Op::Cast(op), &[a]) => Formula::Cast(op, Box::new(of(a)?)),
        (Op::Slice(low), &[a]) => Formula::Slice(low, Box::new(of(a)?)),
        _ => return None,
    };
    Some(Term(ty, formula))
}

/// Of `n`, by the [`Reciprocal`] at `offset`.
fn quotient(b: &mut Builder<'_>, n: Value, is_signed: bool, offset: u32) -> Value {
    let (ty, top_bit) = (b.ty(n), u64::from(b.ty(n).bits() - 1));
    let multiplier = b.argument(ty, offset + offset_of!(Reciprocal, multiplier) as u32);
    let [adjustment, shift] = [
        offset_of!(Reciprocal, adjustment),
        offset_of!(Reciprocal, shift),
    ]
    .map(|field| {
        let word = b.argument(Type::I32, offset + field as u32);
        b.resize(Cast::SExt, ty, word)
    });
    // The masks change nothing, but show that the shifts are defined.
    let shift = b.binary_with(Binary::And, shift, top_bit);
    if !is_signed {
        let high = b.binary(Binary::UMulHi, n, multiplier);
        let (rest, halving) = (
            b.binary(Binary::Sub, n, high),
            b.binary_with(Binary::And, adjustment, 1),
        );
        let half = b.binary(Binary::LShr, rest, halving);
        let sum = b.binary(Binary::Add, high, half);
        return b.binary(Binary::LShr, sum, shift);
    }
    let high = b.binary(Binary::SMulHi, n, multiplier);
    let sum = b.binary(Binary::Add, high, n);
    let (floor, is_negative) = (
        b.binary(Binary::AShr, sum, shift),
        b.binary_with(Binary::LShr, n, top_bit),
    );
    let towards_zero = b.binary(Binary::Add, floor, is_negative);
    let flipped = b.binary(Binary::Xor, towards_zero, adjustment);
    b.binary(Binary::Sub, flipped, adjustment)
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::ir::{Access, Block, Space, evaluate};

    /// Runs `n op d` as the pass leaves it, with both among the arguments.
    fn multiplied(op: Binary, ty: Type, n: u64, d: u64) -> u64 {
        let mut f = Function::default();
        let mut b = Builder::new(&mut f, Block::ENTRY);
        let [dividend, divisor] = [0, 8].map(|offset| b.argument(ty, offset));
        let (result, nowhere) = (b.binary(op, dividend, divisor), b.bits(Type::Ptr, 0));
        b.store(Access::new(Space::Global, 8), nowhere, &[result]);
        let divisors = multiply_by_reciprocals(&mut f, &mut 16);
        let mut arguments = [n.to_le_bytes(), d.to_le_bytes()].concat();
        arguments.extend(bytemuck::bytes_of(&divisors[0].reciprocal(&arguments)));
        arguments.extend([0; 8]);
        let mut known = HashMap::new();
        for &value in &f.blocks[Block::ENTRY].body {
            let bits = |&arg| {
                (
                    f.ty(arg),
                    f.constant(arg).or(known.get(&arg).copied()).unwrap_or(0),
                )
            };
            let args: Vec<_> = f.args(value).iter().map(bits).collect();
            let bits = match f.op(value) {
                Op::Store(_) => return args[1].1,
                Op::Load(_) => bytemuck::pod_read_unaligned(&arguments[args[0].1 as usize..][..8]),
                Op::Binary(op) if op.is_integer_division() => panic!("{f}"),
                op => evaluate(op, f.ty(value), &args).unwrap(),
            };
            known.insert(value, bits & f.ty(value).all_ones());
        }
        unreachable!("the result is stored")
    }

    fn numbers() -> impl Strategy<Value = u64> {
        let near_power =
            (0..64u32, -2..3i64).prop_map(|(log, by)| (1u64 << log).wrapping_add_signed(by));
        let of_any_length = (any::<u64>(), 0..64).prop_map(|(bits, shift)| bits >> shift);
        (prop_oneof![near_power, of_any_length], any::<bool>())
            .prop_map(|(bits, negates)| if negates { bits.wrapping_neg() } else { bits })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 10_000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn products_give_what_divisions_do(n in numbers(), d in numbers()) {
            for ty in [Type::I32, Type::I64] {
                let d = d & ty.all_ones();
                // The greatest multiple of the divisor, and what comes before it, are the hardest.
                let multiple = (n & ty.all_ones()).checked_div(d).unwrap_or(0) * d;
                for n in [n, multiple, multiple.wrapping_sub(1)].map(|n| n & ty.all_ones()) {
                    for op in [Binary::UDiv, Binary::URem, Binary::SDiv, Binary::SRem] {
                        let found = multiplied(op, ty, n, d);
                        let wanted = evaluate(Op::Binary(op), ty, &[(ty, n), (ty, d)]);
                        prop_assert!(wanted.is_none_or(|it| it == found), "{op:?} {n} {d}: {found}");
                    }
                }
            }
        }
    }
}
