//! The walk that most passes share: visit each instruction, and keep it or put others in its place.

use crate::analysis::Cfg;
use crate::ir::{Block, Builder, Function, Table, Value};

pub enum Rewrite {
    Keep,
    Remove,
    Replace(Value),
}

/// Which values stand for which.
pub struct Substitution(Table<Value, Option<Value>>);

impl Substitution {
    pub fn new(f: &Function) -> Self {
        Self(f.values.companion(None))
    }

    pub fn insert(&mut self, old: Value, new: Value) {
        self.0[old] = Some(new);
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&Some(next)) = self.0.get(value) {
            value = next;
        }
        value
    }

    /// Shows `visit` each instruction of a block, with its operands already substituted and a
    /// builder at its place. The visitor may add blocks. Returns the block that now holds the end.
    pub fn rewrite_block(
        &mut self,
        f: &mut Function,
        block: Block,
        mut visit: impl FnMut(&mut Builder<'_>, Value) -> Rewrite,
    ) -> Block {
        let body = std::mem::take(&mut f.blocks[block].body);
        let mut end = std::mem::take(&mut f.blocks[block].end);
        let mut b = Builder::new(f, block);
        for value in body {
            for arg in &mut b.values[value].args {
                *arg = self.resolve(*arg);
            }
            b.place = b.values[value].place;
            match visit(&mut b, value) {
                Rewrite::Keep => b.append(value),
                Rewrite::Remove => {}
                Rewrite::Replace(new) => self.insert(value, new),
            }
        }
        end.map_uses(|value| self.resolve(value));
        b.end(end);
        b.block
    }
}

/// Visits every instruction, definitions before uses.
pub fn rewrite(
    f: &mut Function,
    cfg: &Cfg,
    mut visit: impl FnMut(&mut Builder<'_>, Value) -> Rewrite,
) {
    let mut substitution = Substitution::new(f);
    for &block in &cfg.order {
        substitution.rewrite_block(f, block, &mut visit);
    }
}

/// Drops the parameters that `keep` refuses, and the arguments that edges pass for them.
pub fn retain_params(f: &mut Function, cfg: &Cfg, keep: impl Fn(Value) -> bool) {
    for &block in &cfg.order {
        let params = std::mem::take(&mut f.blocks[block].params);
        for &edge in &cfg.incoming[block] {
            let mut params = params.iter();
            let kept = |_: &Value| params.next().is_some_and(|&param| keep(param));
            f.edge_mut(edge).args.retain(kept);
        }
        f.blocks[block].params = params.into_iter().filter(|&param| keep(param)).collect();
    }
}
