//! The results of operations on constants.

use half::f16;

use super::{Binary, Cast, Compare, Op, Type, Unary};

pub fn float_bits(ty: Type, value: f64) -> u64 {
    match ty {
        Type::F16 => f16::from_f64_const(value).to_bits().into(),
        Type::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

pub fn float_value(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F16 => f16::from_bits(bits as u16).to_f64(),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of `op` applied to typed constants, if they can be known here.
pub fn evaluate(op: Op, ty: Type, args: &[(Type, u64)]) -> Option<u64> {
    let bits = match (op, args) {
        (Op::Unary(op), &[(_, a)]) => unary(op, ty, a),
        (Op::Binary(op), &[(_, a), (_, b)]) if op.is_float() => float_binary(op, ty, a, b),
        (Op::Binary(op), &[(_, a), (_, b)]) => integer_binary(op, ty, a, b)?,
        (Op::Compare(op), &[(ty, a), (_, b)]) => compare(op, ty, a, b).into(),
        (Op::Cast(op), &[(from, a)]) => cast(op, from, ty, a),
        (Op::Slice(low), &[(_, a)]) => a.checked_shr(low)?,
        (Op::Join, parts) => {
            let prepend = |high: u64, &(ty, low): &(Type, u64)| high.unbounded_shl(ty.bits()) | low;
            parts.iter().rev().fold(0, prepend)
        }
        (Op::Select, &[(_, condition), (_, a), (_, b)]) => [a, b][usize::from(condition == 0)],
        (Op::Offset, &[(_, a), (_, b)]) => a.wrapping_add(b),
        _ => return None,
    };
    Some(bits & ty.all_ones())
}

fn unary(op: Unary, ty: Type, a: u64) -> u64 {
    let unused = (64 - ty.bits()).min(63);
    let sign = 1 << (63 - unused);
    let float = |function: fn(f64) -> f64| float_bits(ty, function(float_value(ty, a)));
    match op {
        Unary::FNeg => a ^ sign,
        Unary::FAbs => a & !sign,
        Unary::Floor => float(f64::floor),
        Unary::Ceil => float(f64::ceil),
        Unary::Trunc => float(f64::trunc),
        Unary::Rint => float(f64::round_ties_even),
        Unary::Sqrt | Unary::NativeSqrt => float(f64::sqrt),
        Unary::NativeExp2 => float(f64::exp2),
        Unary::NativeLog2 => float(f64::log2),
        Unary::NativeSin => float(f64::sin),
        Unary::NativeCos => float(f64::cos),
        Unary::InverseSqrt => float(|x| x.sqrt().recip()),
        Unary::Clz => a.leading_zeros().saturating_sub(unused).into(),
        Unary::Ctz => a.trailing_zeros().min(ty.bits()).into(),
        Unary::PopCount => a.count_ones().into(),
        Unary::BitReverse => a.reverse_bits() >> unused,
    }
}

/// A double has over twice a float's digits, so rounding twice gives the same as rounding once.
fn float_binary(op: Binary, ty: Type, a: u64, b: u64) -> u64 {
    let (a, b) = (float_value(ty, a), float_value(ty, b));
    let result = match op {
        Binary::FAdd => a + b,
        Binary::FSub => a - b,
        Binary::FMul => a * b,
        Binary::FDiv | Binary::NativeDiv => a / b,
        // In two steps, as the power itself may be out of range.
        Binary::Scale => a * (b / 2.0).floor().exp2() * (b / 2.0).ceil().exp2(),
        Binary::FMin => a.min(b),
        Binary::FMax => a.max(b),
        _ => a.copysign(b),
    };
    float_bits(ty, result)
}

fn integer_binary(op: Binary, ty: Type, a: u64, b: u64) -> Option<u64> {
    let (signed_a, signed_b) = (ty.sign_extend(a), ty.sign_extend(b));
    let shift = b.min(64) as u32;
    Some(match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::UMulHi => ((u128::from(a) * u128::from(b)) >> ty.bits()) as u64,
        Binary::SMulHi => ((i128::from(signed_a) * i128::from(signed_b)) >> ty.bits()) as u64,
        Binary::UDiv => a.checked_div(b)?,
        Binary::URem => a.checked_rem(b)?,
        Binary::SDiv => signed_a.checked_div(signed_b)? as u64,
        Binary::SRem => signed_a.checked_rem(signed_b)? as u64,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a.unbounded_shl(shift),
        Binary::LShr => a.unbounded_shr(shift),
        Binary::AShr => signed_a.unbounded_shr(shift) as u64,
        Binary::UMin => a.min(b),
        Binary::UMax => a.max(b),
        Binary::SMin => signed_a.min(signed_b) as u64,
        Binary::SMax => signed_a.max(signed_b) as u64,
        _ => return None,
    })
}

fn compare(op: Compare, ty: Type, a: u64, b: u64) -> bool {
    use std::cmp::Ordering::{Equal, Greater, Less};
    let order = float_value(ty, a).partial_cmp(&float_value(ty, b));
    match op {
        Compare::Eq => a == b,
        Compare::Ne => a != b,
        Compare::ULt => a < b,
        Compare::ULe => a <= b,
        Compare::SLt => ty.sign_extend(a) < ty.sign_extend(b),
        Compare::SLe => ty.sign_extend(a) <= ty.sign_extend(b),
        Compare::FEq => order == Some(Equal),
        Compare::FNe => matches!(order, Some(Less | Greater)),
        Compare::FLt => order == Some(Less),
        Compare::FLe => matches!(order, Some(Less | Equal)),
        Compare::Ordered => order.is_some(),
    }
}

fn cast(op: Cast, from: Type, to: Type, a: u64) -> u64 {
    let signed = from.sign_extend(a);
    match op {
        Cast::ZExt | Cast::Bits => a,
        Cast::SExt => signed as u64,
        Cast::FloatResize => float_bits(to, float_value(from, a)),
        // Through a double, a long integer would be rounded twice.
        Cast::SToF if to == Type::F32 => (signed as f32).to_bits().into(),
        Cast::UToF if to == Type::F32 => (a as f32).to_bits().into(),
        Cast::SToF => float_bits(to, signed as f64),
        Cast::UToF => float_bits(to, a as f64),
        Cast::FToS => float_value(from, a) as i64 as u64,
        Cast::FToU => float_value(from, a) as u64,
    }
}
