//! The loops around the kernel's body: over groups, rounds between barriers, and sub-groups.

use super::Emitter;
use crate::analysis::Regions;
use crate::emit::access;
use crate::emit::opcodes::{Conversion, Opcode, Predicate};
use crate::emit::structured::Condition::Unbiased;
use crate::emit::structured::Control;
use crate::emit::types::{Element, Reg, Ty};
use crate::emit::writer::Slot;
use crate::ir::{Access, Input, Space};
use crate::{LaneLayout, header};

impl Emitter<'_> {
    /// Writes the loops, with `body` inside and its inputs and mask set.
    pub(super) fn for_each_sub_group(
        &mut self,
        regions: Option<&Regions>,
        body: impl FnMut(&mut Self),
    ) {
        self.inputs.extend([
            (Input::Arguments, Ty::PTR.named("%arguments")),
            (Input::Tables, Ty::PTR.named("@tables")),
            (Input::LocalMemory, Ty::PTR.named("%workspace")),
            (Input::Lane, Ty::I32.constant(0)),
        ]);
        if self.state.takes_turns {
            return self.for_one_turn(body);
        }
        self.for_each_group(|e| match regions {
            Some(regions) => e.for_each_region(regions, body),
            None => e.for_each_round(|e| e.along_group(|e| e.with_state(body))),
        });
    }

    /// The loop over one group's sub-groups.
    pub(super) fn along_group(&mut self, body: impl FnOnce(&mut Self)) {
        let counter = self.w.slot_with(&Ty::I32.constant(0));
        let counted_body = |e: &mut Self| {
            let id = e.w.get(&counter);
            let next = e.w.binary_with(Opcode::AddNoWrap, &id, 1);
            e.w.set(&counter, &next);
            e.inputs.insert(Input::SubGroupId, id);
            body(e);
        };
        match self.target.layout {
            LaneLayout::WholeRows | LaneLayout::Rows => self.along_rows(counted_body),
            LaneLayout::Packed => self.across_rows(counted_body),
        }
    }

    /// A field of the header, as an `i64`.
    pub(super) fn header_field(&mut self, ty: Ty, offset: u32) -> Reg {
        let field = self
            .w
            .offset_by(&self.inputs[&Input::Arguments], offset.into());
        let value = access::load(&mut self.w, Access::new(Space::Constant, 4), ty, &field);
        self.w.cast(Conversion::ZExt, &value, Ty::I64)
    }

    pub(super) fn group_size(&mut self, axis: u32) -> Reg {
        self.header_field(Ty::I32, header::GROUP_SIZE + 4 * axis)
    }

    /// Only the first group's id takes divisions. The others' are counted up from it.
    fn for_each_group(&mut self, body: impl FnOnce(&mut Self)) {
        let (first, end) = (Ty::I64.named("%first"), Ty::I64.named("%end"));
        let any = self.w.compare(Predicate::ULt, &first, &end);
        self.if_then(Unbiased(&any), |e| {
            let mut rest = first.clone();
            let axes = [0, 1, 2].map(|axis| {
                let count = e.header_field(Ty::I32, header::GROUP_COUNT + 4 * axis);
                let id = e.take_digit(&mut rest, &count);
                (e.w.slot_with(&id), count)
            });
            e.count(&first, &end, 1, |e, _| {
                for (axis, (slot, _)) in (0..).zip(&axes) {
                    e.inputs.insert(Input::GroupId(axis), e.w.get(slot));
                }
                body(e);
                e.advance_group_id(&axes);
            });
        });
    }

    /// Adds one to x, and carries. Each axis has the slot of its id, and its number of groups.
    fn advance_group_id(&mut self, axes: &[(Slot, Reg); 3]) {
        let mut carry = Ty::I64.constant(1);
        for (slot, count) in axes {
            let id = self.w.get(slot);
            let next = self.w.binary(Opcode::Add, &id, &carry);
            let wraps = self.w.compare(Predicate::Eq, &next, count);
            let next = self.w.select(&wraps, &Ty::I64.constant(0), &next);
            self.w.set(slot, &next);
            carry = self.w.cast(Conversion::ZExt, &wraps, Ty::I64);
        }
    }

    fn along_rows(&mut self, body: impl FnOnce(&mut Self)) {
        let [width, height, depth] = [0, 1, 2].map(|axis| self.group_size(axis));
        // The last group of a row is short if the launch was regrouped.
        let total = self.header_field(Ty::I64, header::GLOBAL_SIZE);
        let before = self
            .w
            .binary(Opcode::Mul, &self.inputs[&Input::GroupId(0)], &width);
        let left = self.w.binary(Opcode::Sub, &total, &before);
        let width = self.w.intrinsic("umin", &[&width, &left]);

        let (zero, lanes) = (Ty::I64.constant(0), self.target.lanes.into());
        self.count(&zero, &depth, 1, |e, z| {
            e.count(&zero, &height, 1, |e, y| {
                e.count(&zero, &width, lanes, |e, x| {
                    for (axis, id) in (0..).zip([x, y, z]) {
                        e.inputs.insert(Input::LocalId(axis), id.clone());
                    }
                    e.set_mask_for(x, &width);
                    body(e);
                });
            });
        });
    }

    fn across_rows(&mut self, body: impl FnOnce(&mut Self)) {
        let items = self.header_field(Ty::I32, header::GROUP_ITEMS);
        let (zero, lanes) = (Ty::I64.constant(0), self.target.lanes.into());
        self.count(&zero, &items, lanes, |e, first| {
            e.set_packed_ids(first);
            e.set_mask_for(first, &items);
            body(e);
        });
    }

    /// For the lanes that start with the work-item of this index in its group.
    pub(super) fn set_packed_ids(&mut self, first: &Reg) {
        let index = self.w.cast(Conversion::Trunc, first, Ty::I32);
        let index = self.spread(&index, 1);
        let (row, x) = self.divide_by_group_size(&index, 0);
        let (z, y) = self.divide_by_group_size(&row, 1);
        for (axis, id) in (0..).zip([x, y, z]) {
            let id = self
                .w
                .cast(Conversion::ZExt, &id, Ty::I64.times(id.ty.count));
            self.inputs.insert(Input::LocalId(axis), id);
        }
    }

    /// The quotient and remainder. The numbers are so small that floats get them right.
    fn divide_by_group_size(&mut self, index: &Reg, axis: u32) -> (Reg, Reg) {
        let (size, lanes) = (self.group_size(axis), index.ty.count);
        let (w, float) = (&mut self.w, Ty::scalar(Element::Float(32)));
        let size = w.cast(Conversion::Trunc, &size, Ty::I32);
        let divisor = w.cast(Conversion::SiToFp, &size, float);
        let reciprocal = w.binary(Opcode::FDiv, &float.named("1.0"), &divisor);
        let [size, reciprocal, half] =
            [size, reciprocal, float.named("0.5")].map(|x| w.splat(&x, lanes));
        let dividend = w.cast(Conversion::SiToFp, index, float.times(lanes));
        let centred = w.binary(Opcode::FAdd, &dividend, &half);
        let quotient = w.binary(Opcode::FMul, &centred, &reciprocal);
        let quotient = w.cast(Conversion::FpToSi, &quotient, index.ty);
        let multiple = w.binary(Opcode::Mul, &quotient, &size);
        (quotient, w.binary(Opcode::Sub, index, &multiple))
    }

    /// Lets the lanes from `first` up to `end` run.
    pub(super) fn set_mask_for(&mut self, first: &Reg, end: &Reg) {
        if self.target.lanes == 1 || self.target.layout == LaneLayout::WholeRows {
            self.mask = self.full_mask();
            return;
        }
        let lanes = i64::from(self.target.lanes);
        let odd = self.w.binary_with(Opcode::And, end, lanes - 1);
        let last = self.w.binary(Opcode::Sub, end, &odd);
        let beyond = self.w.binary(Opcode::Shl, &Ty::I64.constant(1), &odd);
        let short = self.w.binary_with(Opcode::Sub, &beyond, 1);
        let (short, full) = (
            self.w.cast(Conversion::Trunc, &short, Ty::I32),
            self.full_mask(),
        );
        let is_short = self.w.compare(Predicate::Eq, first, &last);
        self.mask = self.w.select(&is_short, &short, &full);
    }
}
