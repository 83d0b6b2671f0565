//! The two cheap ways to hold the lanes' addresses: evenly spaced, or as a base and narrow indices.

use super::Emitter;
use crate::analysis::Shape;
use crate::emit::arithmetic;
use crate::emit::opcodes::{Conversion, Opcode, Predicate};
use crate::emit::plain::Machine;
use crate::emit::structured::Control;
use crate::emit::types::{Reg, Ty};
use crate::emit::writer::Writer;
use crate::ir::{Binary, Cast, Op, Value};

/// How far an address is taken apart.
const MAX_DEPTH: u32 = 8;

/// Addresses that are evenly spaced if `guard` holds.
pub struct Strided {
    pub first: Reg,
    pub stride: i64,
    pub guard: Option<Reg>,
    /// Whether the guard tests more than that no index wraps round, and so may often fail.
    pub guessed: bool,
}

/// A value that differs between lanes, and what it is multiplied by.
pub type Term = (Value, i64);

/// `base + index * scale` in each lane. Without a base, the indices are pointers.
pub struct Scattered {
    base: Option<Reg>,
    pub index: Reg,
    /// None if the indices are 64 bits wide already.
    extension: Option<Conversion>,
    scale: i64,
    /// What the indices are made of.
    terms: Vec<Term>,
}

impl Scattered {
    /// For one index or a vector of them.
    pub fn offset(&self, w: &mut Writer, index: &Reg) -> Reg {
        if self.base.is_none() {
            return index.clone();
        }
        let wide = match self.extension {
            Some(extension) => w.cast(extension, index, Ty::I64.times(index.ty.count)),
            None => index.clone(),
        };
        w.binary_with(Opcode::Mul, &wide, self.scale)
    }

    pub fn address(&self, w: &mut Writer, offset: &Reg) -> Reg {
        match &self.base {
            Some(base) => w.offset(base, offset),
            None => offset.clone(),
        }
    }

    /// All the addresses as one vector.
    pub fn addresses(&self, w: &mut Writer) -> Reg {
        let offsets = self.offset(w, &self.index);
        self.address(w, &offsets)
    }
}

/// The tests that a [`Strided`] gathers on the way.
#[derive(Default)]
struct Guards {
    tests: Vec<Reg>,
    guessed: bool,
}

impl Emitter<'_> {
    pub(super) fn strided(&mut self, pointer: Value) -> Option<Strided> {
        let stride = self.shapes.of(pointer).stride()?;
        let mut guards = Guards::default();
        let first = self.first_lane(pointer, &mut guards, MAX_DEPTH);
        if self.proven.contains(&pointer) {
            guards.tests.clear();
        }
        let guard = guards
            .tests
            .into_iter()
            .reduce(|a, b| self.w.binary(Opcode::And, &a, &b));
        Some(Strided {
            first,
            stride,
            guard,
            guessed: guards.guessed,
        })
    }

    /// Lane 0 of a value that has a stride, with the tests that show it to be linear.
    fn first_lane(&mut self, value: Value, guards: &mut Guards, depth: u32) -> Reg {
        use Binary::{Add, Mul, Shl, Sub};
        let Shape::Likely(stride) = self.shapes.of(value) else {
            return self.scalar(value);
        };
        let (op, args) = self.f.view(value);
        let extends = matches!(op, Op::Cast(Cast::ZExt | Cast::SExt));
        let keeps_spacing = matches!(
            op,
            Op::Offset | Op::Binary(Add | Sub | Mul | Shl) | Op::Slice(0)
        );
        if depth == 0 || !(extends || keeps_spacing) {
            let held = self.vector(value);
            let lanes = self.w.freeze(&held);
            let first = self.w.extract_at(&lanes, 0);
            let even = self.spread(&first, stride);
            let same = self.w.compare(Predicate::Eq, &lanes, &even);
            let (same, all) = (self.bits_of(&same), self.full_mask());
            guards
                .tests
                .push(self.w.compare(Predicate::Eq, &same, &all));
            guards.guessed = true;
            return first;
        }
        let operand = |&arg| self.first_lane(arg, guards, depth - 1);
        let args: Vec<_> = args.iter().map(operand).collect();
        let first = arithmetic::compute(&mut self.w, self.f, value, &args);
        if extends {
            let span = stride.wrapping_mul((self.target.lanes - 1).into());
            let narrow_last = self.w.binary_with(Opcode::Add, &args[0], span);
            let last = arithmetic::compute(&mut self.w, self.f, value, &[narrow_last]);
            let expected = self.w.binary_with(Opcode::Add, &first, span);
            guards
                .tests
                .push(self.w.compare(Predicate::Eq, &last, &expected));
        }
        first
    }

    pub(super) fn strided_lanes(&mut self, at: &Strided) -> Vec<Reg> {
        let address = |lane: u32| {
            self.w
                .offset_by(&at.first, at.stride.wrapping_mul(lane.into()))
        };
        (0..self.target.lanes).map(address).collect()
    }

    pub(super) fn scattered(&mut self, pointer: Value) -> Scattered {
        let (mut root, mut terms) = (pointer, Vec::new());
        while let (false, Op::Offset) = (self.shapes.is_uniform(root), self.f.op(root)) {
            self.collect_terms(self.f.args(root)[1], 1, MAX_DEPTH, &mut terms);
            root = self.f.args(root)[0];
        }
        let (shared, terms): (Vec<_>, Vec<_>) = terms
            .into_iter()
            .partition(|&(value, _)| self.shapes.is_uniform(value));
        if !self.shapes.is_uniform(root) || terms.is_empty() {
            return Scattered {
                base: None,
                index: self.vector(pointer),
                extension: None,
                scale: 1,
                terms: vec![(pointer, 1)],
            };
        }
        let mut base = self.scalar(root);
        for (value, scale) in shared {
            let value = self.scalar(value);
            let bytes = self.w.binary_with(Opcode::Mul, &value, scale);
            base = self.w.offset(&base, &bytes);
        }
        let (index, extension, scale) = self.index_of(&terms);
        Scattered {
            base: Some(base),
            index,
            extension,
            scale,
            terms,
        }
    }

    /// Splits an `i64` into a sum of scaled values.
    fn collect_terms(&self, value: Value, scale: i64, depth: u32, terms: &mut Vec<Term>) {
        let mut descend = |part, factor: i64| {
            self.collect_terms(part, scale.wrapping_mul(factor), depth - 1, terms);
        };
        match self.f.view(value) {
            _ if depth == 0 || self.shapes.of(value).is_linear() => terms.push((value, scale)),
            (Op::Binary(op @ (Binary::Add | Binary::Sub)), &[a, b]) => {
                descend(a, 1);
                descend(b, if op == Binary::Add { 1 } else { -1 });
            }
            (Op::Binary(Binary::Mul), &[a, b]) if let Some(factor) = self.f.signed_constant(b) => {
                descend(a, factor);
            }
            (Op::Binary(Binary::Shl), &[a, b]) if let Some(shift @ ..64) = self.f.constant(b) => {
                descend(a, 1 << shift);
            }
            _ => terms.push((value, scale)),
        }
    }

    /// The terms' sum as a vector, with how to widen and scale it.
    fn index_of(&mut self, terms: &[Term]) -> (Reg, Option<Conversion>, i64) {
        if let &[(value, scale)] = terms {
            return match self.f.view(value) {
                (Op::Cast(Cast::ZExt), &[narrow]) => {
                    (self.vector(narrow), Some(Conversion::ZExt), scale)
                }
                (Op::Cast(Cast::SExt), &[narrow]) => {
                    (self.vector(narrow), Some(Conversion::SExt), scale)
                }
                _ => (self.vector(value), None, scale),
            };
        }
        let mut sum = Ty::I64.times(self.target.lanes).constant(0);
        for &(value, scale) in terms {
            let term = self.vector(value);
            let scaled = self.w.binary_with(Opcode::Mul, &term, scale);
            sum = self.w.binary(Opcode::Add, &sum, &scaled);
        }
        (sum, None, 1)
    }

    /// Each lane's address. A lane that is not running gets that of one that is.
    pub(super) fn scattered_lanes(&mut self, at: &Scattered) -> Vec<Reg> {
        let mut known = self.spilled_indices.iter();
        let known = known.find(|(terms, _)| *terms == at.terms);
        let spilled = known.map(|(_, place)| place.clone()).unwrap_or_else(|| {
            let indices = self.indices_for_all_lanes(&at.index);
            let place = self.spill(&[indices]);
            // Loading an index is quicker than extracting it, which LLVM would do if it saw through this.
            let disguise = format_args!(r#"call ptr asm "", "=r,0"({place}) nounwind readnone"#);
            let place = self.w.value(Ty::PTR, disguise);
            self.spilled_indices.push((at.terms.clone(), place.clone()));
            place
        });
        let (w, ty) = (&mut self.w, at.index.ty.times(1));
        let address = |lane: u32| {
            let place = w.offset_by(&spilled, i64::from(lane) * ty.bytes() as i64);
            let index = w.load(ty, &place);
            let offset = at.offset(w, &index);
            at.address(w, &offset)
        };
        (0..self.target.lanes).map(address).collect()
    }

    fn indices_for_all_lanes(&mut self, indices: &Reg) -> Reg {
        if self.is_whole() {
            return indices.clone();
        }
        let (result, whole) = (self.w.slot_with(indices), self.all_running());
        self.unless(&whole, |e| {
            let lane = e.lowest_lane(&e.mask.clone());
            let valid = e.w.extract(indices, &lane);
            let (valid, running) = (e.w.splat(&valid, e.target.lanes), e.running());
            let blended = e.w.select(&running, indices, &valid);
            e.w.set(&result, &blended);
        });
        self.w.get(&result)
    }

    /// Writes code that does not dominate what follows, so the indices that it spills are dropped.
    pub(super) fn in_side_branch<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.spilled_indices.len();
        let result = write(self);
        self.spilled_indices.truncate(known);
        result
    }

    pub(super) fn prefetch(&mut self, pointer: Value) {
        let address = match self.strided(pointer) {
            Some(at) => at.first,
            None => {
                let at = self.scattered(pointer);
                let index = self.w.extract_at(&at.index, 0);
                let index = self.w.freeze(&index);
                let offset = at.offset(&mut self.w, &index);
                at.address(&mut self.w, &offset)
            }
        };
        let [read, keep, data] = [0, 3, 1].map(|flag| Ty::I32.constant(flag));
        self.w
            .call_void("llvm.prefetch.p0", &[&address, &read, &keep, &data]);
    }
}
