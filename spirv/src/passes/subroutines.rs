//! Turns the calls of subroutines into jumps, with a stack in private memory.
//!
//! A frame holds the number of the call to go back to, the subroutine's allocas, and the values that
//! it needs after a call of its own. What is left is ordinary control flow, so barriers, checks and
//! the vectoriser work in recursive functions as anywhere.

use std::collections::{BTreeMap, BTreeSet};

use super::rewrite::{Rewrite, Substitution};
use super::variables::demote;
use crate::Trap;
use crate::analysis::{Cfg, live_values, reachable};
use crate::checking::Memory;
use crate::ir::{
    Access, Binary, Block, Builder, Compare, Edge, End, Function, Op, Space, Type, Value, Variable,
};

/// However large the frames are, so many fit.
const LEAST_DEPTH: u64 = 16;
/// The size of the place of one value, or of the call's number.
const SLOT_BYTES: u64 = 8;

#[derive(Default)]
struct Subroutine {
    blocks: BTreeSet<Block>,
    /// The blocks that call it, each with the block where it goes on.
    callers: Vec<(Block, Block)>,
    /// The offset of each in the frame.
    allocas: BTreeMap<Value, u64>,
    saved_offset: u64,
    frame_bytes: u64,
}

struct Stack {
    memory: Value,
    bytes: u64,
    /// The offset at which the running subroutine's frame ends.
    top: Variable,
}

/// The stack gets at least `least_bytes`. The function is left with variables, and irreducible.
pub fn lower_calls(f: &mut Function, least_bytes: u64) {
    let cfg = Cfg::new(f);
    let mut subroutines = find_subroutines(f, &cfg);
    if subroutines.is_empty() {
        return;
    }
    let calls = subroutines.values().flat_map(|found| &found.callers);
    let mut live = live_values(f, &cfg, calls.map(|&(_, after)| after));
    let homes = cfg.homes(f);
    let mut align = SLOT_BYTES;
    for subroutine in subroutines.values_mut() {
        let mut most_saved = 0;
        for (_, values) in live
            .iter_mut()
            .filter(|(after, _)| subroutine.blocks.contains(after))
        {
            values.retain(|&value| subroutine.blocks.contains(&homes[value]));
            most_saved = most_saved.max(values.len() as u64);
        }
        align = align.max(subroutine.lay_out(f, most_saved));
    }
    // The kernel's own values outlast any call.
    live.retain(|after, _| {
        subroutines
            .values()
            .any(|found| found.blocks.contains(after))
    });
    let variables = demote(f, &cfg, &live.values().flatten().copied().collect());

    let mut bytes = least_bytes;
    for subroutine in subroutines.values_mut() {
        subroutine.frame_bytes = subroutine.frame_bytes.next_multiple_of(align);
        bytes = bytes.max(LEAST_DEPTH * subroutine.frame_bytes);
    }
    let stack = Stack::new(f, bytes, align as u32);
    let mut substitution = Substitution::new(f);
    for subroutine in subroutines.values() {
        for &block in cfg
            .order
            .iter()
            .filter(|block| subroutine.blocks.contains(block))
        {
            substitution.rewrite_block(f, block, |b, value| subroutine.place(b, &stack, value));
            if let End::Call([_, Edge { to: after, .. }]) = f.blocks[block].end {
                let kept = live[&after].iter().map(|value| variables[value]);
                subroutine.keep_over_call(f, &stack, [block, after], kept);
            }
        }
    }
    for (&entry, subroutine) in &subroutines {
        subroutine.connect(f, &stack, entry);
    }
}

/// By their entries.
fn find_subroutines(f: &Function, cfg: &Cfg) -> BTreeMap<Block, Subroutine> {
    let mut subroutines = BTreeMap::<_, Subroutine>::new();
    for &block in &cfg.order {
        if let End::Call([callee, after]) = &f.blocks[block].end {
            subroutines
                .entry(callee.to)
                .or_default()
                .callers
                .push((block, after.to));
        }
    }
    for (&entry, subroutine) in &mut subroutines {
        subroutine.blocks = reachable([entry], |block| {
            let is_call = matches!(f.blocks[block].end, End::Call(_));
            f.successors(block).skip(is_call.into())
        });
    }
    subroutines
}

/// Adds to the start of a block.
fn prepend(f: &mut Function, block: Block, write: impl FnOnce(&mut Builder<'_>)) {
    let body = std::mem::take(&mut f.blocks[block].body);
    write(&mut Builder::new(f, block));
    f.blocks[block].body.extend(body);
}

impl Stack {
    fn new(f: &mut Function, bytes: u64, align: u32) -> Self {
        let mut stack = None;
        prepend(f, Block::ENTRY, |b| {
            let memory = b.emit(Op::Alloca { bytes, align }, Type::Ptr, &[]);
            let empty = b.bits(Type::I64, 0);
            let top = b.variable(empty);
            stack = Some(Self { memory, bytes, top });
        });
        stack.expect("it was just made")
    }
}

const SLOT: Access = Access {
    space: Space::Private,
    align: SLOT_BYTES as u32,
    count: 1,
    hint: crate::ir::Hint::Plain,
};

impl Subroutine {
    /// Returns how the frame must be aligned.
    fn lay_out(&mut self, f: &Function, most_saved: u64) -> u64 {
        let (mut end, mut frame_align) = (SLOT_BYTES, SLOT_BYTES);
        for &value in self.blocks.iter().flat_map(|&block| &f.blocks[block].body) {
            if let Op::Alloca { bytes, align } = f.op(value) {
                let offset = end.next_multiple_of(align.into());
                self.allocas.insert(value, offset);
                (end, frame_align) = (offset + bytes, frame_align.max(align.into()));
            }
        }
        self.saved_offset = end.next_multiple_of(SLOT_BYTES);
        self.frame_bytes = self.saved_offset + most_saved * SLOT_BYTES;
        frame_align
    }

    fn in_frame(&self, b: &mut Builder<'_>, stack: &Stack, offset: u64) -> Value {
        let top = b.get(stack.top);
        let end = b.offset(stack.memory, top);
        b.offset_by(end, offset.wrapping_sub(self.frame_bytes))
    }

    /// Moves an alloca into the frame.
    fn place(&self, b: &mut Builder<'_>, stack: &Stack, value: Value) -> Rewrite {
        let Op::Alloca { bytes, .. } = b.op(value) else {
            return Rewrite::Keep;
        };
        let mut address = self.in_frame(b, stack, self.allocas[&value]);
        if b.checked {
            let bytes = b.bits(Type::I64, bytes);
            address = b.emit(Op::Object(Memory::Private), Type::Ptr, &[address, bytes]);
        }
        Rewrite::Replace(address)
    }

    fn keep_over_call(
        &self,
        f: &mut Function,
        stack: &Stack,
        [before, after]: [Block; 2],
        variables: impl Iterator<Item = Variable>,
    ) {
        let offsets = (self.saved_offset..).step_by(SLOT_BYTES as usize);
        let slots: Vec<_> = variables.zip(offsets).collect();
        let mut b = Builder::new(f, before);
        for &(variable, offset) in &slots {
            let (mut value, slot) = (b.get(variable), self.in_frame(&mut b, stack, offset));
            if b.ty(value) == Type::Bool {
                value = b.bool_as(Type::I8, value);
            }
            b.store(SLOT, slot, &[value]);
        }
        prepend(f, after, |b| {
            for &(variable, offset) in &slots {
                let (ty, slot) = (b.variables[variable], self.in_frame(b, stack, offset));
                let mut value = b.load(SLOT, ty.max(Type::I8), slot);
                if ty == Type::Bool {
                    value = b.compare_with(Compare::Ne, value, 0);
                }
                b.set(variable, value);
            }
        });
    }

    /// Leads the calls through a block that opens the frame, and the ways out through one that closes it.
    fn connect(&self, f: &mut Function, stack: &Stack, entry: Block) {
        let [open, fits, overflows, close] = [(); 4].map(|()| f.add_block());
        let types: Vec<_> = f.blocks[entry]
            .params
            .iter()
            .map(|&param| f.ty(param))
            .collect();
        let args = types.into_iter().map(|ty| f.add_param(open, ty)).collect();
        let caller = f.add_param(open, Type::I32);
        let mut b = Builder::new(f, open);
        let top = b.get(stack.top);
        let top = b.binary_with(Binary::Add, top, self.frame_bytes);
        b.set(stack.top, top);
        let has_room = b.compare_with(Compare::ULe, top, stack.bytes);
        b.end(End::Branch(has_room, [fits.into(), overflows.into()]));
        b.block = overflows;
        b.effect(Op::Trap(Trap::StackOverflow), &[]);
        b.block = fits;
        let slot = self.in_frame(&mut b, stack, 0);
        b.store(SLOT, slot, &[caller]);
        b.end(End::Jump(Edge { to: entry, args }));

        for &block in &self.blocks {
            if matches!(b.blocks[block].end, End::Leave) {
                b.blocks[block].end = End::Jump(close.into());
            }
        }
        b.block = close;
        let (slot, top) = (self.in_frame(&mut b, stack, 0), b.get(stack.top));
        let (caller, top) = (
            b.load(SLOT, Type::I32, slot),
            b.binary_with(Binary::Sub, top, self.frame_bytes),
        );
        b.set(stack.top, top);
        for (number, &(before, after)) in self.callers.iter().enumerate() {
            let mut args = b.blocks[before].end.edges()[0].args.clone();
            args.push(b.bits(Type::I32, number as u64));
            b.blocks[before].end = End::Jump(Edge { to: open, args });
            if number + 1 == self.callers.len() {
                return b.end(End::Jump(after.into()));
            }
            let (is_this, others) = (
                b.compare_with(Compare::Eq, caller, number as u64),
                b.add_block(),
            );
            b.end(End::Branch(is_this, [after.into(), others.into()]));
            b.block = others;
        }
    }
}
