//! Integers whose width is not 8, 16, 32 or 64, which LLVM makes of bit-fields, short copies,
//! switches and the sums of loops.
//!
//! One is held in the next wider type, extended with zeros. An instruction runs on that type: its
//! operands are first adjusted to give the right bits there, and its result is cut back.

use spirv::{Decoration, Op as Spv, OpenclStd100Op as Std};

use super::intrinsics::standard;
use super::{Operand, Operation, Outcome, Translator};
use crate::error::{Result, malformed, unsupported};
use crate::ir::{Access, Binary, Builder, Cast, Compare, Op, Type, Value};
use crate::read::{Id, Instruction, Run};

/// Changes a value that has this many bits.
type Adjustment = fn(&mut Builder<'_>, Value, u32) -> Value;

fn spare_bits(b: &Builder<'_>, x: Value, bits: u32) -> u64 {
    b.ty(x).bits().saturating_sub(bits).into()
}

fn truncate(b: &mut Builder<'_>, x: Value, bits: u32) -> Value {
    b.binary_with(Binary::And, x, u64::MAX >> (64 - bits))
}

/// At the top of its holder, a number overflows and compares as it does in its own width.
fn to_top(b: &mut Builder<'_>, x: Value, bits: u32) -> Value {
    b.binary_with(Binary::Shl, x, spare_bits(b, x, bits))
}

fn from_top(b: &mut Builder<'_>, x: Value, bits: u32) -> Value {
    b.binary_with(Binary::LShr, x, spare_bits(b, x, bits))
}

fn sign_extend(b: &mut Builder<'_>, x: Value, bits: u32) -> Value {
    let top = to_top(b, x, bits);
    b.binary_with(Binary::AShr, top, spare_bits(b, x, bits))
}

impl<'p> Translator<'p, '_> {
    /// None if the instruction needs no adjustment.
    pub(super) fn odd_integer(&mut self, operation: Operation<'_>) -> Outcome {
        use Spv::*;
        let (Operation { ty, result, i }, unit) = (operation, self.unit());
        if !unit.has_odd_integers {
            return Ok(None);
        }
        let saturates = unit
            .decoration(result, Decoration::SaturatedConversion)
            .is_some();
        let signed = match i.op() {
            SDiv | SRem | SMod | SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual => i,
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => i,
            ShiftRightArithmetic | ConvertSToF | SConvert | SatConvertSToU => i.take(1),
            _ => i.take(0),
        };
        let Some(bits) = self.odd_bits_within(ty)? else {
            return self
                .with_adjusted(signed, sign_extend, |this| this.result_of(operation))
                .map(Some);
        };
        let after: Adjustment = match i.op() {
            // These only move values, or see to the width themselves.
            Load | Phi | Select | Undef | CopyObject | CopyLogical | ExpectKHR | Bitcast => {
                return Ok(None);
            }
            CompositeConstruct | CompositeExtract | CompositeInsert | VectorShuffle => {
                return Ok(None);
            }
            VectorExtractDynamic | VectorInsertDynamic | FunctionCall | ExtInst => return Ok(None),
            BitwiseAnd | BitwiseOr | BitwiseXor | BitCount | UDiv | UMod | ShiftRightLogical => {
                return Ok(None);
            }
            IAdd | ISub | IMul | SNegate | Not | ShiftLeftLogical => truncate,
            SDiv | SRem | SMod | ShiftRightArithmetic => truncate,
            UConvert | SConvert | ConvertFToU | ConvertFToS | ConvertPtrToU if !saturates => {
                truncate
            }
            BitReverse => from_top,
            IAddCarry | ISubBorrow => {
                let both = self.with_adjusted(i, to_top, |this| this.result_of(operation))?;
                return Ok(Some(self.first_half_from_top(both, bits)));
            }
            _ => return Err(unsupported!("{i} on integers of {bits} bits")),
        };
        let scalars = self.with_adjusted(signed, sign_extend, |this| this.result_of(operation))?;
        Ok(Some(self.adjust(scalars, after, bits)))
    }

    pub(super) fn standard_of_odd_width(
        &mut self,
        op: Std,
        bits: u32,
        ty: Id,
        i: Instruction<'_>,
    ) -> Result<Vec<Value>> {
        use Std::*;
        let compute = |this: &mut Self| this.standard_of_full_width(op, ty, i);
        let (scalars, after): (_, Adjustment) = match op {
            s_abs | u_abs | s_abs_diff | u_abs_diff | s_min | u_min | s_max | u_max | s_clamp
            | u_clamp | s_add_sat | u_add_sat | s_sub_sat | u_sub_sat | select | bitselect => {
                (self.with_adjusted(i, to_top, compute)?, from_top)
            }
            popcount => return compute(self),
            clz => (compute(self)?, |b, x, bits| {
                b.binary_with(Binary::Sub, x, spare_bits(b, x, bits))
            }),
            ctz => (compute(self)?, |b, x, bits| {
                b.binary_with(Binary::UMin, x, bits.into())
            }),
            _ => return Err(unsupported!("OpenCL.std {op:?} on integers of {bits} bits")),
        };
        Ok(self.adjust(scalars, after, bits))
    }

    pub(super) fn intrinsic_of_any_width(
        &mut self,
        name: &str,
        ty: Id,
        i: Instruction<'_>,
    ) -> Outcome {
        let compute = |this: &mut Self| this.intrinsic(name, ty, i);
        if !self.unit().has_odd_integers || standard(name).is_some() {
            return compute(self);
        }
        let is_signed = matches!(
            name,
            "scmp" | "vector.reduce.smin" | "vector.reduce.smax" | "smul.with.overflow"
        );
        let signed = if is_signed { i } else { i.take(0) };
        let Some(bits) = self.odd_bits_within(ty)? else {
            return self.with_adjusted(signed, sign_extend, compute);
        };
        let after: Adjustment = match name {
            "fshl" | "fshr" => {
                return self
                    .map(i, |b, operands| {
                        funnel_shift(b, name == "fshl", bits, operands)
                    })
                    .map(Some);
            }
            "smul.with.overflow" | "umul.with.overflow" => {
                return self.checked_odd_product(is_signed, bits, i).map(Some);
            }
            _ if name.ends_with(".with.overflow") => {
                let both = self.with_adjusted(i, to_top, compute)?;
                return Ok(both.map(|both| self.first_half_from_top(both, bits)));
            }
            "bswap" | "bitreverse" => from_top,
            _ => truncate,
        };
        let scalars = self.with_adjusted(signed, sign_extend, compute)?;
        Ok(scalars.map(|scalars| self.adjust(scalars, after, bits)))
    }

    /// The wrapped products, then whether each differs from the exact one.
    fn checked_odd_product(
        &mut self,
        is_signed: bool,
        bits: u32,
        i: Instruction<'_>,
    ) -> Result<Vec<Value>> {
        let wrapped = self.map(i, |b, [x, y]| b.binary(Binary::Mul, x, y))?;
        let overflows = self.map(i, |b, [x, y]| {
            let x = to_top(b, x, bits);
            if !is_signed {
                let high = b.binary(Binary::UMulHi, x, y);
                return b.compare_with(Compare::Ne, high, 0);
            }
            let y = sign_extend(b, y, bits);
            let (low, high) = (b.binary(Binary::Mul, x, y), b.binary(Binary::SMulHi, x, y));
            let sign = b.binary_with(Binary::AShr, low, (b.ty(x).bits() - 1).into());
            b.compare(Compare::Ne, high, sign)
        })?;
        Ok([self.adjust(wrapped, truncate, bits), overflows].concat())
    }

    fn odd_bits_within(&self, ty: Id) -> Result<Option<u32>> {
        Ok(self.unit().runs(ty)?.iter().find_map(|run| run.odd_bits))
    }

    fn adjust(&mut self, scalars: Vec<Value>, how: Adjustment, bits: u32) -> Vec<Value> {
        scalars
            .into_iter()
            .map(|x| how(&mut self.b, x, bits))
            .collect()
    }

    /// For results that are followed by as many carries.
    fn first_half_from_top(&mut self, mut both: Vec<Value>, bits: u32) -> Vec<Value> {
        let carries = both.split_off(both.len() / 2);
        [self.adjust(both, from_top, bits), carries].concat()
    }

    /// Lets `work` see adjusted values for those of `operands` that have an odd width.
    fn with_adjusted<T>(
        &mut self,
        operands: Instruction<'_>,
        how: Adjustment,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut originals: Vec<(Id, Option<Operand>)> = Vec::new();
        for id in operands.ids() {
            let Operand { ty, scalars } = self.operand(id)?;
            if let Some(bits) = self.unit().ty(ty)?.odd_bits
                && originals.iter().all(|(done, _)| *done != id)
            {
                let scalars = self.adjust(scalars, how, bits);
                originals.push((id, self.frame.values.insert(id, Operand { ty, scalars })));
            }
        }
        let result = work(self);
        for (id, original) in originals {
            match original {
                Some(operand) => self.frame.values.insert(id, operand),
                None => self.frame.values.remove(&id),
            };
        }
        result
    }

    /// The width of a scalar, or of a vector's components.
    fn component_bits(&self, ty: Id) -> Result<u32> {
        let odd_bits = self.unit().ty(ty)?.odd_bits;
        Ok(odd_bits.unwrap_or(self.components(ty)?.0.bits()))
    }

    /// Whether a type's scalars use every bit of their bytes.
    pub(super) fn fills_bytes(&self, ty: Id) -> Result<bool> {
        let runs = self.unit().runs(ty)?;
        Ok(runs
            .iter()
            .all(|run| run.odd_bits.is_none() && run.ty != Type::Bool))
    }

    /// The bits of a value of type `from` as one of type `to`. A bool is one bit.
    pub(super) fn regroup_bits(
        &mut self,
        scalars: &[Value],
        from: Id,
        to: Id,
    ) -> Result<Vec<Value>> {
        let (source_bits, target_bits) = (self.component_bits(from)?, self.component_bits(to)?);
        let ((target, count), b) = (self.components(to)?, &mut self.b);
        if source_bits as usize * scalars.len() != target_bits as usize * count {
            return Err(malformed!("types {from} and {to} differ in size"));
        }
        let widen = |&x| match b.ty(x) {
            Type::Bool => b.bool_as(Type::I64, x),
            ty => {
                let integer = b.reinterpret(ty.as_integer(), x);
                b.resize(Cast::ZExt, Type::I64, integer)
            }
        };
        let sources: Vec<_> = scalars.iter().map(widen).collect();
        let gather = |index: u32| {
            let (low, mut whole) = (index * target_bits, b.bits(Type::I64, 0));
            for source in low / source_bits..(low + target_bits).div_ceil(source_bits) {
                let start = source * source_bits;
                let shift = if start < low {
                    Binary::LShr
                } else {
                    Binary::Shl
                };
                let piece =
                    b.binary_with(shift, sources[source as usize], start.abs_diff(low).into());
                whole = b.binary(Binary::Or, whole, piece);
            }
            let whole = truncate(b, whole, target_bits);
            match target {
                Type::Bool => b.compare_with(Compare::Ne, whole, 0),
                _ => b.extract(&[whole], 0, target),
            }
        };
        Ok((0..count as u32).map(gather).collect())
    }
}

fn funnel_shift(
    b: &mut Builder<'_>,
    leftwards: bool,
    bits: u32,
    [high, low, count]: [Value; 3],
) -> Value {
    let (count, width) = (
        b.binary_with(Binary::URem, count, bits.into()),
        b.bits(b.ty(high), bits.into()),
    );
    let rest = b.binary(Binary::Sub, width, count);
    let (up, down) = if leftwards {
        (count, rest)
    } else {
        (rest, count)
    };
    let (upper, lower) = (
        b.binary(Binary::Shl, high, up),
        b.binary(Binary::LShr, low, down),
    );
    let both = b.binary(Binary::Or, upper, lower);
    truncate(b, both, bits)
}

/// The components of such a vector would share bytes.
pub fn check_storable(run: Run) -> Result<()> {
    match run.odd_bits {
        Some(bits) if run.count > 1 => {
            Err(unsupported!("a vector of {bits}-bit integers in memory"))
        }
        _ => Ok(()),
    }
}

/// The offset and type of the accesses that cover an integer's bytes, and none beyond them.
fn pieces(bits: u32) -> Vec<(u64, Type)> {
    let (bytes, mut done) = (u64::from(bits.div_ceil(8)), 0);
    let mut pieces = Vec::new();
    while done < bytes {
        let ty = Type::integer(bytes - done);
        pieces.push((done, ty));
        done += ty.bytes();
    }
    pieces
}

pub fn load_odd(
    b: &mut Builder<'_>,
    access: Access,
    holder: Type,
    bits: u32,
    address: Value,
) -> Value {
    let mut whole = b.bits(holder, 0);
    for (offset, ty) in pieces(bits) {
        let at = b.offset_by(address, offset);
        let piece = b.load(access.at(offset), ty, at);
        let wide = b.resize(Cast::ZExt, holder, piece);
        let placed = b.binary_with(Binary::Shl, wide, 8 * offset);
        whole = b.binary(Binary::Or, whole, placed);
    }
    truncate(b, whole, bits)
}

pub fn store_odd(b: &mut Builder<'_>, access: Access, bits: u32, address: Value, x: Value) {
    for (offset, ty) in pieces(bits) {
        let (at, piece) = (
            b.offset_by(address, offset),
            b.emit(Op::Slice(8 * offset as u32), ty, &[x]),
        );
        b.store(access.at(offset), at, &[piece]);
    }
}
