//! A thread's workspace: the group's local memory, then a state for each sub-group.
//!
//! A state holds the private memory, and what is kept over barriers. Without barriers each
//! sub-group runs to its end before the next starts, so they all use the first state.

use std::collections::BTreeMap;

use super::Emitter;
use super::regions::Schedule;
use crate::analysis::{Cfg, Shapes};
use crate::emit::opcodes::{Conversion, Opcode, Predicate};
use crate::emit::plain::Machine;
use crate::emit::structured::Condition::Likely;
use crate::emit::structured::Control;
use crate::emit::types::{Reg, Ty};
use crate::emit::writer::Slot;
use crate::ir::{End, Function, Input, Op, Space, Type, Value};
use crate::{Interface, header};

pub struct State {
    pub bytes: u64,
    pub suspends: bool,
    /// Whether the code assumes that all lanes go on behind a barrier.
    pub resumes_whole: bool,
    /// Whether any barrier has been written that some lanes may miss.
    pub suspends_in_part: bool,
    /// Whether the runtime calls the kernel for one [`Turn`](crate::Turn) at a time.
    pub takes_turns: bool,
    /// The offset of each slot that is restored.
    slots: BTreeMap<u32, u64>,
    /// The offset of two `i32`: where to go on, and the lanes that do.
    progress: u64,
    pub round: Option<Round>,
    /// Takes the place of `round` if each region has a loop of its own.
    pub schedule: Option<Schedule>,
    /// The slots that are kept once for the group.
    pub shared_slots: BTreeMap<u32, Slot>,
}

/// One pass over the sub-groups, from a barrier to the next.
pub struct Round {
    pub is_first: Reg,
    pub any_suspended: Slot,
}

impl State {
    pub fn new(
        f: &Function,
        cfg: &Cfg,
        shapes: &Shapes,
        lanes: u32,
        interface: &Interface,
        resumes_whole: bool,
    ) -> Self {
        let private_bytes = interface.private_bytes;
        let mut end = private_bytes * u64::from(lanes);
        let mut place = |bytes: u64| {
            let offset = end.next_multiple_of(bytes.min(64));
            end = offset + bytes;
            offset
        };
        let mut slots = BTreeMap::new();
        for value in cfg.instructions(f) {
            if let Op::Restore(slot) = f.op(value) {
                let count = if shapes.of_slot(slot).is_linear() {
                    1
                } else {
                    lanes
                };
                slots
                    .entry(slot)
                    .or_insert_with(|| place(f.ty(value).bytes() * u64::from(count)));
            }
        }
        let progress = place(8);
        let mut ends = cfg.order.iter().map(|&block| &f.blocks[block].end);
        Self {
            bytes: end.next_multiple_of(if private_bytes > 0 { 256 } else { 64 }),
            suspends: interface.waits || ends.any(|end| matches!(end, End::Suspend(_))),
            resumes_whole,
            suspends_in_part: false,
            takes_turns: interface.waits,
            slots,
            progress,
            round: None,
            schedule: None,
            shared_slots: BTreeMap::new(),
        }
    }
}

impl Emitter<'_> {
    /// Repeats `body` until no sub-group stops at a barrier.
    pub(super) fn for_each_round(&mut self, body: impl FnOnce(&mut Self)) {
        let no = Ty::BOOL.constant(0);
        if !self.state.suspends {
            self.enter_group(&Ty::BOOL.constant(1), &no);
            return body(self);
        }
        self.do_while(&Ty::BOOL.constant(1), |e, is_first| {
            let any_suspended = e.w.slot_with(&no);
            e.state.round = Some(Round {
                is_first: is_first.clone(),
                any_suspended: any_suspended.clone(),
            });
            e.enter_group(is_first, &no);
            body(e);
            (no, e.w.get(&any_suspended))
        });
    }

    /// Finds the sub-group's state, and runs `body` unless the sub-group has ended.
    pub(super) fn with_state(&mut self, body: impl FnOnce(&mut Self)) {
        let zero = Ty::I32.constant(0);
        let Some(is_first) = self
            .state
            .round
            .as_ref()
            .map(|round| round.is_first.clone())
        else {
            let first = self.first_state();
            self.inputs
                .extend([(Input::PrivateMemory, first), (Input::ResumePoint, zero)]);
            return body(self);
        };
        self.find_own_state();
        let [point, mask] = self.progress();
        let (saved_point, saved_mask) = (self.w.load(Ty::I32, &point), self.w.load(Ty::I32, &mask));
        self.w.store(&zero, &mask);
        self.inputs.insert(
            Input::ResumePoint,
            self.w.select(&is_first, &zero, &saved_point),
        );
        let mask = self.w.select(&is_first, &self.mask, &saved_mask);
        let alive = self.w.compare_with(Predicate::Ne, &mask, 0);
        if !self.state.resumes_whole {
            self.mask = mask;
        }
        self.if_then(Likely(&alive), body);
    }

    fn first_state(&mut self) -> Reg {
        let offset = self.header_field(Ty::I32, header::STATE_OFFSET);
        self.w.offset(&self.inputs[&Input::LocalMemory], &offset)
    }

    pub(super) fn find_own_state(&mut self) {
        let (first, w) = (self.first_state(), &mut self.w);
        let id = w.cast(Conversion::ZExt, &self.inputs[&Input::SubGroupId], Ty::I64);
        let offset = w.binary_with(Opcode::Mul, &id, self.state.bytes as i64);
        self.inputs
            .insert(Input::PrivateMemory, w.offset(&first, &offset));
    }

    fn in_state(&mut self, offset: u64) -> Reg {
        self.w
            .offset_by(&self.inputs[&Input::PrivateMemory], offset as i64)
    }

    pub(super) fn progress(&mut self) -> [Reg; 2] {
        [0, 4].map(|field| self.in_state(self.state.progress + field))
    }

    pub(super) fn note_progress(&mut self, point: &Reg) {
        self.state.suspends_in_part |= !self.is_whole();
        let [point_field, mask_field] = self.progress();
        self.w.store(point, &point_field);
        self.w.store(&self.mask, &mask_field);
    }

    pub(super) fn note_suspension(&mut self, point: u32) {
        if let Some(schedule) = self.state.schedule.clone() {
            return self.leave_region(&schedule, point);
        }
        self.note_progress(&Ty::I32.constant(point.into()));
        if let Some(round) = &self.state.round {
            self.w.set(&round.any_suspended, &Ty::BOOL.constant(1));
        }
    }

    pub(super) fn save(&mut self, slot: u32, value: Value) {
        if let Some(shared) = self.state.shared_slots.get(&slot).cloned() {
            let reg = self.scalar(value);
            self.w.set(&shared, &reg);
        } else if let Some(&offset) = self.state.slots.get(&slot) {
            let reg = self.shaped(value, self.shapes.of_slot(slot));
            let stored = Ty::from(self.f.ty(value).max(Type::I8)).times(reg.ty.count);
            let (reg, place) = (
                self.w.cast(Conversion::SExt, &reg, stored),
                self.in_state(offset),
            );
            self.w.store(&reg, &place);
        }
    }

    pub(super) fn restore(&mut self, slot: u32, value: Value) -> Reg {
        if let Some(reg) = self
            .state
            .schedule
            .as_ref()
            .and_then(|it| it.restored.get(&slot))
        {
            return reg.clone();
        }
        let (ty, shape) = (self.f.ty(value), self.shapes.of_slot(slot));
        let (held, stored) = (self.holder(ty, shape), self.holder(ty.max(Type::I8), shape));
        let place = self.in_state(self.state.slots[&slot]);
        let reg = self.w.load(stored, &place);
        self.w.cast(Conversion::Trunc, &reg, held)
    }

    pub(super) fn points_into(&mut self, value: Value, space: Space) -> Reg {
        let pointer = self.shaped(self.f.args(value)[0], self.shapes.of(value));
        let lanes = pointer.ty.count;
        let local_bytes = self.header_field(Ty::I32, header::STATE_OFFSET);
        let (start, bytes) = match space {
            Space::Local => (Input::LocalMemory, local_bytes),
            _ => (
                Input::PrivateMemory,
                Ty::I64.constant(self.state.bytes as i64),
            ),
        };
        let start = self
            .w
            .cast(Conversion::PtrToInt, &self.inputs[&start], Ty::I64);
        let [start, bytes] = [start, bytes].map(|x| {
            if lanes > 1 {
                self.w.splat(&x, lanes)
            } else {
                x
            }
        });
        let address = self.w.cast(Conversion::PtrToInt, &pointer, start.ty);
        let distance = self.w.binary(Opcode::Sub, &address, &start);
        self.w.compare(Predicate::ULt, &distance, &bytes)
    }
}
