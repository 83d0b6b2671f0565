//! Arithmetic, logic and comparisons.

use spirv::{Decoration, FPFastMathMode, Op as Spv};

use super::{Operation, Outcome, Translator};
use crate::error::{Result, malformed};
use crate::ir::{Binary, Builder, Cast, Compare, NoWrap, Op, Type, Unary, Value};
use crate::read::{Id, Instruction};

impl<'p> Translator<'p, '_> {
    pub(super) fn arithmetic(&mut self, Operation { ty, result, i }: Operation<'_>) -> Outcome {
        match i.op() {
            Spv::FMul if self.may_fuse(result) => self.try_map(i, |this, [x, y]| {
                let product = this.b.binary(Binary::FMul, x, y);
                this.fusable.insert(product);
                Ok(product)
            }),
            Spv::FAdd if self.may_fuse(result) => {
                self.try_map(i, |this, [x, y]| Ok(this.fused_sum(x, y, false)))
            }
            Spv::FSub if self.may_fuse(result) => {
                self.try_map(i, |this, [x, y]| Ok(this.fused_sum(x, y, true)))
            }
            op if let Some(op) = binary(op) => {
                let promise = self.no_wrap(op, ty, result)?;
                self.map(i, |b, operands| {
                    b.binary_without_wrap(op, operands, promise)
                })
            }
            op if let Some(op) = shift(op) => {
                let promise = self.no_wrap(op, ty, result)?;
                self.map(i, |b, [x, amount]| {
                    let amount = b.resize(Cast::ZExt, b.ty(x), amount);
                    b.binary_without_wrap(op, [x, amount], promise)
                })
            }
            op if let Some(how) = comparison(op) => self.map(i, |b, [x, y]| how.apply(b, x, y)),
            op if is_float_test(op) => self.map(i, |b, [x]| float_test(b, op, x)),
            Spv::Not | Spv::LogicalNot => self.map(i, |b, [x]| b.not(x)),
            Spv::SNegate => self.map(i, |b, [x]| b.binary_with(Binary::Mul, x, u64::MAX)),
            Spv::FNegate => self.map(i, |b, [x]| b.unary(Unary::FNeg, x)),
            Spv::BitReverse => self.map(i, |b, [x]| b.unary(Unary::BitReverse, x)),
            Spv::BitCount => self.map(i, |b, [x]| b.unary(Unary::PopCount, x)),
            Spv::FmaKHR => self.map(i, |b, args: [_; 3]| b.emit(Op::Fma, b.ty(args[0]), &args)),
            Spv::Select => self.map(i, |b, [condition, x, y]| b.select(condition, x, y)),
            Spv::SMod => self.map(i, |b, [x, y]| signed_modulo(b, x, y)),
            Spv::FRem => self.try_map(i, |this, [x, y]| this.float_remainder(x, y)),
            Spv::FMod => self.try_map(i, |this, [x, y]| this.float_modulo(x, y)),
            Spv::Any => self.reduce(i, Binary::Or, |_, [x]| x),
            Spv::All => self.reduce(i, Binary::And, |_, [x]| x),
            Spv::Dot => self.reduce(i, Binary::FAdd, |b, [x, y]| b.binary(Binary::FMul, x, y)),
            op if (Spv::SDot..=Spv::SUDotAccSat).contains(&op) => self.integer_dot(ty, i),
            Spv::IAddCarry | Spv::ISubBorrow | Spv::UMulExtended | Spv::SMulExtended => {
                self.extended(i)
            }
            Spv::BitFieldInsert => self.map(i, insert_bit_field),
            Spv::BitFieldUExtract => self.map(i, |b, f| extract_bit_field(b, Binary::LShr, f)),
            Spv::BitFieldSExtract => self.map(i, |b, f| extract_bit_field(b, Binary::AShr, f)),
            _ => return Ok(None),
        }
        .map(Some)
    }

    /// An integer of an odd width lies in a wider type, for which the promise does not hold.
    fn no_wrap(&self, op: Binary, ty: Id, result: Id) -> Result<NoWrap> {
        let counts = matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl)
            && self.unit().ty(ty)?.odd_bits.is_none();
        let has = |decoration| counts && self.unit().decoration(result, decoration).is_some();
        Ok(NoWrap {
            signed: has(Decoration::NoSignedWrap),
            unsigned: has(Decoration::NoUnsignedWrap),
        })
    }

    fn may_fuse(&self, result: Id) -> bool {
        self.fast_maths(result)
            .intersects(FPFastMathMode::FAST | FPFastMathMode::ALLOW_CONTRACT)
            && self
                .unit()
                .decoration(result, Decoration::NoContraction)
                .is_none()
    }

    /// `x + y` or `x - y`, which takes in the multiplication of one of them if it may.
    fn fused_sum(&mut self, x: Value, y: Value, subtracts: bool) -> Value {
        let factors = |term| match self.b.view(term) {
            (Op::Binary(Binary::FMul), &[a, b]) if self.fusable.contains(&term) => Some((a, b)),
            _ => None,
        };
        let (of_x, of_y, b) = (factors(x), factors(y), &mut self.b);
        let mut signed = |term| {
            if subtracts {
                b.unary(Unary::FNeg, term)
            } else {
                term
            }
        };
        let operands = match (of_x, of_y) {
            (_, Some((first, second))) => [signed(first), second, x],
            (Some((first, second)), _) => [first, second, signed(y)],
            _ => {
                return b.binary(
                    if subtracts {
                        Binary::FSub
                    } else {
                        Binary::FAdd
                    },
                    x,
                    y,
                );
            }
        };
        b.emit(Op::Mad, b.ty(x), &operands)
    }

    fn reduce<const N: usize>(
        &mut self,
        i: Instruction<'_>,
        op: Binary,
        term: impl FnMut(&mut Builder<'_>, [Value; N]) -> Value,
    ) -> Result<Vec<Value>> {
        let terms = self.map(i, term)?.into_iter();
        let total = terms.reduce(|sum, term| self.b.binary(op, sum, term));
        Ok(vec![total.ok_or_else(|| malformed!("{i} of nothing"))?])
    }

    /// A scalar operand is four bytes packed in a word.
    fn integer_dot(&mut self, ty: Id, i: Instruction<'_>) -> Result<Vec<Value>> {
        let (extensions, add) = match i.op() {
            Spv::SDot | Spv::SDotAccSat => ([Cast::SExt, Cast::SExt], "s_add_sat"),
            Spv::SUDot | Spv::SUDotAccSat => ([Cast::SExt, Cast::ZExt], "s_add_sat"),
            _ => ([Cast::ZExt, Cast::ZExt], "u_add_sat"),
        };
        let (ty, _) = self.components(ty)?;
        let [left, right] = [self.scalars(i.id(0)?)?, self.scalars(i.id(1)?)?];
        let b = &mut self.b;
        let [left, right] = [left, right].map(|x| match x.len() {
            1 => b.regroup(&x, Type::I8),
            _ => x,
        });
        let mut sum = b.bits(ty, 0);
        for (x, y) in left.into_iter().zip(right) {
            let (x, y) = (
                b.resize(extensions[0], ty, x),
                b.resize(extensions[1], ty, y),
            );
            let product = b.binary(Binary::Mul, x, y);
            sum = b.binary(Binary::Add, sum, product);
        }
        if i.op() < Spv::SDotAccSat {
            return Ok(vec![sum]);
        }
        let accumulator = self.scalar(i.id(2)?)?;
        self.standard_function(add, ty, &[sum, accumulator])
    }

    /// The low halves, then the high halves or carries.
    fn extended(&mut self, i: Instruction<'_>) -> Result<Vec<Value>> {
        let op = match i.op() {
            Spv::IAddCarry => Binary::Add,
            Spv::ISubBorrow => Binary::Sub,
            _ => Binary::Mul,
        };
        let low = self.map(i, |b, [x, y]| b.binary(op, x, y))?;
        let high = self.map(i, |b, [x, y]| {
            let limit = match i.op() {
                Spv::UMulExtended => return b.binary(Binary::UMulHi, x, y),
                Spv::SMulExtended => return b.binary(Binary::SMulHi, x, y),
                Spv::IAddCarry => b.not(x),
                _ => x,
            };
            let overflows = b.compare(Compare::ULt, limit, y);
            b.bool_as(b.ty(x), overflows)
        })?;
        Ok([low, high].concat())
    }

    fn float_remainder(&mut self, x: Value, y: Value) -> Result<Value> {
        Ok(self.standard_function("fmod", self.b.ty(x), &[x, y])?[0])
    }

    /// The remainder with the sign of `y`.
    fn float_modulo(&mut self, x: Value, y: Value) -> Result<Value> {
        let remainder = self.float_remainder(x, y)?;
        let b = &mut self.b;
        let signed = b.binary(Binary::CopySign, remainder, y);
        let opposite = b.compare(Compare::FNe, signed, remainder);
        let moved = b.binary(Binary::FAdd, remainder, y);
        Ok(b.select(opposite, moved, signed))
    }
}

fn binary(op: Spv) -> Option<Binary> {
    Some(match op {
        Spv::IAdd => Binary::Add,
        Spv::ISub => Binary::Sub,
        Spv::IMul => Binary::Mul,
        Spv::UDiv => Binary::UDiv,
        Spv::SDiv => Binary::SDiv,
        Spv::UMod => Binary::URem,
        Spv::SRem => Binary::SRem,
        Spv::FAdd => Binary::FAdd,
        Spv::FSub => Binary::FSub,
        Spv::FMul | Spv::VectorTimesScalar => Binary::FMul,
        Spv::FDiv => Binary::FDiv,
        Spv::BitwiseAnd | Spv::LogicalAnd => Binary::And,
        Spv::BitwiseOr | Spv::LogicalOr => Binary::Or,
        Spv::BitwiseXor | Spv::LogicalNotEqual => Binary::Xor,
        _ => return None,
    })
}

fn shift(op: Spv) -> Option<Binary> {
    Some(match op {
        Spv::ShiftLeftLogical => Binary::Shl,
        Spv::ShiftRightLogical => Binary::LShr,
        Spv::ShiftRightArithmetic => Binary::AShr,
        _ => return None,
    })
}

/// One of SPIR-V's comparisons in terms of the IR's fewer ones.
#[derive(Clone, Copy)]
enum Comparison {
    Plain(Compare),
    Swapped(Compare),
    Not(Compare),
    NotSwapped(Compare),
}

impl Comparison {
    fn apply(self, b: &mut Builder<'_>, x: Value, y: Value) -> Value {
        let holds = match self {
            Self::Plain(op) | Self::Not(op) => b.compare(op, x, y),
            Self::Swapped(op) | Self::NotSwapped(op) => b.compare(op, y, x),
        };
        match self {
            Self::Plain(_) | Self::Swapped(_) => holds,
            Self::Not(_) | Self::NotSwapped(_) => b.not(holds),
        }
    }
}

fn comparison(op: Spv) -> Option<Comparison> {
    use {Compare::*, Comparison::*};
    Some(match op {
        Spv::IEqual | Spv::LogicalEqual | Spv::PtrEqual => Plain(Eq),
        Spv::INotEqual | Spv::PtrNotEqual => Plain(Ne),
        Spv::ULessThan => Plain(ULt),
        Spv::ULessThanEqual => Plain(ULe),
        Spv::UGreaterThan => Swapped(ULt),
        Spv::UGreaterThanEqual => Swapped(ULe),
        Spv::SLessThan => Plain(SLt),
        Spv::SLessThanEqual => Plain(SLe),
        Spv::SGreaterThan => Swapped(SLt),
        Spv::SGreaterThanEqual => Swapped(SLe),
        Spv::FOrdEqual => Plain(FEq),
        Spv::FOrdNotEqual | Spv::LessOrGreater => Plain(FNe),
        Spv::FOrdLessThan => Plain(FLt),
        Spv::FOrdLessThanEqual => Plain(FLe),
        Spv::FOrdGreaterThan => Swapped(FLt),
        Spv::FOrdGreaterThanEqual => Swapped(FLe),
        Spv::FUnordEqual => Not(FNe),
        Spv::FUnordNotEqual => Not(FEq),
        Spv::FUnordLessThan => NotSwapped(FLe),
        Spv::FUnordLessThanEqual => NotSwapped(FLt),
        Spv::FUnordGreaterThan => Not(FLe),
        Spv::FUnordGreaterThanEqual => Not(FLt),
        Spv::Ordered => Plain(Ordered),
        Spv::Unordered => Not(Ordered),
        _ => return None,
    })
}

fn is_float_test(op: Spv) -> bool {
    use Spv::*;
    matches!(op, IsNan | IsInf | IsFinite | IsNormal | SignBitSet)
}

fn float_test(b: &mut Builder<'_>, op: Spv, x: Value) -> Value {
    let ty = b.ty(x);
    let (size, infinity) = (b.unary(Unary::FAbs, x), b.float(ty, f64::INFINITY));
    match op {
        Spv::IsNan => Comparison::Not(Compare::Ordered).apply(b, x, x),
        Spv::IsInf => b.compare(Compare::FEq, size, infinity),
        Spv::IsFinite => b.compare(Compare::FLt, size, infinity),
        Spv::IsNormal => {
            // The least normal number has just the lowest bit of the exponent.
            let exponent = b.constant(infinity).unwrap_or(0);
            let least = b.bits(ty, exponent & exponent.wrapping_neg());
            let finite = b.compare(Compare::FLt, size, infinity);
            let large = b.compare(Compare::FLe, least, size);
            b.binary(Binary::And, finite, large)
        }
        _ => {
            let bits = b.reinterpret(ty.as_integer(), x);
            b.compare_with(Compare::SLt, bits, 0)
        }
    }
}

/// The remainder with the sign of `y`.
fn signed_modulo(b: &mut Builder<'_>, x: Value, y: Value) -> Value {
    let remainder = b.binary(Binary::SRem, x, y);
    let signs = b.binary(Binary::Xor, remainder, y);
    let opposite = b.compare_with(Compare::SLt, signs, 0);
    let inexact = b.compare_with(Compare::Ne, remainder, 0);
    let wrong = b.binary(Binary::And, opposite, inexact);
    let moved = b.binary(Binary::Add, remainder, y);
    b.select(wrong, moved, remainder)
}

/// Moves the field to the top and back down with `shift`.
fn extract_bit_field(b: &mut Builder<'_>, shift: Binary, [x, offset, count]: [Value; 3]) -> Value {
    let ty = b.ty(x);
    let [offset, count] = [offset, count].map(|value| b.resize(Cast::ZExt, ty, value));
    let (width, zero) = (b.bits(ty, ty.bits().into()), b.bits(ty, 0));
    let down = b.binary(Binary::Sub, width, count);
    let up = b.binary(Binary::Sub, down, offset);
    let top = b.binary(Binary::Shl, x, up);
    let field = b.binary(shift, top, down);
    let empty = b.compare_with(Compare::Eq, count, 0);
    b.select(empty, zero, field)
}

fn insert_bit_field(b: &mut Builder<'_>, [x, field, offset, count]: [Value; 4]) -> Value {
    let ty = b.ty(x);
    let offset = b.resize(Cast::ZExt, ty, offset);
    let below = b.binary(Binary::LShr, x, offset);
    let differences = b.binary(Binary::Xor, below, field);
    let start = b.bits(ty, 0);
    let differences = extract_bit_field(b, Binary::LShr, [differences, start, count]);
    let flips = b.binary(Binary::Shl, differences, offset);
    b.binary(Binary::Xor, x, flips)
}
