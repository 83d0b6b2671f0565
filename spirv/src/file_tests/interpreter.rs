//! Runs a function for one group of eight work-items, as two sub-groups of four.
//!
//! Lanes follow the convergence rule: those in the earliest trip and block run first, together. It is
//! a fault if a lane that an operation needs is not there, or if a value is read before it is made.
//!
//! The result is the eight `i32` at address 4096, with `!` for a work-item that trapped or reported.
//! All other memory starts as zeros, but for what a checked kernel needs.

use std::collections::{BTreeSet, HashMap};

use crate::analysis::{Cfg, Loops, leads_to_convergent};
use crate::checking::{COMPUTED, CheckHooks, Event};
use crate::header;
use crate::ir::*;

pub const LANES: usize = 4;
const ITEMS: usize = 8;
const MAX_STEPS: usize = 100_000;
const UNDEFINED: u64 = 0xdead_beef_dead_beef;

const OUTPUT: u64 = 4096;
const CHECKER: u64 = 0x100;
const HEAP_TABLE: u64 = 0x200;
/// Each of the other kinds of memory has a range of this size.
const RANGE: u64 = 1 << 32;
const ARGUMENTS: u64 = RANGE;
const TABLES: u64 = 2 * RANGE;
const LOCAL: u64 = 3 * RANGE;
const PRIVATE: u64 = 4 * RANGE;

type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Running,
    AtBarrier,
    Ended,
    Failed,
}

#[derive(Clone, Default)]
struct Item {
    state: State,
    /// The index of its block, and of the next instruction there.
    place: (u32, usize),
    trips: HashMap<usize, usize>,
    /// A load of several elements has them all.
    values: HashMap<Value, Vec<u64>>,
    variables: HashMap<Variable, u64>,
    slots: HashMap<u32, u64>,
    resume_point: u32,
}

struct Group<'f> {
    f: &'f Function,
    cfg: Cfg,
    loops: Loops,
    before_convergent: BTreeSet<Block>,
    items: Vec<Item>,
    memory: HashMap<u64, u8>,
    free_private: u64,
}

pub fn run(f: &Function) -> Result<String> {
    let cfg = Cfg::new(f);
    let mut group = Group {
        f,
        loops: Loops::new(f, &cfg),
        before_convergent: leads_to_convergent(f, &cfg),
        cfg,
        items: vec![Item::default(); ITEMS],
        memory: (TABLES..).zip(f.tables.iter().copied()).collect(),
        free_private: PRIVATE + RANGE / 2,
    };
    group.store(ARGUMENTS + u64::from(header::CHECKER), Type::Ptr, CHECKER);
    group.store(CHECKER + CheckHooks::TABLE, Type::Ptr, HEAP_TABLE);
    group.store(CHECKER + CheckHooks::WORKSPACE_MIRROR, Type::I64, RANGE / 4);
    group.store(HEAP_TABLE, Type::Ptr, OUTPUT);
    group.store(HEAP_TABLE + 8, Type::I64, 4 * ITEMS as u64);
    for _ in 0..MAX_STEPS {
        if !group.step()? {
            let result = |index: usize| match group.items[index].state {
                State::Failed => "!".into(),
                _ => (group.load(OUTPUT + 4 * index as u64, Type::I32) as i32).to_string(),
            };
            return Ok(Vec::from_iter((0..ITEMS).map(result)).join(" "));
        }
    }
    Err("it does not end".into())
}

impl Group<'_> {
    fn in_state(&self, state: State) -> impl Iterator<Item = usize> {
        (0..ITEMS).filter(move |&index| self.items[index].state == state)
    }

    /// Work-items that are equal in this run together, and the least go first.
    fn priority(&self, index: usize) -> impl Ord {
        let (item, block) = (&self.items[index], Block(self.items[index].place.0));
        let trip = |id: usize| (self.cfg.rank[self.loops.all[id].header], item.trips[&id]);
        let mut path: Vec<_> = self.loops.around(block).map(trip).collect();
        path.reverse();
        path.push((self.cfg.rank[block], item.place.1));
        (index / LANES, self.before_convergent.contains(&block), path)
    }

    /// Returns false once all have ended.
    fn step(&mut self) -> Result<bool> {
        let Some(first) = self
            .in_state(State::Running)
            .min_by_key(|&index| self.priority(index))
        else {
            let waiting: Vec<_> = self.in_state(State::AtBarrier).collect();
            for &index in &waiting {
                self.items[index].state = State::Running;
            }
            return Ok(!waiting.is_empty());
        };
        let running = self.in_state(State::Running);
        let active: Vec<_> = running
            .filter(|&index| self.priority(index) == self.priority(first))
            .collect();
        let (block, position) = self.items[first].place;
        let data = &self.f.blocks[Block(block)];
        for &index in &active {
            match data.body.get(position) {
                Some(&value) => {
                    let result = self.execute(index, value, &active)?;
                    self.items[index].values.insert(value, result);
                    self.items[index].place.1 += 1;
                }
                None => self.leave(index, Block(block))?,
            }
        }
        Ok(true)
    }

    fn leave(&mut self, index: usize, from: Block) -> Result<()> {
        let edge = match &self.f.blocks[from].end {
            End::Jump(edge) => edge,
            End::Branch(condition, edges) => {
                &edges[usize::from(self.read(index, *condition)? == 0)]
            }
            End::Call(_) | End::Leave => return Err("a subroutine is left".into()),
            End::Return => {
                self.items[index].state = State::Ended;
                return Ok(());
            }
            &End::Suspend(resume_point) => {
                let (state, slots) = (State::AtBarrier, self.items[index].slots.clone());
                self.items[index] = Item {
                    state,
                    slots,
                    resume_point,
                    ..Item::default()
                };
                return Ok(());
            }
        };
        let args = self.read_all(index, &edge.args)?;
        let item = &mut self.items[index];
        for (&param, arg) in self.f.blocks[edge.to].params.iter().zip(args) {
            item.values.insert(param, vec![arg]);
        }
        if let Some(id) = self.loops.headed_by(edge.to) {
            let trip = if self.loops.contains(id, from) {
                item.trips[&id] + 1
            } else {
                0
            };
            item.trips.insert(id, trip);
        }
        item.place = (edge.to.0, 0);
        Ok(())
    }

    fn read(&self, index: usize, value: Value) -> Result<u64> {
        Ok(match self.f.op(value) {
            Op::Const(bits) => bits,
            Op::Undef => UNDEFINED & self.f.ty(value).all_ones(),
            Op::Input(Input::Arguments) => ARGUMENTS,
            Op::Input(Input::Tables) => TABLES,
            Op::Input(Input::LocalMemory) => LOCAL,
            Op::Input(Input::PrivateMemory) => PRIVATE + (index / LANES) as u64 * (RANGE / 4),
            Op::Input(Input::LocalId(0)) => index as u64,
            Op::Input(Input::LocalId(_) | Input::GroupId(_)) => 0,
            Op::Input(Input::SubGroupId) => (index / LANES) as u64,
            Op::Input(Input::Lane) => (index % LANES) as u64,
            Op::Input(Input::ResumePoint) => self.items[index].resume_point.into(),
            op => self.items[index]
                .values
                .get(&value)
                .ok_or_else(|| format!("a `{op}` is read before it ran"))?[0],
        })
    }

    fn read_all(&self, index: usize, values: &[Value]) -> Result<Vec<u64>> {
        values
            .iter()
            .map(|&value| self.read(index, value))
            .collect()
    }

    fn load(&self, address: u64, ty: Type) -> u64 {
        let byte = |at| self.memory.get(&at).copied().unwrap_or(0);
        (address..address + ty.bytes())
            .rev()
            .fold(0, |high, at| high << 8 | u64::from(byte(at)))
    }

    fn store(&mut self, address: u64, ty: Type, bits: u64) {
        self.memory
            .extend((address..address + ty.bytes()).zip(bits.to_le_bytes()));
    }

    /// Checks that of the lanes that have not ended, just those in `named` are `active`.
    fn check_present(&self, active: &[usize], named: u64, op: Op) -> Result<()> {
        let first = active[0] / LANES * LANES;
        let is_expected = |index: usize| {
            named >> (index - first) & 1 == 1
                && !matches!(self.items[index].state, State::Ended | State::Failed)
        };
        match (first..first + LANES).all(|index| is_expected(index) == active.contains(&index)) {
            true => Ok(()),
            false => Err(format!(
                "`{op}` names the lanes {named:#x}, but the items {active:?} run it"
            )),
        }
    }

    fn execute(&mut self, index: usize, value: Value, active: &[usize]) -> Result<Vec<u64>> {
        let ((op, operands), ty) = (self.f.view(value), self.f.element_type(value));
        let args = self.read_all(index, operands)?;
        let bit = |index: usize| 1 << (index % LANES);
        if op.is_convergent() && op != Op::ActiveLanes {
            self.check_present(active, args.last().copied().unwrap_or(u64::MAX), op)?;
        }
        let mut result = 0;
        match op {
            Op::Load(access) => {
                let element = |position| self.load(args[0] + position * ty.bytes(), ty);
                return Ok((0..access.count.into()).map(element).collect());
            }
            Op::Part(position) => {
                result = self.items[index].values[&operands[0]][position as usize]
            }
            Op::Store(_) => {
                for (position, &bits) in (0..).zip(&args[1..]) {
                    self.store(args[0] + position * ty.bytes(), ty, bits);
                }
            }
            Op::Copy { bytes, .. } => {
                for at in 0..bytes {
                    self.store(args[0] + at, Type::I8, self.load(args[1] + at, Type::I8));
                }
            }
            Op::Atomic(atomic) => result = self.atomic(atomic.kind, ty, &args),
            Op::Alloca { bytes, align } => {
                result = self.free_private.next_multiple_of(align.into());
                self.free_private = result + bytes;
            }
            Op::PointsInto(Space::Local) => result = (args[0] / RANGE == LOCAL / RANGE).into(),
            Op::PointsInto(_) => result = (args[0] >= PRIVATE).into(),
            Op::Object(_) | Op::Tabulated => result = args[0],
            Op::OfSoleLane if active.len() == 1 => result = args[0],
            Op::Unroll(_) => {}
            Op::ActiveLanes => result = active.iter().copied().map(bit).sum(),
            Op::Ballot => {
                for &other in active {
                    result |= self.read(other, operands[0])? * bit(other);
                }
            }
            Op::Shuffle => {
                result = self.read(
                    index / LANES * LANES + args[1] as usize % LANES,
                    operands[0],
                )?
            }
            Op::Get(variable) => result = self.items[index].variables[&variable],
            Op::Set(variable) => _ = self.items[index].variables.insert(variable, args[0]),
            Op::Restore(slot) => result = self.items[index].slots[&slot],
            Op::Save(slot) => _ = self.items[index].slots.insert(slot, args[0]),
            Op::Barrier => self.items[index].state = State::AtBarrier,
            Op::Notify(event) if args[0] == 0 || !is_error(event, &args[1..]) => {}
            Op::Notify(_) | Op::Trap(_) => self.items[index].state = State::Failed,
            Op::Fence(_) | Op::Pause | Op::Prefetch | Op::LaneBarrier | Op::Reconverge => {}
            _ => {
                let typed: Vec<_> = operands
                    .iter()
                    .map(|&operand| self.f.ty(operand))
                    .zip(args)
                    .collect();
                result =
                    evaluate(op, ty, &typed).ok_or_else(|| format!("`{op}` has no value here"))?;
            }
        }
        Ok(vec![result])
    }

    fn atomic(&mut self, kind: AtomicKind, ty: Type, args: &[u64]) -> u64 {
        let old = self.load(args[0], ty);
        let new = match (kind, &args[1..]) {
            (AtomicKind::Update(op), &[operand]) => {
                evaluate(Op::Binary(op), ty, &[(ty, old), (ty, operand)])
            }
            (_, &[new]) => Some(new),
            (_, &[expected, new]) => (old == expected).then_some(new),
            _ => None,
        };
        self.store(args[0], ty, new.unwrap_or(old));
        old
    }
}

fn is_error(event: Event, operands: &[u64]) -> bool {
    use Event::*;
    match event {
        WritesUndefined => operands[1].to_le_bytes().contains(&COMPUTED),
        _ => matches!(
            event,
            Outside { .. }
                | Misaligned { .. }
                | DividesByZero
                | BranchesOnUndefined
                | UndefinedAddress
        ),
    }
}
