//! How each value differs between the lanes of a vector.
//!
//! Every value starts unknown and only ever becomes more general, until a sweep changes nothing.

use std::collections::HashMap;

use super::reconvergence::reconvergence_points;
use super::{Cfg, Loops};
use crate::ir::{AtomicKind, Binary, Block, Cast, Function, Hint, Input, Op, Table, Type, Value};
use crate::{LaneLayout, MAX_GROUP_SIZE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Lane `n` holds lane 0's value plus `n` strides, wrapping round. One scalar describes it.
    Linear(i64),
    /// Usually linear with this stride, as a widened or clamped index is. A test must tell.
    Likely(i64),
    Varying,
}

impl Shape {
    pub const UNIFORM: Self = Self::Linear(0);

    pub fn stride(self) -> Option<i64> {
        match self {
            Self::Linear(stride) | Self::Likely(stride) => Some(stride),
            Self::Varying => None,
        }
    }

    pub fn is_linear(self) -> bool {
        matches!(self, Self::Linear(_))
    }

    fn new(exact: bool, stride: Option<i64>, ty: Type) -> Self {
        match stride.map(|stride| ty.sign_extend(stride as u64)) {
            Some(stride) if exact => Self::Linear(stride),
            Some(0) | None => Self::Varying,
            Some(stride) => Self::Likely(stride),
        }
    }

    fn join(self, other: Self) -> Self {
        match (self.stride(), other.stride()) {
            _ if self == other => self,
            (Some(a), Some(b)) if a == b => Self::Likely(a),
            (Some(0), Some(stride)) | (Some(stride), Some(0)) => Self::Likely(stride),
            _ => Self::Varying,
        }
    }

    /// What is left of a shape when each lane may take its value from somewhere else.
    fn mixed(self) -> Self {
        match self.stride() {
            Some(0) | None => Self::Varying,
            Some(stride) => Self::Likely(stride),
        }
    }
}

pub struct Shapes {
    shapes: Table<Value, Option<Shape>>,
    /// The shape of what each slot keeps over a barrier.
    slots: HashMap<u32, Shape>,
    reconvergence_points: Table<Block, bool>,
}

impl Shapes {
    /// For a single lane.
    pub fn all_uniform(f: &Function) -> Self {
        Self {
            shapes: f.values.companion(None),
            slots: HashMap::new(),
            reconvergence_points: f.blocks.companion(false),
        }
    }

    /// For lanes that run in step. The function must be in loop form.
    pub fn new(f: &Function, cfg: &Cfg, loops: &Loops, layout: LaneLayout) -> Self {
        Self::solve(f, cfg, loops, layout, |_| false)
    }

    /// For any target and any shape of group. Lanes that are threads may see a shared word change
    /// between their reads.
    pub fn of_threads(f: &Function, cfg: &Cfg, loops: &Loops) -> Self {
        Self::solve(f, cfg, loops, LaneLayout::Packed, |op| match op {
            Op::Load(access) => access.hint == Hint::Volatile,
            _ => matches!(op, Op::Alloca { .. } | Op::Atomic(_)),
        })
    }

    fn solve(
        f: &Function,
        cfg: &Cfg,
        loops: &Loops,
        layout: LaneLayout,
        always_varies: fn(Op) -> bool,
    ) -> Self {
        let mut shapes = Self::all_uniform(f);
        for value in cfg.order.iter().flat_map(|&block| f.uses(block)) {
            shapes.shapes[value] = match f.op(value) {
                Op::Input(Input::Lane) => Some(Shape::Linear(1)),
                Op::Input(Input::LocalId(_)) if layout == LaneLayout::Packed => {
                    Some(Shape::Varying)
                }
                Op::Input(Input::LocalId(0)) => Some(Shape::Linear(1)),
                Op::Input(_) | Op::Const(_) | Op::Undef => Some(Shape::UNIFORM),
                op => always_varies(op).then_some(Shape::Varying),
            };
        }
        let mut divergent = f.blocks.companion(false);
        while shapes.sweep(f, cfg, loops, &mut divergent) || shapes.settle_unknown(f, cfg) {}
        shapes
    }

    pub fn of(&self, value: Value) -> Shape {
        self.shapes[value].unwrap_or(Shape::UNIFORM)
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.of(value) == Shape::UNIFORM
    }

    pub fn of_slot(&self, slot: u32) -> Shape {
        self.slots.get(&slot).copied().unwrap_or(Shape::UNIFORM)
    }

    /// Whether lanes may arrive at the block by different edges or at different times.
    pub fn is_reconvergence_point(&self, block: Block) -> bool {
        self.reconvergence_points[block]
    }

    fn sweep(
        &mut self,
        f: &Function,
        cfg: &Cfg,
        loops: &Loops,
        divergent: &mut Table<Block, bool>,
    ) -> bool {
        let mut changed = false;
        for &block in &cfg.order {
            let data = &f.blocks[block];
            for (position, &param) in data.params.iter().enumerate() {
                let args = cfg.incoming[block].iter();
                let args = args.map(|&edge| f.edge(edge).args[position]);
                let defined = args.filter(|&arg| f.op(arg) != Op::Undef);
                let joined = defined.filter_map(|arg| self.shapes[arg]);
                let shape = joined.reduce(Shape::join);
                let shape = match self.reconvergence_points[block] {
                    true => Some(shape.map_or(Shape::Varying, Shape::mixed)),
                    false => shape,
                };
                changed |= self.widen(param, shape);
            }
            for &value in &data.body {
                if let (Op::Save(slot), &[saved]) = f.view(value) {
                    changed |= f.op(saved) != Op::Undef && self.widen_slot(slot, saved);
                }
                changed |= self.widen(value, self.result(f, value));
            }
            let diverges = data.end.condition().is_some_and(|c| !self.is_uniform(c));
            if diverges && !std::mem::replace(&mut divergent[block], true) {
                changed = true;
                for point in reconvergence_points(f, cfg, loops, block) {
                    self.reconvergence_points[point] = true;
                }
            }
        }
        changed
    }

    /// What is still unknown comes from undefined values. Calls the first of it uniform.
    fn settle_unknown(&mut self, f: &Function, cfg: &Cfg) -> bool {
        let mut values = cfg.order.iter().flat_map(|&block| f.definitions(block));
        let unknown = values.find(|&value| self.shapes[value].is_none());
        unknown.is_some_and(|value| self.widen(value, Some(Shape::UNIFORM)))
    }

    fn widen(&mut self, value: Value, shape: Option<Shape>) -> bool {
        let old = self.shapes[value];
        self.shapes[value] = old.into_iter().chain(shape).reduce(Shape::join);
        self.shapes[value] != old
    }

    fn widen_slot(&mut self, slot: u32, saved: Value) -> bool {
        let Some(shape) = self.shapes[saved] else {
            return false;
        };
        let shape = self.slots.get(&slot).map_or(shape, |old| old.join(shape));
        self.slots.insert(slot, shape) != Some(shape)
    }

    fn result(&self, f: &Function, value: Value) -> Option<Shape> {
        let (op, args) = f.view(value);
        let shapes: Option<Vec<_>> = args.iter().map(|&arg| self.shapes[arg]).collect();
        let shapes = shapes?;
        Some(match (op, shapes.as_slice()) {
            (Op::Restore(slot), _) => *self.slots.get(&slot)?,
            (Op::Atomic(atomic), _) if atomic.kind != AtomicKind::Load => Shape::Varying,
            (Op::Ballot | Op::Notify(_), _)
            | (Op::Shuffle, [Shape::UNIFORM, ..] | [_, Shape::UNIFORM, _]) => Shape::UNIFORM,
            _ if shapes.iter().all(|&shape| shape == Shape::UNIFORM) => Shape::UNIFORM,
            (Op::Select, &[Shape::UNIFORM, a, b]) => a.join(b),
            (Op::Select, &[_, a, b]) => a.join(b).mixed(),
            _ => {
                let (exact, stride) = stride(f, value, &shapes).unzip();
                let exact = exact == Some(true) && shapes.iter().all(|shape| shape.is_linear());
                Shape::new(exact, stride, f.ty(value))
            }
        })
    }
}

/// The stride of a result, and whether linear operands are sure to give it.
fn stride(f: &Function, value: Value, shapes: &[Shape]) -> Option<(bool, i64)> {
    use Binary::*;
    let (op, args) = f.view(value);
    let of = |position: usize| shapes[position].stride();
    let constant = || f.signed_constant(args[1]);
    Some(match op {
        Op::Binary(Add) | Op::Offset => (true, of(0)?.wrapping_add(of(1)?)),
        Op::Binary(Sub) => (true, of(0)?.wrapping_sub(of(1)?)),
        Op::Binary(Mul) => (true, of(0)?.wrapping_mul(constant()?)),
        Op::Binary(Shl) => (true, of(0)?.checked_shl(constant()?.try_into().ok()?)?),
        Op::Slice(0) => (true, of(0)?),
        Op::Cast(Cast::Bits) if !f.ty(value).is_float() => (true, of(0)?),
        Op::Cast(Cast::ZExt | Cast::SExt) => {
            let never_wraps = greatest(f, args[0], 8) <= f.ty(args[0]).all_ones() >> 1;
            (never_wraps, of(0)?)
        }
        // Clamping, wrapping and masking leave most runs of indices as they are.
        Op::Binary(UMin | UMax | SMin | SMax | Or) => (false, sole_stride(of(0)?, of(1)?)?),
        Op::Binary(And) => {
            let stride = of(0)?;
            let kept = (constant()? as u64).checked_shr(stride.trailing_zeros())?;
            (false, (kept.trailing_ones() >= 5).then_some(stride)?)
        }
        _ => return None,
    })
}

/// A bound on an unsigned value that is made of local ids and constants, in any lane. It holds for
/// the sums and products as if they had unlimited bits.
fn greatest(f: &Function, value: Value, depth: u32) -> u64 {
    let of = |operand| greatest(f, operand, depth - 1);
    match f.view(value) {
        (Op::Const(bits), _) => bits,
        (Op::Input(Input::LocalId(_) | Input::Lane | Input::SubGroupId), _) => {
            MAX_GROUP_SIZE.into()
        }
        _ if depth == 0 => u64::MAX,
        (Op::Slice(0) | Op::Cast(Cast::ZExt), &[a]) => of(a),
        (Op::Binary(Binary::Add), &[a, b]) => of(a).saturating_add(of(b)),
        (Op::Binary(Binary::Mul), &[a, b]) => of(a).saturating_mul(of(b)),
        (Op::Binary(Binary::Shl), &[a, b]) => of(a).saturating_mul(1 << of(b).min(63)),
        _ => u64::MAX,
    }
}

/// The stride of one operand, if the other is the same in all lanes.
fn sole_stride(a: i64, b: i64) -> Option<i64> {
    match (a, b) {
        (0, stride) | (stride, 0) => Some(stride),
        _ => None,
    }
}
