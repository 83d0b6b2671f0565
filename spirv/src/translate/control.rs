//! Functions, calls, blocks and branches.
//!
//! Each phi and each function's result is a variable, which a later pass turns into SSA.

use std::collections::HashMap;

use spirv::{Op as Spv, StorageClass};

use super::{Operand, Operation, Outcome, Translator};
use crate::error::{Error, Result, check_limit, malformed};
use crate::ir::{Block, Compare, End, Type, Value, Variable};
use crate::read::{Body, Id, Instruction, Item, Unit, library_function};

const MAX_DEPTH: u64 = 256;
const MAX_INSTRUCTIONS: u64 = 2_000_000;
const MAX_BLOCKS: u64 = 200_000;

/// One inlined call.
pub struct Frame<'p> {
    pub unit: &'p Unit,
    pub values: HashMap<Id, Operand>,
    /// In a checked kernel, the source lines of this instruction and of the call.
    pub line: u32,
    pub calling_line: u32,
    /// Where the pointers that were cast to generic came from, as for every `vloadn`.
    pub origins: HashMap<Id, StorageClass>,
    blocks: HashMap<Id, Block>,
    /// Labels that a branch leads to and that are not translated yet.
    pending: Vec<Id>,
    phis: HashMap<Id, Vec<Variable>>,
    /// Where the function returns from, and what.
    returns: Vec<(Block, Vec<Value>)>,
}

impl<'p> Frame<'p> {
    pub fn new(unit: &'p Unit) -> Self {
        Self {
            unit,
            values: HashMap::new(),
            line: 0,
            calling_line: 0,
            origins: HashMap::new(),
            blocks: HashMap::new(),
            pending: Vec::new(),
            phis: HashMap::new(),
            returns: Vec::new(),
        }
    }
}

impl<'p> Translator<'p, '_> {
    pub(super) fn control(&mut self, operation: Operation<'p>) -> Outcome {
        let Operation { ty, result, i } = operation;
        Ok(Some(match i.op() {
            Spv::Phi => {
                let variables = self.phi_variables(ty, result)?.into_iter();
                variables.map(|variable| self.b.get(variable)).collect()
            }
            Spv::FunctionCall if let Some(scalars) = self.call_by_name(operation)? => scalars,
            Spv::FunctionCall => {
                let arguments = self.all_scalars(i.skip(1))?;
                let (unit, id) = (self.unit(), i.id(0)?);
                self.call(self.program.resolve(Item { unit, id })?, &arguments)?
            }
            _ => return Ok(None),
        }))
    }

    /// Runs `work` in a fresh frame for `unit`.
    pub(super) fn nested<T>(
        &mut self,
        unit: &'p Unit,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let what = "the depth of calls and constants, which may not be recursive";
        check_limit(what, self.depth + 1, MAX_DEPTH)?;
        self.count_instruction()?;
        self.depth += 1;
        let outer = std::mem::replace(&mut self.frame, Frame::new(unit));
        self.frame.calling_line = outer.line;
        let result = work(self);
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

    /// Calls a function of the device library.
    pub(super) fn library(&mut self, name: &str, arguments: &[Value]) -> Result<Vec<Value>> {
        let function = library_function(name).ok_or_else(|| Error::Unresolved(name.into()))?;
        self.call(function, arguments)
    }

    pub(super) fn library_scalar(&mut self, name: &str, arguments: &[Value]) -> Result<Value> {
        let result = self.library(name, arguments)?.first().copied();
        result.ok_or_else(|| Error::Internal(format!("{name} returns nothing")))
    }

    pub(super) fn call(&mut self, function: Item<'p>, arguments: &[Value]) -> Result<Vec<Value>> {
        let body = function.unit.function(function.id)?;
        let entry = body.entry;
        let entry = entry.ok_or_else(|| malformed!("function {} has no body", function.id))?;
        self.nested(function.unit, |this| {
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
            let count = self.unit().ty(ty)?.scalars as usize;
            let scalars = arguments.by_ref().take(count).collect();
            let mut operand = self.typed(ty, scalars, || format!("the argument for {id}"))?;
            if let (true, [pointer]) = (self.unit().is_by_value(id), &mut operand.scalars[..]) {
                *pointer = self.private_copy(id, self.unit().pointee(ty)?.1, *pointer)?;
            }
            self.frame.values.insert(id, operand);
        }
        match arguments.next() {
            Some(_) => Err(malformed!("a call has too many arguments")),
            None => Ok(()),
        }
    }

    fn join_returns(&mut self, body: &Body) -> Result<Vec<Value>> {
        let mut returns = std::mem::take(&mut self.frame.returns);
        if let [(block, scalars)] = &mut returns[..] {
            self.b.block = *block;
            return Ok(std::mem::take(scalars));
        }
        let variables = self.variables_for(body.result_type)?;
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
        let mut at = start_of(body, label)?;
        self.frame.line = self.frame.calling_line;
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
                Spv::Switch => {
                    let cases = self.cases(i)?;
                    return self.branch(body, label, cases, i.id(1)?);
                }
                Spv::Unreachable | Spv::Kill => return Ok(()),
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

    fn cases(&mut self, switch: Instruction<'p>) -> Result<Vec<(Value, Id)>> {
        let selector = self.scalar(switch.id(0)?)?;
        let width = if self.b.ty(selector) == Type::I64 {
            2
        } else {
            1
        };
        let case = |start| {
            let case = switch.skip(start);
            let matches = self
                .b
                .compare_with(Compare::Eq, selector, case.take(width).number()?);
            Ok((matches, case.id(width)?))
        };
        (2..switch.operands.len())
            .step_by(width + 1)
            .map(case)
            .collect()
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
                    self.b
                        .end(End::Branch(condition, [taken.into(), other.into()]));
                    self.b.block = other;
                }
            }
        }
        let block = self.arrive(body, from, default)?;
        self.b.end(End::Jump(block.into()));
        Ok(())
    }

    /// Sets the phis of block `to` for the edge from `from`. Returns the block to jump to.
    fn arrive(&mut self, body: &Body, from: Id, to: Id) -> Result<Block> {
        let mut at = start_of(body, to)?;
        loop {
            self.count_instruction()?;
            let i = self.unit().instruction(at)?;
            at += i.length();
            match i.op() {
                Spv::Phi => {
                    let (ty, phi) = (i.id(0)?, i.id(1)?);
                    let (pairs, _) = i.skip(2).operands.as_chunks::<2>();
                    let pair = pairs.iter().find(|[_, label]| Id(*label) == from);
                    let [id, _] = pair.ok_or_else(|| malformed!("phi {phi} leaves out {from}"))?;
                    let scalars = self.scalars(Id(*id))?;
                    let value = self.typed(ty, scalars, || format!("a value of phi {phi}"))?;
                    let variables = self.phi_variables(ty, phi)?;
                    self.set_all(&variables, value.scalars);
                }
                Spv::Line | Spv::NoLine | Spv::ExtInst => {}
                _ => break,
            }
        }
        let block = self.frame.blocks.entry(to).or_insert_with(|| {
            self.frame.pending.push(to);
            self.b.add_block()
        });
        Ok(*block)
    }

    fn phi_variables(&mut self, ty: Id, phi: Id) -> Result<Vec<Variable>> {
        if !self.frame.phis.contains_key(&phi) {
            let variables = self.variables_for(ty)?;
            self.frame.phis.insert(phi, variables);
        }
        Ok(self.frame.phis[&phi].clone())
    }

    fn variables_for(&mut self, ty: Id) -> Result<Vec<Variable>> {
        let types = self.unit().scalar_types(ty)?.into_iter();
        Ok(types.map(|ty| self.b.variables.push(ty)).collect())
    }

    fn set_all(&mut self, variables: &[Variable], scalars: Vec<Value>) {
        for (&variable, scalar) in variables.iter().zip(scalars) {
            self.b.set(variable, scalar);
        }
    }
}

fn start_of(body: &Body, label: Id) -> Result<usize> {
    let start = body.blocks.get(&label).copied();
    start.ok_or_else(|| malformed!("{label} is not a block of this function"))
}
