//! Pure operations, on scalars and vectors alike.

use super::opcodes::{Conversion, Opcode, Predicate};
use super::types::{Element, Reg, Ty};
use super::writer::Writer;
use crate::ir::{Binary, Cast, Compare, Function, Op, Unary, Value};

/// Computes `value` from `args`, which all have the same number of lanes.
pub fn compute(w: &mut Writer, f: &Function, value: Value, args: &[Reg]) -> Reg {
    let ty = Ty::from(f.ty(value)).times(args[0].ty.count);
    match (f.op(value), args) {
        (Op::Unary(op), [a]) => unary(w, op, a),
        (Op::Binary(op), [a, b]) if op.is_integer_division() => {
            match f.signed_constant(f.args(value)[1]) {
                None | Some(0 | -1) => divide_safely(w, op, a, b),
                Some(_) => binary(w, op, a, b),
            }
        }
        (Op::Binary(op), [a, b]) => binary(w, op, a, b),
        (Op::Compare(op), [a, b]) => w.compare(predicate(op), a, b),
        (Op::Cast(op), [a]) => w.cast(conversion(op, a.ty, ty), a, ty),
        (Op::Slice(low), [a]) => {
            let shifted = w.binary_with(Opcode::LShr, a, low.into());
            w.cast(Conversion::Trunc, &shifted, ty)
        }
        (Op::Join, parts) => join(w, ty, parts),
        (Op::Select, [condition, a, b]) => w.select(condition, a, b),
        (Op::Fma, [a, b, c]) => w.intrinsic("fma", &[a, b, c]),
        (Op::Mad, [a, b, c]) => w.intrinsic("fmuladd", &[a, b, c]),
        (Op::Offset, [pointer, bytes]) => w.offset(pointer, bytes),
        (op, _) => unreachable!("{op:?} is not arithmetic"),
    }
}

fn unary(w: &mut Writer, op: Unary, a: &Reg) -> Reg {
    let zero_is_poison = Ty::BOOL.constant(0);
    let name = match op {
        Unary::FNeg => return w.value(a.ty, format_args!("fneg {a}")),
        Unary::Clz => return w.intrinsic("ctlz", &[a, &zero_is_poison]),
        Unary::Ctz => return w.intrinsic("cttz", &[a, &zero_is_poison]),
        Unary::InverseSqrt => {
            let one = w.cast(
                Conversion::SiToFp,
                &Ty::I32.times(a.ty.count).constant(1),
                a.ty,
            );
            let root = w.intrinsic("sqrt", &[a]);
            return w.binary(Opcode::FDiv, &one, &root);
        }
        Unary::FAbs => "fabs",
        Unary::Floor => "floor",
        Unary::Ceil => "ceil",
        Unary::Trunc => "trunc",
        Unary::Rint => "rint",
        Unary::Sqrt | Unary::NativeSqrt => "sqrt",
        Unary::NativeExp2 | Unary::NativeLog2 | Unary::NativeSin | Unary::NativeCos => {
            unreachable!("only NVIDIA has {op:?}")
        }
        Unary::PopCount => "ctpop",
        Unary::BitReverse => "bitreverse",
    };
    w.intrinsic(name, &[a])
}

pub fn binary(w: &mut Writer, op: Binary, a: &Reg, b: &Reg) -> Reg {
    let opcode = match op {
        Binary::UMulHi => return high_product(w, Conversion::ZExt, a, b),
        Binary::SMulHi => return high_product(w, Conversion::SExt, a, b),
        Binary::UMin => return w.intrinsic("umin", &[a, b]),
        Binary::UMax => return w.intrinsic("umax", &[a, b]),
        Binary::SMin => return w.intrinsic("smin", &[a, b]),
        Binary::SMax => return w.intrinsic("smax", &[a, b]),
        Binary::FMin => return w.intrinsic("minnum", &[a, b]),
        Binary::FMax => return w.intrinsic("maxnum", &[a, b]),
        Binary::CopySign => return w.intrinsic("copysign", &[a, b]),
        Binary::Scale => unreachable!("only AVX-512 has {op:?}"),
        Binary::Add => Opcode::Add,
        Binary::Sub => Opcode::Sub,
        Binary::Mul => Opcode::Mul,
        Binary::UDiv => Opcode::UDiv,
        Binary::SDiv => Opcode::SDiv,
        Binary::URem => Opcode::URem,
        Binary::SRem => Opcode::SRem,
        Binary::And => Opcode::And,
        Binary::Or => Opcode::Or,
        Binary::Xor => Opcode::Xor,
        Binary::Shl => Opcode::Shl,
        Binary::LShr => Opcode::LShr,
        Binary::AShr => Opcode::AShr,
        Binary::FAdd => Opcode::FAdd,
        Binary::FSub => Opcode::FSub,
        Binary::FMul => Opcode::FMul,
        Binary::FDiv | Binary::NativeDiv => Opcode::FDiv,
    };
    w.binary(opcode, a, b)
}

fn high_product(w: &mut Writer, extension: Conversion, a: &Reg, b: &Reg) -> Reg {
    let bits = a.ty.element_bits();
    let double = Ty::integer(2 * bits).times(a.ty.count);
    let [wide_a, wide_b] = [a, b].map(|x| w.cast(extension, x, double));
    let product = w.binary(Opcode::Mul, &wide_a, &wide_b);
    let high = w.binary_with(Opcode::LShr, &product, bits.into());
    w.cast(Conversion::Trunc, &high, a.ty)
}

/// Divides by 1 where the hardware might trap. That is told from the divisor alone, so that all
/// divisions by it can share their work.
pub fn divide_safely(w: &mut Writer, op: Binary, a: &Reg, b: &Reg) -> Reg {
    let b = w.freeze(b);
    let mut is_risky = w.compare_with(Predicate::Eq, &b, 0);
    let negates = w.compare_with(Predicate::Eq, &b, -1);
    if matches!(op, Binary::SDiv | Binary::SRem) {
        is_risky = w.binary(Opcode::Or, &is_risky, &negates);
    }
    let safe = w.select(&is_risky, &b.ty.constant(1), &b);
    let result = binary(w, op, a, &safe);
    if op != Binary::SDiv {
        return result;
    }
    let negated = w.binary(Opcode::Sub, &a.ty.constant(0), a);
    w.select(&negates, &negated, &result)
}

/// An `i64` that a double holds exactly, and that rounds to the same float. Older LLVMs convert
/// NEON vectors by way of doubles, and so would round twice.
pub fn fit_in_double(w: &mut Writer, long: &Reg, signed: bool) -> Reg {
    const SPARE: i64 = (1 << 11) - 1;
    let centred = w.binary_with(Opcode::Add, long, i64::from(signed) << 53);
    let fits = w.compare_with(Predicate::ULt, &centred, 1 << (53 + u32::from(signed)));
    // Rounds to odd: the lowest bit that is kept is set if any bit below it was.
    let low = w.binary_with(Opcode::And, long, SPARE);
    let carried = w.binary_with(Opcode::Add, &low, SPARE);
    let marked = w.binary(Opcode::Or, long, &carried);
    let rounded = w.binary_with(Opcode::And, &marked, !SPARE);
    w.select(&fits, long, &rounded)
}

pub fn join(w: &mut Writer, ty: Ty, parts: &[Reg]) -> Reg {
    let (mut whole, mut low) = (ty.constant(0), 0);
    for part in parts {
        let wide = w.cast(Conversion::ZExt, part, ty);
        let shifted = w.binary_with(Opcode::Shl, &wide, low);
        whole = w.binary(Opcode::Or, &whole, &shifted);
        low += i64::from(part.ty.element_bits());
    }
    whole
}

fn predicate(op: Compare) -> Predicate {
    match op {
        Compare::Eq => Predicate::Eq,
        Compare::Ne => Predicate::Ne,
        Compare::ULt => Predicate::ULt,
        Compare::ULe => Predicate::ULe,
        Compare::SLt => Predicate::SLt,
        Compare::SLe => Predicate::SLe,
        Compare::FEq => Predicate::FEq,
        Compare::FNe => Predicate::FNe,
        Compare::FLt => Predicate::FLt,
        Compare::FLe => Predicate::FLe,
        Compare::Ordered => Predicate::Ordered,
    }
}

fn conversion(op: Cast, from: Ty, to: Ty) -> Conversion {
    match (op, from.element, to.element) {
        (Cast::ZExt, ..) => Conversion::ZExt,
        (Cast::SExt, ..) => Conversion::SExt,
        (Cast::FloatResize, ..) if from.element_bits() < to.element_bits() => Conversion::FpExt,
        (Cast::FloatResize, ..) => Conversion::FpTrunc,
        (Cast::SToF, ..) => Conversion::SiToFp,
        (Cast::UToF, ..) => Conversion::UiToFp,
        (Cast::FToS, ..) => Conversion::FpToSi,
        (Cast::FToU, ..) => Conversion::FpToUi,
        (Cast::Bits, Element::Pointer(_), _) => Conversion::PtrToInt,
        (Cast::Bits, _, Element::Pointer(_)) => Conversion::IntToPtr,
        (Cast::Bits, ..) => Conversion::BitCast,
    }
}
