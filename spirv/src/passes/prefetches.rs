//! Prefetches for later trips of a loop, on a CPU.
//!
//! In a loop like `for (i = id; i < n; i += group_size)` a sub-group touches one line in each trip,
//! far from the last, so no hardware prefetcher follows it.

use std::collections::{BTreeMap, BTreeSet};

use super::rewrite::{Rewrite, rewrite};
use crate::analysis::{Address, Cfg, Loops, Shapes};
use crate::ir::{Binary, Block, Builder, Function, Hint, Op, Space, Type, Value};

const TRIPS_AHEAD: u64 = 8;
/// A processor runs far enough ahead in a shorter loop, where prefetches measure as a loss.
const LEAST_INSTRUCTIONS: usize = 24;
const LINE_BYTES: u64 = 64;
/// Lanes that cover more are as good as a gather.
const MOST_LINES: u64 = 4;
/// In one loop. More would push each other out of the cache.
const MOST_STREAMS: usize = 8;
/// How far an address is taken apart.
const MAX_DEPTH: u32 = 12;

/// The function must be in loop form. Returns whether it has changed.
pub fn add_prefetches(f: &mut Function, cfg: &Cfg, loops: &Loops, shapes: &Shapes) -> bool {
    let homes = cfg.homes(f);
    let steps = Vec::from_iter((0..loops.all.len()).map(|id| steps(f, cfg, loops, shapes, id)));
    let mut streams = vec![BTreeSet::new(); loops.all.len()];
    rewrite(f, cfg, |b, value| {
        let (Op::Load(access) | Op::Store(access), &[pointer, ..]) = b.view(value) else {
            return Rewrite::Keep;
        };
        let stride = shapes.of(pointer).stride().unwrap_or(0) as u64;
        let bytes = stride.saturating_mul(shapes.lanes().into());
        if let Some(id) = loops.innermost[b.block]
            && matches!(access.space, Space::Global | Space::Generic)
            && access.hint == Hint::Plain
            && (1..=MOST_LINES * LINE_BYTES).contains(&bytes)
            && !steps[id].is_empty()
            && streams[id].len() < MOST_STREAMS
            && streams[id].insert(Address::new(b, pointer).terms)
        {
            let mut later = LaterTrip {
                is_inside: &|value| loops.contains(id, homes[value]),
                steps: &steps[id],
                copies: BTreeMap::new(),
            };
            if let Some(ahead) = later.copy(b, pointer, MAX_DEPTH)
                && later.copies.keys().any(|it| steps[id].contains_key(it))
            {
                for line in (0..bytes).step_by(LINE_BYTES as usize) {
                    let address = b.offset_by(ahead, line);
                    b.effect(Op::Prefetch, &[address]);
                }
            }
        }
        Rewrite::Keep
    });
    streams.iter().any(|of_loop| !of_loop.is_empty())
}

/// The uniform step of each induction variable. There are none if the loop is too short.
fn steps(
    f: &Function,
    cfg: &Cfg,
    loops: &Loops,
    shapes: &Shapes,
    id: usize,
) -> BTreeMap<Value, Value> {
    let found = &loops.all[id];
    let is_vector = |&&value: &&Value| !shapes.of(value).is_linear();
    let length = |&block: &Block| f.blocks[block].body.iter().filter(is_vector).count();
    let incoming = cfg.incoming[found.header].iter();
    let back = Vec::from_iter(incoming.filter(|edge| loops.contains(id, edge.from)));
    let (&[&edge], LEAST_INSTRUCTIONS..) = (&back[..], found.blocks.iter().map(length).sum())
    else {
        return BTreeMap::new();
    };
    let step_of = |(&param, &next): (&Value, &Value)| match f.view(next) {
        (Op::Offset | Op::Binary(Binary::Add), &[a, b]) if a == param || b == param => {
            let step = if a == param { b } else { a };
            (shapes.is_uniform(step) && f.ty(step) != Type::Ptr).then_some((param, step))
        }
        _ => None,
    };
    let params = f.blocks[found.header].params.iter();
    params.zip(&f.edge(edge).args).filter_map(step_of).collect()
}

/// Computes what values will be some trips later.
struct LaterTrip<'a> {
    is_inside: &'a dyn Fn(Value) -> bool,
    steps: &'a BTreeMap<Value, Value>,
    copies: BTreeMap<Value, Value>,
}

impl LaterTrip<'_> {
    /// None if that would take a load, or be costly.
    fn copy(&mut self, b: &mut Builder<'_>, value: Value, depth: u32) -> Option<Value> {
        if b.op(value).is_floating() || !(self.is_inside)(value) {
            return Some(value);
        }
        if let Some(&copy) = self.copies.get(&value) {
            return Some(copy);
        }
        let (op, ty, depth) = (b.op(value), b.ty(value), depth.checked_sub(1)?);
        let copy = if let Some(&step) = self.steps.get(&value) {
            // The step may be computed further on in the trip.
            let step = self.copy(b, step, depth)?;
            let distance = b.binary_with(Binary::Mul, step, TRIPS_AHEAD);
            match ty {
                Type::Ptr => b.emit(Op::Offset, ty, &[value, distance]),
                _ => b.binary(Binary::Add, value, distance),
            }
        } else {
            let args = b.args(value).to_vec();
            let is_cheap = match op {
                Op::Load(access) => {
                    let (root, offset) = b.pointer_root(args[0]);
                    access.count == 1 && offset.is_some() && b.op(root).is_floating()
                }
                Op::Binary(op) => !op.is_integer_division(),
                _ => !matches!(op, Op::Part(_)),
            };
            if !op.is_pure() || !is_cheap {
                return None;
            }
            let args: Option<Vec<_>> = args.iter().map(|&arg| self.copy(b, arg, depth)).collect();
            b.emit(op, ty, &args?)
        };
        self.copies.insert(value, copy);
        Some(copy)
    }
}
