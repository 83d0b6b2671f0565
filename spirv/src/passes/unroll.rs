//! Unrolls innermost loops with a short, constant trip count.
//!
//! The trips are peeled off in front of the loop. Folding then finds that it is never reached. For
//! NVIDIA, the hints of the loops that are left go on to LLVM.

use std::collections::{BTreeSet, HashMap};

use super::variables::{demote, promote};
use crate::analysis::{Cfg, Loop, Loops};
use crate::ir::{Block, Edge, Function, Op, Value, evaluate};

const MAX_TRIPS: usize = 65;
/// Larger functions are left as they are.
const MAX_VALUES: usize = 400_000;

/// The instructions that a loop may grow to.
#[derive(Clone, Copy)]
pub struct Budgets {
    general: usize,
    few_trips: usize,
    hinted: usize,
    /// If that may free a private array.
    private: usize,
}

/// Vectorised code is slow to compile, and a private array costs it little.
pub const CPU_BUDGETS: Budgets = Budgets {
    general: 640,
    few_trips: 1500,
    hinted: 1500,
    private: 2000,
};
pub const PTX_BUDGETS: Budgets = Budgets {
    general: 640,
    few_trips: 3000,
    hinted: 6000,
    private: 12_000,
};

pub fn forget_hints(f: &mut Function) {
    for block in Cfg::new(f).order {
        forget_hint(f, block);
    }
}

fn forget_hint(f: &mut Function, block: Block) {
    let is_hint = |value| matches!(f.values[value].op, Op::Unroll(_));
    f.blocks[block].body.retain(|&value| !is_hint(value));
}

pub fn unroll_loops(f: &mut Function, budgets: Budgets) -> bool {
    let cfg = Cfg::new(f);
    let loops = Loops::new(f, &cfg);
    let outer: BTreeSet<_> = loops.all.iter().filter_map(|found| found.parent).collect();
    let mut room = MAX_VALUES.saturating_sub(f.values.len());
    let mut chosen = HashMap::new();
    for (id, found) in loops.all.iter().enumerate() {
        if !outer.contains(&id)
            && let Some(trips) = trip_count(f, &cfg, found)
            && let Some(size) = budgets.afford(f, found, trips, loops.unroll_hint(f, id))
            && size < room
        {
            room -= size;
            chosen.insert(id, trips);
        }
    }
    if chosen.is_empty() {
        return false;
    }
    let homes = cfg.homes(f);
    let mut leaving = BTreeSet::new();
    for &block in &cfg.order {
        let leaves = |&v: &Value| loops.left(homes[v], block).any(|l| chosen.contains_key(&l));
        leaving.extend(f.uses(block).filter(leaves));
    }
    demote(f, &cfg, &leaving);
    for (id, found) in loops.all.iter().enumerate() {
        if let Some(&trips) = chosen.get(&id) {
            peel(f, found, trips);
        }
    }
    promote(f);
    true
}

impl Budgets {
    /// The size of the unrolled loop, unless that is too much.
    fn afford(self, f: &Function, found: &Loop, trips: usize, hint: Option<u32>) -> Option<usize> {
        let body = || found.blocks.iter().flat_map(|&block| &f.blocks[block].body);
        let indexes_private = body().any(|&value| {
            let (root, offset) = f.pointer_root(value);
            offset.is_none() && matches!(f.op(root), Op::Alloca { .. })
        });
        let budget = match (trips, hint) {
            (..=2, _) => usize::MAX,
            (_, Some(1)) => 0,
            (..=9, _) if indexes_private => self.private.max(4 * self.few_trips),
            _ if indexes_private => self.private,
            (_, Some(count)) if count == 0 || count as usize >= trips => self.hinted,
            (3..=5, _) => self.few_trips,
            _ => self.general,
        };
        Some(body().count() * trips).filter(|&size| size <= budget)
    }
}

/// How often the header runs at most, found by running the loop on the values that are known.
fn trip_count(f: &Function, cfg: &Cfg, found: &Loop) -> Option<usize> {
    let edges = cfg.incoming[found.header].iter().copied();
    let (back, entering): (Vec<_>, Vec<_>) =
        edges.partition(|edge| cfg.dominates(found.header, edge.from));
    let always_reached = |from| back.iter().all(|latch| cfg.dominates(from, latch.from));
    let mut known = HashMap::new();
    for trip in 1..=MAX_TRIPS {
        let edges = if trip == 1 { &entering } else { &back };
        let agreed = |(position, &param)| {
            let mut bits = edges
                .iter()
                .map(|&e| look_up(f, &known, f.edge(e).args[position]));
            let first = bits.next()??;
            bits.all(|other| other == Some(first))
                .then_some((param, first))
        };
        let params = f.blocks[found.header].params.iter().enumerate();
        known = params.filter_map(agreed).collect();
        if known.is_empty() {
            return None;
        }
        for &value in found.blocks.iter().flat_map(|&block| &f.blocks[block].body) {
            let typed = |&arg| Some((f.ty(arg), look_up(f, &known, arg)?));
            let args: Option<Vec<_>> = f.args(value).iter().map(typed).collect();
            let bits = args.and_then(|args| evaluate(f.op(value), f.ty(value), &args));
            known.extend(bits.map(|bits| (value, bits)));
        }
        for exit in found.exits.iter().filter(|exit| always_reached(exit.from)) {
            let condition = f.blocks[exit.from].end.condition();
            if condition.and_then(|c| look_up(f, &known, c)) == Some(1 - exit.index as u64) {
                return Some(trip);
            }
        }
    }
    None
}

fn look_up(f: &Function, known: &HashMap<Value, u64>, value: Value) -> Option<u64> {
    f.constant(value).or_else(|| known.get(&value).copied())
}

/// Appends `trips` copies to the loop's first trip, the last of which loops.
fn peel(f: &mut Function, found: &Loop, trips: usize) {
    let mut previous = found.blocks.clone();
    for &block in &previous {
        forget_hint(f, block);
    }
    for _ in 0..trips {
        let next = clone_blocks(f, &previous);
        for &block in &previous {
            let edges = f.blocks[block].end.edges_mut().iter_mut();
            for edge in edges.filter(|edge| edge.to == previous[0]) {
                edge.to = next[0];
            }
        }
        previous = next;
    }
}

fn clone_blocks(f: &mut Function, blocks: &[Block]) -> Vec<Block> {
    let copies: Vec<_> = blocks.iter().map(|_| f.add_block()).collect();
    let places: HashMap<_, _> = blocks.iter().copied().zip(copies.clone()).collect();
    let mut values = HashMap::new();
    for (&block, &copy) in blocks.iter().zip(&copies) {
        let mut data = f.blocks[block].clone();
        for value in data.params.iter_mut().chain(&mut data.body) {
            let clone = f.values.push(f.values[*value].clone());
            values.insert(std::mem::replace(value, clone), clone);
        }
        for Edge { to, .. } in data.end.edges_mut() {
            *to = places.get(to).copied().unwrap_or(*to);
        }
        f.blocks[copy] = data;
        f.map_uses(copy, |value| values.get(&value).copied().unwrap_or(value));
    }
    copies
}
