//! Follows undefined bits through a kernel, and tells the checker where they are used.
//!
//! Beside a value travels its *doubt*, an integer whose bits are set where the value's are undefined.
//! Memory keeps the inverse in its [mirror](crate::checking). Copying such bits is no use of them, and
//! nor is arithmetic whose result is dropped, which compilers do on their own. So arithmetic only marks
//! its result as computed. A use is a branch, an address, or a store of what was computed to global memory.

mod rules;

use std::collections::HashMap;

use super::bounds::{Reach, Reaches};
use super::rewrite::{Rewrite, Substitution};
use crate::analysis::{AllocaUses, Cfg, alloca_uses};
use crate::checking::Event;
use crate::ir::{Access, Binary, Builder, Cast, Function, Hint, Op, Space, Table, Type, Value};
use rules::{doubt_type, is_any};

/// A larger private variable, such as the stack of a recursion, is not made undefined anew.
const MOST_CLEARED_BYTES: u64 = 16 << 10;

struct Doubts<'r> {
    reaches: &'r Reaches,
    may_be_undefined: Table<Value, bool>,
    of_values: HashMap<Value, Value>,
    of_runs: HashMap<Value, Vec<Value>>,
    /// The type of each alloca's first access. Clearing it by those keeps it interleaved.
    elements: HashMap<Value, Type>,
}

pub fn track_definedness(f: &mut Function, reaches: &Reaches) {
    let cfg = Cfg::new(f);
    let uses = alloca_uses(f, &cfg);
    let element =
        |(&alloca, uses): (_, &AllocaUses)| Some((alloca, f.element_type(*uses.accesses.first()?)));
    let mut doubts = Doubts {
        reaches,
        may_be_undefined: find_doubtful(f, &cfg, reaches),
        of_values: HashMap::new(),
        of_runs: HashMap::new(),
        elements: uses.iter().filter_map(element).collect(),
    };
    // The positions of each block's parameters that have a doubt, which follow behind the others.
    let mut doubtful = f.blocks.companion(Vec::new());
    for &block in &cfg.order {
        for (position, param) in f.blocks[block].params.clone().into_iter().enumerate() {
            if doubts.may_be_undefined[param] {
                doubts
                    .of_values
                    .insert(param, f.add_param(block, doubt_type(f.ty(param))));
                doubtful[block].push(position);
            }
        }
    }
    let mut substitution = Substitution::new(f);
    for &block in &cfg.order {
        let last = substitution.rewrite_block(f, block, |b, value| doubts.follow(b, value));
        let mut b = Builder::new(f, last);
        let mut end = b.blocks[last].end.clone();
        if let Some(condition) = end.condition() {
            if b.values[condition].place != 0 {
                b.place = b.values[condition].place;
            }
            let doubt = doubts.of(&mut b, condition);
            notify_if_any(&mut b, doubt, Event::BranchesOnUndefined, &[]);
        }
        for edge in end.edges_mut() {
            for &position in &doubtful[edge.to] {
                edge.args.push(doubts.of(&mut b, edge.args[position]));
            }
        }
        b.end(end);
    }
}

/// All other values have no doubt, and cost nothing.
fn find_doubtful(f: &Function, cfg: &Cfg, reaches: &Reaches) -> Table<Value, bool> {
    let mut found = f.values.companion(false);
    for value in cfg.order.iter().flat_map(|&block| f.uses(block)) {
        found[value] = f.op(value) == Op::Undef;
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order {
            for (position, &param) in f.blocks[block].params.iter().enumerate() {
                let is_doubtful = cfg.incoming[block]
                    .iter()
                    .any(|&edge| found[f.edge(edge).args[position]]);
                changed |= is_doubtful != std::mem::replace(&mut found[param], is_doubtful);
            }
            for &value in &f.blocks[block].body {
                found[value] = match f.view(value) {
                    (Op::Load(access), _) => {
                        let is_tracked = |reach: &Reach| f.constant(reach.is_tracked) != Some(0);
                        access.space != Space::Constant
                            && reaches.get(&value).is_some_and(is_tracked)
                    }
                    (Op::Shuffle, _) => true,
                    (op, args) => {
                        (op.is_pure() || op == Op::Ballot) && args.iter().any(|&arg| found[arg])
                    }
                };
            }
        }
    }
    found
}

fn notify_if_any(b: &mut Builder<'_>, doubt: Value, event: Event, operands: &[Value]) {
    let is_undefined = is_any(b, doubt);
    if b.constant(is_undefined) != Some(0) {
        b.notify_if(is_undefined, event, operands);
    }
}

impl Doubts<'_> {
    fn of(&self, b: &mut Builder<'_>, value: Value) -> Value {
        let bits = if b.op(value) == Op::Undef {
            u64::MAX
        } else {
            0
        };
        let known = self.of_values.get(&value).copied();
        known.unwrap_or_else(|| b.bits(doubt_type(b.ty(value)), bits))
    }

    fn follow(&mut self, b: &mut Builder<'_>, value: Value) -> Rewrite {
        let (op, args) = (b.op(value), b.args(value).to_vec());
        let reach = self.reaches.get(&value);
        if let Some(reach) = reach {
            let doubt = self.of(b, reach.pointer);
            notify_if_any(b, doubt, Event::UndefinedAddress, &[]);
        }
        match (op, reach) {
            (Op::Store(access), Some(reach)) => self.store(b, access, &args, reach),
            (Op::Alloca { bytes, align }, _) => {
                b.append(value);
                let element = self
                    .elements
                    .get(&value)
                    .map_or(u64::from(align), |ty| ty.bytes());
                clear(
                    b,
                    value,
                    bytes,
                    Type::integer(1 << (bytes | element).trailing_zeros()),
                );
                return Rewrite::Remove;
            }
            _ if !self.may_be_undefined[value] => {}
            (Op::Load(access), Some(reach)) => self.load(b, value, access, reach),
            (Op::Part(index), _) => {
                _ = self
                    .of_values
                    .insert(value, self.of_runs[&args[0]][index as usize])
            }
            _ => {
                let doubts: Vec<_> = args.iter().map(|&arg| self.of(b, arg)).collect();
                let doubt = rules::doubt_of(b, op, b.ty(value), &args, &doubts);
                self.of_values.insert(value, doubt);
            }
        }
        Rewrite::Keep
    }

    fn load(&mut self, b: &mut Builder<'_>, load: Value, access: Access, reach: &Reach) {
        let ty = doubt_type(b.ty(load));
        let (access, mirror) = mirror_of(b, access, b.args(load)[0], reach);
        let counts = b.resize(Cast::ZExt, ty, reach.is_tracked);
        let (mut doubts, mut any) = (Vec::new(), b.bits(ty, 0));
        for defined in b.load_run(access, ty, access.count, mirror) {
            let undefined = b.not(defined);
            doubts.push(b.binary(Binary::And, undefined, counts));
            any = b.binary(Binary::Or, any, doubts[doubts.len() - 1]);
        }
        let (unwritten, address) = (rules::unless_computed(b, any), reach.address(b));
        notify_if_any(b, unwritten, Event::ReadsUndefined, &[address]);
        self.of_values.insert(load, doubts[0]);
        self.of_runs.insert(load, doubts);
    }

    fn store(&mut self, b: &mut Builder<'_>, access: Access, args: &[Value], reach: &Reach) {
        let mut defined = Vec::new();
        for &element in &args[1..] {
            let doubt = self.of(b, element);
            if reach.may_be_shared(b) && !matches!(access.space, Space::Local | Space::Private) {
                let address = reach.address(b);
                notify_if_any(b, doubt, Event::WritesUndefined, &[address, doubt]);
            }
            defined.push(b.not(doubt));
        }
        let (access, mirror) = mirror_of(b, access, args[0], reach);
        b.store(access, mirror, &defined);
    }
}

fn mirror_of(
    b: &mut Builder<'_>,
    access: Access,
    pointer: Value,
    reach: &Reach,
) -> (Access, Value) {
    let (hint, mirror) = match b.op(b.pointer_root(pointer).0) {
        Op::Alloca { .. } => (Hint::Mirror, pointer),
        _ => (Hint::Plain, b.offset(pointer, reach.mirror)),
    };
    (Access { hint, ..access }, mirror)
}

/// Makes a private variable undefined.
fn clear(b: &mut Builder<'_>, alloca: Value, bytes: u64, element: Type) {
    let access = Access {
        hint: Hint::Mirror,
        ..Access::new(Space::Private, element.bytes())
    };
    if bytes <= MOST_CLEARED_BYTES {
        let (count, undefined) = (
            b.bits(Type::I64, bytes / element.bytes()),
            b.bits(element, 0),
        );
        b.repeat_times(count, |b, index| {
            let place = b.element(alloca, index, element.bytes());
            b.store(access, place, &[undefined]);
        });
    }
}
