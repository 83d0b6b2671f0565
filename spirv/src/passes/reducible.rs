//! Makes each cycle a loop with one entry, whose trips start at a chosen block.
//!
//! Lanes start each trip of a loop together, so the choice decides reconvergence. A cycle that
//! is entered elsewhere gets a guard, through which its entering edges and its edges to the chosen
//! block pass. In a first trip each lane runs from its own entry up to the chosen block. No other
//! edge changes, so inner loops stay inner loops, and no code is duplicated.

use std::collections::BTreeSet;

use super::loop_form::gather;
use super::router::{Router, restore_ssa};
use crate::analysis::{Cfg, Cycle, cycles, reachable};
use crate::ir::{Block, Builder, EdgeId, End, Function, Op, Table};

/// Starts the trips of a cycle with several entries at one that leads straight to a convergent
/// operation, so that lanes from the others catch up before it. If several do, trips start where
/// their paths join: jump threading splits the start of a loop in this way.
pub fn make_reducible(f: &mut Function) {
    let cfg = Cfg::new(f);
    let closes_no_loop = |&to: &Block| {
        let mut sources = cfg.predecessors(to);
        sources.any(|from| cfg.rank[from] >= cfg.rank[to] && !cfg.dominates(to, from))
    };
    if !cfg.order.iter().any(closes_no_loop) {
        return;
    }
    nest_cycles(f, |f, now, cycle| {
        let entries: BTreeSet<_> = cycle.entering.iter().map(|&edge| f.edge(edge).to).collect();
        let blocks = cycle.blocks.iter().copied();
        let convergent: Vec<_> = blocks
            .filter(|&block| f.holds(block, Op::is_convergent))
            .collect();
        let before_convergent = reachable(convergent.iter().copied(), |block| {
            let is_inside = !entries.contains(&block);
            now.predecessors(block).filter(move |_| is_inside)
        });
        let leading = entries
            .iter()
            .filter(|entry| before_convergent.contains(entry));
        if leading.count() > 1
            && let Some(join) = first_common_dominator(now, cycle, &convergent)
        {
            return join;
        }
        let preference = |&entry: &Block| (!before_convergent.contains(&entry), cfg.rank[entry]);
        entries
            .iter()
            .copied()
            .min_by_key(preference)
            .expect("a cycle can be reached")
    });
}

/// The first block of the cycle through which every path to any of `blocks` passes.
fn first_common_dominator(cfg: &Cfg, cycle: &Cycle, blocks: &[Block]) -> Option<Block> {
    let (&first, others) = blocks.split_first()?;
    let dominators = cycle
        .blocks
        .iter()
        .filter(|&&block| cfg.dominates(block, first));
    let topmost = *dominators.min_by_key(|&&block| cfg.rank[block])?;
    others
        .iter()
        .all(|&block| cfg.dominates(topmost, block))
        .then_some(topmost)
}

/// For a function that had the block order `rank` before it gained entries: what is left of each
/// loop keeps its header.
pub fn restore_loops(f: &mut Function, rank: &Table<Block, usize>) {
    nest_cycles(f, |_, _, cycle| former_header(cycle, rank));
}

/// The header of the smallest loop that held the whole cycle, when the blocks had the order `rank`.
pub fn former_header(cycle: &Cycle, rank: &Table<Block, usize>) -> Block {
    let known = cycle
        .blocks
        .iter()
        .filter_map(|&block| Some((rank.get(block)?, block)));
    known
        .min()
        .expect("new blocks make no cycle of their own")
        .1
}

/// Asks `choose` where each cycle's trips start, from the outermost cycles inwards.
pub fn nest_cycles(f: &mut Function, choose: impl Fn(&Function, &Cfg, &Cycle) -> Block) {
    let mut cfg = Cfg::new(f);
    let mut regions = vec![BTreeSet::from_iter(cfg.order.iter().copied())];
    let mut routers = Vec::new();
    while !regions.is_empty() {
        let level: Vec<_> = regions
            .drain(..)
            .flat_map(|region| cycles(f, &cfg, &region))
            .collect();
        let starts: Vec<_> = level.iter().map(|cycle| choose(f, &cfg, cycle)).collect();
        for (mut cycle, start) in level.into_iter().zip(starts) {
            if cycle.entering.iter().any(|&edge| f.edge(edge).to != start) {
                routers.push(add_guard(f, &cfg, &cycle, start));
            }
            cycle.blocks.remove(&start);
            regions.push(cycle.blocks);
        }
        if !routers.is_empty() {
            cfg = Cfg::new(f);
        }
    }
    if !routers.is_empty() {
        restore_ssa(f, &routers);
    }
}

fn add_guard(f: &mut Function, cfg: &Cfg, cycle: &Cycle, start: Block) -> Router {
    let (mut router, guard) = (Router::new(f), f.add_block());
    let mut repeating = cfg.incoming[start].clone();
    repeating.retain(|edge| cycle.blocks.contains(&edge.from));
    // Lanes that enter at the start sit out the first trip.
    let mut early = cycle.entering.clone();
    early.retain(|&edge| f.edge(edge).to == start);
    if !early.is_empty() {
        let from = gather(f, &early, start);
        repeating.push(EdgeId { from, index: 0 });
    }
    let mut entries = BTreeSet::new();
    for &edge in &cycle.entering {
        entries.insert(f.edge(edge).to);
        router.divert(f, edge, guard);
    }
    for edge in repeating {
        router.divert(f, edge, guard);
    }
    let mut b = Builder::new(f, guard);
    router.dispatch(&mut b, entries);
    let onward = router.onward(&mut b, start);
    b.end(End::Jump(onward));
    router
}
