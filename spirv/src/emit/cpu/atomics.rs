//! Atomics: lane by lane, or once for the whole vector if the lanes update one address.

use super::Emitter;
use crate::emit::access;
use crate::emit::opcodes::{Ordering, Predicate};
use crate::emit::plain::Machine;
use crate::emit::structured::Control;
use crate::emit::types::{Reg, Ty};
use crate::ir::{Atomic, AtomicKind, Binary, Op, Scope, Space, Value};

impl Emitter<'_> {
    pub(super) fn atomic(&mut self, value: Value, atomic: Atomic) -> Reg {
        let (pointer, operands) = (self.f.args(value)[0], &self.f.args(value)[1..]);
        let ty = Ty::from(self.f.ty(value));
        if self.shapes.is_uniform(value) {
            let operands: Vec<_> = operands.iter().map(|&x| self.scalar(x)).collect();
            let pointer = self.scalar(pointer);
            return self.one_atomic(atomic, ty, &pointer, &operands);
        }
        if let AtomicKind::Update(op) = atomic.kind
            && !op.is_float()
            && !self.used[value]
            && self.shapes.is_uniform(pointer)
        {
            let (total, pointer) = (self.reduce(op, operands[0]), self.scalar(pointer));
            return self.one_atomic(atomic, ty, &pointer, &[total]);
        }
        let is_shared = !matches!(atomic.space, Space::Local | Space::Private);
        let is_joint = is_shared
            && self.shapes.is_uniform(pointer)
            && matches!(atomic.kind, AtomicKind::Update(_));
        if !is_joint {
            self.remark(value, "atomic, lane by lane".into());
        }
        let spill = |&operand| {
            let lanes = self.vector(operand);
            self.spill(&[lanes])
        };
        let operands: Vec<_> = operands.iter().map(spill).collect();
        let (results, at) = (self.w.slot(self.all_lanes(ty)), self.scattered(pointer));
        let each_lane = |e: &mut Self, atomic, stand_in: Option<&Reg>| {
            e.for_each_running_lane(&at, |e, lane, address| {
                let own = Vec::from_iter(operands.iter().map(|all| e.load_lane(all, lane, ty)));
                let old = e.one_atomic(atomic, ty, stand_in.unwrap_or(address), &own);
                e.set_lane(&results, lane, &old);
            });
        };
        if is_joint {
            let (pointer, space) = (self.scalar(pointer), Space::Private);
            self.exchange_until_done(atomic, ty, &pointer, |e, copy| {
                each_lane(e, Atomic { space, ..atomic }, Some(copy));
            });
        } else {
            each_lane(self, atomic, None);
        }
        self.w.get(&results)
    }

    /// Lets `update` change a copy of the word, and swaps that in unless another thread came first.
    /// The lanes' updates still happen one after the other, so sums of floats round as they would.
    fn exchange_until_done(
        &mut self,
        atomic: Atomic,
        ty: Ty,
        pointer: &Reg,
        update: impl FnOnce(&mut Self, &Reg),
    ) {
        let word = Ty::integer(ty.element_bits());
        let first = access::atomic(
            &mut self.w,
            AtomicKind::Load,
            Ordering::Relaxed,
            word,
            pointer,
            &[],
        );
        self.do_while(&first, |e, expected| {
            let copy = e.w.slot_with(expected);
            update(e, &copy.address);
            let (operands, kind) = (
                [expected.clone(), e.w.get(&copy)],
                AtomicKind::CompareExchange,
            );
            let found = e.one_atomic(Atomic { kind, ..atomic }, word, pointer, &operands);
            let has_changed = e.w.compare(Predicate::Ne, &found, expected);
            (found, has_changed)
        });
    }

    /// The running lanes' operands, combined into one.
    fn reduce(&mut self, op: Binary, operand: Value) -> Reg {
        let op = if op == Binary::Sub { Binary::Add } else { op };
        let (ty, lanes, running) = (self.f.ty(operand), self.vector(operand), self.running());
        let identity = Reg::literal(Op::Const(op.identity(ty)), ty).expect("it is a constant");
        let identity = self.w.splat(&identity, self.target.lanes);
        let terms = self.w.select(&running, &lanes, &identity);
        let name = format!(
            "llvm.vector.reduce.{}.{}",
            reduction(op),
            terms.ty.mangled()
        );
        self.w.call(ty.into(), &name, &[&terms])
    }

    fn one_atomic(&mut self, atomic: Atomic, ty: Ty, pointer: &Reg, operands: &[Reg]) -> Reg {
        if matches!(atomic.space, Space::Local | Space::Private) {
            return access::unshared_atomic(&mut self.w, atomic.kind, ty, pointer, operands);
        }
        let ordering = match atomic.is_ordered && atomic.scope != Scope::Group {
            true => Ordering::SequentiallyConsistent,
            false => Ordering::Relaxed,
        };
        access::atomic(&mut self.w, atomic.kind, ordering, ty, pointer, operands)
    }
}

/// The name of an integer operation in `llvm.vector.reduce`.
fn reduction(op: Binary) -> &'static str {
    match op {
        Binary::Add => "add",
        Binary::And => "and",
        Binary::Or => "or",
        Binary::Xor => "xor",
        Binary::SMin => "smin",
        Binary::SMax => "smax",
        Binary::UMin => "umin",
        Binary::UMax => "umax",
        _ => unreachable!("SPIR-V has no atomic {op:?} of integers"),
    }
}
