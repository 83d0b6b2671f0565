//! Prefetches in loops for the sub-groups that come next, on a CPU.
//!
//! In a loop like `for (i = id; i < n; i += group_size)` a sub-group touches one line in each trip,
//! far from the last, so no hardware prefetcher follows it. The lines beside those are the ones that
//! the next sub-groups will want.

use std::collections::BTreeSet;

use super::rewrite::{Rewrite, rewrite};
use crate::analysis::{Address, Cfg, Loops, Shapes};
use crate::ir::{Block, Function, Hint, Op, Space, Table, Value};

const LINE_BYTES: i64 = 64;
/// The processor fetches lines in pairs, so the very next is often there already.
const SUB_GROUPS_AHEAD: i64 = 2;
/// Lanes that cover more are as good as a gather.
const MOST_LINES: i64 = 4;
/// In one loop. More streams than this would push each other out of the cache.
const MOST_STREAMS: usize = 8;

/// Returns whether it has added any.
pub fn add_prefetches(f: &mut Function, cfg: &Cfg, loops: &Loops, shapes: &Shapes) -> bool {
    let changing = changing_values(f, cfg, loops);
    let mut streams = vec![BTreeSet::new(); loops.all.len()];
    rewrite(f, cfg, |b, value| {
        let (Op::Load(access) | Op::Store(access), &[pointer, ..]) = b.view(value) else {
            return Rewrite::Keep;
        };
        let stride = shapes.of(pointer).stride().unwrap_or(0);
        let bytes = stride.saturating_mul(shapes.lanes().into());
        let is_far = matches!(access.space, Space::Global | Space::Generic);
        if !is_far || access.hint != Hint::Plain || !(1..=MOST_LINES * LINE_BYTES).contains(&bytes)
        {
            return Rewrite::Keep;
        }
        if let Some(id) = loops.innermost[b.block]
            && changing[pointer]
            && streams[id].len() < MOST_STREAMS
            && streams[id].insert(Address::new(b, pointer).terms)
        {
            for line in (0..bytes).step_by(LINE_BYTES as usize) {
                let ahead = b.offset_by(
                    pointer,
                    (SUB_GROUPS_AHEAD * bytes.max(LINE_BYTES) + line) as u64,
                );
                b.effect(Op::Prefetch, &[ahead]);
            }
        }
        Rewrite::Keep
    });
    streams.iter().any(|of_loop| !of_loop.is_empty())
}

/// Which values are computed from a parameter of a loop's header.
fn changing_values(f: &Function, cfg: &Cfg, loops: &Loops) -> Table<Value, bool> {
    let mut changing = f.values.companion(false);
    let in_loop = |&&block: &&Block| loops.innermost[block].is_some();
    for &block in cfg.order.iter().filter(in_loop) {
        for &param in &f.blocks[block].params {
            changing[param] = true;
        }
        for &value in &f.blocks[block].body {
            changing[value] = f.args(value).iter().any(|&arg| changing[arg]);
        }
    }
    changing
}
