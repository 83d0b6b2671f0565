//! Works out which lanes run each shuffle and ballot, for a target whose lanes are threads.
//!
//! Threads drift apart, and the hardware only tells which happen to be together. Where all lanes run
//! a block, they simply wait for each other. Before any other such block, all lanes vote on who runs
//! it. So those blocks are put in order, with a vote before each, and an edge that would pass a vote
//! is led through it. A loop around such blocks has a vote before each trip, and only the lanes
//! that run the trip take part in the votes within.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::loop_form::divergent_branches;
use super::rewrite::{Rewrite, rewrite};
use super::router::{Router, restore_ssa};
use crate::analysis::{Cfg, Divergence, Loops, leads_to_convergent};
use crate::ir::{Block, Builder, EdgeId, End, Function, Op, Type, Variable};

/// A loop that holds votes, or None for the function.
type Level = Option<usize>;

/// A vote on who enters a block or an inner loop. What follows it, up to the next, is its segment.
struct Vote {
    target: Block,
    poll: Block,
    /// Where the others go, and those that leave the inner loop.
    dispatch: Block,
    /// The blocks of the segment that are reached through `dispatch`.
    entries: BTreeSet<Block>,
}

struct Votes<'a> {
    cfg: &'a Cfg,
    loops: &'a Loops,
    /// Each level's votes in order, and the block where its trip ends.
    levels: BTreeMap<Level, (Vec<Vote>, Block)>,
    /// The result of the last vote on each target.
    results: BTreeMap<Block, Variable>,
}

pub fn track_active_lanes(f: &mut Function) {
    let cfg = Cfg::new(f);
    let mut asking = cfg.order.clone();
    asking.retain(|&block| f.holds(block, |op| op == Op::ActiveLanes));
    if asking.is_empty() {
        return;
    }
    let (loops, relevant) = (Loops::new(f, &cfg), leads_to_convergent(f, &cfg));
    let divergence = Divergence::new(f, &cfg, &loops, &divergent_branches(f));
    asking.retain(|&block| divergence.is_partial(&loops, block));
    let mut votes = Votes::new(f, &cfg, &loops, &asking);
    replace_queries(f, &cfg, &votes.results);
    if !asking.is_empty() {
        let mut router = Router::new(f);
        // Lanes with nothing convergent ahead go straight on and end, which no vote waits for.
        for &edge in relevant.iter().flat_map(|&to| &cfg.incoming[to]) {
            votes.divert(f, &mut router, edge);
        }
        votes.write(f, &mut router);
        restore_ssa(f, &[router]);
    }
}

fn replace_queries(f: &mut Function, cfg: &Cfg, results: &BTreeMap<Block, Variable>) {
    let mut whole = HashSet::new();
    rewrite(f, cfg, |b, value| {
        let all = b.bits(Type::I32, u64::MAX);
        match b.op(value) {
            Op::ActiveLanes if let Some(&result) = results.get(&b.block) => {
                return Rewrite::Replace(b.get(result));
            }
            Op::ActiveLanes => {
                let present = b.bits(Type::Bool, 1);
                let lanes = b.emit(Op::Ballot, Type::I32, &[present, all]);
                whole.insert(lanes);
                return Rewrite::Replace(lanes);
            }
            // Lanes that have ended may be named, and a constant makes for faster code.
            Op::Ballot | Op::Shuffle => {
                if let Some(lanes) = b.values[value].args.last_mut()
                    && whole.contains(lanes)
                {
                    *lanes = all;
                }
            }
            _ => {}
        }
        Rewrite::Keep
    });
}

impl<'a> Votes<'a> {
    fn new(f: &mut Function, cfg: &'a Cfg, loops: &'a Loops, blocks: &[Block]) -> Self {
        let around = blocks.iter().flat_map(|&block| loops.around(block));
        let headers = around.map(|id| loops.all[id].header);
        let targets: BTreeSet<_> = headers
            .chain(blocks.iter().copied())
            .map(|block| cfg.rank[block])
            .collect();
        let mut levels = BTreeMap::from([(None, (Vec::new(), f.add_block()))]);
        let mut results = BTreeMap::new();
        for target in targets.into_iter().map(|rank| cfg.order[rank]) {
            let level = match loops.headed_by(target) {
                Some(id) => {
                    levels.insert(Some(id), (Vec::new(), f.add_block()));
                    loops.all[id].parent
                }
                None => loops.innermost[target],
            };
            let (poll, dispatch, entries) = (f.add_block(), f.add_block(), BTreeSet::new());
            let (votes, _) = levels
                .get_mut(&level)
                .expect("headers come before their blocks");
            votes.push(Vote {
                target,
                poll,
                dispatch,
                entries,
            });
            results.insert(target, f.variables.push(Type::I32));
        }
        Self {
            cfg,
            loops,
            levels,
            results,
        }
    }

    /// The block's level, and how many of that level's votes come before it.
    fn place(&self, block: Block) -> (Level, usize) {
        let has_votes = |&id: &usize| self.levels.contains_key(&Some(id));
        let level = self.loops.around(block).find(has_votes);
        // A loop with no votes lies whole in one segment.
        let plain = self
            .loops
            .around(block)
            .take_while(|id| !has_votes(id))
            .last();
        let rank = self.cfg.rank[plain.map_or(block, |id| self.loops.all[id].header)];
        let (votes, _) = &self.levels[&level];
        (
            level,
            votes.partition_point(|vote| self.cfg.rank[vote.target] <= rank),
        )
    }

    /// Where lanes go once they have passed so many of a level's votes.
    fn next_vote(&self, (level, passed): (Level, usize)) -> Block {
        let (votes, end) = &self.levels[&level];
        votes.get(passed).map_or(*end, |vote| vote.poll)
    }

    fn divert(&mut self, f: &mut Function, router: &mut Router, edge: EdgeId) {
        let to = f.edge(edge).to;
        let (source, (level, passed)) = (self.place(edge.from), self.place(to));
        if !self.results.contains_key(&to) {
            if source == (level, passed) {
                return;
            }
            let (votes, _) = self.levels.get_mut(&level).expect("it is a level");
            votes[passed - 1].entries.insert(to);
        }
        router.divert(f, edge, self.next_vote(source));
    }

    fn write(&self, f: &mut Function, router: &mut Router) {
        for (&level, (votes, _)) in &self.levels {
            for (index, vote) in votes.iter().enumerate() {
                self.poll(&mut Builder::new(f, vote.poll), router, level, vote);
                if let Some(inner) = self.loops.headed_by(vote.target) {
                    let (_, end) = self.levels[&Some(inner)];
                    self.poll(&mut Builder::new(f, end), router, Some(inner), vote);
                }
                let mut b = Builder::new(f, vote.dispatch);
                router.dispatch(&mut b, vote.entries.iter().copied());
                b.end(End::Jump(self.next_vote((level, index + 1)).into()));
            }
        }
    }

    /// Asks the lanes that run the level `voters` which of them are bound for the vote's target.
    fn poll(&self, b: &mut Builder<'_>, router: &mut Router, voters: Level, vote: &Vote) {
        let voters = match voters {
            Some(id) => b.get(self.results[&self.loops.all[id].header]),
            None => b.bits(Type::I32, u64::MAX),
        };
        let is_bound = router.is_bound_for(b, vote.target);
        let lanes = b.emit(Op::Ballot, Type::I32, &[is_bound, voters]);
        b.set(self.results[&vote.target], lanes);
        let onward = router.onward(b, vote.target);
        b.end(End::Branch(is_bound, [onward, vote.dispatch.into()]));
    }
}
