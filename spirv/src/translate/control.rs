//! The bodies of functions: blocks and branches.
//!
//! A phi becomes parameters of its block, so the verifier sees that every edge sets it. A function's
//! result is a variable, which a later pass turns into SSA.

use std::collections::HashMap;

use spirv::{LoopControl, Op as Spv, StorageClass};

use super::places::Position;
use super::{Operand, Operation, Outcome, Translator};
use crate::Trap;
use crate::error::{Result, check_limit, malformed};
use crate::ir::{Block, Compare, Edge, End, Op, Type, Value, Variable};
use crate::read::{BasicBlock, Body, Id, Instruction, Item, Unit};
use crate::stack::with_stack;

const MAX_DEPTH: u64 = 256;
const MAX_INSTRUCTIONS: u64 = 2_000_000;
const MAX_BLOCKS: u64 = 200_000;
const MOST_CHAINED_CASES: usize = 8;

/// One inlined call.
pub struct Frame<'p> {
    pub unit: &'p Unit,
    pub values: HashMap<Id, Operand>,
    pub function: Option<Id>,
    /// The [places](crate::ir::Place) of this instruction and of the call.
    pub place: u32,
    pub calling_place: u32,
    pub position: Position,
    /// Where the pointers that were cast to generic came from, as for every `vloadn`.
    pub origins: HashMap<Id, StorageClass>,
    blocks: HashMap<Id, Block>,
    /// Labels that a branch leads to and that are not translated yet.
    pending: Vec<Id>,
    phis: HashMap<Id, Vec<Value>>,
    /// Where the function returns from, and what.
    returns: Vec<(Block, Vec<Value>)>,
}

impl<'p> Frame<'p> {
    pub fn new(unit: &'p Unit) -> Self {
        Self {
            unit,
            values: HashMap::new(),
            function: None,
            place: 0,
            calling_place: 0,
            position: Position::default(),
            origins: HashMap::new(),
            blocks: HashMap::new(),
            pending: Vec::new(),
            phis: HashMap::new(),
            returns: Vec::new(),
        }
    }
}

impl<'p> Translator<'p, '_> {
    pub(super) fn phi(&mut self, Operation { result, i, .. }: Operation<'_>) -> Outcome {
        if i.op() != Spv::Phi {
            return Ok(None);
        }
        let params = self.frame.phis.get(&result).cloned();
        params
            .map(Some)
            .ok_or_else(|| malformed!("no branch leads to phi {result}"))
    }

    /// Runs `work` in a fresh frame for `unit`.
    pub(super) fn nested<T>(
        &mut self,
        unit: &'p Unit,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let what = "the depth of calls and constants";
        check_limit(what, self.depth + 1, MAX_DEPTH)?;
        self.count_instruction()?;
        self.depth += 1;
        let outer = std::mem::replace(&mut self.frame, Frame::new(unit));
        self.frame.calling_place = outer.place;
        let result = with_stack(|| work(self));
        self.b.place = outer.place;
        self.frame = outer;
        self.depth -= 1;
        result
    }

    fn count_instruction(&mut self) -> Result<()> {
        self.instructions_read += 1;
        let size = self.instructions_read.max(self.b.values.len() as u64);
        check_limit(
            "a kernel's instructions, with calls inlined",
            size,
            MAX_INSTRUCTIONS,
        )?;
        let blocks = self.b.blocks.len() as u64;
        check_limit("a kernel's blocks, with calls inlined", blocks, MAX_BLOCKS)
    }

    /// Translates the function's body at this place.
    pub(super) fn inline(&mut self, function: Item<'p>, arguments: &[Value]) -> Result<Vec<Value>> {
        let body = function.unit.function(function.id)?;
        function.unit.check_decorations(function.id)?;
        let entry = body.entry;
        let entry = entry.ok_or_else(|| malformed!("function {} has no body", function.id))?;
        self.nested(function.unit, |this| {
            this.frame.function = Some(function.id);
            this.bind_parameters(body, arguments)?;
            this.block(body, entry)?;
            while let Some(label) = this.frame.pending.pop() {
                this.b.block = this.frame.blocks[&label];
                this.block(body, label)?;
            }
            this.join_returns(body)
        })
    }

    fn bind_parameters(&mut self, body: &Body, arguments: &[Value]) -> Result<()> {
        let mut arguments = arguments.iter().copied();
        for &(ty, id) in &body.parameters {
            self.unit().check_decorations(id)?;
            let count = self.unit().ty(ty)?.scalars as usize;
            let scalars = arguments.by_ref().take(count).collect();
            let mut operand = self.typed(ty, scalars, || format!("the argument for {id}"))?;
            if let (true, [pointer]) = (self.unit().is_by_value(id), &mut operand.scalars[..]) {
                *pointer = self.private_copy(id, self.unit().pointee(ty)?.1, *pointer)?;
            }
            self.note_volatile(id, &operand);
            self.frame.values.insert(id, operand);
        }
        match arguments.next() {
            Some(_) => Err(malformed!("a call has too many arguments")),
            None => Ok(()),
        }
    }

    fn join_returns(&mut self, body: &Body) -> Result<Vec<Value>> {
        let returns = std::mem::take(&mut self.frame.returns);
        self.join(body.result_type, returns)
    }

    /// Leads the blocks to one, and gives the value of type `ty` that each brings there.
    pub(super) fn join(
        &mut self,
        ty: Id,
        mut returns: Vec<(Block, Vec<Value>)>,
    ) -> Result<Vec<Value>> {
        if let [(block, scalars)] = &mut returns[..] {
            self.b.block = *block;
            return Ok(std::mem::take(scalars));
        }
        let variables = self.variables_for(ty)?;
        let after = self.b.add_block();
        for (block, scalars) in returns {
            self.b.block = block;
            self.set_all(&variables, scalars);
            self.b.end(End::Jump(after.into()));
        }
        self.b.block = after;
        Ok(variables.into_iter().map(|v| self.b.get(v)).collect())
    }

    fn block(&mut self, body: &Body, label: Id) -> Result<()> {
        let mut at = find_block(body, label)?.start;
        (self.frame.place, self.frame.position) = (self.frame.calling_place, Position::default());
        loop {
            self.count_instruction()?;
            let i = self.unit().instruction(at)?;
            at += i.length();
            let returned = match i.op() {
                Spv::Branch => return self.branch(body, label, Vec::new(), i.id(0)?),
                Spv::BranchConditional => {
                    let case = (self.scalar(i.id(0)?)?, i.id(1)?);
                    return self.branch(body, label, vec![case], i.id(2)?);
                }
                Spv::Switch => return self.switch(body, label, i),
                Spv::Unreachable => {
                    self.b.effect(Op::Trap(Trap::Unreachable), &[]);
                    return Ok(());
                }
                Spv::Return => Vec::new(),
                Spv::ReturnValue => self.scalars(i.id(0)?)?,
                Spv::Label | Spv::FunctionEnd => return Err(malformed!("{label} does not end")),
                _ => {
                    self.follow_line(i)?;
                    self.instruction(i)?;
                    continue;
                }
            };
            let returned = self.typed(body.result_type, returned, || "a returned value".into())?;
            self.frame.returns.push((self.b.block, returned.scalars));
            return Ok(());
        }
    }

    /// `i` holds a loop's control mask, and then a number for each of its bits that takes one.
    pub(super) fn loop_hint(&mut self, i: Instruction<'_>) -> Result<()> {
        let control = LoopControl::from_bits_retain(i.word(0)?);
        let earlier = LoopControl::DEPENDENCY_LENGTH
            | LoopControl::MIN_ITERATIONS
            | LoopControl::MAX_ITERATIONS
            | LoopControl::ITERATION_MULTIPLE
            | LoopControl::PEEL_COUNT;
        let count = if control.contains(LoopControl::DONT_UNROLL) {
            1
        } else if control.contains(LoopControl::PARTIAL_COUNT) {
            i.word(1 + (control & earlier).bits().count_ones() as usize)?
        } else if control.contains(LoopControl::UNROLL) {
            0
        } else {
            return Ok(());
        };
        self.b.effect(Op::Unroll(count), &[]);
        Ok(())
    }

    fn switch(&mut self, body: &Body, from: Id, i: Instruction<'_>) -> Result<()> {
        let selector = self.scalar(i.id(0)?)?;
        let width = if self.b.ty(selector) == Type::I64 {
            2
        } else {
            1
        };
        let ty = self.operand(i.id(0)?)?.ty;
        let mask = self.unit().ty(ty)?.value_mask() & self.b.ty(selector).all_ones();
        let case = |start| {
            Ok((
                i.skip(start).take(width).number()? & mask,
                i.id(start + width)?,
            ))
        };
        let starts = (2..i.operands.len()).step_by(width + 1);
        let mut cases: Vec<_> = starts.map(case).collect::<Result<_>>()?;
        if cases.len() > MOST_CHAINED_CASES {
            cases.sort_by_key(|&(number, _)| number);
        }
        self.search(body, from, selector, &cases, i.id(1)?)
    }

    /// Halves many cases, which must be in order, until a chain of tests is short.
    fn search(
        &mut self,
        body: &Body,
        from: Id,
        selector: Value,
        cases: &[(u64, Id)],
        default: Id,
    ) -> Result<()> {
        if cases.len() <= MOST_CHAINED_CASES || self.b.constant(selector).is_some() {
            let test = |&(number, to)| (self.b.compare_with(Compare::Eq, selector, number), to);
            let tests = cases.iter().map(test).collect();
            return self.branch(body, from, tests, default);
        }
        let halves = cases.split_at(cases.len() / 2);
        let is_low = self.b.compare_with(Compare::ULt, selector, halves.1[0].0);
        let blocks = [(); 2].map(|()| self.b.add_block());
        self.b.end(End::Branch(is_low, blocks.map(Edge::from)));
        for (block, half) in blocks.into_iter().zip([halves.0, halves.1]) {
            self.b.block = block;
            self.search(body, from, selector, half, default)?;
        }
        Ok(())
    }

    /// Goes to the first case that holds, or else to `default`.
    fn branch(
        &mut self,
        body: &Body,
        from: Id,
        cases: Vec<(Value, Id)>,
        mut default: Id,
    ) -> Result<()> {
        for (condition, target) in cases {
            match self.b.constant(condition) {
                Some(0) => {}
                Some(_) => {
                    default = target;
                    break;
                }
                None => {
                    let (taken, other) = (self.arrive(body, from, target)?, self.b.add_block());
                    self.b.end(End::Branch(condition, [taken, other.into()]));
                    self.b.block = other;
                }
            }
        }
        let edge = self.arrive(body, from, default)?;
        self.b.end(End::Jump(edge));
        Ok(())
    }

    /// The edge between two labels, with the values of the phis that it leads to.
    fn arrive(&mut self, body: &Body, from: Id, to: Id) -> Result<Edge> {
        let block = *self.frame.blocks.entry(to).or_insert_with(|| {
            self.frame.pending.push(to);
            self.b.add_block()
        });
        let mut args = Vec::new();
        for &at in &find_block(body, to)?.phis {
            self.count_instruction()?;
            let i = self.unit().instruction(at)?;
            let (ty, phi) = (i.id(0)?, i.id(1)?);
            let (pairs, _) = i.skip(2).operands.as_chunks::<2>();
            let pair = pairs.iter().find(|[_, label]| Id(*label) == from);
            let [id, _] = pair.ok_or_else(|| malformed!("phi {phi} leaves out {from}"))?;
            let scalars = self.scalars(Id(*id))?;
            let scalars = self
                .typed(ty, scalars, || format!("a value of phi {phi}"))?
                .scalars;
            self.frame.phis.entry(phi).or_insert_with(|| {
                let param = |&scalar| {
                    let ty = self.b.ty(scalar);
                    self.b.add_param(block, ty)
                };
                scalars.iter().map(param).collect()
            });
            args.extend(scalars);
        }
        Ok(Edge { to: block, args })
    }

    fn variables_for(&mut self, ty: Id) -> Result<Vec<Variable>> {
        let types = self.unit().scalar_types(ty)?.into_iter();
        Ok(types.map(|ty| self.b.variables.push(ty)).collect())
    }

    pub(super) fn set_all(&mut self, variables: &[Variable], scalars: Vec<Value>) {
        for (&variable, scalar) in variables.iter().zip(scalars) {
            self.b.set(variable, scalar);
        }
    }
}

fn find_block(body: &Body, label: Id) -> Result<&BasicBlock> {
    let block = body.blocks.get(&label);
    block.ok_or_else(|| malformed!("{label} is not a block of this function"))
}
