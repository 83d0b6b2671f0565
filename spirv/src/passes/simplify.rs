//! Folds constants and branches, and computes each pure expression once.

use std::collections::HashMap;

use super::rewrite::{Rewrite, Substitution, retain_params};
use crate::analysis::Cfg;
use crate::ir::{Block, End, Function, Instruction, NoWrap, Op, Value};

/// One sweep over a reducible function. A folded branch frees the parameters behind it at once.
pub fn simplify(f: &mut Function) {
    let cfg = Cfg::new(f);
    let mut substitution = Substitution::new(f);
    let mut computed: HashMap<Instruction, Vec<(Block, Value)>> = HashMap::new();
    let mut arrivals = f.blocks.companion(Vec::new());
    arrivals[Block::ENTRY].push(Vec::new());
    for &block in &cfg.order {
        let arrived: Vec<Vec<Value>> = std::mem::take(&mut arrivals[block]);
        let Some((first, others)) = arrived.split_first() else {
            continue;
        };
        if cfg
            .predecessors(block)
            .all(|p| cfg.rank[p] < cfg.rank[block])
        {
            for (position, &param) in f.blocks[block].params.iter().enumerate() {
                if others.iter().all(|args| args[position] == first[position]) {
                    substitution.insert(param, first[position]);
                }
            }
        }
        substitution.rewrite_block(f, block, |b, value| {
            let instruction = Instruction {
                place: 0,
                no_wrap: NoWrap::default(),
                ..b.values[value].clone()
            };
            if let Some(simpler) = b.fold(instruction.op, instruction.ty, &instruction.args) {
                return Rewrite::Replace(simpler);
            }
            let has_parts = matches!(instruction.op, Op::Load(access) if access.count > 1);
            if has_parts || !instruction.op.is_pure() {
                return Rewrite::Keep;
            }
            let places = computed.entry(instruction).or_default();
            if let Some(&(_, same)) = places.iter().rfind(|(at, _)| cfg.dominates(*at, block)) {
                if b.values[same].no_wrap != b.values[value].no_wrap {
                    b.values[same].no_wrap = NoWrap::default();
                }
                return Rewrite::Replace(same);
            }
            places.push((block, value));
            Rewrite::Keep
        });
        fold_branch(f, block);
        for edge in f.blocks[block].end.edges() {
            arrivals[edge.to].push(edge.args.clone());
        }
    }
}

fn fold_branch(f: &mut Function, block: Block) {
    if let End::Branch(condition, [yes, no]) = &f.blocks[block].end {
        let taken = match f.constant(*condition) {
            Some(0) => no,
            Some(_) => yes,
            None if yes == no => yes,
            None => return,
        };
        f.blocks[block].end = End::Jump(taken.clone());
    }
}

/// Removes the parameters that only ever take one value. Returns whether there were any.
pub fn remove_redundant_params(f: &mut Function) -> bool {
    let cfg = Cfg::new(f);
    let mut substitution = Substitution::new(f);
    let mut any = false;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order {
            for (position, &param) in f.blocks[block].params.iter().enumerate() {
                let args = cfg.incoming[block].iter();
                let args = args.map(|&edge| substitution.resolve(f.edge(edge).args[position]));
                let mut others = args.filter(|&arg| arg != param);
                if substitution.resolve(param) == param
                    && let Some(first) = others.next()
                    && others.all(|other| other == first)
                {
                    substitution.insert(param, first);
                    (any, changed) = (true, true);
                }
            }
        }
    }
    if any {
        retain_params(f, &cfg, |param| substitution.resolve(param) == param);
        for &block in &cfg.order {
            f.map_uses(block, |value| substitution.resolve(value));
        }
    }
    any
}
