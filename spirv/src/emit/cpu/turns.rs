//! The entry of a kernel whose work-items may wait for each other. It runs one [`Turn`], and the
//! runtime has the loops over groups, rounds and sub-groups.

use std::mem::offset_of;

use super::Emitter;
use super::workspace::Round;
use crate::emit::opcodes::{Conversion, Opcode, Predicate};
use crate::emit::structured::Control;
use crate::emit::types::{Reg, Ty};
use crate::emit::writer::Slot;
use crate::ir::Input;
use crate::{LaneLayout, Turn, header};

impl Emitter<'_> {
    /// Writes `body` with the inputs and the mask of the turn's sub-group.
    pub(super) fn for_one_turn(&mut self, body: impl FnOnce(&mut Self)) {
        let mut rest = Ty::I64.named("%unit");
        for axis in 0..3 {
            let count = self.header_field(Ty::I32, header::GROUP_COUNT + 4 * axis);
            let id = self.take_digit(&mut rest, &count);
            self.inputs.insert(Input::GroupId(axis), id);
        }
        let id = self.turn_field(Ty::I32, offset_of!(Turn, sub_group));
        let id = self.w.get(&id);
        let wide = self.w.cast(Conversion::ZExt, &id, Ty::I64);
        let first = self
            .w
            .binary_with(Opcode::Mul, &wide, self.target.lanes.into());
        self.inputs.insert(Input::SubGroupId, id);
        match self.target.layout {
            LaneLayout::WholeRows | LaneLayout::Rows => {
                let mut rest = first.clone();
                for axis in 0..3 {
                    let size = self.group_size(axis);
                    let id = self.take_digit(&mut rest, &size);
                    self.inputs.insert(Input::LocalId(axis), id);
                }
            }
            LaneLayout::Packed => self.set_packed_ids(&first),
        }
        let items = self.header_field(Ty::I32, header::GROUP_ITEMS);
        self.set_mask_for(&first, &items);

        let is_first = self.turn_field(Ty::BOOL, offset_of!(Turn, is_first));
        let is_first = self.w.get(&is_first);
        let is_later = self.w.compare_with(Predicate::Ne, &wide, 0);
        self.enter_group(&is_first, &is_later);
        self.state.round = Some(Round {
            is_first,
            any_suspended: self.turn_field(Ty::BOOL, offset_of!(Turn, is_at_barrier)),
        });
        self.with_state(body);
    }

    pub(super) fn pause(&mut self) {
        let patience = self.turn_field(Ty::I32, offset_of!(Turn, patience));
        let left = self.w.get(&patience);
        let left = self.w.binary_with(Opcode::Sub, &left, 1);
        self.w.set(&patience, &left);
        let goes_on = self.w.compare_with(Predicate::Ne, &left, 0);
        // Others may have written anything meanwhile, as far as LLVM knows. So loads stay in the loop.
        self.unless(&goes_on, |e| {
            let pause = e.turn_field(Ty::PTR, offset_of!(Turn, pause));
            let pause = e.w.get(&pause).name;
            e.w.line(format_args!("call void {pause}(ptr %turn) cold nounwind"));
        });
    }

    fn turn_field(&mut self, ty: Ty, offset: usize) -> Slot {
        let address = self.w.offset_by(&Ty::PTR.named("%turn"), offset as i64);
        Slot { ty, address }
    }

    /// The remainder of `number` by `base`. The quotient is left in `number`.
    pub(super) fn take_digit(&mut self, number: &mut Reg, base: &Reg) -> Reg {
        let digit = self.w.binary(Opcode::URem, number, base);
        *number = self.w.binary(Opcode::UDiv, number, base);
        digit
    }
}
