//! A loop over the sub-groups for each region between barriers.
//!
//! If the group is in step, a sub-group keeps no note of where it is, and what is the same for all
//! is kept once. Otherwise each notes its next point, and a round runs the regions that any noted.

use std::collections::BTreeMap;

use super::Emitter;
use crate::analysis::{Region, Regions};
use crate::emit::opcodes::{Opcode, Predicate};
use crate::emit::structured::Condition::{Likely, Unbiased};
use crate::emit::structured::Control;
use crate::emit::types::{Reg, Ty};
use crate::emit::writer::Slot;
use crate::ir::Input;

/// Added to the points that are noted in every other round, so that no sub-group runs twice in one.
const ODD_ROUND: i64 = 1 << 16;

/// The region that is being written.
#[derive(Clone)]
pub struct Schedule {
    pub point: u32,
    /// A bit for each point that sub-groups wait at.
    waiting: Slot,
    /// What this round adds to the points that it notes. None if the group is in step.
    mark: Option<Reg>,
    /// The shared slots, as they were when the region began.
    pub restored: BTreeMap<u32, Reg>,
}

impl Emitter<'_> {
    pub(super) fn for_each_region(&mut self, regions: &Regions, mut body: impl FnMut(&mut Self)) {
        for (&slot, &ty) in regions.all.iter().flat_map(|region| &region.shared_slots) {
            let shared = self.state.shared_slots.entry(slot);
            shared.or_insert_with(|| self.w.slot(ty.into()));
        }
        let none = Ty::I64.constant(0);
        let waiting = self.w.slot_with(&none);
        let mut run = |e: &mut Self, region: &Region, mark: &Reg| {
            let restore = |&slot: &u32| (slot, e.w.get(&e.state.shared_slots[&slot]));
            e.state.schedule = Some(Schedule {
                point: region.point,
                waiting: waiting.clone(),
                mark: (!regions.are_in_step).then(|| mark.clone()),
                restored: region.shared_slots.keys().map(restore).collect(),
            });
            e.along_group(|e| e.in_region(&mut body));
        };
        run(self, &regions.all[0], &Ty::I32.constant(0));
        self.do_while(&Ty::I32.constant(ODD_ROUND), |e, mark| {
            let at_start = e.w.get(&waiting);
            if !regions.are_in_step {
                e.w.set(&waiting, &none);
            }
            for region in &regions.all[1..] {
                // A group that is in step need not wait for the next round.
                let due = match regions.are_in_step {
                    true => e.w.get(&waiting),
                    false => at_start.clone(),
                };
                let own = e.w.binary_with(Opcode::And, &due, 1 << region.point);
                let is_due = e.w.compare_with(Predicate::Ne, &own, 0);
                e.if_then(Unbiased(&is_due), |e| {
                    if regions.are_in_step {
                        e.w.set(&waiting, &none);
                    }
                    run(e, region, mark);
                });
            }
            let left = e.w.get(&waiting);
            let again = e.w.compare_with(Predicate::Ne, &left, 0);
            (e.w.binary_with(Opcode::Xor, mark, ODD_ROUND), again)
        });
    }

    /// Runs `body` if the sub-group waits at the region's point.
    fn in_region(&mut self, body: impl FnOnce(&mut Self)) {
        let Schedule { point, mark, .. } = self.state.schedule.clone().expect("it is in a region");
        self.find_own_state();
        self.inputs
            .insert(Input::ResumePoint, Ty::I32.constant(point.into()));
        let Some(mark) = mark else {
            return body(self);
        };
        let [point_field, mask_field] = self.progress();
        let nowhere = Ty::I32.constant(0);
        if point == 0 {
            self.w.store(&nowhere, &point_field);
            return body(self);
        }
        let expected = self
            .w
            .binary_with(Opcode::Xor, &mark, ODD_ROUND | i64::from(point));
        let noted = self.w.load(Ty::I32, &point_field);
        let is_here = self.w.compare(Predicate::Eq, &noted, &expected);
        self.if_then(Likely(&is_here), |e| {
            e.w.store(&nowhere, &point_field);
            if !e.state.resumes_whole {
                e.mask = e.w.load(Ty::I32, &mask_field);
            }
            body(e);
        });
    }

    pub(super) fn leave_region(&mut self, schedule: &Schedule, next: u32) {
        let mut waiting = Ty::I64.constant(1 << next);
        if let Some(mark) = &schedule.mark {
            let noted = self.w.binary_with(Opcode::Or, mark, next.into());
            self.note_progress(&noted);
            let others = self.w.get(&schedule.waiting);
            waiting = self.w.binary(Opcode::Or, &waiting, &others);
        }
        self.w.set(&schedule.waiting, &waiting);
    }
}
