//! Calls: direct, through pointers, and recursive.
//!
//! A call through a pointer compares it with each function that it could lead to. A recursive
//! function becomes a subroutine. Each call into a recursion gets subroutines of its own, so that
//! the recursion is a loop with one way out, behind which lanes are together again.

use std::collections::HashMap;

use spirv::Op as Spv;

use super::{Operation, Outcome, Translator};
use crate::Trap;
use crate::error::{Error, Result, malformed};
use crate::ir::{Block, Compare, Edge, End, Type, Value, Variable};
use crate::read::{Id, Instruction, Item, library_function};

/// An error names at most so many functions, from the inside out.
const NAMED_CALLERS: usize = 8;

#[derive(Default)]
pub struct Calls<'p> {
    /// The functions that are being translated, from the kernel's inwards. An error leaves them here.
    chain: Vec<Item<'p>>,
    /// Those of the recursion that is being translated, if any is.
    subroutines: HashMap<Item<'p>, Subroutine>,
}

#[derive(Clone)]
struct Subroutine {
    entry: Block,
    results: Vec<Variable>,
}

impl<'p> Translator<'p, '_> {
    pub(super) fn function_call(&mut self, operation: Operation<'_>) -> Outcome {
        let (Operation { ty, i, .. }, unit) = (operation, self.unit());
        match i.op() {
            Spv::FunctionCall if let Some(scalars) = self.call_by_name(operation)? => Ok(scalars),
            Spv::FunctionCall => match self.program.resolve(Item { unit, id: i.id(0)? }) {
                Ok(function) => {
                    let arguments = self.all_scalars(i.skip(1))?;
                    self.call(function, &arguments)
                }
                Err(error) => self.call_built_in(operation)?.ok_or(error),
            },
            Spv::FunctionPointerCallINTEL => self.call_through_pointer(ty, i),
            Spv::ConstantFunctionPointerINTEL => {
                let id = i.id(0)?;
                let function = self.program.resolve(Item { unit, id })?;
                let address = self.program.function_address(function);
                let address = address.ok_or_else(|| malformed!("{id} is not a function"))?;
                Ok(vec![self.b.bits(Type::Ptr, address)])
            }
            _ => return Ok(None),
        }
        .map(Some)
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
        self.calls.chain.push(function);
        let results = match self.program.is_recursive(function) {
            true => self.call_subroutine(function, arguments)?,
            false => self.inline(function, arguments)?,
        };
        self.calls.chain.pop();
        Ok(results)
    }

    fn call_subroutine(&mut self, function: Item<'p>, arguments: &[Value]) -> Result<Vec<Value>> {
        let (before, is_outermost) = (self.b.block, self.calls.subroutines.is_empty());
        let Subroutine { entry, results } = match self.calls.subroutines.get(&function) {
            Some(known) => known.clone(),
            None => self.translate_subroutine(function)?,
        };
        if is_outermost {
            self.calls.subroutines.clear();
        }
        let (args, after) = (arguments.to_vec(), self.b.add_block());
        self.b.blocks[before].end = End::Call([Edge { to: entry, args }, after.into()]);
        self.b.block = after;
        Ok(results
            .into_iter()
            .map(|result| self.b.get(result))
            .collect())
    }

    fn translate_subroutine(&mut self, function: Item<'p>) -> Result<Subroutine> {
        let (parameters, results) = signature(function)?;
        let entry = self.b.add_block();
        let results = results
            .into_iter()
            .map(|ty| self.b.variables.push(ty))
            .collect();
        let subroutine = Subroutine { entry, results };
        self.calls.subroutines.insert(function, subroutine.clone());
        let param = |ty| self.b.add_param(entry, ty);
        let arguments: Vec<_> = parameters.into_iter().map(param).collect();
        self.b.block = entry;
        let returned = self.inline(function, &arguments)?;
        self.set_all(&subroutine.results, returned);
        self.b.end(End::Leave);
        Ok(subroutine)
    }

    fn call_through_pointer(&mut self, ty: Id, i: Instruction<'_>) -> Result<Vec<Value>> {
        let (pointer, arguments) = (self.scalar(i.id(0)?)?, self.all_scalars(i.skip(1))?);
        let types = arguments.iter().map(|&argument| self.b.ty(argument));
        let wanted = Ok((types.collect(), self.unit().scalar_types(ty)?));
        let address = self.b.reinterpret(Type::I64, pointer);
        let mut returns = Vec::new();
        for (candidate, function) in self.program.addressable_functions() {
            let fits = function.unit.function(function.id)?.parameters.len()
                == i.skip(1).operands.len()
                && signature(function) == wanted;
            if !fits
                || self
                    .b
                    .constant(address)
                    .is_some_and(|known| known != candidate)
            {
                continue;
            }
            let is_it = self.b.compare_with(Compare::Eq, address, candidate);
            let [found, other] = [(); 2].map(|()| self.b.add_block());
            self.b.end(End::Branch(is_it, [found.into(), other.into()]));
            self.b.block = found;
            let results = self.call(function, &arguments)?;
            returns.push((std::mem::replace(&mut self.b.block, other), results));
        }
        self.trap(Trap::BadCall);
        self.join(ty, returns)
    }

    /// Where an error was found: the function, and those through which `kernel` calls it.
    pub(super) fn call_chain(&self, kernel: &str) -> String {
        let callees = self.calls.chain.iter().skip(1).rev();
        let own = callees.filter(|&&function| self.program.declares(function));
        let name = |&Item { unit, id }: &Item<'_>| {
            let linked = unit.linkage(id).map(|(name, _)| name);
            linked
                .or_else(|| unit.name(id))
                .unwrap_or_else(|| id.to_string())
        };
        let names = own.map(name).filter(|name| name != kernel);
        let mut links: Vec<_> = names.map(|name| format!("`{name}`")).collect();
        if links.len() > NAMED_CALLERS {
            let others = links.split_off(NAMED_CALLERS).len();
            links.push(format!("{others} more"));
        }
        links.push(format!("kernel `{kernel}`"));
        links.join(", called by ")
    }
}

/// The scalars that a function takes and gives.
fn signature(Item { unit, id }: Item<'_>) -> Result<(Vec<Type>, Vec<Type>)> {
    let body = unit.function(id)?;
    let parameters = body.parameters.iter().map(|&(ty, _)| unit.scalar_types(ty));
    let parameters = parameters.collect::<Result<Vec<_>>>()?.concat();
    Ok((parameters, unit.scalar_types(body.result_type)?))
}
