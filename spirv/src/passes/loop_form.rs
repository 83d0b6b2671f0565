//! Puts loops into the form that the vectoriser works on.
//!
//! - A header has two edges: a jump from before the loop, and a jump from its only latch.
//! - Each way out leads to a block of its own.
//! - A value leaves a loop only as a parameter of such a block, where each lane keeps the value
//!   that it had when it left.

use std::collections::BTreeSet;

use super::variables::{demote, promote};
use crate::analysis::{Cfg, Loops};
use crate::ir::{Block, Builder, Edge, EdgeId, End, Function};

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

/// Leads `edges` through one new block on their way to `to`.
fn gather(f: &mut Function, edges: &[EdgeId], to: Block) {
    let block = f.add_block();
    let params = f.blocks[to].params.clone();
    let relay = |&param| f.add_param(block, f.ty(param));
    let args = params.iter().map(relay).collect();
    f.blocks[block].end = End::Jump(Edge { to, args });
    for &edge in edges {
        f.edge_mut(edge).to = block;
    }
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
