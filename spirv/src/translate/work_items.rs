//! The built-in variables, from the few ids that a target provides and the launch's header.

use spirv::BuiltIn;

use super::Translator;
use crate::error::{Result, unsupported};
use crate::ir::{Access, Binary, Cast, Input, NoWrap, Space, Type, Value};
use crate::read::Id;
use crate::{Target, header};

impl Translator<'_, '_> {
    /// The address of a private copy of the variable, which later passes dissolve.
    pub(super) fn builtin_variable(&mut self, number: u32, ty: Id) -> Result<Value> {
        let builtin = BuiltIn::from_u32(number);
        let builtin = builtin.ok_or_else(|| unsupported!("the built-in variable {number}"))?;
        let (element, count) = self.components(ty)?;
        let mut values = Vec::new();
        for axis in 0..count as u32 {
            let value = self.builtin(builtin, axis.min(2))?;
            values.push(self.b.resize(Cast::ZExt, element, value));
        }
        let info = self.unit().ty(ty)?;
        let address = self.alloca(info.bytes, info.align)?;
        self.b
            .store(Access::new(Space::Private, info.align), address, &values);
        Ok(address)
    }

    pub(super) fn builtin(&mut self, builtin: BuiltIn, axis: u32) -> Result<Value> {
        use BuiltIn::*;
        self.interface.uses_groups |= !matches!(
            builtin,
            GlobalInvocationId | GlobalLinearId | GlobalSize | GlobalOffset | WorkDim
        );
        Ok(match builtin {
            WorkDim => self.b.argument(Type::I32, header::DIMENSIONS),
            GlobalSize => self.global_size(axis),
            GlobalOffset if self.has_small_ids() => self.b.bits(Type::I64, 0),
            GlobalOffset => self.along(axis, Type::I64, header::GLOBAL_OFFSET),
            NumWorkgroups => self.b.argument(Type::I32, header::GROUP_COUNT + 4 * axis),
            WorkgroupSize | EnqueuedWorkgroupSize => self.group_size(axis),
            WorkgroupId => self.b.input(Input::GroupId(axis)),
            LocalInvocationId => self.local_id(axis),
            LocalInvocationIndex => self.local_index(),
            GlobalInvocationId => {
                let (id, offset) = (self.id_from_zero(axis), self.builtin(GlobalOffset, axis)?);
                self.b.binary(Binary::Add, id, offset)
            }
            GlobalLinearId => self.linear(Self::id_from_zero, Self::global_size),
            SubgroupMaxSize => self.lanes(),
            SubgroupSize => self.sub_group_size(),
            NumSubgroups | NumEnqueuedSubgroups => self.sub_group_count(),
            SubgroupId => self.b.input(Input::SubGroupId),
            SubgroupLocalInvocationId => self.b.input(Input::Lane),
            SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
                match axis {
                    0 => self.lane_mask(builtin),
                    _ => self.b.bits(Type::I32, 0),
                }
            }
            _ => return Err(unsupported!("the built-in variable {builtin:?}")),
        })
    }

    fn lane_mask(&mut self, builtin: BuiltIn) -> Value {
        let (lane, members) = (self.b.input(Input::Lane), self.members());
        let pattern = match builtin {
            BuiltIn::SubgroupEqMask => 1,
            BuiltIn::SubgroupGeMask | BuiltIn::SubgroupLtMask => u64::MAX,
            _ => u64::MAX << 1,
        };
        let pattern = self.b.bits(Type::I32, pattern);
        let mut mask = self.b.binary(Binary::Shl, pattern, lane);
        if matches!(builtin, BuiltIn::SubgroupLtMask | BuiltIn::SubgroupLeMask) {
            mask = self.b.not(mask);
        }
        self.b.binary(Binary::And, mask, members)
    }

    fn global_size(&mut self, axis: u32) -> Value {
        self.along(axis, Type::I64, header::GLOBAL_SIZE)
    }

    /// One of the three numbers at `field` of the header. Clearing the bits that are known to be
    /// zero changes nothing, but shows later passes that they are.
    fn along(&mut self, axis: u32, ty: Type, field: u32) -> Value {
        let number = self.b.argument(ty, field + ty.bytes() as u32 * axis);
        match self.target {
            Some(Target::Cpu(cpu)) if axis == 0 => {
                let multiples = u64::from(cpu.row_multiple()).wrapping_neg();
                self.b.binary_with(Binary::And, number, multiples)
            }
            _ => number,
        }
    }

    pub(super) fn group_size(&mut self, axis: u32) -> Value {
        let size = self.along(axis, Type::I32, header::GROUP_SIZE);
        self.b.cast(Cast::ZExt, Type::I64, size)
    }

    fn local_id(&mut self, axis: u32) -> Value {
        self.b.input(Input::LocalId(axis))
    }

    fn id_from_zero(&mut self, axis: u32) -> Value {
        let (group, size) = (self.b.input(Input::GroupId(axis)), self.group_size(axis));
        let local = self.local_id(axis);
        if !self.has_small_ids() {
            let first = self.b.binary(Binary::Mul, group, size);
            return self.b.binary(Binary::Add, first, local);
        }
        let (b, signed, unsigned) = (&mut self.b, true, true);
        let [group, size, local] = [group, size, local].map(|x| b.resize(Cast::ZExt, Type::I32, x));
        let first = b.binary_without_wrap(Binary::Mul, [group, size], NoWrap { signed, unsigned });
        let id = b.binary_without_wrap(Binary::Add, [first, local], NoWrap { signed, unsigned });
        b.cast(Cast::ZExt, Type::I64, id)
    }

    fn has_small_ids(&self) -> bool {
        matches!(self.target, Some(Target::Ptx(ptx)) if ptx.has_small_ids)
    }

    pub(super) fn local_index(&mut self) -> Value {
        self.linear(Self::local_id, Self::group_size)
    }

    /// Counts along x, then y, then z.
    pub(super) fn linear(
        &mut self,
        id: impl Fn(&mut Self, u32) -> Value,
        size: fn(&mut Self, u32) -> Value,
    ) -> Value {
        let mut index = id(self, 2);
        for axis in [1, 0] {
            let (id, size) = (id(self, axis), size(self, axis));
            let before = self.b.binary(Binary::Mul, index, size);
            index = self.b.binary(Binary::Add, before, id);
        }
        index
    }

    pub(super) fn work_items_in_group(&mut self) -> Value {
        self.b.argument(Type::I32, header::GROUP_ITEMS)
    }

    pub(super) fn lanes(&mut self) -> Value {
        self.b.bits(Type::I32, self.interface.sub_group_size.into())
    }

    pub(super) fn sub_group_count(&mut self) -> Value {
        let lanes = u64::from(self.interface.sub_group_size);
        let items = self.work_items_in_group();
        let padded = self.b.binary_with(Binary::Add, items, lanes - 1);
        self.b
            .binary_with(Binary::LShr, padded, lanes.ilog2().into())
    }

    /// A group's last sub-group may be short.
    pub(super) fn sub_group_size(&mut self) -> Value {
        self.interface.uses_groups = true;
        self.interface.counts_lanes = true;
        if self.target.is_some_and(Target::is_whole) {
            return self.lanes();
        }
        let (id, lanes) = (self.b.input(Input::SubGroupId), self.lanes());
        let (before, items) = (
            self.b.binary(Binary::Mul, id, lanes),
            self.work_items_in_group(),
        );
        let left = self.b.binary(Binary::Sub, items, before);
        self.b.binary(Binary::UMin, left, lanes)
    }

    /// A bit for each lane of the sub-group.
    pub(super) fn members(&mut self) -> Value {
        let size = self.sub_group_size();
        let [all, width] = [u64::MAX, 32].map(|bits| self.b.bits(Type::I32, bits));
        let missing = self.b.binary(Binary::Sub, width, size);
        self.b.binary(Binary::LShr, all, missing)
    }
}
