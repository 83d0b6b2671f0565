//! The decorations whose meaning depends on what they decorate.

use spirv::{Decoration, FPRoundingMode, Op as Spv, OpenclStd100Op as Std};

use super::{Operand, Operation, Translator};
use crate::error::{Result, unsupported};
use crate::ir::Type;
use crate::read::{Id, Instruction, Item};

impl<'p> Translator<'p, '_> {
    /// Refuses a result that is decorated with more than its instruction can honour.
    pub(super) fn check_decorations(
        &self,
        Operation { result, i, .. }: Operation<'_>,
    ) -> Result<()> {
        let unit = self.unit();
        unit.check_decorations(result)?;
        let converts = (Spv::ConvertFToU..=Spv::FConvert).contains(&i.op());
        let rounding = unit.decoration_word(result, Decoration::FPRoundingMode);
        match rounding.and_then(FPRoundingMode::from_u32) {
            Some(mode) if mode != FPRoundingMode::RTE && !converts => {
                return Err(unsupported!(
                    "the decoration FPRoundingMode {mode:?} on {i}"
                ));
            }
            _ => {}
        }
        if i.op() != Spv::Variable && unit.decoration(result, Decoration::BuiltIn).is_some() {
            return Err(unsupported!("the decoration BuiltIn on {i}"));
        }
        // Instructions outside OpenCL.std are correctly rounded.
        if let Some(bits) = unit.decoration_word(result, Decoration::FPMaxErrorDecorationINTEL)
            && i.op() == Spv::ExtInst
            && let Some(function) = Std::from_u32(i.word(1)?)
            && f32::from_bits(bits) < greatest_error(function)
        {
            let (wanted, kept) = (f32::from_bits(bits), greatest_error(function));
            return Err(unsupported!(
                "the decoration FPMaxErrorDecorationINTEL {wanted} on {function:?}, which keeps to {kept} ulp"
            ));
        }
        Ok(())
    }

    pub(super) fn note_volatile(&mut self, id: Id, operand: &Operand) {
        if self.unit().decoration(id, Decoration::Volatile).is_some() {
            self.volatile.extend(&operand.scalars);
        }
    }

    /// A pointer that is computed from the address of a volatile object leads into that object.
    pub(super) fn inherit_volatile(&mut self, i: Instruction<'_>, result: &Operand) {
        if self.volatile.is_empty() || matches!(i.op(), Spv::Load | Spv::FunctionCall) {
            return;
        }
        let unit = self.unit();
        let known = |id| {
            self.frame
                .values
                .get(&id)
                .or(self.declared.get(&Item { unit, id }))
        };
        let mut operands = i
            .ids()
            .filter_map(known)
            .flat_map(|operand| &operand.scalars);
        if operands.any(|scalar| self.volatile.contains(scalar)) {
            let pointers = result
                .scalars
                .iter()
                .filter(|&&x| self.b.ty(x) == Type::Ptr);
            self.volatile.extend(pointers);
        }
    }
}

/// A bound in units in the last place, which `docs/sycl.md` has the measurements for.
fn greatest_error(function: Std) -> f32 {
    use Std::*;
    match function {
        sqrt | fma | ldexp | fmod | remainder => 0.5,
        exp | exp2 | exp10 | log | log2 | log10 | log1p | pow | powr | pown | rootn => 1.0,
        sin | cos | sincos | sinpi | cospi | expm1 | cbrt | rsqrt | hypot | erf => 2.0,
        erfc => 4.1,
        _ => 4.0,
    }
}
