//! Joins blocks that always run together, and lets edges skip empty blocks.

use crate::analysis::Cfg;
use crate::ir::{End, Function};

pub fn merge_blocks(f: &mut Function) {
    skip_empty_blocks(f);
    let cfg = Cfg::new(f);
    for &block in &cfg.order {
        while let End::Jump(edge) = &f.blocks[block].end
            && edge.args.is_empty()
            && cfg.incoming[edge.to].len() == 1
        {
            let next = edge.to;
            let next = std::mem::take(&mut f.blocks[next]);
            f.blocks[block].body.extend(next.body);
            f.blocks[block].end = next.end;
        }
    }
}

fn skip_empty_blocks(f: &mut Function) {
    let cfg = Cfg::new(f);
    let is_header = |block| {
        cfg.predecessors(block)
            .any(|from| cfg.dominates(block, from))
    };
    // Backwards, so that a chain of empty blocks is already short when an edge into it is met.
    for &block in cfg.order.iter().rev() {
        let data = &f.blocks[block];
        if let (End::Jump(onward), [], []) = (&data.end, &data.params[..], &data.body[..])
            // Two loops with one header would be one loop, whose lanes wait for each other elsewhere.
            && !(is_header(block) && is_header(onward.to))
        {
            let onward = onward.clone();
            for &edge in &cfg.incoming[block] {
                *f.edge_mut(edge) = onward.clone();
            }
        }
    }
}
