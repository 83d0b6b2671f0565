//! Chooses the loops that LLVM is to unroll although the module does not ask.
//!
//! A thread has only the loads of one trip in flight. LLVM leaves all but the shortest loops as they
//! are, and any whose count takes a division, as a stride of the whole grid does.

use std::collections::HashSet;

use crate::analysis::{Cfg, Loop};
use crate::ir::{Binary, Function, Op, Space, Value};

/// The instructions that a loop may grow to.
const BUDGET: usize = 256;
const MOST_COPIES: usize = 16;
/// The trips that are left over run one by one, which may be all of them.
const MOST_COPIES_OF_UNKNOWN_COUNT: usize = 4;

/// How many trips are to become one, if the loop is an innermost one that loads and counts.
pub(super) fn copies(f: &Function, cfg: &Cfg, found: &Loop) -> Option<u32> {
    let body = || found.blocks.iter().flat_map(|&block| &f.blocks[block].body);
    let size = body().take(BUDGET).count();
    let is_inner_header = |&block| {
        cfg.predecessors(block)
            .any(|from| cfg.dominates(block, from))
    };
    let is_plain = |&value: &Value| match f.op(value) {
        Op::Store(_) | Op::Prefetch => true,
        op => !op.has_effect() && !op.is_convergent(),
    };
    let waits_for_memory =
        |&value: &Value| matches!(f.op(value), Op::Load(access) if access.space != Space::Constant);
    if size > BUDGET / 2
        || found.blocks[1..].iter().any(is_inner_header)
        || !body().all(is_plain)
        || !body().any(waits_for_memory)
    {
        return None;
    }
    let most = match f.constant(limit_of_counter(f, cfg, found)?) {
        Some(_) => MOST_COPIES,
        None => MOST_COPIES_OF_UNKNOWN_COUNT,
    };
    Some(1 << (BUDGET / size).min(most).ilog2())
}

/// What the loop's only exit compares a counter with, if that is the same in all trips.
fn limit_of_counter(f: &Function, cfg: &Cfg, found: &Loop) -> Option<Value> {
    let mut varying = HashSet::new();
    for value in found.blocks.iter().flat_map(|&block| f.definitions(block)) {
        if !f.op(value).is_pure() || f.args(value).iter().any(|arg| varying.contains(arg)) {
            varying.insert(value);
        }
    }
    let params = &f.blocks[found.header].params;
    let is_counter = |value: Value| {
        let param = match f.view(value) {
            (Op::Binary(Binary::Add) | Op::Offset, args) => {
                args.iter().find(|arg| params.contains(arg)).copied()
            }
            _ => Some(value),
        };
        let position = params.iter().position(|&it| Some(it) == param);
        let mut latches = (cfg.incoming[found.header].iter())
            .filter(|edge| cfg.dominates(found.header, edge.from));
        position.is_some_and(|position| {
            latches.all(|&edge| match f.view(f.edge(edge).args[position]) {
                (Op::Binary(Binary::Add) | Op::Offset, &[a, b]) => [[a, b], [b, a]]
                    .iter()
                    .any(|[counter, step]| Some(*counter) == param && !varying.contains(step)),
                _ => false,
            })
        })
    };
    let [exit] = found.exits[..] else { return None };
    let (Op::Compare(_), &[a, b]) = f.view(f.blocks[exit.from].end.condition()?) else {
        return None;
    };
    let mut orders = [[a, b], [b, a]].into_iter();
    let [_, limit] =
        orders.find(|&[counter, limit]| is_counter(counter) && !varying.contains(&limit))?;
    Some(limit)
}
