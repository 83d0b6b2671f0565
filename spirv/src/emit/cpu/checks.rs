//! How a checked kernel reports what it finds, and counts the work-items at each barrier.

use super::Emitter;
use crate::checking::{Finding, Site};
use crate::emit::opcodes::{Conversion, Opcode, Predicate};
use crate::emit::plain::Machine;
use crate::emit::structured::Condition::Unbiased;
use crate::emit::structured::Control;
use crate::emit::types::{Reg, Ty};
use crate::emit::writer::Slot;
use crate::header;
use crate::ir::{Input, Value};

/// Who has reached the first barrier that was met in this round.
#[derive(Clone)]
pub struct Tally {
    pub arrived: Slot,
    /// The barrier's instruction in the low half, and its line in the high half.
    pub barrier: Slot,
}

impl Emitter<'_> {
    /// Reports each running lane in which the first operand holds, with the other operands.
    pub(super) fn report(&mut self, site: Site, operands: &[Value]) {
        let failing = self.lanes_where(operands[0]);
        let failing = self.w.freeze(&failing);
        let is_fine = self.w.compare_with(Predicate::Eq, &failing, 0);
        self.unless(&is_fine, |e| {
            e.for_each_bit(&failing, |e, lane| {
                e.report_lane(site, &operands[1..], lane)
            });
        });
    }

    fn report_lane(&mut self, site: Site, details: &[Value], lane: &Reg) {
        let mut words = Vec::new();
        for axis in 0..3 {
            let id = self.inputs[&Input::LocalId(axis)].clone();
            words.push(self.in_lane(&id, (axis == 0).into(), lane));
        }
        for &operand in details {
            let (held, stride) = (self.scalar(operand), self.shapes.of(operand).stride());
            words.push(self.in_lane(&held, stride.unwrap_or(0), lane));
        }
        self.call_checker(Ty::I64.constant(site.bits() as i64), words);
    }

    /// One lane of an `i64` that is held as a vector, or as the first of a linear run.
    fn in_lane(&mut self, held: &Reg, stride: i64, lane: &Reg) -> Reg {
        if held.ty.count > 1 {
            return self.w.extract(held, lane);
        }
        let lane = self.w.cast(Conversion::ZExt, lane, Ty::I64);
        let distance = self.w.binary_with(Opcode::Mul, &lane, stride);
        self.w.binary(Opcode::Add, held, &distance)
    }

    /// `rest` is what follows the group's id in a [`Finding`].
    fn call_checker(&mut self, site: Reg, rest: Vec<Reg>) {
        let make = || self.w.alloca(format_args!("[{} x i64]", Finding::WORDS), 8);
        let finding = self.finding.get_or_insert_with(make).clone();
        let group_id = [0, 1, 2].map(|axis| self.inputs[&Input::GroupId(axis)].clone());
        for (index, word) in (0..).zip([site].into_iter().chain(group_id).chain(rest)) {
            let place = self.w.offset_by(&finding, 8 * index);
            self.w.store(&word, &place);
        }
        let field = self
            .w
            .offset_by(&self.inputs[&Input::Arguments], header::CHECKER.into());
        let checker = self.w.load(Ty::PTR, &field);
        let report = self.w.load(Ty::PTR, &checker).name;
        self.w.line(format_args!(
            "call void {report}({checker}, {finding}) cold nounwind"
        ));
    }

    /// Runs one round, and reports if some but not all of the group wait at one barrier after it.
    pub(super) fn tally_round(&mut self, round: impl FnOnce(&mut Self)) {
        if !self.f.checked {
            return round(self);
        }
        let zero = Ty::I64.constant(0);
        let tally = Tally {
            arrived: self.w.slot_with(&zero),
            barrier: self.w.slot_with(&zero),
        };
        self.tally = Some(tally.clone());
        round(self);
        let (arrived, barrier) = (self.w.get(&tally.arrived), self.w.get(&tally.barrier));
        let items = self.header_field(Ty::I32, header::GROUP_ITEMS);
        let part = self.w.binary(Opcode::URem, &arrived, &items);
        let is_partial = self.w.compare_with(Predicate::Ne, &part, 0);
        self.if_then(Unbiased(&is_partial), |e| {
            let site = e.w.binary_with(Opcode::And, &barrier, -1 << 32);
            // A local id of zeros, and then the details.
            let mut rest = vec![zero; 7];
            rest[3] = arrived;
            e.call_checker(site, rest);
        });
    }

    /// Counts the running lanes, unless others are waiting at another barrier.
    pub(super) fn arrive(&mut self, value: Value, line: u32) {
        let Some(tally) = self.tally.clone() else {
            return;
        };
        let ours = Ty::I64.constant(i64::from(line) << 32 | i64::from(value.0));
        let (arrived, barrier) = (self.w.get(&tally.arrived), self.w.get(&tally.barrier));
        let is_first = self.w.compare_with(Predicate::Eq, &arrived, 0);
        let barrier = self.w.select(&is_first, &ours, &barrier);
        let is_same = self.w.compare(Predicate::Eq, &barrier, &ours);
        let mask = self.w.cast(Conversion::ZExt, &self.mask, Ty::I64);
        let lanes = self.w.intrinsic("ctpop", &[&mask]);
        let more = self.w.binary(Opcode::Add, &arrived, &lanes);
        let arrived = self.w.select(&is_same, &more, &arrived);
        self.w.set(&tally.arrived, &arrived);
        self.w.set(&tally.barrier, &barrier);
    }
}
