//! Calls that mean something by their name: LLVM's intrinsics, which DPC++ imports where its
//! translator has no instruction for them, and DPC++'s ways to end a work-item.

use spirv::OpenclStd100Op as Std;

use super::{Operation, Outcome, Translator, built_in_functions, opencl_names};
use crate::Trap;
use crate::error::Result;
use crate::ir::{Access, Binary, Cast, Compare, Space, Type, Unary, Value};
use crate::read::{Id, Instruction};

/// Whether an import of this name needs no definition.
pub fn is_built_in(name: &str) -> bool {
    name.starts_with("llvm.")
        || ["__devicelib_assert_fail", "__devicelib_exit"].contains(&name)
        || built_in_functions::is_known(name)
}

impl<'p> Translator<'p, '_> {
    pub(super) fn call_by_name(&mut self, Operation { ty, i, .. }: Operation<'_>) -> Outcome {
        let (unit, callee) = (self.unit(), i.id(0)?);
        let name = unit.linkage(callee).map(|(name, _)| name);
        match name.or_else(|| unit.name(callee)).as_deref() {
            // The version that DPC++ links reports nothing: drivers are meant to replace it.
            Some("__devicelib_assert_fail") => self.fail_assertion(i.skip(1)).map(Some),
            Some("__devicelib_exit") => Ok(Some(self.end_work_item())),
            Some("zerun_scale_by_sum_f32" | "zerun_scale_by_sum_f64") if self.has_avx512() => {
                self.scale_by_sum(i.skip(1)).map(Some)
            }
            Some(name) if let Some(name) = name.strip_prefix("llvm.") => {
                self.intrinsic_of_any_width(without_types(name), ty, i.skip(1))
            }
            // The translator's stand-ins, of which some are wrong, keep the intrinsic's name.
            Some(name) if let Some(name) = name.strip_prefix("spirv.llvm_") => {
                self.intrinsic_of_any_width(without_types(&name.replace('_', ".")), ty, i.skip(1))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn intrinsic(&mut self, name: &str, ty: Id, i: Instruction<'_>) -> Outcome {
        match name {
            _ if let Some((op, operands)) = standard(name) => {
                self.standard_instruction(op, ty, i.take(operands))
            }
            _ if let Some(op) = name.strip_suffix(".with.overflow") => return self.checked(op, i),
            _ if let Some(op) = name.strip_prefix("vector.reduce.").and_then(combiner) => {
                let scalars = self.all_scalars(i)?.into_iter();
                Ok(Vec::from_iter(
                    scalars.reduce(|x, y| self.b.binary(op, x, y)),
                ))
            }
            "fshl" | "fshr" | "bswap" | "minimum" | "maximum" => self.by_component(name, None, i),
            "bitreverse" => self.map(i, |b, [x]| b.unary(Unary::BitReverse, x)),
            "scmp" => self.three_way(Compare::SLt, ty, i),
            "ucmp" => self.three_way(Compare::ULt, ty, i),
            "lround" | "llround" => self.rounded_to_integer(Std::round, ty, i),
            "lrint" | "llrint" => self.rounded_to_integer(Std::rint, ty, i),
            "frexp" | "modf" | "sincos" => self.both_results(name, ty, i),
            "memcpy" | "memmove" => self.memory_intrinsic("zerun_memmove", i),
            "memset" => self.memory_intrinsic("zerun_memset", i),
            "canonicalize" | "expect" | "ptr.annotation" => self.scalars(i.id(0)?),
            "trap" | "ubsantrap" => Ok(self.trap(Trap::Explicit)),
            "assume" | "experimental.noalias.scope.decl" | "var.annotation" => Ok(Vec::new()),
            _ => return Ok(None),
        }
        .map(Some)
    }

    /// The wrapped results, then whether each differs from the exact one.
    fn checked(&mut self, name: &str, i: Instruction<'_>) -> Outcome {
        let (op, unwrapped) = match name {
            "sadd" => (Binary::Add, "s_add_sat"),
            "uadd" => (Binary::Add, "u_add_sat"),
            "ssub" => (Binary::Sub, "s_sub_sat"),
            "usub" => (Binary::Sub, "u_sub_sat"),
            "smul" | "umul" => (Binary::Mul, ""),
            _ => return Ok(None),
        };
        let wrapped = self.map(i, |b, [x, y]| b.binary(op, x, y))?;
        let overflows = self.try_map(i, |this, [x, y]| {
            let (ty, low) = (this.b.ty(x), this.b.binary(op, x, y));
            let (found, fitting) = match name {
                "umul" => (this.b.binary(Binary::UMulHi, x, y), this.b.bits(ty, 0)),
                "smul" => {
                    let sign = this
                        .b
                        .binary_with(Binary::AShr, low, (ty.bits() - 1).into());
                    (this.b.binary(Binary::SMulHi, x, y), sign)
                }
                _ => (this.standard_function(unwrapped, ty, &[x, y])?[0], low),
            };
            Ok(this.b.compare(Compare::Ne, found, fitting))
        })?;
        Ok(Some([wrapped, overflows].concat()))
    }

    fn three_way(&mut self, less: Compare, ty: Id, i: Instruction<'_>) -> Result<Vec<Value>> {
        let (ty, _) = self.components(ty)?;
        self.map(i, |b, [x, y]| {
            let [above, below] = [(y, x), (x, y)].map(|(low, high)| {
                let holds = b.compare(less, low, high);
                b.bool_as(ty, holds)
            });
            b.binary(Binary::Sub, above, below)
        })
    }

    fn rounded_to_integer(&mut self, op: Std, ty: Id, i: Instruction<'_>) -> Result<Vec<Value>> {
        let (integer, _) = self.components(ty)?;
        let whole = self.standard_instruction(op, ty, i)?.into_iter();
        Ok(whole.map(|x| self.b.cast(Cast::FToS, integer, x)).collect())
    }

    /// Returns beside each other what OpenCL.std's instruction returns and what it stores.
    fn both_results(&mut self, name: &str, ty: Id, i: Instruction<'_>) -> Result<Vec<Value>> {
        let (second_type, _) = self.components(self.unit().member(ty, 1)?.0)?;
        let mut seconds = Vec::new();
        let firsts = self.try_map(i, |this, [x]| {
            let place = this.alloca(8, 8)?;
            let first = this.standard_function(name, this.b.ty(x), &[x, place])?[0];
            seconds.push(
                this.b
                    .load(Access::new(Space::Private, 8), second_type, place),
            );
            Ok(first)
        })?;
        Ok([firsts, seconds].concat())
    }

    fn memory_intrinsic(&mut self, function: &str, i: Instruction<'_>) -> Result<Vec<Value>> {
        let (mut arguments, bytes) = (self.all_scalars(i.take(2))?, self.scalar(i.id(2)?)?);
        arguments.push(self.b.resize(Cast::ZExt, Type::I64, bytes));
        let is_volatile = match i.id(3) {
            Ok(flag) => self.known(flag)? != Some(0),
            Err(_) => false,
        };
        let suffix = if is_volatile { "_volatile" } else { "" };
        self.library(&format!("{function}{suffix}"), &arguments)
    }
}

/// `usub.sat.v4i32` without `.v4i32`.
fn without_types(name: &str) -> &str {
    let is_type = |rest: &str| {
        matches!(
            rest.as_bytes(),
            [_, b'v' | b'i' | b'f' | b'p', b'0'..=b'9', ..]
        )
    };
    let mut dots = name.match_indices('.').map(|(at, _)| at);
    &name[..dots.find(|&at| is_type(&name[at..])).unwrap_or(name.len())]
}

/// The same thing in OpenCL.std, and how many of the operands that takes.
pub fn standard(name: &str) -> Option<(Std, usize)> {
    use Std::*;
    const SAME_NAME: [Std; 27] = [
        acos, asin, atan, atan2, ceil, copysign, cos, cosh, exp, exp10, exp2, fabs, floor, fma,
        ldexp, log, log10, log2, pow, rint, round, sin, sinh, sqrt, tan, tanh, trunc,
    ];
    Some(match name {
        "abs" => (s_abs, 1),
        "ctlz" => (clz, 1),
        "cttz" => (ctz, 1),
        "ctpop" => (popcount, 1),
        "nearbyint" | "roundeven" => (rint, 1),
        "fmuladd" => (mad, 3),
        "maxnum" | "maximumnum" => (fmax, 2),
        "minnum" | "minimumnum" => (fmin, 2),
        "powi" => (pown, 2),
        "sadd.sat" => (s_add_sat, 2),
        "uadd.sat" => (u_add_sat, 2),
        "ssub.sat" => (s_sub_sat, 2),
        "usub.sat" => (u_sub_sat, 2),
        "smax" => (s_max, 2),
        "smin" => (s_min, 2),
        "umax" => (u_max, 2),
        "umin" => (u_min, 2),
        _ => (
            SAME_NAME
                .into_iter()
                .find(|&op| opencl_names::name(op) == name)?,
            3,
        ),
    })
}

fn combiner(name: &str) -> Option<Binary> {
    Some(match name {
        "add" => Binary::Add,
        "mul" => Binary::Mul,
        "and" => Binary::And,
        "or" => Binary::Or,
        "xor" => Binary::Xor,
        "smax" => Binary::SMax,
        "smin" => Binary::SMin,
        "umax" => Binary::UMax,
        "umin" => Binary::UMin,
        "fadd" => Binary::FAdd,
        "fmul" => Binary::FMul,
        "fmax" => Binary::FMax,
        "fmin" => Binary::FMin,
        _ => return None,
    })
}
