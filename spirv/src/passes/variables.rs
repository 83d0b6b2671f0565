//! Turns variables into SSA values, and values into variables.
//!
//! A pass that rearranges control flow demotes the values whose definitions would no longer
//! dominate their uses, makes its change, and promotes them again.

use std::collections::{BTreeMap, BTreeSet};

use super::rewrite::{Rewrite, Substitution};
use crate::analysis::Cfg;
use crate::ir::{Block, Builder, Function, Op, Table, Value, Variable};

/// Gives each value a variable, which is set where it is defined and read by all other blocks.
pub fn demote(f: &mut Function, cfg: &Cfg, values: &BTreeSet<Value>) -> BTreeMap<Value, Variable> {
    let homes = cfg.homes(f);
    let allot = |&value| (value, f.variables.push(f.values[value].ty));
    let variables: BTreeMap<_, _> = values.iter().map(allot).collect();
    for &block in &cfg.order {
        let foreign = |value: &Value| values.contains(value) && homes[*value] != block;
        let read: BTreeSet<_> = f.uses(block).filter(foreign).collect();
        let own = |value: &Value| values.contains(value);
        let defined: Vec<_> = f.definitions(block).filter(own).collect();
        if read.is_empty() && defined.is_empty() {
            continue;
        }
        let body = std::mem::take(&mut f.blocks[block].body);
        let mut b = Builder::new(f, block);
        let get = |value| (value, b.get(variables[&value]));
        let gets: BTreeMap<_, _> = read.into_iter().map(get).collect();
        b.blocks[block].body.extend(body);
        b.map_uses(block, |value| gets.get(&value).copied().unwrap_or(value));
        for value in defined {
            b.set(variables[&value], value);
        }
    }
    variables
}

/// Demotes whatever is used in a block that its definition does not dominate.
pub fn demote_undominated(f: &mut Function) {
    let cfg = Cfg::new(f);
    let homes = cfg.homes(f);
    let mut broken = BTreeSet::new();
    for &block in &cfg.order {
        broken.extend(f.uses(block).filter(|&v| !cfg.dominates(homes[v], block)));
    }
    demote(f, &cfg, &broken);
}

/// Cytron's construction. A variable that is read before it is set is undefined.
pub fn promote(f: &mut Function) {
    let cfg = Cfg::new(f);
    let carried = add_params(f, &cfg);
    let mut substitution = Substitution::new(f);
    let mut current: Table<Variable, Option<Value>> = f.variables.companion(None);
    // What to put back when the walk leaves a block's part of the dominator tree.
    let mut history: Vec<(Block, Variable, Option<Value>)> = Vec::new();
    let mut pending = vec![Block::ENTRY];
    while let Some(block) = pending.pop() {
        while let Some((_, variable, old)) = history.pop_if(|set| !cfg.dominates(set.0, block)) {
            current[variable] = old;
        }
        for &(variable, param) in &carried[block] {
            history.push((block, variable, current[variable].replace(param)));
        }
        substitution.rewrite_block(f, block, |b, value| match b.view(value) {
            (Op::Get(variable), _) => {
                let ty = b.ty(value);
                Rewrite::Replace(current[variable].unwrap_or_else(|| b.undef(ty)))
            }
            (Op::Set(variable), &[new]) => {
                history.push((block, variable, current[variable].replace(new)));
                Rewrite::Remove
            }
            _ => Rewrite::Keep,
        });
        let mut end = std::mem::take(&mut f.blocks[block].end);
        for edge in end.edges_mut() {
            for &(variable, param) in &carried[edge.to] {
                let undefined = || f.floating(Op::Undef, f.values[param].ty);
                edge.args.push(current[variable].unwrap_or_else(undefined));
            }
        }
        f.blocks[block].end = end;
        pending.extend(&cfg.dominated[block]);
    }
    f.variables = Table::default();
}

/// Adds a parameter wherever different values of a variable meet, if any block needs its value.
fn add_params(f: &mut Function, cfg: &Cfg) -> Table<Block, Vec<(Variable, Value)>> {
    let mut setters: Table<Variable, Vec<Block>> = f.variables.companion(Vec::new());
    let mut crossing = BTreeSet::new();
    for &block in &cfg.order {
        for &value in &f.blocks[block].body {
            match f.op(value) {
                Op::Set(variable) => setters[variable].push(block),
                Op::Get(variable) if setters[variable].last() != Some(&block) => {
                    crossing.insert(variable);
                }
                _ => {}
            }
        }
    }
    let frontiers = dominance_frontiers(f, cfg);
    let mut carried: Table<Block, Vec<(Variable, Value)>> = f.blocks.companion(Vec::new());
    for variable in crossing {
        let mut pending = std::mem::take(&mut setters[variable]);
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block] {
                if carried[join].last().is_none_or(|last| last.0 != variable) {
                    carried[join].push((variable, f.add_param(join, f.variables[variable])));
                    pending.push(join);
                }
            }
        }
    }
    carried
}

fn dominance_frontiers(f: &Function, cfg: &Cfg) -> Table<Block, Vec<Block>> {
    let mut frontiers: Table<Block, Vec<Block>> = f.blocks.companion(Vec::new());
    for &join in &cfg.order {
        for mut block in cfg.predecessors(join) {
            while block != cfg.dominator[join] && frontiers[block].last() != Some(&join) {
                frontiers[block].push(join);
                block = cfg.dominator[block];
            }
        }
    }
    frontiers
}
