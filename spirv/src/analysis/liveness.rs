//! Which values must be kept where the code is interrupted.

use std::collections::BTreeMap;

use super::Cfg;
use crate::ir::{Block, Function, Value};

/// The values that are still needed at the start of each of `blocks`, but for its parameters.
pub fn live_values(
    f: &Function,
    cfg: &Cfg,
    blocks: impl Iterator<Item = Block>,
) -> BTreeMap<Block, Vec<Value>> {
    let homes = cfg.homes(f);
    let mut users: BTreeMap<Value, Vec<Block>> = BTreeMap::new();
    for &block in &cfg.order {
        for value in f.uses(block) {
            if homes[value] != block && !f.op(value).is_floating() {
                users.entry(value).or_default().push(block);
            }
        }
    }
    let mut live: BTreeMap<_, _> = blocks.map(|block| (block, Vec::new())).collect();
    let mut last_seen = f.blocks.companion(None);
    for (value, mut pending) in users {
        while let Some(block) = pending.pop() {
            if block != homes[value] && last_seen[block].replace(value) != Some(value) {
                live.entry(block).and_modify(|values| values.push(value));
                pending.extend(cfg.predecessors(block));
            }
        }
    }
    live
}
