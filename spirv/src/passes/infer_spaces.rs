//! Finds out which memory generic pointers point into, where that follows from their origin.

use crate::analysis::Cfg;
use crate::ir::{Function, Input, Op, Space, Table, Type, Value};
use crate::stack::with_stack;

pub fn infer_spaces(f: &mut Function) {
    let cfg = Cfg::new(f);
    let spaces = pointer_spaces(f, &cfg);
    for value in cfg.instructions(f).collect::<Vec<_>>() {
        let found = f.args(value).first().and_then(|&p| space(f, &spaces, p));
        let declared = match &mut f.values[value].op {
            Op::Load(access) | Op::Store(access) => &mut access.space,
            Op::Atomic(atomic) => &mut atomic.space,
            _ => continue,
        };
        if let Some(found @ (Space::Global | Space::Local | Space::Private)) = found {
            *declared = found;
        }
    }
}

fn space(f: &Function, spaces: &Table<Value, Option<Space>>, pointer: Value) -> Option<Space> {
    match f.op(pointer) {
        Op::Input(Input::LocalMemory) => Some(Space::Local),
        Op::Input(_) => Some(Space::Generic),
        _ => spaces[pointer],
    }
}

/// None stands for null and undefined pointers, which are never followed.
fn pointer_spaces(f: &Function, cfg: &Cfg) -> Table<Value, Option<Space>> {
    let mut spaces = f.values.companion(None);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order {
            let pointers = f.definitions(block).enumerate();
            for (position, value) in pointers.filter(|&(_, value)| f.ty(value) == Type::Ptr) {
                let common = |sources: &mut dyn Iterator<Item = Value>| {
                    let found = sources.filter_map(|source| space(f, &spaces, source));
                    found.reduce(|a, b| if a == b { a } else { Space::Generic })
                };
                let found = match f.view(value) {
                    (Op::Param, _) => {
                        let edges = cfg.incoming[block].iter();
                        common(&mut edges.map(|&edge| f.edge(edge).args[position]))
                    }
                    (Op::Select, args) => common(&mut args[1..].iter().copied()),
                    (Op::Offset, &[base, _]) if !f.op(base).is_floating() => spaces[base],
                    (Op::Offset, &[base, _]) => space(f, &spaces, base).or(Some(Space::Generic)),
                    (Op::Alloca { .. }, _) => Some(Space::Private),
                    _ if comes_from_host(f, value) => Some(Space::Global),
                    _ => Some(Space::Generic),
                };
                changed |= std::mem::replace(&mut spaces[value], found) != found;
            }
        }
    }
    spaces
}

/// The host cannot know an address in local or private memory.
fn comes_from_host(f: &Function, value: Value) -> bool {
    match f.view(value) {
        (Op::Load(access), _) => access.space == Space::Constant,
        (Op::Part(_) | Op::Cast(_) | Op::Join, args) => {
            with_stack(|| args.iter().all(|&arg| comes_from_host(f, arg)))
        }
        _ => false,
    }
}
