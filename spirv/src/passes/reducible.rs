//! Gives every cycle a single entry.
//!
//! A cycle with several entries gets a new header. Each edge into one of the old entries notes
//! where it wanted to go and goes to the header, which sends it on. No code is duplicated.

use std::collections::BTreeSet;

use super::variables::repair_dominance;
use crate::analysis::Cfg;
use crate::ir::{Block, Builder, Compare, Edge, End, Function, Type};

pub fn make_reducible(f: &mut Function) {
    loop {
        let cfg = Cfg::new(f);
        let Some(entries) = competing_entries(f, &cfg) else {
            return;
        };
        funnel(f, &cfg, &entries);
        repair_dominance(f);
    }
}

/// The entries of an outermost cycle that has more than one.
fn competing_entries(f: &Function, cfg: &Cfg) -> Option<Vec<Block>> {
    let retreats = |&to: &Block| {
        let mut from = cfg.predecessors(to);
        from.any(|from| cfg.rank[from] >= cfg.rank[to] && !cfg.dominates(to, from))
    };
    let first = cfg.order.iter().copied().find(retreats)?;
    // Blocks of lower rank on a cycle through `first` head proper loops around it.
    let inside = |block: &Block| cfg.rank[*block] >= cfg.rank[first];
    let forwards = closure(first, |block| {
        let targets = f.blocks[block].end.edges().iter().map(|edge| edge.to);
        targets.filter(inside).collect()
    });
    let cycle = closure(first, |block| {
        let sources = cfg.predecessors(block);
        sources.filter(|from| forwards.contains(from)).collect()
    });
    let is_entry = |&block: &Block| cfg.predecessors(block).any(|from| !cycle.contains(&from));
    Some(cycle.iter().copied().filter(is_entry).collect())
}

fn closure(start: Block, next: impl Fn(Block) -> Vec<Block>) -> BTreeSet<Block> {
    let mut found = BTreeSet::from([start]);
    let mut pending = vec![start];
    while let Some(block) = pending.pop() {
        pending.extend(next(block).into_iter().filter(|&next| found.insert(next)));
    }
    found
}

fn funnel(f: &mut Function, cfg: &Cfg, entries: &[Block]) {
    let header = f.add_block();
    let destination = f.variables.push(Type::I32);
    let mut test = header;
    for (number, &entry) in (0..).zip(entries) {
        let params = f.blocks[entry].params.clone();
        let carry = |&param| f.variables.push(f.values[param].ty);
        let carriers: Vec<_> = params.iter().map(carry).collect();
        for &edge in &cfg.incoming[entry] {
            let args = f.edge(edge).args.clone();
            let note = f.split_edge(edge);
            let mut b = Builder::new(f, note);
            let number = b.bits(Type::I32, number);
            b.set(destination, number);
            for (&carrier, arg) in carriers.iter().zip(args) {
                b.set(carrier, arg);
            }
            b.end(End::Jump(header.into()));
        }
        let mut b = Builder::new(f, test);
        let args = carriers.iter().map(|&carrier| b.get(carrier)).collect();
        let onward = Edge { to: entry, args };
        if entries.last() == Some(&entry) {
            b.end(End::Jump(onward));
        } else {
            let wanted = b.get(destination);
            let here = b.compare_with(Compare::Eq, wanted, number);
            test = b.add_block();
            b.end(End::Branch(here, [onward, test.into()]));
        }
    }
}
