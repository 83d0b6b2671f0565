//! Where lanes reconverge after a divergent branch.
//!
//! Each side of the branch gets a label, and the labels flow forwards through the loop around it,
//! stepping over inner loops. A block that two labels reach is a reconvergence point, and passes
//! on a label of its own. If different labels go round the loop and out of it, lanes leave it at
//! different times: its exits are reconvergence points, and the loop as a whole is a divergent
//! branch of the loop around it.

use std::collections::{BTreeMap, BTreeSet};

use super::{Cfg, Loops};
use crate::ir::{Block, Function};

/// The blocks whose parameters may come by different edges, or at different times, in different
/// lanes. The function must be in loop form.
pub fn reconvergence_points(f: &Function, cfg: &Cfg, loops: &Loops, branch: Block) -> Vec<Block> {
    let mut points = Vec::new();
    let mut level = loops.innermost[branch];
    let mut sides: Vec<_> = f.successors(branch).collect();
    while let (true, Some(id)) = (spread(f, cfg, loops, level, &sides, &mut points), level) {
        sides = loops.exit_blocks(f, id);
        points.extend(&sides);
        level = loops.all[id].parent;
    }
    points
}

/// Returns whether the lanes are still divergent when they leave or repeat the loop `level`.
fn spread(
    f: &Function,
    cfg: &Cfg,
    loops: &Loops,
    level: Option<usize>,
    sides: &[Block],
    points: &mut Vec<Block>,
) -> bool {
    let leaves = |to| level.is_some_and(|id| loops.all[id].header == to || !loops.contains(id, to));
    let mut pending = BTreeMap::new();
    let mut departed = BTreeSet::new();
    let mut arrivals: Vec<_> = sides.iter().copied().zip(cfg.order.len()..).collect();
    loop {
        for (to, label) in arrivals {
            let rank = cfg.rank[to];
            if leaves(to) {
                departed.insert(label);
            } else if *pending.entry(rank).or_insert(label) != label {
                pending.insert(rank, rank);
                points.push(to);
            }
        }
        let Some((rank, label)) = pending.pop_first() else {
            return departed.len() > 1;
        };
        if pending.is_empty() && departed.is_empty() {
            return false;
        }
        let next = loops.after_step(f, level, cfg.order[rank]);
        arrivals = next.into_iter().map(|to| (to, label)).collect();
    }
}
