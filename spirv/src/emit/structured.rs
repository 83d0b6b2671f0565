//! Branches and loops, whose bodies are written by closures.

use super::opcodes::{Opcode, Predicate};
use super::types::{Reg, Ty};
use super::writer::{LEAVE_LOOP_ALONE, LIKELY, Writer};

/// The condition of a branch, and whether it nearly always holds.
#[derive(Clone, Copy)]
pub enum Condition<'a> {
    Unbiased(&'a Reg),
    Likely(&'a Reg),
}

/// Anything that writes code. Each closure gets it back, to write one side or one round.
pub trait Control: Sized {
    fn writer(&mut self) -> &mut Writer;

    fn if_then(&mut self, condition: Condition<'_>, then: impl FnOnce(&mut Self)) {
        let [inside, after] = [(); 2].map(|()| self.writer().label());
        let (holds, metadata) = condition.parts();
        self.writer().branch(holds, [inside, after], metadata);
        self.writer().start(inside);
        then(self);
        self.writer().enter(after);
    }

    fn if_else(
        &mut self,
        condition: Condition<'_>,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let [yes, no] = [(); 2].map(|()| self.writer().label());
        let (holds, metadata) = condition.parts();
        self.writer().branch(holds, [yes, no], metadata);
        self.writer().start(yes);
        then(self);
        let after = self.writer().label();
        self.writer().jump(after);
        self.writer().start(no);
        otherwise(self);
        self.writer().enter(after);
    }

    /// Runs `seldom` if `usual`, which nearly always holds, does not.
    fn unless(&mut self, usual: &Reg, seldom: impl FnOnce(&mut Self)) {
        self.if_else(Condition::Likely(usual), |_| {}, seldom);
    }

    /// Runs `usual` if `guard` holds, as it nearly always does, or if there is none.
    fn guarded(
        &mut self,
        guard: Option<&Reg>,
        usual: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        match guard {
            Some(guard) => self.if_else(Condition::Likely(guard), usual, otherwise),
            None => usual(self),
        }
    }

    /// A loop that runs at least once. `body` gets the loop's variable, which starts as `first`. It
    /// gives the variable's next value, and whether to go round again.
    fn do_while(&mut self, first: &Reg, body: impl FnOnce(&mut Self, &Reg) -> (Reg, Reg)) {
        let w = self.writer();
        let (slot, head) = (w.slot_with(first), w.label());
        w.enter(head);
        let variable = w.get(&slot);
        let (next, again) = body(self, &variable);
        let w = self.writer();
        w.set(&slot, &next);
        let after = w.label();
        w.branch(&again, [head, after], LEAVE_LOOP_ALONE);
        w.start(after);
    }

    /// Counts from `first`, which must be below `end`.
    fn count(&mut self, first: &Reg, end: &Reg, step: i64, body: impl FnOnce(&mut Self, &Reg)) {
        self.do_while(first, |this, index| {
            body(this, index);
            let next = this.writer().binary_with(Opcode::AddNoWrap, index, step);
            let again = this.writer().compare(Predicate::ULt, &next, end);
            (next, again)
        });
    }

    /// Runs `body` with the index of each set bit of `bits`, which must have one.
    fn for_each_bit(&mut self, bits: &Reg, body: impl FnOnce(&mut Self, &Reg)) {
        self.do_while(bits, |this, left| {
            let zero_is_poison = Ty::BOOL.constant(1);
            let lowest = this.writer().intrinsic("cttz", &[left, &zero_is_poison]);
            body(this, &lowest);
            let w = this.writer();
            let below = w.binary_with(Opcode::Sub, left, 1);
            let rest = w.binary(Opcode::And, left, &below);
            let again = w.compare_with(Predicate::Ne, &rest, 0);
            (rest, again)
        });
    }
}

impl<'a> Condition<'a> {
    fn parts(self) -> (&'a Reg, &'static str) {
        match self {
            Self::Unbiased(holds) => (holds, ""),
            Self::Likely(holds) => (holds, LIKELY),
        }
    }
}
