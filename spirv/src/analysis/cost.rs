//! A rough count of the cycles that one work-item takes on a CPU, for choosing the number of lanes.

use super::{Cfg, Loop, Loops, Shape, Shapes};
use crate::ir::{Binary, Block, Function, Op, Table, Unary, Value};

/// Each loop is taken to make so many trips.
const TRIPS: f32 = 8.0;
const MAX_DEPTH: usize = 3;
/// How far a condition is taken apart.
const MAX_LOGIC_DEPTH: u32 = 6;

/// The cycles of an instruction on scalars, and on one vector register.
const SCALAR: f32 = 0.3;
const VECTOR: f32 = 0.5;
/// How many times as long a division or a root takes.
const DIVISION: f32 = 8.0;
/// The cycles for each lane.
const GATHER: f32 = 1.0;
const ATOMIC: f32 = 10.0;
/// Of a branch that depends on the work-item: it is mispredicted, or needs masks and blends.
const BRANCH: f32 = 3.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// With the lanes that the shapes are for.
    pub vectorised: f32,
    /// The part of that which goes lane by lane.
    pub by_lane: f32,
    /// The part within loops whose lanes make different numbers of trips, or that only some enter.
    pub ragged: f32,
    /// With one lane.
    pub scalar: f32,
    pub instructions: usize,
}

impl Cost {
    /// `register_bits` is the width of the vector registers.
    pub fn new(
        f: &Function,
        cfg: &Cfg,
        loops: &Loops,
        shapes: &Shapes,
        register_bits: u32,
    ) -> Self {
        let is_patchy = patchy_blocks(f, cfg, shapes);
        let is_ragged = |found: &Loop| {
            is_patchy[found.header]
                || found
                    .exits
                    .iter()
                    .any(|it| splits_anyhow(f, shapes, it.from))
        };
        let ragged = Vec::from_iter(loops.all.iter().map(is_ragged));
        let (mut cost, lanes) = (Self::default(), shapes.lanes() as f32);
        for &block in &cfg.order {
            let (mut whole, mut by_lane, mut scalar) = (0.0, 0.0, 0.0);
            for &value in &f.blocks[block].body {
                let bits = f.element_type(value).bits() as f32 * lanes;
                let vector = VECTOR * (bits / register_bits as f32).max(1.0);
                let (times, each_lane) = effort(f, shapes, value);
                let is_vector = !shapes.of(value).is_linear();
                whole += times * if is_vector { vector } else { SCALAR };
                by_lane += each_lane * lanes;
                scalar += match f.op(value) {
                    Op::Atomic(_) => ATOMIC,
                    _ => times * SCALAR,
                };
                cost.instructions += 1;
            }
            let condition = f.blocks[block].end.condition();
            if condition.is_some_and(|it| !shapes.is_uniform(it)) {
                (whole, scalar) = (whole + BRANCH, scalar + BRANCH);
            }
            let runs = TRIPS.powi(loops.around(block).take(MAX_DEPTH).count() as i32);
            let vectorised = runs * (whole + by_lane) / lanes;
            cost.vectorised += vectorised;
            cost.by_lane += runs * by_lane / lanes;
            cost.scalar += runs * scalar;
            if loops.around(block).any(|id| ragged[id]) {
                cost.ragged += vectorised;
            }
        }
        cost
    }
}

/// How many plain instructions it is worth, and what it costs for each lane beyond that.
fn effort(f: &Function, shapes: &Shapes, value: Value) -> (f32, f32) {
    match f.view(value) {
        (Op::Load(access) | Op::Store(access), &[pointer, ..]) => {
            let bytes = f.element_type(value).bytes() * u64::from(access.count);
            let is_near = |stride: i64| stride.unsigned_abs() <= 4 * bytes;
            let is_wide = shapes.of(pointer).stride().is_some_and(is_near);
            (access.count as f32, if is_wide { 0.0 } else { GATHER })
        }
        (Op::Atomic(_), &[pointer, ..]) if !shapes.is_uniform(pointer) => (1.0, ATOMIC),
        (Op::Binary(op), _) if op == Binary::FDiv || op.is_integer_division() => (DIVISION, 0.0),
        (Op::Unary(Unary::Sqrt | Unary::InverseSqrt), _) => (DIVISION, 0.0),
        // These end up in the addressing modes.
        (Op::Offset | Op::Part(_), _) => (0.0, 0.0),
        _ => (1.0, 0.0),
    }
}

/// The blocks on one side of a branch that may leave any lanes behind.
fn patchy_blocks(f: &Function, cfg: &Cfg, shapes: &Shapes) -> Table<Block, bool> {
    let mut is_patchy = f.blocks.companion(false);
    for &block in &cfg.order[1..] {
        let above = cfg.dominator[block];
        let mut ways_in = cfg
            .predecessors(block)
            .filter(|&from| !cfg.dominates(block, from));
        let is_one_side = ways_in.all(|from| from == above);
        is_patchy[block] = is_patchy[above] || is_one_side && splits_anyhow(f, shapes, above);
    }
    is_patchy
}

/// Lanes that only compare their index with bounds stay together, but for one vector or one trip.
fn splits_anyhow(f: &Function, shapes: &Shapes, block: Block) -> bool {
    let condition = f.blocks[block].end.condition();
    condition.is_some_and(|it| is_irregular(f, shapes, it, MAX_LOGIC_DEPTH))
}

fn is_irregular(f: &Function, shapes: &Shapes, condition: Value, depth: u32) -> bool {
    let varies = |&operand: &Value| shapes.of(operand) == Shape::Varying;
    match f.view(condition) {
        _ if !varies(&condition) => false,
        (Op::Binary(_) | Op::Select, operands) if depth > 0 => operands
            .iter()
            .any(|&it| is_irregular(f, shapes, it, depth - 1)),
        (_, operands) => operands.is_empty() || operands.iter().any(varies),
    }
}
