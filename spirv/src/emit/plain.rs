//! Control flow for one work-item at a time, which keeps its blocks and branches.

use super::structured::Control;
use super::types::Reg;
use super::writer::{Label, Slot};
use crate::analysis::{Cfg, Loop, Loops, maybe_undefined};
use crate::ir::{Block, Edge, End, Function, Table, Value};

/// A target's way of writing what lies inside blocks.
pub trait Machine: Control {
    fn scalar(&mut self, value: Value) -> Reg;
    fn define(&mut self, value: Value, reg: Reg);
    fn instruction(&mut self, value: Value);
    fn suspend(&mut self, point: u32);

    /// What the jump back of a loop carries, if the module gives it no hint.
    fn loop_metadata(&mut self, _cfg: &Cfg, _found: &Loop) -> Option<String> {
        None
    }
}

/// A value that is no input: a literal, or what `regs` holds for it.
pub fn held(f: &Function, regs: &Table<Value, Option<Reg>>, value: Value) -> Reg {
    Reg::literal(f.op(value), f.ty(value))
        .or_else(|| regs[value].clone())
        .expect("definitions come before uses")
}

/// Writes all of `f`. Where it returns, the code goes on behind it.
pub fn emit_blocks(machine: &mut impl Machine, f: &Function, cfg: &Cfg) {
    let needs_freezing = maybe_undefined(f, cfg);
    let w = machine.writer();
    let mut targets = f.blocks.companion(None);
    for &block in &cfg.order {
        let params = f.blocks[block].params.iter();
        let slots: Vec<_> = params.map(|&param| w.slot(f.ty(param).into())).collect();
        targets[block] = Some((w.label(), slots));
    }
    let (done, loops) = (w.label(), Loops::new(f, cfg));
    let hint = |id| match loops.unroll_hint(f, id) {
        Some(count) => Some(machine.writer().unroll_hint(count)),
        None => machine.loop_metadata(cfg, &loops.all[id]),
    };
    let hints: Vec<_> = (0..loops.all.len()).map(hint).collect();
    for (rank, &block) in cfg.order.iter().enumerate() {
        let (data, (label, slots)) = (&f.blocks[block], target(&targets, block));
        if rank == 0 {
            machine.writer().jump(*label);
        }
        machine.writer().start(*label);
        for (&param, slot) in data.params.iter().zip(slots) {
            let reg = machine.writer().get(slot);
            machine.define(param, reg);
        }
        for &value in &data.body {
            machine.instruction(value);
        }
        let metadata = |edge: &Edge| {
            let repeated = loops
                .headed_by(edge.to)
                .filter(|&id| loops.contains(id, block));
            repeated.and_then(|id| hints[id].as_deref()).unwrap_or("")
        };
        match &data.end {
            End::Return => machine.writer().jump(done),
            End::Suspend(point) => {
                machine.suspend(*point);
                machine.writer().jump(done);
            }
            End::Call(_) | End::Leave => unreachable!("calls are lowered first"),
            End::Jump(edge) => follow(machine, &targets, edge, metadata(edge)),
            End::Branch(condition, [yes, no]) => {
                let mut holds = machine.scalar(*condition);
                if needs_freezing[*condition] {
                    holds = machine.writer().freeze(&holds);
                }
                let sides = [(); 2].map(|()| machine.writer().label());
                machine.writer().branch(&holds, sides, "");
                for (side, edge) in sides.into_iter().zip([yes, no]) {
                    machine.writer().start(side);
                    follow(machine, &targets, edge, metadata(edge));
                }
            }
        }
    }
    machine.writer().start(done);
}

/// Each block's label, and the slots of its parameters.
type Targets = Table<Block, Option<(Label, Vec<Slot>)>>;

fn target(targets: &Targets, block: Block) -> &(Label, Vec<Slot>) {
    targets[block].as_ref().expect("the block can be reached")
}

fn follow(machine: &mut impl Machine, targets: &Targets, edge: &Edge, metadata: &str) {
    let (label, slots) = target(targets, edge.to);
    for (&arg, slot) in edge.args.iter().zip(slots) {
        let reg = machine.scalar(arg);
        machine.writer().set(slot, &reg);
    }
    machine.writer().line(format_args!("br {label}{metadata}"));
}
