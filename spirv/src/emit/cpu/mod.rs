//! A kernel for a CPU: the work-items of a sub-group are the lanes of a vector.
//!
//! A value that is linear across the lanes is held as lane 0's scalar, and any other as a vector.
//! The lanes that are running are the bits of a scalar mask, which is never zero.

mod addresses;
mod atomics;
mod avx512;
mod blocks;
mod bounds;
mod checks;
mod control;
mod division;
mod gathers;
mod groups;
mod interleave;
mod lane_loops;
mod line_tables;
mod loads;
mod masks;
mod regions;
mod scatters;
mod shuffles;
mod spans;
mod stores;
mod turns;
mod workspace;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use zerun_types::Isa;

use super::opcodes::Opcode;
use super::plain::{Machine, emit_blocks, held};
use super::structured::Control;
use super::types::{Reg, Ty};
use super::writer::Writer;
use super::{access, arithmetic};
use crate::analysis::{Cfg, Loops, Regions, Shape, Shapes};
use crate::ir::{Binary, Cast, Function, Input, Op, Scope, Table, Type, Unary, Value};
use crate::{CpuTarget, ENTRY_POINT, Interface, LaneLayout};
use addresses::Term;
use workspace::State;

/// Returns the text and the remarks, and completes `interface`. `f` must be in loop form.
pub fn emit_cpu(
    f: &Function,
    name: &str,
    target: CpuTarget,
    interface: &mut Interface,
) -> (String, Vec<String>) {
    let cfg = Cfg::new(f);
    let loops = Loops::new(f, &cfg);
    let shapes = Shapes::new(f, &cfg, &loops, target.lanes, target.layout);
    let mut emit = |resumes_whole| {
        let state = State::new(f, &cfg, &shapes, target.lanes, interface, resumes_whole);
        emit_with(f, name, target, (&cfg, &loops, &shapes), state, interface)
    };
    // Nearly every kernel brings all lanes to its barriers, but only writing it tells.
    let hopeful = emit(target.layout == LaneLayout::WholeRows);
    hopeful.or_else(|| emit(false)).expect("it assumes nothing")
}

/// None if the state wrongly assumes that sub-groups resume whole.
fn emit_with(
    f: &Function,
    name: &str,
    target: CpuTarget,
    (cfg, loops, shapes): (&Cfg, &Loops, &Shapes),
    state: State,
    interface: &mut Interface,
) -> Option<(String, Vec<String>)> {
    interface.state_bytes = state.bytes;
    interface.suspends = state.suspends;
    let mut used = f.values.companion(false);
    for value in cfg.order.iter().flat_map(|&block| f.uses(block)) {
        used[value] = true;
    }
    let mut emitter = Emitter {
        f,
        shapes,
        target,
        state,
        used,
        w: Writer::default(),
        regs: f.values.companion(None),
        inputs: HashMap::new(),
        mask: Ty::I32.constant(1),
        spilled_indices: Vec::new(),
        proven: Vec::new(),
        is_unusual: false,
        columns: HashMap::new(),
        lane_bits: HashMap::new(),
        streams: false,
        notices: checks::Notices::default(),
        remarks: BTreeMap::new(),
    };
    emitter.w.define_tables(0, &f.tables);
    interface.has_line_tables = !f.places.is_empty();
    if interface.has_line_tables {
        emitter.w.declare(line_tables::metadata(f, name));
        emitter.w.location = Some(line_tables::location(0));
    }
    let has_regions = target.lanes > 1 && !f.checked && !interface.waits;
    let regions = has_regions
        .then(|| Regions::new(f, cfg, loops, shapes))
        .flatten();
    emitter.for_each_sub_group(regions.as_ref(), |emitter| match target.lanes {
        1 => emit_blocks(emitter, f, cfg),
        _ => control::emit_masked(emitter, cfg, loops),
    });
    if emitter.state.resumes_whole && emitter.state.suspends_in_part {
        return None;
    }
    interface.sites = std::mem::take(&mut emitter.notices.sites);
    interface.lines = std::mem::take(&mut emitter.notices.lines);
    Some(emitter.finish(interface.argument_bytes))
}

struct Emitter<'f> {
    f: &'f Function,
    shapes: &'f Shapes,
    target: CpuTarget,
    state: State,
    /// Whether anything uses each value.
    used: Table<Value, bool>,
    w: Writer,
    regs: Table<Value, Option<Reg>>,
    inputs: HashMap<Input, Reg>,
    mask: Reg,
    /// Where the indices of the current block's gathers lie, which often share them.
    spilled_indices: Vec<(Vec<Term>, Reg)>,
    /// The pointers whose guards are known to hold here.
    proven: Vec<Value>,
    /// Whether this is the copy of a block that runs when the usual one cannot.
    is_unusual: bool,
    /// The parts of each gather.
    columns: HashMap<Value, Vec<Reg>>,
    /// The bools that arrived in a block as a bit for each lane.
    lane_bits: HashMap<Value, Reg>,
    /// Whether any store bypasses the cache.
    streams: bool,
    notices: checks::Notices,
    /// The instructions that each remark is about.
    remarks: BTreeMap<String, BTreeSet<Value>>,
}

impl Control for Emitter<'_> {
    fn writer(&mut self) -> &mut Writer {
        &mut self.w
    }
}

impl Machine for Emitter<'_> {
    /// The value as it is held, which is a vector unless it is linear.
    fn scalar(&mut self, value: Value) -> Reg {
        match self.f.op(value) {
            Op::Input(input) => self.inputs[&input].clone(),
            _ => held(self.f, &self.regs, value),
        }
    }

    fn define(&mut self, value: Value, reg: Reg) {
        self.regs[value] = Some(reg);
    }

    fn instruction(&mut self, value: Value) {
        let (op, args) = self.f.view(value);
        if let place @ 1.. = self.f.values[value].place {
            self.w.location = Some(line_tables::location(place));
        }
        let result = match op {
            Op::Load(access) => self.load(value, access),
            Op::Part(index) => self.part(args[0], index),
            Op::Store(access) => return self.store(value, access),
            Op::Atomic(atomic) => self.atomic(value, atomic),
            Op::Prefetch => return self.prefetch(args[0]),
            // One thread runs the whole group, and the lanes run in step.
            Op::Fence(Scope::Group) | Op::LaneBarrier | Op::Reconverge => return,
            Op::Fence(_) => return self.w.line("fence seq_cst"),
            Op::Pause => return self.pause(),
            Op::Trap(trap) => return access::trap(&mut self.w, trap),
            Op::ActiveLanes => self.mask.clone(),
            Op::Ballot => self.lanes_where(args[0]),
            Op::Shuffle => self.shuffle(value, args[0], args[1]),
            Op::OfSoleLane => self.of_lowest_lane(args[0]),
            Op::Binary(op) if op.is_integer_division() && !self.shapes.of(value).is_linear() => {
                self.divide(op, args[0], args[1])
            }
            Op::PointsInto(space) => self.points_into(value, space),
            Op::Notify(event) => self.notify(value, event),
            Op::Save(slot) => return self.save(slot, args[0]),
            Op::Restore(slot) => self.restore(slot, value),
            Op::Cast(cast @ (Cast::SToF | Cast::UToF))
                if self.target.isa == Isa::Neon
                    && (self.f.ty(args[0]), self.f.ty(value)) == (Type::I64, Type::F32) =>
            {
                let long = self.shaped(args[0], self.shapes.of(value));
                let long = arithmetic::fit_in_double(&mut self.w, &long, cast == Cast::SToF);
                arithmetic::compute(&mut self.w, self.f, value, &[long])
            }
            _ => {
                let shape = self.shapes.of(value);
                let args: Vec<_> = args.iter().map(|&arg| self.shaped(arg, shape)).collect();
                match op {
                    Op::Binary(Binary::Scale) => self.scale(&args[0], &args[1]),
                    Op::Unary(Unary::InverseSqrt) if self.target.isa == Isa::Avx512 => {
                        self.inverse_sqrt(self.f.ty(value), &args[0])
                    }
                    _ => arithmetic::compute(&mut self.w, self.f, value, &args),
                }
            }
        };
        self.define(value, result);
    }

    fn suspend(&mut self, point: u32) {
        self.note_suspension(point);
    }
}

impl Emitter<'_> {
    fn finish(mut self, argument_bytes: u32) -> (String, Vec<String>) {
        if self.streams {
            self.w.call_void("llvm.x86.sse.sfence", &[]);
        }
        let arguments =
            format!("ptr noalias align 16 dereferenceable({argument_bytes}) %arguments");
        let work = match self.state.takes_turns {
            true => "i64 %unit, ptr %turn",
            false => "i64 %first, i64 %end",
        };
        let parameters = format!("{arguments}, ptr align 256 %workspace, {work}");
        // A frame may be larger than the guard page below a stack.
        let probes = r#""probe-stack"="inline-asm""#;
        let signature = format!("define void @{ENTRY_POINT}({parameters}) nounwind {probes}");
        let signature = match self.w.location {
            Some(_) => format!("{signature} !dbg !{}", line_tables::KERNEL),
            None => signature,
        };
        let text = self.w.finish(&signature);
        let width = match self.target.lanes {
            1 => "not vectorised".to_owned(),
            lanes => format!("vectorised over {lanes} work-items"),
        };
        let counted = self
            .remarks
            .iter()
            .map(|(what, places)| format!("{} × {what}", places.len()));
        let turns = self
            .state
            .takes_turns
            .then(|| "may wait for other work-items, so sub-groups take turns".into());
        (
            text,
            std::iter::once(width).chain(turns).chain(counted).collect(),
        )
    }

    fn remark(&mut self, value: Value, what: String) {
        if self.target.lanes > 1 {
            self.remarks.entry(what).or_default().insert(value);
        }
    }

    /// The type that holds a value of this shape.
    fn holder(&self, ty: Type, shape: Shape) -> Ty {
        let lanes = if shape.is_linear() {
            1
        } else {
            self.target.lanes
        };
        Ty::from(ty).times(lanes)
    }

    /// The value as one of `shape` is held.
    fn shaped(&mut self, value: Value, shape: Shape) -> Reg {
        if shape.is_linear() {
            self.scalar(value)
        } else {
            self.vector(value)
        }
    }

    fn vector(&mut self, value: Value) -> Reg {
        let held = self.scalar(value);
        match self.shapes.of(value) {
            Shape::Linear(stride) => self.spread(&held, stride),
            _ => held,
        }
    }

    /// The vector that starts with `first` and advances by `stride`.
    fn spread(&mut self, first: &Reg, stride: i64) -> Reg {
        let lanes = self.target.lanes;
        let same = self.w.splat(first, lanes);
        let steps = (0..lanes).map(|lane| stride.wrapping_mul(lane.into()));
        match first.ty {
            _ if stride == 0 => same,
            Ty::PTR => self.w.offset(first, &Ty::I64.times(lanes).sequence(steps)),
            _ => self.w.binary(Opcode::Add, &same, &same.ty.sequence(steps)),
        }
    }
}
