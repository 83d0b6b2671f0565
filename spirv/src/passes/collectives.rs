//! Re-nests the loops in which lanes would reach a collective or a barrier in different trips.
//!
//! LLVM gives two loops one header if the outer starts with the inner, and a `goto` can say the
//! same. A lane that is ready for the collective must then wait while the others go round. So the
//! loop's trips are made to start there, which turns the ways round it into an inner loop.

use std::collections::{BTreeMap, BTreeSet};

use super::loop_form::{divergent_branches, gather};
use super::reducible::{former_header, nest_cycles};
use crate::analysis::{Cfg, Divergence, Loops, reachable};
use crate::ir::{Block, Function, Op, Table};

/// The blocks where lanes must wait, each with the loop whose trips are to start there.
type Waits = BTreeMap<Block, usize>;

pub fn reconverge_at_collectives(f: &mut Function) {
    let cfg = Cfg::new(f);
    let loops = Loops::new(f, &cfg);
    // Most kernels need nothing even if every branch diverges, which is quicker to find out.
    if waits(f, &cfg, &loops, &f.blocks.companion(true)).is_empty() {
        return;
    }
    let waits = waits(f, &cfg, &loops, &divergent_branches(f));
    let mut starts = Vec::new();
    for (&block, &id) in &waits {
        let mut start = block;
        // Lanes wait before an inner loop, unless its header itself needs them all.
        if let Some(inner) = loops.headed_by(block)
            && !f.holds(block, Op::needs_all_lanes)
        {
            let mut entering = cfg.incoming[block].clone();
            entering.retain(|edge| !loops.contains(inner, edge.from));
            start = gather(f, &entering, block);
        }
        starts.push((cfg.rank[block], start, cfg.rank[loops.all[id].header]));
    }
    starts.sort();
    nest_cycles(f, |_, _, cycle| {
        let header = former_header(cycle, &cfg.rank);
        let mut candidates = starts.iter();
        let wait = candidates.find(|(_, start, loop_rank)| {
            *loop_rank <= cfg.rank[header] && cycle.blocks.contains(start)
        });
        wait.map_or(header, |&(_, start, _)| start)
    });
}

fn waits(f: &Function, cfg: &Cfg, loops: &Loops, divergent: &Table<Block, bool>) -> Waits {
    let divergence = Divergence::new(f, cfg, loops, divergent);
    let mut waits = Waits::new();
    // Outer loops come later, and so take precedence.
    for (id, found) in loops.all.iter().enumerate() {
        let holds =
            |is_wanted: fn(Op) -> bool| found.blocks.iter().any(|&block| f.holds(block, is_wanted));
        if holds(|op| op == Op::ActiveLanes) {
            waits.extend(end_of_merged_loop(f, cfg, loops, divergent, id).map(|block| (block, id)));
        }
        if holds(Op::needs_all_lanes) {
            let is_skipped =
                |&block: &Block| divergence.loops_that_skip(loops, block).contains(&id);
            let skipped = reached_in_either_trip(f, cfg, loops, id)
                .into_iter()
                .filter(is_skipped);
            waits.extend(skipped.map(|block| (block, id)));
        }
    }
    waits
}

/// The blocks that need all lanes and that, from some place in the loop, can be the next such
/// block both in this trip and in the following one.
fn reached_in_either_trip(f: &Function, cfg: &Cfg, loops: &Loops, id: usize) -> Vec<Block> {
    let header = loops.all[id].header;
    let waits = |block| f.holds(block, Op::needs_all_lanes);
    let in_trip = |block| {
        f.successors(block)
            .filter(move |&to| to != header && loops.contains(id, to))
    };
    let up_to_waits = |starts: Vec<Block>| {
        reachable(starts, |block| {
            in_trip(block).filter(move |_| !waits(block))
        })
    };
    let latches = cfg
        .predecessors(header)
        .filter(|&from| loops.contains(id, from));
    let before_next_trip = reachable(latches, |block| {
        cfg.predecessors(block)
            .filter(move |_| block != header && !waits(block))
    });
    let in_this_trip = up_to_waits(before_next_trip.into_iter().flat_map(in_trip).collect());
    let in_next_trip = up_to_waits(vec![header]);
    let both = in_this_trip.intersection(&in_next_trip).copied();
    both.filter(|&block| waits(block)).collect()
}

/// Shuffles and ballots do not say whether they need all lanes. But if a loop starts with ways round
/// that have nothing convergent and no exit, those are taken for an inner loop. Returns the step
/// behind them that every lane must pass to leave.
fn end_of_merged_loop(
    f: &Function,
    cfg: &Cfg,
    loops: &Loops,
    divergent: &Table<Block, bool>,
    id: usize,
) -> Option<Block> {
    let (level, header) = (Some(id), loops.all[id].header);
    let any_block = |step, test: &dyn Fn(Block) -> bool| match loops.inner_loop(level, step) {
        Some(inner) => loops.all[inner].blocks.iter().copied().any(test),
        None => test(step),
    };
    let is_convergent = |step| any_block(step, &|block| f.holds(block, Op::is_convergent));
    // Both within one trip, so the header is in neither.
    let (mut before_exit, mut before_convergent) = (BTreeSet::new(), BTreeSet::new());
    for &step in loops.steps(cfg, level)[1..].iter().rev() {
        let next = loops.after_step(f, level, step);
        if next
            .iter()
            .any(|to| before_exit.contains(to) || !loops.contains(id, *to))
        {
            before_exit.insert(step);
        }
        if is_convergent(step) || next.iter().any(|to| before_convergent.contains(to)) {
            before_convergent.insert(step);
        }
    }
    let mut pending = BTreeSet::from([cfg.rank[header]]);
    let (mut goes_round, mut diverges, mut end) = (false, false, None);
    while let Some(rank) = pending.pop_first() {
        let step = cfg.order[rank];
        if pending.is_empty() && goes_round && diverges {
            end = Some(step);
        }
        if is_convergent(step) {
            break;
        }
        diverges |= any_block(step, &|block| divergent[block]);
        for to in loops.after_step(f, level, step) {
            if before_exit.contains(&to) {
                pending.insert(cfg.rank[to]);
            } else if before_convergent.contains(&to) || !loops.contains(id, to) {
                return end;
            } else {
                goes_round = true;
            }
        }
    }
    end
}
