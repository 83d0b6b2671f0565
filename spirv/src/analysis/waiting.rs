//! Finds the loops in which a work-item may wait for another.
//!
//! Such a loop can go round again and again, looking at the same word. One that moves on with each
//! trip, takes tickets, or retries a compare-and-exchange with the value that it found, ends by
//! itself.

use std::collections::HashSet;

use super::{Cfg, Loops, reachable};
use crate::ir::{AtomicKind, Binary, Block, Function, Hint, Op, Space, Table, Value};

/// The loops' indices.
pub fn waiting_loops(f: &Function, cfg: &Cfg, loops: &Loops) -> impl Iterator<Item = usize> {
    let homes = cfg.homes(f);
    let used: HashSet<_> = cfg
        .order
        .iter()
        .flat_map(|&block| f.uses(block))
        .filter(|&value| is_shared_read(f.op(value)))
        .collect();
    (0..loops.all.len()).filter(move |&id| {
        let blocks = &loops.all[id].blocks;
        let has_reads = |&block: &Block| {
            f.blocks[block]
                .body
                .iter()
                .any(|value| used.contains(value))
        };
        blocks.iter().any(has_reads) && Trip::new(f, cfg, loops, &homes, id).may_wait(&used)
    })
}

/// Whether only what others write can end the loops that wait. One that counts its trips may end by itself.
pub fn waits_are_endless(f: &Function) -> bool {
    let cfg = Cfg::new(f);
    let (loops, homes) = (Loops::new(f, &cfg), cfg.homes(f));
    waiting_loops(f, &cfg, &loops).all(|id| {
        let inputs = |value: Value| -> Vec<Value> {
            let home = homes[value];
            match f.blocks[home]
                .params
                .iter()
                .position(|&param| param == value)
            {
                _ if !loops.contains(id, home) => Vec::new(),
                Some(position) => cfg.incoming[home]
                    .iter()
                    .map(|&edge| f.edge(edge).args[position])
                    .collect(),
                None if is_shared_read(f.op(value)) => Vec::new(),
                None => f.args(value).to_vec(),
            }
        };
        let conditions = loops.all[id]
            .blocks
            .iter()
            .filter_map(|&block| f.blocks[block].end.condition());
        reachable(conditions, inputs)
            .into_iter()
            .all(|value| match f.op(value) {
                _ if !loops.contains(id, homes[value]) => true,
                Op::Param => !reachable(inputs(value), inputs).contains(&value),
                Op::Load(access) => {
                    matches!(access.space, Space::Global | Space::Local | Space::Constant)
                        || access.hint == Hint::Volatile
                }
                _ => true,
            })
    })
}

/// Whether the result may be something that another work-item has just written.
fn is_shared_read(op: Op) -> bool {
    match op {
        Op::Load(access) => access.hint == Hint::Volatile && access.space != Space::Private,
        Op::Atomic(atomic) => atomic.space != Space::Private,
        _ => false,
    }
}

struct Trip<'a> {
    f: &'a Function,
    cfg: &'a Cfg,
    loops: &'a Loops,
    id: usize,
    /// The values that differ from each trip to the next, or that come from a shared read.
    changing: HashSet<Value>,
}

impl<'a> Trip<'a> {
    fn new(
        f: &'a Function,
        cfg: &'a Cfg,
        loops: &'a Loops,
        homes: &Table<Value, Block>,
        id: usize,
    ) -> Self {
        let header = loops.all[id].header;
        let passed = |block: Block, position: usize| {
            let edges = cfg.incoming[block].iter();
            let within = edges.filter(move |edge| loops.contains(id, edge.from));
            within.map(move |&edge| f.edge(edge).args[position])
        };
        let can_come_round = |param: Value, position| {
            let (mut pending, mut seen) =
                (Vec::from_iter(passed(header, position)), HashSet::new());
            while let Some(value) = pending.pop() {
                let home = homes[value];
                if value == param || !loops.contains(id, home) {
                    return true;
                }
                match f.view(value) {
                    _ if !seen.insert(value) => {}
                    (Op::Select, args) => pending.extend(&args[1..]),
                    (Op::Param, _) => {
                        let position = f.blocks[home].params.iter().position(|&it| it == value);
                        pending.extend(position.into_iter().flat_map(|at| passed(home, at)));
                    }
                    _ => {}
                }
            }
            false
        };
        let mut changing = HashSet::new();
        for &block in &loops.all[id].blocks {
            for (position, &param) in f.blocks[block].params.iter().enumerate() {
                let mut entering = cfg.incoming[block]
                    .iter()
                    .filter(|edge| !cfg.dominates(block, edge.from));
                let changes = match block == header {
                    true => !can_come_round(param, position),
                    false => entering.all(|&edge| changing.contains(&f.edge(edge).args[position])),
                };
                changing.extend(changes.then_some(param));
            }
            for &value in &f.blocks[block].body {
                let changes = match f.view(value) {
                    (Op::Select, args) => args[1..].iter().all(|arg| changing.contains(arg)),
                    (op, args) => {
                        is_shared_read(op) || args.iter().any(|arg| changing.contains(arg))
                    }
                };
                changing.extend(changes.then_some(value));
            }
        }
        Self {
            f,
            cfg,
            loops,
            id,
            changing,
        }
    }

    fn may_wait(&self, used: &HashSet<Value>) -> bool {
        let (f, header) = (self.f, self.loops.all[self.id].header);
        let body = |block: Block| f.blocks[block].body.iter().copied();
        let is_idle = |&block: &Block| {
            self.loops.contains(self.id, block) && !body(block).any(|value| self.is_retry(value))
        };
        let latches = self.cfg.predecessors(header).filter(is_idle);
        let idle_trips = reachable(latches, |block| {
            let before = self.cfg.predecessors(block).filter(is_idle);
            before.filter(move |_| block != header)
        });
        let mut instructions = idle_trips.iter().flat_map(|&block| body(block));
        idle_trips.contains(&header)
            && instructions.any(|value| used.contains(&value) && self.polls(value))
    }

    /// Whether it fails only because another work-item has got ahead.
    fn is_retry(&self, value: Value) -> bool {
        matches!(self.f.view(value), (Op::Atomic(atomic), [_, expected, new])
            if atomic.kind == AtomicKind::CompareExchange
                && self.changing.contains(expected)
                && self.changing.contains(new))
    }

    fn polls(&self, value: Value) -> bool {
        let (op, args) = self.f.view(value);
        let takes_ticket = matches!(op, Op::Atomic(atomic)
            if matches!(atomic.kind, AtomicKind::Update(Binary::Add | Binary::Sub | Binary::FAdd))
                && self.f.constant(args[1]) != Some(0));
        !takes_ticket && !self.changing.contains(&args[0])
    }
}
