//! Control flow for a vector of work-items.
//!
//! The blocks are laid out along the dominator tree, with each loop as one node. A divergent branch
//! runs each side that any lane takes, one after the other. A block with one way in is written
//! right there. Any other block waits: the edges into it add their lanes to its mask and blend in
//! their arguments, and it runs behind everything that can lead to it. So lanes reconverge as early
//! as they can, code that no lane reaches is skipped, and a definition still dominates its uses.
//!
//! Where all lanes are sure to have come together again, the earlier mask is used, which is often
//! the constant for all lanes.

use super::Emitter;
use crate::analysis::{Cfg, Loops, edge_on_resuming, maybe_undefined};
use crate::emit::opcodes::{Opcode, Predicate};
use crate::emit::plain::Machine;
use crate::emit::structured::Condition::Unbiased;
use crate::emit::structured::Control;
use crate::emit::types::{Reg, Ty};
use crate::emit::writer::{Label, Slot, Writer};
use crate::ir::{Block, Edge, End, Op, Table, Type, Value};
use crate::stack::with_stack;

pub fn emit_masked(emitter: &mut Emitter<'_>, cfg: &Cfg, loops: &Loops) {
    let blocks = &emitter.f.blocks;
    let mut layout = Layout {
        cfg,
        loops,
        maybe_undefined: maybe_undefined(emitter.f, cfg),
        behind_block: blocks.companion(Vec::new()),
        behind_loop: vec![Vec::new(); loops.all.len()],
        arrivals: blocks.companion(None),
        departures: 0,
        e: emitter,
    };
    for &block in &cfg.order[1..] {
        let dominator = cfg.dominator[block];
        match loops.left(dominator, block).last() {
            Some(outermost) => layout.behind_loop[outermost].push(block),
            None if cfg.incoming[block].len() == 1 || loops.headed_by(block).is_some() => {}
            None => layout.behind_block[dominator].push(block),
        }
    }
    layout.block(Block::ENTRY);
}

/// What the edges into a waiting block or a loop's header leave for it.
#[derive(Clone)]
struct Arrival {
    /// Whether the mask is not zero. LLVM can thread uniform branches through this flag.
    reached: Slot,
    mask: Slot,
    params: Vec<Slot>,
    /// Whether some lanes may have left their arguments already.
    occupied: bool,
    /// Where a loop starts again.
    head: Option<Label>,
    /// The mask of each edge into it that has been written.
    masks: Vec<Reg>,
}

/// How things stood where a block or loop began.
struct Start {
    mask: Reg,
    departures: usize,
}

struct Layout<'a, 'f> {
    e: &'a mut Emitter<'f>,
    cfg: &'a Cfg,
    loops: &'a Loops,
    maybe_undefined: Table<Value, bool>,
    /// The blocks that wait behind each block and each loop.
    behind_block: Table<Block, Vec<Block>>,
    behind_loop: Vec<Vec<Block>>,
    arrivals: Table<Block, Option<Arrival>>,
    /// The ways written so far on which lanes have ended, or have gone to a block that still waits.
    departures: usize,
}

impl Control for Layout<'_, '_> {
    fn writer(&mut self) -> &mut Writer {
        &mut self.e.w
    }
}

impl Layout<'_, '_> {
    /// Writes a block and all that it dominates within its loop, under the current mask.
    fn block(&mut self, block: Block) {
        with_stack(|| self.block_here(block));
    }

    fn block_here(&mut self, block: Block) {
        let (waiting, start) = (std::mem::take(&mut self.behind_block[block]), self.start());
        for &later in &waiting {
            self.expect(later, false);
        }
        let data = &self.e.f.blocks[block];
        self.e.body(&data.body);
        match &data.end {
            End::Return => self.departures += 1,
            End::Suspend(point) => {
                self.departures += 1;
                self.e.suspend(*point);
            }
            End::Call(_) | End::Leave => unreachable!("calls are lowered first"),
            End::Jump(edge) => self.follow(edge),
            End::Branch(..)
                if let Some(schedule) = &self.e.state.schedule
                    && self.loops.innermost[block].is_none()
                    && let Some(edge) = edge_on_resuming(self.e.f, block, schedule.point) =>
            {
                self.follow(edge);
            }
            End::Branch(condition, edges) if self.e.shapes.is_uniform(*condition) => {
                let (mut holds, mask) = (self.e.scalar(*condition), self.e.mask.clone());
                if self.maybe_undefined[*condition] {
                    holds = self.e.w.freeze(&holds);
                }
                self.if_else(
                    Unbiased(&holds),
                    |layout| layout.follow(&edges[0]),
                    |layout| layout.follow_with(mask, &edges[1]),
                );
            }
            End::Branch(condition, [yes, no]) => {
                let taking = self.e.lanes_where(*condition);
                let others = self.e.w.binary(Opcode::Xor, &self.e.mask, &taking);
                let mut sides = [(yes, taking), (no, others)];
                // The side that stays in the loop may jump back to its start, so it comes last.
                sides.sort_by_key(|(edge, _)| self.loops.left(block, edge.to).next().is_none());
                for (edge, mask) in sides {
                    let any = self.e.w.compare_with(Predicate::Ne, &mask, 0);
                    self.if_then(Unbiased(&any), |layout| layout.follow_with(mask, edge));
                }
            }
        }
        self.run_waiting(&waiting, &start);
    }

    fn start(&self) -> Start {
        Start {
            mask: self.e.mask.clone(),
            departures: self.departures,
        }
    }

    /// Prepares for the edges into a block.
    fn expect(&mut self, block: Block, occupied: bool) -> Arrival {
        let e = &mut *self.e;
        let params = &e.f.blocks[block].params;
        let empty = |&param| {
            if travels_as_bits(e, param) {
                return e.w.slot_with(&Ty::I32.constant(0));
            }
            let ty = e.holder(e.f.ty(param), e.shapes.of(param));
            e.w.slot_with(&ty.named("undef"))
        };
        let params = params.iter().map(empty).collect();
        let arrival = Arrival {
            reached: e.w.slot_with(&Ty::BOOL.constant(0)),
            mask: e.w.slot_with(&Ty::I32.constant(0)),
            params,
            occupied,
            head: None,
            masks: Vec::new(),
        };
        self.arrivals[block].insert(arrival).clone()
    }

    fn follow_with(&mut self, mask: Reg, edge: &Edge) {
        self.e.mask = mask;
        self.follow(edge);
    }

    fn follow(&mut self, edge: &Edge) {
        match (
            self.arrivals[edge.to].clone(),
            self.loops.headed_by(edge.to),
        ) {
            (Some(arrival), _) => self.arrive(edge, &arrival),
            (None, Some(id)) => self.run_loop(id, edge),
            (None, None) => {
                debug_assert_eq!(self.cfg.incoming[edge.to].len(), 1);
                for (&param, &arg) in self.e.f.blocks[edge.to].params.iter().zip(&edge.args) {
                    let reg = self.e.shaped(arg, self.e.shapes.of(param));
                    self.e.define(param, reg);
                }
                self.block(edge.to);
            }
        }
    }

    fn arrive(&mut self, edge: &Edge, arrival: &Arrival) {
        let e = &mut *self.e;
        let reconverges = arrival.occupied && e.shapes.is_reconvergence_point(edge.to);
        let params = e.f.blocks[edge.to].params.iter().zip(&arrival.params);
        for ((&param, slot), &arg) in params.zip(&edge.args) {
            if e.f.op(arg) == Op::Undef && arrival.head.is_none() {
                continue;
            }
            let (new, earlier) = match travels_as_bits(e, param) {
                true => (e.condition_bits(arg), e.w.get(slot)),
                false => (e.shaped(arg, e.shapes.of(param)), e.w.get(slot)),
            };
            let blended = match reconverges {
                false => new,
                true if new.ty.count == 1 => e.blend_bits(&e.mask.clone(), &new, &earlier),
                true => {
                    let running = e.running();
                    e.w.select(&running, &new, &earlier)
                }
            };
            e.w.set(slot, &blended);
        }
        let mut mask = e.mask.clone();
        if reconverges {
            let earlier = e.w.get(&arrival.mask);
            mask = e.w.binary(Opcode::Or, &mask, &earlier);
        }
        e.w.set(&arrival.mask, &mask);
        e.w.set(&arrival.reached, &Ty::BOOL.constant(1));
        if let Some(head) = arrival.head {
            self.departures += 1;
            let never = e.w.label();
            e.w.jump(head);
            e.w.start(never);
        } else if let Some(arrival) = &mut self.arrivals[edge.to] {
            arrival.occupied = true;
            arrival.masks.push(e.mask.clone());
            self.departures += 1;
        }
    }

    /// The loop ends when no lane takes the jump back.
    fn run_loop(&mut self, id: usize, entry: &Edge) {
        let (waiting, start) = (std::mem::take(&mut self.behind_loop[id]), self.start());
        for &later in &waiting {
            let is_exit = self.cfg.incoming[later].len() == 1;
            self.expect(later, is_exit);
        }
        let head = self.e.w.label();
        let arrival = Arrival {
            head: Some(head),
            ..self.expect(entry.to, false)
        };
        self.arrivals[entry.to] = Some(arrival.clone());
        self.arrive(entry, &arrival);
        self.e.w.enter(head);
        let exits = self.loops.exit_blocks(self.e.f, id);
        let sheds_lanes = exits
            .iter()
            .any(|&exit| self.e.shapes.is_reconvergence_point(exit));
        self.resume(
            entry.to,
            &arrival,
            (!sheds_lanes).then(|| start.mask.clone()),
        );
        // The lanes that have jumped to the header have all left by now.
        self.departures -= self.cfg.incoming[entry.to].len();
        self.run_waiting(&waiting, &start);
    }

    fn run_waiting(&mut self, waiting: &[Block], start: &Start) {
        for &block in waiting {
            let arrival = self.arrivals[block].take().expect("it was expected");
            if arrival.masks.is_empty() {
                // It belongs to another region.
                continue;
            }
            self.departures -= arrival.masks.len();
            let has_all = self.departures == start.departures
                || arrival.masks.iter().all(|mask| *mask == start.mask);
            let mask = has_all.then(|| start.mask.clone());
            let reached = self.e.w.get(&arrival.reached);
            self.if_then(Unbiased(&reached), |layout| {
                layout.resume(block, &arrival, mask)
            });
        }
    }

    fn resume(&mut self, block: Block, arrival: &Arrival, known_mask: Option<Reg>) {
        self.e.mask = known_mask.unwrap_or_else(|| self.e.w.get(&arrival.mask));
        for (&param, slot) in self.e.f.blocks[block].params.iter().zip(&arrival.params) {
            let mut reg = self.e.w.get(slot);
            if travels_as_bits(self.e, param) {
                self.e.lane_bits.insert(param, reg.clone());
                reg = self.e.bools_of(&reg);
            }
            self.e.define(param, reg);
        }
        self.block(block);
    }
}

/// Vectors of bools are costly to keep and to blend, except in mask registers.
fn travels_as_bits(e: &Emitter<'_>, param: Value) -> bool {
    e.f.ty(param) == Type::Bool && !e.shapes.is_uniform(param)
}
