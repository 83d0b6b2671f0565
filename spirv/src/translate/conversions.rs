//! Conversions between numbers, with rounding and saturation, and casts of bits and pointers.

use spirv::{Decoration, FPRoundingMode as Rounding, Op as Spv};

use super::memory::space_of;
use super::{Operation, Outcome, Translator, suffix};
use crate::error::Result;
use crate::ir::{Binary, Builder, Cast, Compare, Op, Space, Type, Unary, Value};

impl<'p> Translator<'p, '_> {
    pub(super) fn conversion(&mut self, Operation { ty, result, i }: Operation<'_>) -> Outcome {
        let op = i.op();
        if is_pointer_cast(op) {
            let pointer = self.operand(i.id(0)?)?;
            if let (Spv::PtrCastToGeneric, Ok((class, _))) = (op, self.unit().pointee(pointer.ty)) {
                self.frame.origins.insert(result, class);
            }
            return Ok(Some(pointer.scalars));
        }
        if let Some(name) = bfloat_conversion(op) {
            let converted = self.try_map(i, |this, [x]| this.library_scalar(name, &[x]));
            return converted.map(Some);
        }
        if !(Spv::ConvertFToU..=Spv::Bitcast).contains(&op) {
            return Ok(None);
        }
        let (to, _) = self.components(ty)?;
        let unit = self.unit();
        let saturate = unit
            .decoration(result, Decoration::SaturatedConversion)
            .is_some();
        let rounding = unit.decoration_word(result, Decoration::FPRoundingMode);
        let rounding = rounding.and_then(Rounding::from_u32);
        match op {
            Spv::ConvertFToU | Spv::ConvertFToS => self.map(i, |b, [x]| {
                let x = round(b, x, rounding);
                to_integer(b, x, to, op == Spv::ConvertFToS, saturate)
            }),
            Spv::ConvertSToF | Spv::ConvertUToF => self.try_map(i, |this, [x]| {
                this.integer_to_float(x, op == Spv::ConvertSToF, to, rounding)
            }),
            Spv::FConvert => self.try_map(i, |this, [x]| this.resize_float(x, to, rounding)),
            Spv::UConvert if saturate => self.map(i, |b, [x]| clamp(b, x, false, to, false)),
            Spv::SConvert if saturate => self.map(i, |b, [x]| clamp(b, x, true, to, true)),
            Spv::SatConvertSToU => self.map(i, |b, [x]| clamp(b, x, true, to, false)),
            Spv::SatConvertUToS => self.map(i, |b, [x]| clamp(b, x, false, to, true)),
            Spv::UConvert => self.map(i, |b, [x]| b.resize(Cast::ZExt, to, x)),
            Spv::SConvert => self.map(i, |b, [x]| b.resize(Cast::SExt, to, x)),
            Spv::ConvertPtrToU => self.map(i, |b, [x]| {
                let address = b.cast(Cast::Bits, Type::I64, x);
                b.resize(Cast::ZExt, to, address)
            }),
            Spv::ConvertUToPtr => self.map(i, |b, [x]| {
                let address = b.resize(Cast::ZExt, Type::I64, x);
                b.cast(Cast::Bits, to, address)
            }),
            Spv::GenericCastToPtrExplicit => {
                let space = space_of(unit.pointee(ty)?.0);
                self.map(i, |b, [x]| checked_cast(b, x, space))
            }
            Spv::Bitcast => {
                let scalars = self.scalars(i.id(0)?)?;
                let from = self.operand(i.id(0)?)?.ty;
                if self.fills_bytes(from)? && self.fills_bytes(ty)? {
                    Ok(self.b.regroup(&scalars, to))
                } else {
                    self.regroup_bits(&scalars, from, ty)
                }
            }
            _ => return Ok(None),
        }
        .map(Some)
    }

    fn integer_to_float(
        &mut self,
        x: Value,
        signed: bool,
        to: Type,
        rounding: Option<Rounding>,
    ) -> Result<Value> {
        let (extension, cast, from) = match signed {
            true => (Cast::SExt, Cast::SToF, "s64"),
            false => (Cast::ZExt, Cast::UToF, "u64"),
        };
        let exact = self.b.ty(x).bits() < to.bits();
        match rounding {
            Some(mode) if mode != Rounding::RTE && !exact => {
                let x = self.b.resize(extension, Type::I64, x);
                self.convert_in_library(x, from, to, mode)
            }
            // An integer that a float rounds is far too large for a half anyway.
            _ => {
                let float = self.b.cast(cast, to.max(Type::F32), x);
                Ok(self.b.cast(Cast::FloatResize, to, float))
            }
        }
    }

    pub(super) fn resize_float(
        &mut self,
        x: Value,
        to: Type,
        rounding: Option<Rounding>,
    ) -> Result<Value> {
        let (from, mode) = (self.b.ty(x), rounding.unwrap_or(Rounding::RTE));
        if to < from && (mode != Rounding::RTE || (from, to) == (Type::F64, Type::F16)) {
            return self.convert_in_library(x, suffix(from), to, mode);
        }
        Ok(self.b.cast(Cast::FloatResize, to, x))
    }

    fn convert_in_library(
        &mut self,
        x: Value,
        from: &str,
        to: Type,
        mode: Rounding,
    ) -> Result<Value> {
        let mode = self.b.bits(Type::I32, mode as u64);
        let name = format!("zerun_convert_{from}_{}", suffix(to));
        let result = self.library_scalar(&name, &[x, mode])?;
        Ok(self.b.reinterpret(to, result))
    }
}

fn bfloat_conversion(op: Spv) -> Option<&'static str> {
    match op {
        Spv::ConvertFToBF16INTEL => Some("zerun_convert_f32_bf16"),
        Spv::ConvertBF16ToFINTEL => Some("zerun_convert_bf16_f32"),
        _ => None,
    }
}

/// All pointers are generic addresses, so these change nothing.
fn is_pointer_cast(op: Spv) -> bool {
    use Spv::*;
    matches!(op, PtrCastToGeneric | GenericCastToPtr)
        || matches!(
            op,
            PtrCastToCrossWorkgroupALTERA | CrossWorkgroupCastToPtrALTERA
        )
}

fn checked_cast(b: &mut Builder<'_>, pointer: Value, space: Space) -> Value {
    let null = b.bits(Type::Ptr, 0);
    let [local, private] =
        [Space::Local, Space::Private].map(|s| b.emit(Op::PointsInto(s), Type::Bool, &[pointer]));
    let fits = match space {
        Space::Local => local,
        Space::Private => private,
        _ => {
            let elsewhere = b.binary(Binary::Or, local, private);
            b.not(elsewhere)
        }
    };
    b.select(fits, pointer, null)
}

fn round(b: &mut Builder<'_>, x: Value, rounding: Option<Rounding>) -> Value {
    let x = b.cast(Cast::FloatResize, b.ty(x).max(Type::F32), x);
    match rounding {
        Some(Rounding::RTE) => b.unary(Unary::Rint, x),
        Some(Rounding::RTP) => b.unary(Unary::Ceil, x),
        Some(Rounding::RTN) => b.unary(Unary::Floor, x),
        Some(Rounding::RTZ) | None => x,
    }
}

/// The least and the greatest value of an integer type.
fn range(ty: Type, signed: bool) -> (i128, i128) {
    let count = 1i128 << ty.bits();
    let least = if signed { -count / 2 } else { 0 };
    (least, least + count - 1)
}

fn to_integer(b: &mut Builder<'_>, x: Value, to: Type, signed: bool, saturate: bool) -> Value {
    let ty = b.ty(x);
    // Vector units convert to signed 32-bit integers best, and those hold any narrower type.
    let convert = |b: &mut Builder<'_>, x| {
        let cast = if signed || to < Type::I32 {
            Cast::FToS
        } else {
            Cast::FToU
        };
        let wide = b.cast(cast, to.max(Type::I32), x);
        b.resize(Cast::ZExt, to, wide)
    };
    if !saturate {
        return convert(b, x);
    }
    let (least, greatest) = range(to, signed);
    let (low, zero) = (b.float(ty, least as f64), b.bits(to, 0));
    // Written as selects, which unlike FMax and FMin are one instruction each on x86.
    let above = b.compare(Compare::FLt, low, x);
    let raised = b.select(above, x, low);
    let clamped = if to.bits() < ty.bits() {
        let high = b.float(ty, greatest as f64);
        let below = b.compare(Compare::FLt, raised, high);
        let lowered = b.select(below, raised, high);
        convert(b, lowered)
    } else {
        let (beyond, greatest) = (
            b.float(ty, (greatest + 1) as f64),
            b.bits(to, greatest as u64),
        );
        let fits = b.compare(Compare::FLt, raised, beyond);
        let converted = convert(b, raised);
        b.select(fits, converted, greatest)
    };
    if !signed {
        return clamped;
    }
    let is_number = b.compare(Compare::Ordered, x, x);
    b.select(is_number, clamped, zero)
}

/// Converts between integer types, with saturation.
fn clamp(b: &mut Builder<'_>, mut x: Value, signed: bool, to: Type, to_signed: bool) -> Value {
    let (have, want) = (range(b.ty(x), signed), range(to, to_signed));
    if want.0 > have.0 {
        x = b.binary_with(Binary::SMax, x, want.0 as u64);
    }
    if want.1 < have.1 {
        let min = if signed { Binary::SMin } else { Binary::UMin };
        x = b.binary_with(min, x, want.1 as u64);
    }
    b.resize(if signed { Cast::SExt } else { Cast::ZExt }, to, x)
}
