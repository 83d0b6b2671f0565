//! Lets other work-items run while one waits for them, on a CPU, where they share threads.

use crate::analysis::{Cfg, Loops, waiting_loops};
use crate::ir::{Builder, Function, Op};

/// Pauses before each further trip of a loop that may be waiting. Returns whether there is one.
pub fn add_pauses(f: &mut Function) -> bool {
    let cfg = Cfg::new(f);
    let loops = Loops::new(f, &cfg);
    let waiting: Vec<_> = waiting_loops(f, &cfg, &loops).collect();
    for &id in &waiting {
        for &edge in &cfg.incoming[loops.all[id].header] {
            if loops.contains(id, edge.from) {
                let block = f.split_edge(edge);
                Builder::new(f, block).effect(Op::Pause, &[]);
            }
        }
    }
    !waiting.is_empty()
}
