//! Tells LLVM what follows from `restrict` parameters that the launch keeps apart.
//!
//! SPIR-V has lost where a module's alias scopes begin, so they may not hold from one trip of a loop
//! to the next. They only say which parameters the launch is to check, and these scopes replace them.

use std::collections::{BTreeMap, BTreeSet};

use crate::Kernel;
use crate::analysis::{Cfg, Origins};
use crate::emit::writer::Writer;
use crate::ir::{Function, Op, Space, Value};

/// The scopes grow with the square of the parameters.
const MOST_RESTRICTED: usize = 64;

pub(super) struct Aliasing {
    origins: Origins,
    /// The metadata node of each restricted parameter's scope.
    scopes: BTreeMap<usize, u32>,
    /// Empty unless a load of one of them would otherwise have to wait for a store.
    unchanging: BTreeSet<usize>,
}

impl Aliasing {
    pub fn new(
        w: &mut Writer,
        f: &Function,
        cfg: &Cfg,
        kernel: &Kernel,
        restricted: &BTreeSet<usize>,
    ) -> Self {
        let (origins, domain) = (Origins::new(f, cfg, kernel), w.distinct_node(""));
        let scope = |&index| (index, w.distinct_node(&format!(", !{domain}")));
        let mut unchanging = origins.unchanging(f, cfg, restricted.clone());
        if !loads_after_writing(f, cfg, |it| {
            origins
                .parameter(it)
                .is_some_and(|it| unchanging.contains(&it))
        }) {
            unchanging.clear();
        }
        Self {
            scopes: restricted.iter().take(MOST_RESTRICTED).map(scope).collect(),
            unchanging,
            origins,
        }
    }

    /// Whether all loads are within PTX's memory model, which `ld.global.nc` is not.
    pub fn is_coherent(&self) -> bool {
        self.unchanging.is_empty()
    }

    /// What a load or a store through `pointer` carries. A load of what never changes becomes
    /// `ld.global.nc`, which NVIDIA's assembler may move past any store.
    pub fn metadata(&self, pointer: Value) -> String {
        let Some(parameter) = self.origins.parameter(pointer) else {
            return String::new();
        };
        if self.unchanging.contains(&parameter) {
            return ", !invariant.load !{}".into();
        }
        let list = |kind: &str, is_own: bool| {
            let scopes = self.scopes.iter();
            let chosen = scopes.filter(|&(&index, _)| (index == parameter) == is_own);
            let nodes: Vec<_> = chosen.map(|(_, node)| format!("!{node}")).collect();
            match nodes.is_empty() {
                true => String::new(),
                false => format!(", !{kind} !{{{}}}", nodes.join(", ")),
            }
        };
        list("alias.scope", true) + &list("noalias", false)
    }
}

/// Whether a load through a pointer that `is_wanted` can come after a write to global memory.
fn loads_after_writing(f: &Function, cfg: &Cfg, is_wanted: impl Fn(Value) -> bool) -> bool {
    let writes = |op| match op {
        Op::Store(access) => access.space == Space::Global,
        Op::Atomic(atomic) => atomic.space == Space::Global,
        _ => false,
    };
    let loads = |&value: &Value| matches!(f.view(value), (Op::Load(_), &[from]) if is_wanted(from));
    let mut pending = Vec::new();
    for &block in &cfg.order {
        let mut rest = f.blocks[block].body.iter();
        if rest.any(|&value| writes(f.op(value))) {
            if rest.any(loads) {
                return true;
            }
            pending.extend(f.successors(block));
        }
    }
    let mut seen = f.blocks.companion(false);
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut seen[block], true) {
            if f.blocks[block].body.iter().any(loads) {
                return true;
            }
            pending.extend(f.successors(block));
        }
    }
    false
}
