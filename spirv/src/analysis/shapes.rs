//! How each value differs between the lanes of a vector.
//!
//! Every value starts unknown and only ever becomes more general, until a sweep changes nothing.

use std::collections::HashMap;

use super::alignment::Alignments;
use super::reconvergence::reconvergence_points;
use super::{Cfg, Loops};
use crate::ir::{AtomicKind, Binary, Block, Cast, Function, Hint, Input, Op, Table, Type, Value};
use crate::{LaneLayout, MAX_GROUP_SIZE, WARP_SIZE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Lane `n` holds lane 0's value plus `n` strides, wrapping round. One scalar describes it.
    Linear(i64),
    /// Usually linear with this stride, as a clamped index is, or the row and column that an index
    /// is divided into. A test must tell.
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
            Some(stride) => Self::Likely(stride),
            None => Self::Varying,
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
    alignments: Alignments,
    reconvergence_points: Table<Block, bool>,
}

impl Shapes {
    fn unknown(f: &Function, alignments: Alignments) -> Self {
        Self {
            shapes: f.values.companion(None),
            slots: HashMap::new(),
            alignments,
            reconvergence_points: f.blocks.companion(false),
        }
    }

    /// For lanes that run in step. The function must be in loop form.
    pub fn new(f: &Function, cfg: &Cfg, loops: &Loops, lanes: u32, layout: LaneLayout) -> Self {
        let shapes = Self::unknown(f, Alignments::new(f, cfg, lanes));
        match lanes {
            1 => shapes,
            _ => shapes.solve(f, cfg, loops, layout, |_| false),
        }
    }

    /// For any target and any shape of group. Lanes that are threads may see a shared word change
    /// between their reads.
    pub fn of_threads(f: &Function, cfg: &Cfg, loops: &Loops) -> Self {
        let shapes = Self::unknown(f, Alignments::new(f, cfg, WARP_SIZE));
        shapes.solve(f, cfg, loops, LaneLayout::Packed, |op| match op {
            Op::Load(access) => access.hint == Hint::Volatile,
            _ => matches!(op, Op::Alloca { .. } | Op::Atomic(_)),
        })
    }

    /// For all work-items of a group, whose sub-groups run one after the other. So only what does
    /// not depend on memory that can change is uniform.
    pub fn of_whole_group(f: &Function, cfg: &Cfg, loops: &Loops) -> Self {
        let shapes = Self::unknown(f, Alignments::new(f, cfg, WARP_SIZE));
        shapes.solve(f, cfg, loops, LaneLayout::Packed, |op| match op {
            Op::Input(input) => matches!(
                input,
                Input::Lane | Input::SubGroupId | Input::PrivateMemory
            ),
            Op::Param | Op::Restore(_) => false,
            _ => !op.is_pure() || matches!(op, Op::PointsInto(_)),
        })
    }

    fn solve(
        mut self,
        f: &Function,
        cfg: &Cfg,
        loops: &Loops,
        layout: LaneLayout,
        always_varies: fn(Op) -> bool,
    ) -> Self {
        for value in cfg.order.iter().flat_map(|&block| f.uses(block)) {
            self.shapes[value] = match f.op(value) {
                op if always_varies(op) => Some(Shape::Varying),
                Op::Input(Input::Lane) => Some(Shape::Linear(1)),
                Op::Input(Input::LocalId(_)) if layout == LaneLayout::Packed => {
                    Some(Shape::Varying)
                }
                Op::Input(Input::LocalId(0)) => Some(Shape::Linear(1)),
                Op::Input(_) | Op::Const(_) | Op::Undef => Some(Shape::UNIFORM),
                _ => None,
            };
        }
        let mut divergent = f.blocks.companion(false);
        while self.sweep(f, cfg, loops, &mut divergent) || self.settle_unknown(f, cfg) {}
        self
    }

    pub fn lanes(&self) -> u32 {
        self.alignments.lanes
    }

    pub fn of(&self, value: Value) -> Shape {
        self.shapes[value].unwrap_or(Shape::UNIFORM)
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.of(value) == Shape::UNIFORM
    }

    /// Whether the value counts up by one along the lanes, from a multiple of their number.
    pub fn is_aligned_run(&self, f: &Function, value: Value) -> bool {
        self.of(value) == Shape::Linear(1)
            && self.alignments.zeros(f, value) >= self.alignments.lanes.ilog2()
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
        self.shapes[value] = match (old.and_then(Shape::stride), shape.and_then(Shape::stride)) {
            // A stride must follow from the operands' as they are now.
            (Some(before), Some(0)) if before != 0 => Some(Shape::Varying),
            _ => old.into_iter().chain(shape).reduce(Shape::join),
        };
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
            (Op::Ballot | Op::Notify(_) | Op::OfSoleLane, _)
            | (Op::Shuffle, [Shape::UNIFORM, ..] | [_, Shape::UNIFORM, _]) => Shape::UNIFORM,
            _ if shapes.iter().all(|&shape| shape == Shape::UNIFORM) => Shape::UNIFORM,
            (Op::Select, &[Shape::UNIFORM, a, b]) => a.join(b),
            _ if shapes.iter().all(|shape| shape.stride() == Some(0)) => Shape::Likely(0),
            (Op::Select, &[_, a, b]) => a.join(b).mixed(),
            _ if let Some(stride) = self.alignments.exact_stride(f, value, &shapes) => {
                Shape::Linear(stride)
            }
            _ => {
                let (exact, stride) = stride(f, value, &shapes, self.alignments.lanes).unzip();
                let exact = exact == Some(true) && shapes.iter().all(|shape| shape.is_linear());
                Shape::new(exact, stride, f.ty(value))
            }
        })
    }
}

/// The stride of a result, and whether linear operands are sure to give it.
fn stride(f: &Function, value: Value, shapes: &[Shape], lanes: u32) -> Option<(bool, i64)> {
    use Binary::*;
    let (op, args) = f.view(value);
    let of = |position: usize| shapes[position].stride();
    let constant = || f.signed_constant(args[1]);
    // What the first operand covers, from its first lane to one past its last.
    let span = || u64::try_from(of(0)?).ok()?.checked_mul(lanes.into());
    Some(match op {
        Op::Binary(Add) | Op::Offset => (true, of(0)?.wrapping_add(of(1)?)),
        Op::Binary(Sub) => (true, of(0)?.wrapping_sub(of(1)?)),
        Op::Binary(Mul) => (true, of(0)?.wrapping_mul(constant()?)),
        Op::Binary(Shl) => (true, of(0)?.checked_shl(constant()?.try_into().ok()?)?),
        Op::Slice(0) => (true, of(0)?),
        Op::Cast(Cast::Bits) if !f.ty(value).is_float() => (true, of(0)?),
        Op::Cast(Cast::ZExt | Cast::SExt) => (is_small(f, args[0]), of(0)?),
        // Clamping, wrapping and masking leave most runs of indices as they are.
        Op::Binary(UMin | UMax | SMin | SMax | Or) => (false, sole_stride(of(0)?, of(1)?)?),
        Op::Binary(And) => {
            let (stride, mask) = (of(0)?, constant()? as u64);
            let kept = mask.checked_shr(stride.trailing_zeros())?.trailing_ones();
            match kept >= lanes.ilog2() {
                true => (false, stride),
                false => (false, (span()? <= mask & mask.wrapping_neg()).then_some(0)?),
            }
        }
        // Most runs of indices lie within one row.
        Op::Binary(op @ (UDiv | SDiv | URem | SRem)) if of(1)? == 0 => {
            let row = f.constant(args[1]).unwrap_or(u64::from(lanes) * 4);
            let stride = if matches!(op, UDiv | SDiv) { 0 } else { of(0)? };
            (false, (span()? <= row).then_some(stride)?)
        }
        Op::Binary(LShr | AShr) => {
            let row = 1u64.checked_shl(constant()?.try_into().ok()?)?;
            (false, (span()? <= row).then_some(0)?)
        }
        _ => return None,
    })
}

/// Whether an integer is known to stay below its sign bit, without wrapping round on the way.
pub(super) fn is_small(f: &Function, value: Value) -> bool {
    greatest(f, value, 8) <= f.ty(value).all_ones() >> 1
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
