//! Atomics: lane by lane, in blocks if the lanes update neighbours, or once if they update one address.

use zerun_types::Isa;

use super::Emitter;
use crate::emit::access;
use crate::emit::opcodes::{Conversion, Opcode, Ordering, Predicate};
use crate::emit::plain::Machine;
use crate::emit::structured::Condition::Likely;
use crate::emit::structured::Control;
use crate::emit::types::{Reg, Ty};
use crate::emit::writer::Slot;
use crate::ir::{Access, Atomic, AtomicKind, Binary, Hint, Op, Scope, Space, Value};

/// The most that x86 can compare and exchange.
const BLOCK: Ty = Ty::integer(128);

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
        let wide = self.wide_atomic_address(atomic, ty, pointer);
        match &wide {
            Some(_) => self.remark(value, "wide atomic".into()),
            None if is_joint => {}
            None => self.remark(value, "atomic, lane by lane".into()),
        }
        let spill = |&operand| {
            let lanes = self.vector(operand);
            self.spill(&[lanes])
        };
        let operands: Vec<_> = operands.iter().map(spill).collect();
        let results = self.w.slot(self.all_lanes(ty));
        let each_lane = |e: &mut Self, atomic, stand_in: Option<&Reg>| {
            let at = e.scattered(pointer);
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
        } else if let Some((first, fits)) = wide {
            self.if_else(
                Likely(&fits),
                |e| e.update_blocks(atomic, ty, &first, &operands[0], &results),
                |e| each_lane(e, atomic, None),
            );
        } else {
            each_lane(self, atomic, None);
        }
        self.w.get(&results)
    }

    /// If the lanes update neighbouring words: the first, and whether they fill whole blocks.
    fn wide_atomic_address(
        &mut self,
        atomic: Atomic,
        ty: Ty,
        pointer: Value,
    ) -> Option<(Reg, Reg)> {
        let may_be_wide = matches!(self.target.isa, Isa::Avx2 | Isa::Avx512)
            && matches!(atomic.kind, AtomicKind::Update(_))
            && !matches!(atomic.space, Space::Local | Space::Private)
            && self.all_lanes(ty).bytes() >= BLOCK.bytes()
            && self.shapes.of(pointer).stride() == Some(ty.bytes() as i64);
        let at = may_be_wide.then(|| self.strided(pointer))??;
        let (whole, w) = (self.all_running(), &mut self.w);
        let address = w.cast(Conversion::PtrToInt, &at.first, Ty::I64);
        let excess = w.binary_with(Opcode::And, &address, BLOCK.bytes() as i64 - 1);
        let mut fits = w.compare_with(Predicate::Eq, &excess, 0);
        if let Some(is_even) = &at.guard {
            fits = w.binary(Opcode::And, &fits, is_even);
        }
        // A select, since the first lane's address may be poison unless it runs.
        let fits = w.select(&whole, &fits, &whole);
        Some((at.first, fits))
    }

    /// Updates the lanes' words a block at a time, with the spilled `operands`.
    fn update_blocks(&mut self, atomic: Atomic, ty: Ty, first: &Reg, operands: &Reg, old: &Slot) {
        let part = ty.times((BLOCK.bytes() / ty.bytes()) as u32);
        let [start, end] = [0, old.ty.bytes()].map(|it| Ty::I64.constant(it as i64));
        self.count(&start, &end, BLOCK.bytes() as i64, |e, offset| {
            let [pointer, operand, old] =
                [first, operands, &old.address].map(|base| e.w.offset(base, offset));
            let operand = [e.w.load(part, &operand)];
            e.exchange_until_done(atomic, part, &pointer, |e, copy| {
                let found = access::unshared_atomic(&mut e.w, atomic.kind, part, copy, &operand);
                e.w.store(&found, &old);
            });
        });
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
        let word = Ty::integer(ty.element_bits() * ty.count);
        // Only a guess, so it may be torn. An atomic load of a block would itself be an exchange.
        let access = Access {
            hint: Hint::Volatile,
            ..Access::new(Space::Global, word.bytes())
        };
        let first = access::load(&mut self.w, access, word, pointer);
        let first = self.w.freeze(&first);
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
