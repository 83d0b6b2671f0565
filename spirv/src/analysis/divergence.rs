//! Which blocks some lanes of a sub-group may run while others do not.
//!
//! Within one trip of a loop, a divergent branch reaches up to the first step that all its sides
//! pass: its post-dominator. Lanes that leave the loop are not waited for, but make the whole loop a
//! divergent branch of the loop around it. Lanes that will run nothing convergent again count as
//! having ended, so a return for work-items that are out of range does not diverge.

use std::collections::BTreeSet;

use super::{Cfg, Loops, reachable};
use crate::ir::{Block, Function, Op, Table};

pub struct Divergence {
    /// Whether some of the lanes that start a trip of the loop around may skip each block and loop.
    skips_block: Table<Block, bool>,
    skips_loop: Vec<bool>,
    /// Whether lanes may leave each loop in different trips, or by different exits.
    has_divergent_exit: Vec<bool>,
}

/// The blocks from whose start a convergent operation can be reached.
pub fn leads_to_convergent(f: &Function, cfg: &Cfg) -> BTreeSet<Block> {
    let blocks = cfg.order.iter().copied();
    let convergent = blocks.filter(|&block| f.holds(block, Op::is_convergent));
    reachable(convergent, |block| cfg.predecessors(block))
}

impl Divergence {
    /// `divergent` says which blocks end in a branch on which lanes may disagree.
    pub fn new(f: &Function, cfg: &Cfg, loops: &Loops, divergent: &Table<Block, bool>) -> Self {
        let mut found = Self {
            skips_block: f.blocks.companion(false),
            skips_loop: vec![false; loops.all.len()],
            has_divergent_exit: vec![false; loops.all.len()],
        };
        let relevant = leads_to_convergent(f, cfg);
        for level in (0..loops.all.len()).map(Some).chain([None]) {
            for step in loops.steps(cfg, level) {
                // What follows a branch that is skipped has been marked along with it.
                let parts_lanes = match loops.inner_loop(level, step) {
                    Some(inner) => found.has_divergent_exit[inner] && !found.skips_loop[inner],
                    None => divergent[step] && !found.skips_block[step],
                };
                if parts_lanes {
                    found.mark_sides(f, cfg, loops, &relevant, level, step);
                }
            }
        }
        found
    }

    fn mark_sides(
        &mut self,
        f: &Function,
        cfg: &Cfg,
        loops: &Loops,
        relevant: &BTreeSet<Block>,
        level: Option<usize>,
        mut step: Block,
    ) {
        let (mut pending, mut any_repeats) = (BTreeSet::new(), false);
        loop {
            for to in loops.after_step(f, level, step) {
                match level {
                    _ if !relevant.contains(&to) => {}
                    Some(id) if to == loops.all[id].header => any_repeats = true,
                    Some(id) if !loops.contains(id, to) => self.has_divergent_exit[id] = true,
                    _ => _ = pending.insert(cfg.rank[to]),
                }
            }
            match pending.pop_first() {
                Some(rank) if any_repeats || !pending.is_empty() => step = cfg.order[rank],
                _ => return,
            }
            match loops.inner_loop(level, step) {
                Some(inner) => self.skips_loop[inner] = true,
                None => self.skips_block[step] = true,
            }
        }
    }

    /// Whether the block may be run by only some of the lanes that have not ended.
    pub fn is_partial(&self, loops: &Loops, block: Block) -> bool {
        let mut around = loops.around(block);
        self.skips_block[block]
            || around.any(|id| self.skips_loop[id] || self.has_divergent_exit[id])
    }

    /// The loops, from the inside out, in one trip of which only some lanes may get to the block.
    pub fn loops_that_skip(&self, loops: &Loops, block: Block) -> Vec<usize> {
        let own = loops.innermost[block].filter(|_| self.skips_block[block]);
        let skipped = loops.around(block).filter(|&id| self.skips_loop[id]);
        own.into_iter()
            .chain(skipped.filter_map(|id| loops.all[id].parent))
            .collect()
    }
}
