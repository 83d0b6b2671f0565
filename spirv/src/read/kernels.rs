//! Reflects the entry points: their parameters and what they require of a launch.

use spirv::{Decoration, ExecutionMode, FunctionParameterAttribute, Op, StorageClass};

use super::{Id, Kind, Program, Unit, support};
use crate::error::{Result, check_limit, malformed};
use crate::header;
use crate::reflect::{Kernel, Parameter, ParameterKind};

const MAX_ARGUMENT_BYTES: u64 = 1 << 16;

impl Program {
    pub(super) fn reflect_kernels(&mut self) -> Result<()> {
        let sub_group_users = self.sub_group_users();
        for (number, unit) in self.units.iter().enumerate() {
            for (function, name) in &unit.entry_points {
                let kernel = unit.reflect_kernel(*function, name);
                self.kernels.push(Kernel {
                    module: number,
                    uses_sub_groups: sub_group_users.contains(&(number, *function)),
                    ..kernel.map_err(|error| error.in_kernel(name))?
                });
                self.entries.push((number, *function));
            }
        }
        Ok(())
    }
}

impl Unit {
    fn reflect_kernel(&self, function: Id, name: &str) -> Result<Kernel> {
        let mut kernel = Kernel {
            name: name.into(),
            module: 0,
            parameters: Vec::new(),
            required_group_size: None,
            group_size_hint: None,
            required_sub_group_size: None,
            uses_sub_groups: false,
        };
        let mut end = u64::from(header::BYTES);
        for &(ty, id) in &self.function(function)?.parameters {
            let (kind, align) = self.parameter_kind(ty, id)?;
            let offset = end.next_multiple_of(align.min(16));
            end = offset + u64::from(kind.packed_bytes());
            check_limit("the bytes of a kernel's arguments", end, MAX_ARGUMENT_BYTES)?;
            let offset = offset as u32;
            kernel.parameters.push(Parameter { kind, offset });
        }
        for &at in self.execution_modes.get(&function).into_iter().flatten() {
            let mode = self.instruction(at)?;
            let size = |axis: usize| match mode.op() {
                Op::ExecutionModeId => Ok(self.literal(mode.id(2 + axis)?)? as u32),
                _ => mode.word(2 + axis),
            };
            match ExecutionMode::from_u32(mode.word(1)?) {
                Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) => {
                    kernel.required_group_size = Some([size(0)?, size(1)?, size(2)?]);
                }
                Some(ExecutionMode::LocalSizeHint | ExecutionMode::LocalSizeHintId) => {
                    kernel.group_size_hint = Some([size(0)?, size(1)?, size(2)?]);
                }
                Some(ExecutionMode::SubgroupSize) => {
                    kernel.required_sub_group_size = Some(size(0)?);
                }
                // `check_execution_modes` accepts or refuses the others.
                _ => {}
            }
        }
        Ok(kernel)
    }

    pub fn check_execution_modes(&self, function: Id) -> Result<()> {
        for &at in self.execution_modes.get(&function).into_iter().flatten() {
            support::check_execution_mode(self.instruction(at)?.word(1)?)?;
        }
        Ok(())
    }

    /// What a parameter takes, and its alignment.
    fn parameter_kind(&self, ty: Id, id: Id) -> Result<(ParameterKind, u64)> {
        let by_value = |ty| {
            let info = self.ty(ty)?;
            check_limit("the bytes of a parameter", info.bytes, MAX_ARGUMENT_BYTES)?;
            Ok((
                ParameterKind::Value(info.bytes as u32),
                self.alignment(id, info)?,
            ))
        };
        match self.ty(ty)?.kind {
            Kind::Pointer(_, pointee) if self.is_by_value(id) => by_value(pointee),
            Kind::Pointer(StorageClass::Workgroup, _) => Ok((ParameterKind::Local, 4)),
            Kind::Pointer(..) => Ok((ParameterKind::Pointer, 8)),
            Kind::Image { .. } => Ok((ParameterKind::Image, 16)),
            Kind::Sampler => Ok((ParameterKind::Sampler, 4)),
            Kind::Void => Err(malformed!("parameter {id} has no type")),
            _ => by_value(ty),
        }
    }

    /// Whether a pointer parameter stands for a copy of what it points to.
    pub fn is_by_value(&self, parameter: Id) -> bool {
        self.has_attribute(parameter, FunctionParameterAttribute::ByVal)
    }

    /// Whether a pointer parameter is declared `restrict`.
    pub fn is_restricted(&self, parameter: Id) -> bool {
        self.has_attribute(parameter, FunctionParameterAttribute::NoAlias)
            || self.decoration(parameter, Decoration::Restrict).is_some()
    }

    fn has_attribute(&self, parameter: Id, attribute: FunctionParameterAttribute) -> bool {
        let mut attributes = self.decorations(parameter, Decoration::FuncParamAttr as u32);
        attributes.any(|a| a.operands == [attribute as u32])
    }
}
