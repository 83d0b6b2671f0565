//! Puts loops into the form that the vectoriser works on.
//!
//! - A header has two edges: a jump from before the loop, and a jump from its only latch.
//! - Each way out leads to a block of its own.
//! - A value leaves a loop only as a parameter of such a block, where each lane keeps the value
//!   that it had when it left. This is loop-closed SSA (LCSSA).

use std::collections::BTreeSet;

use super::variables::{demote, promote};
use crate::analysis::{Cfg, Loops, Shapes};
use crate::ir::{Block, Builder, Edge, EdgeId, End, Function, Table};

pub fn to_loop_form(f: &mut Function) {
    let cfg = Cfg::new(f);
    for found in &Loops::new(f, &cfg).all {
        let edges = cfg.incoming[found.header].iter();
        let (back, entering): (Vec<_>, Vec<_>) =
            edges.partition(|edge| cfg.dominates(found.header, edge.from));
        gather(f, &back, found.header);
        gather(f, &entering, found.header);
    }
    let cfg = Cfg::new(f);
    for exit in exits(f, &cfg, &Loops::new(f, &cfg)) {
        f.split_edge(exit);
    }
    pass_values_through_exits(f);
}

/// Which blocks end in a branch on which the lanes that run it may disagree, on any target.
pub fn divergent_branches(f: &Function) -> Table<Block, bool> {
    let mut copy = f.clone();
    to_loop_form(&mut copy);
    let cfg = Cfg::new(&copy);
    let shapes = Shapes::of_threads(&copy, &cfg, &Loops::new(&copy, &cfg));
    let mut divergent = copy.blocks.companion(false);
    for &block in &cfg.order {
        let condition = copy.blocks[block].end.condition();
        divergent[block] = condition.is_some_and(|condition| !shapes.is_uniform(condition));
    }
    divergent
}

/// Leads `edges` through one new block on their way to `to`, and returns it. An argument that they
/// share needs no parameter there, and so stays uniform where lanes reconverge.
pub fn gather(f: &mut Function, edges: &[EdgeId], to: Block) -> Block {
    let block = f.add_block();
    let mut args = f.edge(edges[0]).args.clone();
    let differs = |position: usize| {
        edges
            .iter()
            .any(|&edge| f.edge(edge).args[position] != args[position])
    };
    let relayed: Vec<_> = (0..args.len())
        .filter(|&position| differs(position))
        .collect();
    for &position in &relayed {
        args[position] = f.add_param(block, f.ty(args[position]));
    }
    f.blocks[block].end = End::Jump(Edge { to, args });
    for &edge in edges {
        let args = relayed
            .iter()
            .map(|&position| f.edge(edge).args[position])
            .collect();
        *f.edge_mut(edge) = Edge { to: block, args };
    }
    block
}

fn exits(f: &Function, cfg: &Cfg, loops: &Loops) -> Vec<EdgeId> {
    let edges = cfg.order.iter().flat_map(|&block| &cfg.incoming[block]);
    let leaves = |edge: &EdgeId| loops.left(edge.from, f.edge(*edge).to).next().is_some();
    edges.copied().filter(leaves).collect()
}

fn pass_values_through_exits(f: &mut Function) {
    let cfg = Cfg::new(f);
    let loops = Loops::new(f, &cfg);
    let homes = cfg.homes(f);
    let mut leaving = vec![BTreeSet::new(); loops.all.len()];
    for &block in &cfg.order {
        for value in f.uses(block) {
            for id in loops.left(homes[value], block) {
                leaving[id].insert(value);
            }
        }
    }
    let variables = demote(f, &cfg, &leaving.iter().flatten().copied().collect());
    for exit in exits(f, &cfg, &loops) {
        let to = f.edge(exit).to;
        let left = loops.left(exit.from, to);
        let values: BTreeSet<_> = left.flat_map(|id| &leaving[id]).collect();
        let body = std::mem::take(&mut f.blocks[to].body);
        for value in values {
            let inside = Builder::new(f, exit.from).get(variables[value]);
            f.edge_mut(exit).args.push(inside);
            let outside = f.add_param(to, f.ty(inside));
            Builder::new(f, to).set(variables[value], outside);
        }
        f.blocks[to].body.extend(body);
    }
    promote(f);
}
