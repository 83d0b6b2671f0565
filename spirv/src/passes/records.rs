//! Joins a work-item's accesses to neighbouring elements, such as the fields of a record, on a CPU.
//!
//! A gather or scatter costs about the same for 16 bytes a lane as for one. And if the lanes' records
//! lie end to end, whole ones move as vectors.

use std::collections::{BTreeMap, HashMap};

use super::rewrite::{Rewrite, rewrite};
use crate::analysis::{Address, Cfg, Shapes};
use crate::ir::{Access, Builder, Function, Hint, Op, Space, Type, Value};

const MOST_GATHERED_BYTES: i64 = 16;
const MOST_FIELDS: usize = 8;
/// Bounds the time for a block with many accesses.
const MOST_OPEN_GROUPS: usize = 32;

/// Accesses of one kind at constant distances, which nothing between them keeps apart.
struct Group {
    stores: bool,
    space: Space,
    element: Type,
    terms: BTreeMap<Value, i64>,
    /// By their constants: each access, and its position in the block.
    members: BTreeMap<i64, (usize, Value)>,
}

/// Accesses in the order of memory. Loads happen where the first one was, and stores at the last.
struct Run {
    members: Vec<Value>,
    /// The index of the member in whose place they happen.
    anchor: usize,
}

/// Returns whether any were joined. Blocks stay as they are.
pub fn join_neighbours(f: &mut Function, cfg: &Cfg, shapes: &Shapes) -> bool {
    let bodies = cfg.order.iter().map(|&block| &f.blocks[block].body);
    let groups = bodies.flat_map(|body| groups(f, shapes, body));
    let runs: Vec<_> = groups.flat_map(|group| group.runs(f, shapes)).collect();
    let mut places = HashMap::new();
    for run in &runs {
        places.extend((0..run.members.len()).map(|index| (run.members[index], (run, index))));
    }
    let mut parts = HashMap::new();
    rewrite(f, cfg, |b, value| {
        let Some(&(run, index)) = places.get(&value) else {
            return Rewrite::Keep;
        };
        if index == run.anchor {
            parts.extend(run.members.iter().copied().zip(run.emit(b)));
        }
        let part = parts.get(&value);
        part.map_or(Rewrite::Remove, |&part| Rewrite::Replace(part))
    });
    !runs.is_empty()
}

fn groups(f: &Function, shapes: &Shapes, body: &[Value]) -> Vec<Group> {
    let (mut open, mut closed) = (Vec::<Group>::new(), Vec::new());
    for (position, &value) in body.iter().enumerate() {
        let (op, args) = f.view(value);
        let (Op::Load(access) | Op::Store(access)) = op else {
            if op.has_effect() {
                closed.append(&mut open);
            }
            continue;
        };
        let (stores, element) = (matches!(op, Op::Store(_)), f.element_type(value));
        let address = Address::new(f, args[0]);
        let bytes = element.bytes() as i64 * i64::from(access.count);
        let conflicts = |group: &mut Group| {
            access.hint == Hint::Volatile
                || (stores || group.stores) && group.may_meet(access.space, &address, bytes)
        };
        closed.extend(open.extract_if(.., conflicts));
        let is_plain = access.count == 1 && access.hint == Hint::Plain && element != Type::Ptr;
        if !is_plain || shapes.is_uniform(args[0]) {
            continue;
        }
        let suits = |group: &Group| {
            (group.stores, group.space, group.element) == (stores, access.space, element)
                && group.terms == address.terms
        };
        let index = open.iter().position(suits).unwrap_or(open.len());
        if index == open.len() {
            open.push(Group {
                stores,
                space: access.space,
                element,
                terms: address.terms,
                members: BTreeMap::new(),
            });
        }
        let members = &mut open[index].members;
        members.entry(address.constant).or_insert((position, value));
        if open.len() > MOST_OPEN_GROUPS {
            closed.push(open.remove(0));
        }
    }
    closed.append(&mut open);
    closed
}

impl Group {
    /// Whether an access may touch what the group moves past it. For loads that includes the
    /// members still to come, which may lie anywhere.
    fn may_meet(&self, space: Space, address: &Address, bytes: i64) -> bool {
        let spaces = [self.space, space];
        if spaces.contains(&Space::Constant)
            || !spaces.contains(&Space::Generic) && self.space != space
        {
            return false;
        }
        let overlaps = |&start: &i64| {
            let distance = address.constant.wrapping_sub(start);
            (1 - bytes..self.element.bytes() as i64).contains(&distance)
        };
        !self.stores || self.terms != address.terms || self.members.keys().any(overlaps)
    }

    fn runs(self, f: &Function, shapes: &Shapes) -> Vec<Run> {
        let size = self.element.bytes() as i64;
        let members = Vec::from_iter(self.members);
        let mut runs = Vec::new();
        for mut rest in members.chunk_by(|a, b| a.0.wrapping_add(size) == b.0) {
            let stride = shapes.of(f.args(rest[0].1.1)[0]).stride();
            while rest.len() > 1 {
                let gathered = 1
                    << rest
                        .len()
                        .min((MOST_GATHERED_BYTES / size) as usize)
                        .ilog2();
                let length = match stride.map(|stride| stride.unsigned_abs() / size as u64) {
                    // The lanes' accesses overlap, and each is one vector as it is.
                    Some(0 | 1) => break,
                    Some(fields) if fields <= rest.len().min(MOST_FIELDS) as u64 => fields as usize,
                    _ => gathered,
                };
                let (run, later) = rest.split_at(length);
                let by_position = (0..length).map(|index| (run[index].1.0, index));
                let anchor = match self.stores {
                    true => by_position.max(),
                    false => by_position.min(),
                };
                runs.push(Run {
                    members: run.iter().map(|&(_, (_, value))| value).collect(),
                    anchor: anchor.map_or(0, |(_, index)| index),
                });
                rest = later;
            }
        }
        runs
    }
}

impl Run {
    /// Gives what is loaded.
    fn emit(&self, b: &mut Builder<'_>) -> Vec<Value> {
        let anchor = self.members[self.anchor];
        let (op, element) = (b.op(anchor), b.element_type(anchor));
        let back = (self.anchor as u64 * element.bytes()).wrapping_neg();
        let start = b.offset_by(b.args(anchor)[0], back);
        let loosened = |access| Access { align: 1, ..access };
        match op {
            Op::Load(access) => {
                b.load_run(loosened(access), element, self.members.len() as u32, start)
            }
            Op::Store(access) => {
                let elements: Vec<_> = self.members.iter().map(|&it| b.args(it)[1]).collect();
                b.store(loosened(access), start, &elements);
                Vec::new()
            }
            _ => unreachable!("only accesses are joined"),
        }
    }
}
