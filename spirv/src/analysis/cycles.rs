//! The strongly connected components of part of a function, by Kosaraju's algorithm.

use std::collections::BTreeSet;

use super::{Cfg, reachable};
use crate::ir::{Block, EdgeId, Function};

/// Blocks that can all reach each other.
pub struct Cycle {
    pub blocks: BTreeSet<Block>,
    /// The edges into it from other blocks.
    pub entering: Vec<EdgeId>,
}

/// The largest cycles that lie within `region`.
pub fn cycles(f: &Function, cfg: &Cfg, region: &BTreeSet<Block>) -> Vec<Cycle> {
    let mut unassigned = region.clone();
    let mut found = Vec::new();
    for root in postorder(f, region).into_iter().rev() {
        if !unassigned.contains(&root) {
            continue;
        }
        let blocks = reachable([root], |block| {
            cfg.predecessors(block)
                .filter(|from| unassigned.contains(from))
        });
        for block in &blocks {
            unassigned.remove(block);
        }
        if cfg.predecessors(root).any(|from| blocks.contains(&from)) {
            let edges = blocks.iter().flat_map(|&block| &cfg.incoming[block]);
            let entering = edges
                .filter(|edge| !blocks.contains(&edge.from))
                .copied()
                .collect();
            found.push(Cycle { blocks, entering });
        }
    }
    found
}

fn postorder(f: &Function, region: &BTreeSet<Block>) -> Vec<Block> {
    let mut unseen = region.clone();
    let mut order = Vec::new();
    while let Some(root) = unseen.pop_first() {
        let mut path = vec![root];
        while let Some(&block) = path.last() {
            match f.successors(block).find(|next| unseen.remove(next)) {
                Some(next) => path.push(next),
                None => order.extend(path.pop()),
            }
        }
    }
    order
}
