//! OpenCL C's built-in functions, where a front end imports them under their mangled names and
//! does not use SPIR-V's instructions. Each is translated as the instruction that it stands for.

use spirv::{BuiltIn, GroupOperation, MemorySemantics, Op as Spv, OpenclStd100Op as Std, Scope};

use super::{Operand, Operation, Outcome, Translator, opencl_names};
use crate::error::Result;
use crate::ir::{Cast, Compare, Type, Value};
use crate::read::{Id, Instruction, MangledName};

/// What kind of number a function's name and arguments ask for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Number {
    Signed,
    Unsigned,
    Float,
}

impl Number {
    fn choose<T: Copy>(self, [signed, unsigned, float]: [T; 3]) -> T {
        match self {
            Self::Signed => signed,
            Self::Unsigned => unsigned,
            Self::Float => float,
        }
    }
}

#[derive(Clone, Copy)]
enum BuiltInFunction {
    Query(BuiltIn),
    Standard(Std),
    Barrier(Scope),
    Fence,
    Atomic(Spv),
    /// Stores what it found through its second argument, and gives whether that was expected.
    CompareExchange,
    Collective(Spv, Scope, Option<GroupOperation>),
    /// An instruction that takes the function's arguments as they are.
    Plain(Spv),
}

/// Whether zerun has a function with this symbol.
pub fn is_known(symbol: &str) -> bool {
    let numbers = [Number::Signed, Number::Float];
    MangledName::parse(symbol)
        .is_some_and(|it| numbers.iter().any(|&n| function(it.name, n).is_some()))
}

fn function(name: &str, number: Number) -> Option<BuiltInFunction> {
    if let Some(query) = name.strip_prefix("get_") {
        return built_in(query).map(BuiltInFunction::Query);
    }
    let collective = |scope, name| match name {
        "barrier" => Some(BuiltInFunction::Barrier(scope)),
        _ => {
            collective(name, number).map(|(op, kind)| BuiltInFunction::Collective(op, scope, kind))
        }
    };
    Some(match name {
        "barrier" => BuiltInFunction::Barrier(Scope::Workgroup),
        "mem_fence" | "read_mem_fence" | "write_mem_fence" | "atomic_work_item_fence" => {
            BuiltInFunction::Fence
        }
        _ if let Some(name) = name.strip_prefix("work_group_") => {
            collective(Scope::Workgroup, name)?
        }
        _ if let Some(name) = name.strip_prefix("sub_group_") => collective(Scope::Subgroup, name)?,
        _ if let Some(name) = name.strip_prefix("atomic_").or(name.strip_prefix("atom_")) => {
            atomic(
                name.trim_start_matches("fetch_")
                    .trim_end_matches("_explicit"),
                number,
            )?
        }
        "intel_sub_group_shuffle" => BuiltInFunction::Plain(Spv::SubgroupShuffleINTEL),
        "intel_sub_group_shuffle_up" => BuiltInFunction::Plain(Spv::SubgroupShuffleUpINTEL),
        "intel_sub_group_shuffle_down" => BuiltInFunction::Plain(Spv::SubgroupShuffleDownINTEL),
        "intel_sub_group_shuffle_xor" => BuiltInFunction::Plain(Spv::SubgroupShuffleXorINTEL),
        _ => BuiltInFunction::Standard(standard(name, number)?),
    })
}

fn built_in(query: &str) -> Option<BuiltIn> {
    use BuiltIn::*;
    Some(match query {
        "work_dim" => WorkDim,
        "global_size" => GlobalSize,
        "global_id" => GlobalInvocationId,
        "global_offset" => GlobalOffset,
        "global_linear_id" => GlobalLinearId,
        "local_size" | "enqueued_local_size" => WorkgroupSize,
        "local_id" => LocalInvocationId,
        "local_linear_id" => LocalInvocationIndex,
        "num_groups" => NumWorkgroups,
        "group_id" => WorkgroupId,
        "sub_group_size" => SubgroupSize,
        "max_sub_group_size" => SubgroupMaxSize,
        "num_sub_groups" | "enqueued_num_sub_groups" => NumSubgroups,
        "sub_group_id" => SubgroupId,
        "sub_group_local_id" => SubgroupLocalInvocationId,
        _ => return None,
    })
}

fn standard(name: &str, number: Number) -> Option<Std> {
    let without_width = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    match (name, number) {
        ("min", Number::Float) => Some(Std::fmin_common),
        ("max", Number::Float) => Some(Std::fmax_common),
        ("clamp", Number::Float) => Some(Std::fclamp),
        _ if without_width == "vload" => Some(Std::vloadn),
        _ if without_width == "vstore" => Some(Std::vstoren),
        _ => {
            let sign = if number == Number::Unsigned { 'u' } else { 's' };
            opencl_names::named(name).or_else(|| opencl_names::named(&format!("{sign}_{name}")))
        }
    }
}

fn atomic(name: &str, number: Number) -> Option<BuiltInFunction> {
    use Spv::*;
    Some(BuiltInFunction::Atomic(match name {
        "load" => AtomicLoad,
        "store" | "init" => AtomicStore,
        "xchg" | "exchange" => AtomicExchange,
        "cmpxchg" => AtomicCompareExchange,
        "compare_exchange_strong" | "compare_exchange_weak" => {
            return Some(BuiltInFunction::CompareExchange);
        }
        "add" => number.choose([AtomicIAdd, AtomicIAdd, AtomicFAddEXT]),
        "min" => number.choose([AtomicSMin, AtomicUMin, AtomicFMinEXT]),
        "max" => number.choose([AtomicSMax, AtomicUMax, AtomicFMaxEXT]),
        _ if number == Number::Float => return None,
        "sub" => AtomicISub,
        "inc" => AtomicIIncrement,
        "dec" => AtomicIDecrement,
        "and" => AtomicAnd,
        "or" => AtomicOr,
        "xor" => AtomicXor,
        _ => return None,
    }))
}

fn collective(name: &str, number: Number) -> Option<(Spv, Option<GroupOperation>)> {
    use Spv::*;
    let (kind, combiner) = name.rsplit_once('_').unwrap_or(("", name));
    let kind = match (kind, combiner) {
        ("", "all") => return Some((GroupAll, None)),
        ("", "any") => return Some((GroupAny, None)),
        ("", "broadcast") => return Some((GroupBroadcast, None)),
        ("reduce", _) => GroupOperation::Reduce,
        ("scan_inclusive", _) => GroupOperation::InclusiveScan,
        ("scan_exclusive", _) => GroupOperation::ExclusiveScan,
        _ => return None,
    };
    let op = match combiner {
        "add" => [GroupIAdd, GroupIAdd, GroupFAdd],
        "min" => [GroupSMin, GroupUMin, GroupFMin],
        "max" => [GroupSMax, GroupUMax, GroupFMax],
        _ => return None,
    };
    Some((number.choose(op), Some(kind)))
}

/// Ids that no module has, for the operands that an instruction takes beyond a function's arguments.
const SCOPE: Id = Id(u32::MAX);
const SEMANTICS: Id = Id(u32::MAX - 1);
const OPERAND: Id = Id(u32::MAX - 2);

impl Translator<'_, '_> {
    /// None if the callee is no such function.
    pub(super) fn call_built_in(&mut self, call: Operation<'_>) -> Outcome {
        let (symbol, _) = self.unit().linkage(call.i.id(0)?).unwrap_or_default();
        let Some(MangledName { name, is_unsigned }) = MangledName::parse(&symbol) else {
            return Ok(None);
        };
        let (ty, i) = (call.ty, call.i.skip(1));
        let number = match self.unit().scalar_types(ty)?.first() {
            Some(ty) if ty.is_float() => Number::Float,
            _ if is_unsigned => Number::Unsigned,
            _ => Number::Signed,
        };
        let Some(function) = function(name, number) else {
            return Ok(None);
        };
        // Whatever order and scope the call asks for, the strongest will do.
        self.define_word(SCOPE, ty, Scope::CrossDevice as u32);
        let memory = MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
        self.define_word(
            SEMANTICS,
            ty,
            (MemorySemantics::SEQUENTIALLY_CONSISTENT | memory).bits(),
        );
        let ordering = [SCOPE.0, SEMANTICS.0];
        match function {
            BuiltInFunction::Query(query) => self.query(query, ty, i).map(|value| vec![value]),
            BuiltInFunction::Standard(op) => self.standard_instruction(op, ty, i),
            BuiltInFunction::Plain(op) => self.as_instruction(call, op, i.operands),
            BuiltInFunction::Fence => self.as_instruction(call, Spv::MemoryBarrier, &ordering),
            BuiltInFunction::Barrier(scope) => {
                self.define_word(OPERAND, ty, scope as u32);
                // Only the form with a scope can order more than the group sees.
                let fenced = if i.operands.len() > 1 { SCOPE } else { OPERAND };
                self.as_instruction(
                    call,
                    Spv::ControlBarrier,
                    &[OPERAND.0, fenced.0, SEMANTICS.0],
                )
            }
            BuiltInFunction::Atomic(op) => {
                let values = match op {
                    Spv::AtomicCompareExchange => vec![SEMANTICS.0, i.word(2)?, i.word(1)?],
                    _ => i.skip(1).take(1).operands.to_vec(),
                };
                self.as_instruction(call, op, &[&[i.word(0)?], &ordering[..], &values].concat())
            }
            BuiltInFunction::CompareExchange => self.compare_exchange(call, i),
            BuiltInFunction::Collective(op, scope, kind) => {
                self.define_word(SCOPE, ty, scope as u32);
                self.collective_function(call, op, kind)
            }
        }
        .map(Some)
    }

    fn define(&mut self, id: Id, ty: Id, scalars: Vec<Value>) {
        self.frame.values.insert(id, Operand { ty, scalars });
    }

    fn define_word(&mut self, id: Id, ty: Id, word: u32) {
        let word = self.b.bits(Type::I32, word.into());
        self.define(id, ty, vec![word]);
    }

    fn as_instruction(
        &mut self,
        call: Operation<'_>,
        op: Spv,
        operands: &[u32],
    ) -> Result<Vec<Value>> {
        let opcode = op as u32;
        let i = Instruction { opcode, operands };
        match self.statement(i)? {
            true => Ok(Vec::new()),
            false => self.result_of(Operation { i, ..call }),
        }
    }

    /// Beyond the third axis, sizes are 1 and ids are 0.
    fn query(&mut self, query: BuiltIn, ty: Id, i: Instruction<'_>) -> Result<Value> {
        let (ty, _) = self.components(ty)?;
        let on_axis = |this: &mut Self, axis| -> Result<Value> {
            let value = this.builtin(query, axis)?;
            Ok(this.b.resize(Cast::ZExt, ty, value))
        };
        let Ok(axis) = i.id(0) else {
            return on_axis(self, 0);
        };
        let wanted = self.scalar(axis)?;
        let is_size = matches!(
            query,
            BuiltIn::GlobalSize | BuiltIn::WorkgroupSize | BuiltIn::NumWorkgroups
        );
        let mut result = self.b.bits(ty, is_size.into());
        for axis in 0..3 {
            let (value, is_wanted) = (
                on_axis(self, axis)?,
                self.b.compare_with(Compare::Eq, wanted, axis.into()),
            );
            result = self.b.select(is_wanted, value, result);
        }
        Ok(result)
    }

    fn compare_exchange(&mut self, call: Operation<'_>, i: Instruction<'_>) -> Result<Vec<Value>> {
        let place = self.pointer(i.id(1)?)?;
        let (ty, _) = self.components(place.pointee)?;
        let expected = self.b.load(place.access, ty, place.address);
        self.define(OPERAND, place.pointee, vec![expected]);
        let operands = [
            i.word(0)?,
            SCOPE.0,
            SEMANTICS.0,
            SEMANTICS.0,
            i.word(2)?,
            OPERAND.0,
        ];
        let exchange = Operation {
            ty: place.pointee,
            ..call
        };
        let found = self.as_instruction(exchange, Spv::AtomicCompareExchange, &operands)?;
        self.b.store(place.access, place.address, &found);
        let [found, expected] =
            [found[0], expected].map(|x| self.b.reinterpret(ty.as_integer(), x));
        let holds = self.b.compare(Compare::Eq, found, expected);
        Ok(vec![self.b.bool_as(self.components(call.ty)?.0, holds)])
    }

    fn collective_function(
        &mut self,
        call: Operation<'_>,
        op: Spv,
        kind: Option<GroupOperation>,
    ) -> Result<Vec<Value>> {
        let i = call.i.skip(1);
        if let Some(kind) = kind {
            return self.as_instruction(call, op, &[SCOPE.0, kind as u32, i.word(0)?]);
        }
        if op == Spv::GroupBroadcast {
            let ids = self.all_scalars(i.skip(1))?;
            self.define(OPERAND, call.ty, ids);
            return self.as_instruction(call, op, &[SCOPE.0, i.word(0)?, OPERAND.0]);
        }
        let predicate = self.scalar(i.id(0)?)?;
        let holds = self.b.compare_with(Compare::Ne, predicate, 0);
        self.define(OPERAND, call.ty, vec![holds]);
        let outcome = self.as_instruction(call, op, &[SCOPE.0, OPERAND.0])?[0];
        Ok(vec![self.b.bool_as(self.components(call.ty)?.0, outcome)])
    }
}
