//! How each piece of private memory is used.

use std::collections::BTreeMap;

use super::Cfg;
use crate::ir::{Function, Op, Value};

#[derive(Default)]
pub struct AllocaUses {
    /// Its address goes somewhere that we do not follow, so there may be other uses.
    pub escapes: bool,
    /// The loads and stores.
    pub accesses: Vec<Value>,
    pub copies_in: Vec<Value>,
    pub copies_out: Vec<Value>,
}

pub fn alloca_uses(f: &Function, cfg: &Cfg) -> BTreeMap<Value, AllocaUses> {
    let mut found = BTreeMap::new();
    let mut root = f.values.companion(None);
    for value in cfg.instructions(f) {
        let (op, args) = f.view(value);
        if let Op::Alloca { .. } = op {
            found.insert(value, AllocaUses::default());
            root[value] = Some(value);
        }
        for (position, &arg) in args.iter().enumerate() {
            let Some(uses) = root[arg].and_then(|alloca| found.get_mut(&alloca)) else {
                continue;
            };
            match (op, position) {
                (Op::Offset, 0) => root[value] = root[arg],
                (Op::Load(_) | Op::Store(_), 0) => uses.accesses.push(value),
                (Op::Copy { .. }, 0) => uses.copies_in.push(value),
                (Op::Copy { .. }, _) => uses.copies_out.push(value),
                _ => uses.escapes = true,
            }
        }
    }
    let passed = cfg.order.iter().flat_map(|&b| f.blocks[b].end.uses());
    for alloca in passed.filter_map(|value| root[value]) {
        found.entry(alloca).or_default().escapes = true;
    }
    found
}
