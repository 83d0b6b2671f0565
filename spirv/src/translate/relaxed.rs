//! The cheaper forms of maths, where a module asks for fast maths or for `native_` functions.

use spirv::{Decoration, FPFastMathMode, Op as Spv, OpenclStd100Op as Std};

use super::{Operation, Outcome, Translator, opencl_names, suffix};
use crate::Target;
use crate::ir::{Binary, Builder, Op, Type, Unary, Value};
use crate::read::{Id, library_function};

impl Translator<'_, '_> {
    pub(super) fn fast_maths(&self, result: Id) -> FPFastMathMode {
        let mode = self
            .unit()
            .decoration_word(result, Decoration::FPFastMathMode);
        FPFastMathMode::from_bits_retain(mode.unwrap_or(0))
    }

    /// None leaves the instruction to its exact form.
    pub(super) fn relaxed_maths(&mut self, Operation { ty, result, i }: Operation<'_>) -> Outcome {
        let unit = self.unit();
        let function = match i.op() {
            Spv::FDiv => None,
            Spv::ExtInst if unit.instruction_set(i.id(0)?)? == "OpenCL.std" => {
                Std::from_u32(i.word(1)?)
            }
            _ => return Ok(None),
        };
        let bound = unit.decoration(result, Decoration::FPMaxErrorDecorationINTEL);
        let (None, Ok((element, _))) = (bound, self.components(ty)) else {
            return Ok(None);
        };
        let mode = self.fast_maths(result);
        // SPIR-V has no flag for approximate functions. DPC++ sets these two under its fast maths.
        let is_fast = mode.contains(FPFastMathMode::FAST)
            || mode.contains(FPFastMathMode::ALLOW_RECIP | FPFastMathMode::ALLOW_REASSOC);
        let has_hardware = matches!(self.target, Some(Target::Ptx(_))) && element == Type::F32;
        let divide =
            |this: &mut Self, i| this.map(i, |b, [x, y]| b.binary(Binary::NativeDiv, x, y));
        let Some(function) = function else {
            if i.op() == Spv::FDiv && is_fast && self.has_avx512() && self.has_inverse_sqrt(element)
            {
                return self.map(i, divide_by_root).map(Some);
            }
            let is_cheaper = i.op() == Spv::FDiv && is_fast && has_hardware;
            return is_cheaper.then(|| divide(self, i)).transpose();
        };
        let (name, i) = (opencl_names::name(function), i.skip(2));
        let native = name.strip_prefix("native_").or(name.strip_prefix("half_"));
        let plain = native.unwrap_or(name);
        if !is_fast && native.is_none() {
            return Ok(None);
        }
        let is_native = name.starts_with("native_");
        let instruction = match plain {
            "sqrt" => Some(Unary::NativeSqrt),
            "exp2" => Some(Unary::NativeExp2),
            "log2" if is_native => Some(Unary::NativeLog2),
            "sin" if is_native => Some(Unary::NativeSin),
            "cos" if is_native => Some(Unary::NativeCos),
            _ => None,
        };
        match instruction {
            Some(op) if has_hardware => return self.map(i, |b, [x]| b.unary(op, x)).map(Some),
            None if has_hardware && plain == "divide" => return divide(self, i).map(Some),
            _ => {}
        }
        let forms = [
            has_hardware.then(|| format!("hardware_{name}")),
            has_hardware.then(|| format!("hardware_{plain}")),
            Some(format!("relaxed_{plain}")),
        ];
        // Halves are computed as floats.
        let key = suffix(element.max(Type::F32));
        let exists = |form: &String| library_function(&format!("zerun_{form}_{key}")).is_some();
        let form = forms.into_iter().flatten().find(exists);
        form.map(|form| self.by_component(&form, None, i))
            .transpose()
    }
}

/// Spares the divider both operations, if the divisor is a square root.
fn divide_by_root(b: &mut Builder<'_>, [x, y]: [Value; 2]) -> Value {
    let (Op::Unary(Unary::Sqrt), &[square]) = b.view(y) else {
        return b.binary(Binary::FDiv, x, y);
    };
    let inverse = b.unary(Unary::InverseSqrt, square);
    b.binary(Binary::FMul, x, inverse)
}
