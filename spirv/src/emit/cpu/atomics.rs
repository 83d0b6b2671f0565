//! Atomics: lane by lane, or once for the whole vector if the lanes update one address and
//! ignore the old value.

use super::Emitter;
use crate::emit::access;
use crate::emit::opcodes::Ordering;
use crate::emit::plain::Machine;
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
        self.remark(value, "atomic, lane by lane".into());
        let spill = |&operand| {
            let lanes = self.vector(operand);
            self.w.slot_with(&lanes)
        };
        let operands: Vec<_> = operands.iter().map(spill).collect();
        let (results, at) = (self.w.slot(self.all_lanes(ty)), self.scattered(pointer));
        self.for_each_running_lane(&at, |e, lane, address| {
            let mut own = Vec::new();
            for operand in &operands {
                let place = e.lane_place(&operand.address, lane, ty);
                own.push(e.w.load(ty, &place));
            }
            let old = e.one_atomic(atomic, ty, address, &own);
            let place = e.lane_place(&results.address, lane, ty);
            e.w.store(&old, &place);
        });
        self.w.get(&results)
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
