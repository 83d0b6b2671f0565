//! Keeps lanes in step where they take turns, on a target whose lanes are threads.
//!
//! `for (i = 0; i < size; i++) if (lane == i) …` runs one lane after the other only if each trip waits for
//! the last. Intel's GPUs do that by nature, and OpenMP's critical sections count on it.

use crate::analysis::{Cfg, Loops};
use crate::ir::{Builder, Compare, Function, Input, Op, Type};

pub fn keep_turns_in_step(f: &mut Function) {
    let cfg = Cfg::new(f);
    let loops = Loops::new(f, &cfg);
    let mut meetings = Vec::new();
    for (id, found) in loops.all.iter().enumerate() {
        let counters = &f.blocks[found.header].params;
        let picks_lane = |condition| match f.view(condition) {
            (Op::Compare(Compare::Eq | Compare::Ne), &[a, b]) => {
                [(a, b), (b, a)].iter().any(|(lane, counter)| {
                    f.op(*lane) == Op::Input(Input::Lane) && counters.contains(counter)
                })
            }
            _ => false,
        };
        if found
            .blocks
            .iter()
            .filter_map(|&block| f.blocks[block].end.condition())
            .any(picks_lane)
        {
            meetings.push(found.header);
            meetings.extend(loops.exit_blocks(f, id));
        }
    }
    for block in meetings {
        let body = std::mem::take(&mut f.blocks[block].body);
        let mut b = Builder::new(f, block);
        let lanes = b.emit(Op::ActiveLanes, Type::I32, &[]);
        b.effect(Op::LaneBarrier, &[lanes]);
        f.blocks[block].body.extend(body);
    }
}
