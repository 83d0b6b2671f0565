//! The loops around the kernel's body: over groups, rounds between barriers, and sub-groups.

use super::Emitter;
use crate::LaneLayout;
use crate::emit::access;
use crate::emit::types::{Element, Reg, Ty};
use crate::interface::header;
use crate::ir::{Access, Input, Space};

impl Emitter<'_> {
    /// Writes the loops, with `body` inside and its inputs and mask set.
    pub(super) fn for_each_sub_group(&mut self, body: impl FnOnce(&mut Self)) {
        self.inputs.extend([
            (Input::Arguments, Ty::PTR.named("%arguments")),
            (Input::Tables, Ty::PTR.named("@tables")),
            (Input::LocalMemory, Ty::PTR.named("%workspace")),
            (Input::Lane, Ty::I32.constant(0)),
        ]);
        self.for_each_group(|e| {
            e.for_each_round(|e| {
                let counter = e.w.slot_with(&Ty::I32.constant(0));
                let counted_body = |e: &mut Self| {
                    let id = e.w.get(&counter);
                    let next = e.w.binary_with("add", &id, 1);
                    e.w.set(&counter, &next);
                    e.inputs.insert(Input::SubGroupId, id);
                    e.with_state(body);
                };
                match e.target.layout {
                    LaneLayout::Rows => e.along_rows(counted_body),
                    LaneLayout::Packed => e.across_rows(counted_body),
                }
            });
        });
    }

    /// A field of the header, as an `i64`.
    pub(super) fn header_field(&mut self, ty: Ty, offset: u32) -> Reg {
        let field = self
            .w
            .offset_by(&self.inputs[&Input::Arguments], offset.into());
        let value = access::load(&mut self.w, Access::new(Space::Constant, 4), ty, &field);
        self.w.cast("zext", &value, Ty::I64)
    }

    fn group_size(&mut self, axis: u32) -> Reg {
        self.header_field(Ty::I32, header::GROUP_SIZE + 4 * axis)
    }

    /// Divides once, and then counts x, y and z up like an odometer.
    fn for_each_group(&mut self, body: impl FnOnce(&mut Self)) {
        let (first, end) = (Ty::I64.named("%first"), Ty::I64.named("%end"));
        let any = self.w.compare("icmp ult", &first, &end);
        let done = self.w.when(&any);
        let mut rest = first.clone();
        let wheels = [0, 1, 2].map(|axis| {
            let count = self.header_field(Ty::I32, header::GROUP_COUNT + 4 * axis);
            let id = self.w.binary("urem", &rest, &count);
            rest = self.w.binary("udiv", &rest, &count);
            (self.w.slot_with(&id), count)
        });
        let unit = self.w.begin_loop(&first);
        for (axis, (slot, _)) in (0..).zip(&wheels) {
            self.inputs.insert(Input::GroupId(axis), self.w.get(slot));
        }
        body(self);
        let mut carry = Ty::I64.constant(1);
        for (slot, count) in &wheels {
            let id = self.w.get(slot);
            let next = self.w.binary("add", &id, &carry);
            let wraps = self.w.compare("icmp eq", &next, count);
            let next = self.w.select(&wraps, &Ty::I64.constant(0), &next);
            self.w.set(slot, &next);
            carry = self.w.cast("zext", &wraps, Ty::I64);
        }
        self.w.repeat_below(unit, 1, &end);
        self.w.enter(done);
    }

    fn along_rows(&mut self, body: impl FnOnce(&mut Self)) {
        let [width, height, depth] = [0, 1, 2].map(|axis| self.group_size(axis));
        // The last group of a row is short if the launch was regrouped.
        let total = self.header_field(Ty::I64, header::GLOBAL_SIZE);
        let before = self
            .w
            .binary("mul", &self.inputs[&Input::GroupId(0)], &width);
        let left = self.w.binary("sub", &total, &before);
        let width = self.w.intrinsic("umin", &[&width, &left]);

        let [z, y, x] = [2, 1, 0].map(|axis| {
            let counter = self.w.begin_loop(&Ty::I64.constant(0));
            self.inputs
                .insert(Input::LocalId(axis), counter.index.clone());
            counter
        });
        self.set_mask_for(&x.index, &width);
        body(self);
        self.w.repeat_below(x, self.target.lanes.into(), &width);
        self.w.repeat_below(y, 1, &height);
        self.w.repeat_below(z, 1, &depth);
    }

    fn across_rows(&mut self, body: impl FnOnce(&mut Self)) {
        let items = self.header_field(Ty::I32, header::GROUP_ITEMS);
        let first = self.w.begin_loop(&Ty::I64.constant(0));
        let index = self.w.cast("trunc", &first.index, Ty::I32);
        let index = self.spread(&index, 1);
        let (row, x) = self.divide_by_group_size(&index, 0);
        let (z, y) = self.divide_by_group_size(&row, 1);
        for (axis, id) in (0..).zip([x, y, z]) {
            let id = self.w.cast("zext", &id, Ty::I64.times(id.ty.count));
            self.inputs.insert(Input::LocalId(axis), id);
        }
        self.set_mask_for(&first.index, &items);
        body(self);
        self.w.repeat_below(first, self.target.lanes.into(), &items);
    }

    /// The quotient and remainder. The numbers are so small that floats get them right.
    fn divide_by_group_size(&mut self, index: &Reg, axis: u32) -> (Reg, Reg) {
        let (size, lanes) = (self.group_size(axis), index.ty.count);
        let (w, float) = (&mut self.w, Ty::scalar(Element::Float(32)));
        let size = w.cast("trunc", &size, Ty::I32);
        let divisor = w.cast("sitofp", &size, float);
        let reciprocal = w.binary("fdiv", &float.named("1.0"), &divisor);
        let [size, reciprocal, half] =
            [size, reciprocal, float.named("0.5")].map(|x| w.splat(&x, lanes));
        let dividend = w.cast("sitofp", index, float.times(lanes));
        let centred = w.binary("fadd", &dividend, &half);
        let quotient = w.binary("fmul", &centred, &reciprocal);
        let quotient = w.cast("fptosi", &quotient, index.ty);
        let multiple = w.binary("mul", &quotient, &size);
        (quotient, w.binary("sub", index, &multiple))
    }

    /// Lets the lanes from `first` up to `end` run.
    fn set_mask_for(&mut self, first: &Reg, end: &Reg) {
        if self.target.lanes == 1 {
            return;
        }
        let lanes = i64::from(self.target.lanes);
        let odd = self.w.binary_with("and", end, lanes - 1);
        let last = self.w.binary("sub", end, &odd);
        let beyond = self.w.binary("shl", &Ty::I64.constant(1), &odd);
        let short = self.w.binary_with("sub", &beyond, 1);
        let (short, full) = (self.w.cast("trunc", &short, Ty::I32), self.full_mask());
        let is_short = self.w.compare("icmp eq", first, &last);
        self.mask = self.w.select(&is_short, &short, &full);
    }
}
