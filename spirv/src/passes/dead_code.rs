//! Removes the instructions and parameters that no effect and no branch depends on.

use super::rewrite::retain_params;
use crate::analysis::Cfg;
use crate::ir::Function;

pub fn remove_dead_code(f: &mut Function) {
    let cfg = Cfg::new(f);
    let mut place = f.values.companion(None);
    let effects = cfg.instructions(f).filter(|&v| f.op(v).has_effect());
    let mut pending: Vec<_> = effects.collect();
    for &block in &cfg.order {
        pending.extend(f.blocks[block].end.condition());
        for (position, &param) in f.blocks[block].params.iter().enumerate() {
            place[param] = Some((block, position));
        }
    }
    let mut live = f.values.companion(false);
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value], true) {
            continue;
        }
        pending.extend(f.args(value));
        if let Some((block, position)) = place[value] {
            let edges = cfg.incoming[block].iter();
            pending.extend(edges.map(|&edge| f.edge(edge).args[position]));
        }
    }
    retain_params(f, &cfg, |param| live[param]);
    for &block in &cfg.order {
        f.blocks[block].body.retain(|&value| live[value]);
    }
}
