//! Turns a kernel with barriers into a coroutine, on a CPU.
//!
//! At a barrier the sub-group saves the values that it still needs and returns. When all have
//! done so, it is called again, jumps to the point after the barrier and restores them. Values
//! that are quickly computed from ids and arguments are computed again instead.

use std::collections::{BTreeMap, BTreeSet};

use super::reducible::restore_loops;
use super::rewrite::{Rewrite, rewrite};
use super::simplify::remove_redundant_params;
use super::variables::{demote, promote};
use crate::analysis::{Cfg, live_values};
use crate::ir::{Block, Builder, Compare, End, Function, Input, Instruction, Op, Table, Value};

/// The most instructions that are repeated to spare one slot.
const RECOMPUTE_LIMIT: usize = 24;

/// Returns whether there were any barriers. The function stays reducible.
pub fn split_at_barriers(f: &mut Function) -> bool {
    let barriers = end_blocks_at_barriers(f);
    if barriers.is_empty() {
        return false;
    }
    let cfg = Cfg::new(f);
    let live = live_values(f, &cfg, barriers.iter().map(|&(_, after)| after));
    let crossing: BTreeSet<_> = live.values().flatten().copied().collect();
    let recipes: BTreeMap<_, _> = crossing.iter().map(|&v| (v, recipe(f, v))).collect();
    // Demotion rewrites operands, so the recipes are read from a copy.
    let original = f.values.clone();
    let variables = demote(f, &cfg, &crossing);

    let start = f.add_block();
    f.blocks[start] = std::mem::take(&mut f.blocks[Block::ENTRY]);
    let mut dispatch = Block::ENTRY;
    for (point, &(before, after)) in (1..).zip(&barriers) {
        let before = if before == Block::ENTRY {
            start
        } else {
            before
        };
        let resume = f.add_block();
        for value in &live[&after] {
            let variable = variables[value];
            let restored = match &recipes[value] {
                Some(steps) => recompute(&mut Builder::new(f, resume), &original, steps),
                None => {
                    let mut b = Builder::new(f, before);
                    let saved = b.get(variable);
                    b.effect(Op::Save(value.0), &[saved]);
                    b.block = resume;
                    b.emit(Op::Restore(value.0), b.ty(saved), &[])
                }
            };
            Builder::new(f, resume).set(variable, restored);
        }
        f.blocks[before].end = End::Suspend(point);
        f.blocks[resume].end = End::Jump(after.into());

        let mut b = Builder::new(f, dispatch);
        let wanted = b.input(Input::ResumePoint);
        let here = b.compare_with(Compare::Eq, wanted, point.into());
        dispatch = b.add_block();
        b.end(End::Branch(here, [resume.into(), dispatch.into()]));
    }
    f.blocks[dispatch].end = End::Jump(start.into());
    restore_loops(f, &cfg.rank);
    promote(f);
    remove_redundant_params(f);
    remove_saves_of_unchanged_slots(f);
    true
}

/// Replaces each barrier by a jump. Returns the blocks before and after it.
fn end_blocks_at_barriers(f: &mut Function) -> Vec<(Block, Block)> {
    let mut barriers = Vec::new();
    rewrite(f, &Cfg::new(f), |b, value| {
        if b.op(value) != Op::Barrier {
            return Rewrite::Keep;
        }
        let after = b.add_block();
        b.end(End::Jump(after.into()));
        barriers.push((std::mem::replace(&mut b.block, after), after));
        Rewrite::Remove
    });
    barriers
}

/// The instructions that give `value` from floating values alone, operands first.
fn recipe(f: &Function, value: Value) -> Option<Vec<Value>> {
    fn collect(f: &Function, value: Value, steps: &mut Vec<Value>, depth: usize) -> Option<()> {
        let op = f.op(value);
        if op.is_floating() || steps.contains(&value) {
            return Some(());
        }
        let slow = matches!(op, Op::Binary(op) if op.is_integer_division());
        if !op.is_pure() || slow || depth + steps.len() >= RECOMPUTE_LIMIT {
            return None;
        }
        for &arg in f.args(value) {
            collect(f, arg, steps, depth + 1)?;
        }
        steps.push(value);
        Some(())
    }
    let mut steps = Vec::new();
    collect(f, value, &mut steps, 0).map(|()| steps)
}

fn recompute(b: &mut Builder<'_>, original: &Table<Value, Instruction>, steps: &[Value]) -> Value {
    let mut copies = BTreeMap::new();
    for &step in steps {
        let copy_of = |arg: &Value| copies.get(arg).copied().unwrap_or(*arg);
        let args: Vec<_> = original[step].args.iter().map(copy_of).collect();
        copies.insert(step, b.emit(original[step].op, original[step].ty, &args));
    }
    copies[&steps[steps.len() - 1]]
}

fn remove_saves_of_unchanged_slots(f: &mut Function) {
    rewrite(f, &Cfg::new(f), |b, value| match b.view(value) {
        (Op::Save(slot), &[saved]) if b.op(saved) == Op::Restore(slot) => Rewrite::Remove,
        _ => Rewrite::Keep,
    });
}
