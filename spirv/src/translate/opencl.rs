//! The OpenCL.std instructions. Those that are not primitives come from the device library.

use spirv::{FPRoundingMode, Op as Spv, OpenclStd100Op as Std};
use zerun_types::Isa;

use super::composites::pick;
use super::{Operation, Outcome, Translator, opencl_names, suffix};
use crate::Target;
use crate::error::{Result, malformed, unsupported};
use crate::ir::{Access, Binary, Builder, Cast, Compare, Op, Type, Unary, Value, float_bits};
use crate::read::{Id, Instruction, library_function};

impl<'p> Translator<'p, '_> {
    pub(super) fn opencl(&mut self, Operation { ty, i, .. }: Operation<'_>) -> Outcome {
        if i.op() != Spv::ExtInst {
            return Ok(None);
        }
        let (set, number) = (self.unit().instruction_set(i.id(0)?)?, i.word(1)?);
        let op = Std::from_u32(number).filter(|_| set == "OpenCL.std");
        let op = op.ok_or_else(|| unsupported!("instruction {number} of the set {set:?}"))?;
        self.standard_instruction(op, ty, i.skip(2)).map(Some)
    }

    pub(super) fn standard_instruction(
        &mut self,
        op: Std,
        ty: Id,
        i: Instruction<'_>,
    ) -> Result<Vec<Value>> {
        match self.unit().ty(ty)?.odd_bits {
            Some(bits) => self.standard_of_odd_width(op, bits, ty, i),
            None => self.standard_of_full_width(op, ty, i),
        }
    }

    pub(super) fn standard_of_full_width(
        &mut self,
        op: Std,
        ty: Id,
        i: Instruction<'_>,
    ) -> Result<Vec<Value>> {
        let fused = |op| move |b: &mut Builder<'_>, x: [Value; 3]| b.emit(op, b.ty(x[0]), &x);
        use Std::*;
        match op {
            _ if let Some(op) = unary(op) => self.map(i, |b, [x]| b.unary(op, x)),
            _ if let Some(op) = binary(op) => self.map(i, |b, [x, y]| b.binary(op, x, y)),
            rsqrt | half_rsqrt | native_rsqrt if self.has_inverse_sqrt(self.components(ty)?.0) => {
                self.map(i, |b, [x]| b.unary(Unary::InverseSqrt, x))
            }
            fma if self.components(ty)?.0 == Type::F16 => self.try_map(i, Self::half_fma),
            fma => self.map(i, fused(Op::Fma)),
            mad => self.map(i, fused(Op::Mad)),
            u_abs => self.scalars(i.id(0)?),
            s_abs => self.map(i, |b, [x]| {
                let negated = b.binary_with(Binary::Mul, x, u64::MAX);
                b.binary(Binary::SMax, x, negated)
            }),
            bitselect => self.map(i, select_bits),
            select => {
                let is_vector = self.components(ty)?.1 > 1;
                let test = if is_vector { Compare::SLt } else { Compare::Ne };
                self.map(i, |b, [x, y, choice]| {
                    let second = b.compare_with(test, choice, 0);
                    b.select(second, y, x)
                })
            }
            shuffle => self.shuffle(i.take(1), i.id(1)?),
            shuffle2 => self.shuffle(i.take(2), i.id(2)?),
            vloadn | vload_half | vload_halfn | vloada_halfn => self.vector_load(op, ty, i),
            vstoren | vstore_half | vstore_half_r | vstore_halfn | vstore_halfn_r
            | vstorea_halfn | vstorea_halfn_r => self.vector_store(op, i),
            prefetch => {
                let address = self.scalar(i.id(0)?)?;
                self.b.effect(Op::Prefetch, &[address]);
                Ok(Vec::new())
            }
            printf => self.printf(i),
            cross | distance | length | normalize | fast_distance | fast_length
            | fast_normalize => self.geometric(op, ty, i),
            nan => self.by_component("nan", Some(self.components(ty)?.0), i),
            _ => self.by_component(opencl_names::name(op), None, i),
        }
    }

    pub(super) fn has_avx512(&self) -> bool {
        matches!(self.target, Some(Target::Cpu(cpu)) if cpu.isa == Isa::Avx512)
    }

    pub(super) fn has_inverse_sqrt(&self, ty: Type) -> bool {
        ty == Type::F32 || ty == Type::F64 && self.has_avx512()
    }

    /// The library's `scale_by_sum`, whose sum holds the exponent in its lowest bits.
    pub(super) fn scale_by_sum(&mut self, i: Instruction<'_>) -> Result<Vec<Value>> {
        self.map(i, |b, [x, sum]| {
            let ty = b.ty(x);
            let digits = if ty == Type::F32 {
                f32::MANTISSA_DIGITS
            } else {
                f64::MANTISSA_DIGITS
            };
            let rounder = b.bits(ty, float_bits(ty, (3u64 << (digits - 2)) as f64));
            let exponent = b.binary(Binary::FSub, sum, rounder);
            b.binary(Binary::Scale, x, exponent)
        })
    }

    /// A double holds the product exactly, and rounds the sum harmlessly.
    fn half_fma(&mut self, operands: [Value; 3]) -> Result<Value> {
        let wide = operands.map(|x| self.b.cast(Cast::FloatResize, Type::F64, x));
        let result = self.b.emit(Op::Fma, Type::F64, &wide);
        self.resize_float(result, Type::F16, None)
    }

    fn shuffle(&mut self, sources: Instruction<'_>, mask: Id) -> Result<Vec<Value>> {
        let (choices, mask) = (self.all_scalars(sources)?, self.scalars(mask)?);
        let last = (choices.len() as u64).saturating_sub(1);
        let choose = |index| {
            let index = self.b.binary_with(Binary::And, index, last);
            pick(&mut self.b, &choices, index)
        };
        mask.into_iter().map(choose).collect()
    }

    /// Where `count` elements lie, given the operands `offset` and `p`, and their type.
    fn vector_place(
        &mut self,
        op: Std,
        count: usize,
        i: Instruction<'_>,
    ) -> Result<(Value, Access, Type)> {
        let (index, pointer) = (self.scalar(i.id(0)?)?, self.pointer(i.id(1)?)?);
        let (element, _) = self.components(pointer.pointee)?;
        let aligned = matches!(
            op,
            Std::vloada_halfn | Std::vstorea_halfn | Std::vstorea_halfn_r
        );
        let slots = if aligned {
            count.next_power_of_two()
        } else {
            count
        };
        let stride = slots as u64 * element.bytes();
        let align = if aligned { stride } else { element.bytes() };
        let address = self.b.element(pointer.address, index, stride);
        let hint = pointer.access.hint;
        Ok((
            address,
            Access {
                hint,
                ..Access::new(pointer.access.space, align)
            },
            element,
        ))
    }

    fn vector_load(&mut self, op: Std, ty: Id, i: Instruction<'_>) -> Result<Vec<Value>> {
        let (wanted, count) = self.components(ty)?;
        let (address, access, element) = self.vector_place(op, count, i)?;
        let loaded = self.b.load_run(access, element, count as u32, address);
        Ok(self.convert_all(&loaded, Type::F16, wanted))
    }

    fn vector_store(&mut self, op: Std, i: Instruction<'_>) -> Result<Vec<Value>> {
        let mut data = self.scalars(i.id(0)?)?;
        let (address, access, element) = self.vector_place(op, data.len(), i.skip(1))?;
        let known = |mode| {
            FPRoundingMode::from_u32(mode).ok_or_else(|| unsupported!("the rounding mode {mode}"))
        };
        let rounding = i.word(3).ok().map(known).transpose()?;
        for x in data.iter_mut().filter(|_| op != Std::vstoren) {
            *x = self.resize_float(*x, element, rounding)?;
        }
        self.b.store(access, address, &data);
        Ok(Vec::new())
    }

    /// The library has these for four components.
    fn geometric(&mut self, op: Std, ty: Id, i: Instruction<'_>) -> Result<Vec<Value>> {
        let (element, count) = self.components(ty)?;
        let zero = self.b.bits(element, 0);
        let mut arguments = Vec::new();
        for id in i.ids() {
            let scalars = self.scalars(id)?;
            if scalars.len() > 4 {
                return Err(malformed!("{op:?} of more than four components"));
            }
            arguments.extend(scalars.into_iter().chain([zero; 4]).take(4));
        }
        let mut result = self.standard_function(opencl_names::name(op), element, &arguments)?;
        result.truncate(count);
        Ok(result)
    }

    /// Calls the library's function for the type `key`, or else for that of the first operand.
    pub(super) fn by_component(
        &mut self,
        name: &str,
        key: Option<Type>,
        i: Instruction<'_>,
    ) -> Result<Vec<Value>> {
        let last = i
            .ids()
            .last()
            .ok_or_else(|| malformed!("{name} of nothing"))?;
        let last_type = self.operand(last)?.ty;
        let second_result = self.unit().pointee(last_type).ok();
        let mut results = Vec::new();
        for (index, mut row) in (0..).zip(self.rows(i, i.operands.len())?) {
            if let (Some((_, pointee)), Some(address)) = (second_result, row.last_mut()) {
                let stride = self.components(pointee)?.0.bytes();
                *address = self.b.offset_by(*address, index * stride);
            }
            let key = key.unwrap_or(self.b.ty(row[0]));
            results.extend(self.standard_function(name, key, &row)?);
        }
        Ok(results)
    }

    /// Calls the library's function for an OpenCL.std instruction on scalars of type `key`.
    pub(super) fn standard_function(
        &mut self,
        name: &str,
        key: Type,
        arguments: &[Value],
    ) -> Result<Vec<Value>> {
        let exact = name
            .trim_start_matches("half_")
            .trim_start_matches("native_");
        let find = |ty| {
            let named = |name| library_function(&format!("zerun_{name}_{}", suffix(ty)));
            named(name).or_else(|| named(exact))
        };
        if let Some(function) = find(key) {
            return self.call(function, arguments);
        }
        let function = find(Type::F32).filter(|_| key == Type::F16);
        let function = function.ok_or_else(|| unsupported!("OpenCL.std {name} on {key:?}"))?;
        let widened = self.convert_all(arguments, Type::F16, Type::F32);
        let results = self.call(function, &widened)?;
        Ok(self.convert_all(&results, Type::F32, Type::F16))
    }

    /// Converts those values that are of the float type `from`.
    fn convert_all(&mut self, values: &[Value], from: Type, to: Type) -> Vec<Value> {
        let convert = |&x| match self.b.ty(x) == from {
            true => self.b.cast(Cast::FloatResize, to, x),
            false => x,
        };
        values.iter().map(convert).collect()
    }
}

fn unary(op: Std) -> Option<Unary> {
    Some(match op {
        Std::fabs => Unary::FAbs,
        Std::floor => Unary::Floor,
        Std::ceil => Unary::Ceil,
        Std::trunc => Unary::Trunc,
        Std::rint => Unary::Rint,
        Std::sqrt | Std::half_sqrt | Std::native_sqrt => Unary::Sqrt,
        Std::clz => Unary::Clz,
        Std::ctz => Unary::Ctz,
        Std::popcount => Unary::PopCount,
        _ => return None,
    })
}

fn binary(op: Std) -> Option<Binary> {
    Some(match op {
        Std::copysign => Binary::CopySign,
        Std::fmin => Binary::FMin,
        Std::fmax => Binary::FMax,
        Std::s_min => Binary::SMin,
        Std::s_max => Binary::SMax,
        Std::u_min => Binary::UMin,
        Std::u_max => Binary::UMax,
        Std::s_mul_hi => Binary::SMulHi,
        Std::u_mul_hi => Binary::UMulHi,
        _ => return None,
    })
}

fn select_bits(b: &mut Builder<'_>, operands: [Value; 3]) -> Value {
    let ty = b.ty(operands[0]);
    let [x, y, choice] = operands.map(|value| b.reinterpret(ty.as_integer(), value));
    let differences = b.binary(Binary::Xor, x, y);
    let flips = b.binary(Binary::And, differences, choice);
    let result = b.binary(Binary::Xor, x, flips);
    b.reinterpret(ty, result)
}
