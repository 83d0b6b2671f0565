//! Pure operations, on scalars and vectors alike.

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
        (Op::Cast(op), [a]) => w.cast(cast(op, a.ty, ty), a, ty),
        (Op::Slice(low), [a]) => {
            let shifted = w.binary_with("lshr", a, low.into());
            w.cast("trunc", &shifted, ty)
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
            let one = w.cast("sitofp", &Ty::I32.times(a.ty.count).constant(1), a.ty);
            let root = w.intrinsic("sqrt", &[a]);
            return w.binary("fdiv", &one, &root);
        }
        Unary::FAbs => "fabs",
        Unary::Floor => "floor",
        Unary::Ceil => "ceil",
        Unary::Trunc => "trunc",
        Unary::Rint => "rint",
        Unary::Sqrt => "sqrt",
        Unary::PopCount => "ctpop",
        Unary::BitReverse => "bitreverse",
    };
    w.intrinsic(name, &[a])
}

/// LLVM's word for an operation, as an instruction, an intrinsic, a reduction or an atomic.
pub fn name(op: Binary) -> String {
    format!("{op:?}").to_lowercase()
}

pub fn binary(w: &mut Writer, op: Binary, a: &Reg, b: &Reg) -> Reg {
    use Binary::*;
    match op {
        UMulHi => high_product(w, "zext", a, b),
        SMulHi => high_product(w, "sext", a, b),
        FMin => w.intrinsic("minnum", &[a, b]),
        FMax => w.intrinsic("maxnum", &[a, b]),
        UMin | UMax | SMin | SMax | CopySign => w.intrinsic(&name(op), &[a, b]),
        _ => w.binary(&name(op), a, b),
    }
}

fn high_product(w: &mut Writer, extension: &str, a: &Reg, b: &Reg) -> Reg {
    let bits = a.ty.element_bits();
    let double = Ty::integer(2 * bits).times(a.ty.count);
    let [wide_a, wide_b] = [a, b].map(|x| w.cast(extension, x, double));
    let product = w.binary("mul", &wide_a, &wide_b);
    let high = w.binary_with("lshr", &product, bits.into());
    w.cast("trunc", &high, a.ty)
}

/// Divides by 1 where the hardware would trap.
fn divide_safely(w: &mut Writer, op: Binary, a: &Reg, b: &Reg) -> Reg {
    let signed = matches!(op, Binary::SDiv | Binary::SRem);
    let (a, b, bits) = (w.freeze(a), w.freeze(b), a.ty.element_bits());
    let mut traps = w.compare_with("icmp eq", &b, 0);
    if signed {
        let least = w.compare_with("icmp eq", &a, -1 << (bits - 1));
        let negates = w.compare_with("icmp eq", &b, -1);
        let overflows = w.binary("and", &least, &negates);
        traps = w.binary("or", &traps, &overflows);
    }
    let b = w.select(&traps, &b.ty.constant(1), &b);
    if a.ty.count == 1 || bits == 64 {
        return binary(w, op, &a, &b);
    }
    // Vector units divide only floats. A double's quotient never rounds up to the next integer.
    let (to_float, to_integer) = if signed {
        ("sitofp", "fptosi")
    } else {
        ("uitofp", "fptoui")
    };
    let double = Ty::scalar(Element::Float(64)).times(a.ty.count);
    let [float_a, float_b] = [&a, &b].map(|x| w.cast(to_float, x, double));
    let quotient = w.binary("fdiv", &float_a, &float_b);
    let quotient = w.cast(to_integer, &quotient, a.ty);
    if matches!(op, Binary::SDiv | Binary::UDiv) {
        return quotient;
    }
    let multiple = w.binary("mul", &quotient, &b);
    w.binary("sub", &a, &multiple)
}

/// An `i64` that a double holds exactly, and that rounds to the same float. Older LLVMs convert
/// NEON vectors by way of doubles, and so would round twice.
pub fn fit_in_double(w: &mut Writer, long: &Reg, signed: bool) -> Reg {
    const SPARE: i64 = (1 << 11) - 1;
    let centred = w.binary_with("add", long, i64::from(signed) << 53);
    let fits = w.compare_with("icmp ult", &centred, 1 << (53 + u32::from(signed)));
    // The lowest bit that is kept also stands for those that are dropped.
    let low = w.binary_with("and", long, SPARE);
    let carried = w.binary_with("add", &low, SPARE);
    let marked = w.binary("or", long, &carried);
    let rounded = w.binary_with("and", &marked, !SPARE);
    w.select(&fits, long, &rounded)
}

pub fn join(w: &mut Writer, ty: Ty, parts: &[Reg]) -> Reg {
    let (mut whole, mut low) = (ty.constant(0), 0);
    for part in parts {
        let wide = w.cast("zext", part, ty);
        let shifted = w.binary_with("shl", &wide, low);
        whole = w.binary("or", &whole, &shifted);
        low += i64::from(part.ty.element_bits());
    }
    whole
}

fn predicate(op: Compare) -> &'static str {
    match op {
        Compare::Eq => "icmp eq",
        Compare::Ne => "icmp ne",
        Compare::ULt => "icmp ult",
        Compare::ULe => "icmp ule",
        Compare::SLt => "icmp slt",
        Compare::SLe => "icmp sle",
        Compare::FEq => "fcmp oeq",
        Compare::FNe => "fcmp one",
        Compare::FLt => "fcmp olt",
        Compare::FLe => "fcmp ole",
        Compare::Ordered => "fcmp ord",
    }
}

pub fn cast(op: Cast, from: Ty, to: Ty) -> &'static str {
    match (op, from.element, to.element) {
        (Cast::ZExt, ..) => "zext",
        (Cast::SExt, ..) => "sext",
        (Cast::FloatResize, ..) if from.element_bits() < to.element_bits() => "fpext",
        (Cast::FloatResize, ..) => "fptrunc",
        (Cast::SToF, ..) => "sitofp",
        (Cast::UToF, ..) => "uitofp",
        (Cast::FToS, ..) => "fptosi",
        (Cast::FToU, ..) => "fptoui",
        (Cast::Bits, Element::Pointer(_), _) => "ptrtoint",
        (Cast::Bits, _, Element::Pointer(_)) => "inttoptr",
        (Cast::Bits, ..) => "bitcast",
    }
}
