//! Private variables, addresses, loads, stores and copies.

use spirv::{MemoryAccess, Op as Spv, StorageClass};

use super::odd_integers::{check_storable, load_odd, store_odd};
use super::{Operation, Outcome, Translator};
use crate::error::{Result, check_limit, malformed, unsupported};
use crate::ir::{Access, Binary, Builder, Cast, Compare, Hint, Op, Space, Type, Value};
use crate::passes::copy_bytes;
use crate::read::{BLOCK_ALIGNMENT, Id, Instruction, Kind};

const MAX_VARIABLE_BYTES: u64 = 1 << 20;
/// Larger copies stay whole for a while, in case the original can be read in their place.
const SMALL_COPY_BYTES: u64 = 64;

pub fn space_of(class: StorageClass) -> Space {
    use StorageClass::*;
    match class {
        CrossWorkgroup | DeviceOnlyALTERA | HostOnlyALTERA => Space::Global,
        Workgroup => Space::Local,
        Function | Private | Input => Space::Private,
        _ => Space::Generic,
    }
}

/// A pointer operand.
pub struct Pointer {
    pub address: Value,
    pub pointee: Id,
    /// Aligned as the pointee's type asks.
    pub access: Access,
}

impl<'p> Translator<'p, '_> {
    pub(super) fn memory(&mut self, operation: Operation<'_>) -> Outcome {
        let Operation { ty, i, .. } = operation;
        let single = match i.op() {
            Spv::Load => {
                let pointer = self.pointer(i.id(0)?)?;
                let access = with_operands(pointer.access, i.skip(1))?;
                self.note_restriction(&pointer, i.skip(1));
                return self.load(ty, pointer.address, access).map(Some);
            }
            Spv::Variable => self.private_variable(operation)?,
            Spv::AccessChain | Spv::InBoundsAccessChain => {
                let base = self.pointer(i.id(0)?)?;
                self.descend(base.address, base.pointee, i.skip(1))?
            }
            Spv::PtrAccessChain | Spv::InBoundsPtrAccessChain => {
                let base = self.pointer(i.id(0)?)?;
                let index = self.scalar(i.id(1)?)?;
                let stride = self.unit().ty(base.pointee)?.bytes;
                let element = self.b.element(base.address, index, stride);
                self.descend(element, base.pointee, i.skip(2))?
            }
            Spv::PtrDiff => {
                let (first, second) = (self.pointer(i.id(0)?)?, self.scalar(i.id(1)?)?);
                let [a, b] = [first.address, second].map(|p| self.b.reinterpret(Type::I64, p));
                let bytes = self.b.binary(Binary::Sub, a, b);
                let stride = self.unit().ty(first.pointee)?.bytes;
                let elements = self.b.binary_with(Binary::SDiv, bytes, stride);
                self.b.resize(Cast::SExt, self.components(ty)?.0, elements)
            }
            Spv::SizeOf => {
                let pointee = self.pointer(i.id(0)?)?.pointee;
                self.b.bits(Type::I32, self.unit().ty(pointee)?.bytes)
            }
            _ => return Ok(None),
        };
        Ok(Some(vec![single]))
    }

    pub(super) fn pointer(&mut self, id: Id) -> Result<Pointer> {
        let operand = self.operand(id)?;
        let (class, pointee) = self.unit().pointee(operand.ty)?;
        let class = self.frame.origins.get(&id).copied().unwrap_or(class);
        let address = self.scalar(id)?;
        let mut access = Access::new(space_of(class), self.unit().ty(pointee)?.align);
        if self.volatile.contains(&address) {
            access.hint = Hint::Volatile;
        }
        Ok(Pointer {
            address,
            pointee,
            access,
        })
    }

    /// Inlining a function leaves a scope on each access through one of its `restrict` parameters.
    fn note_restriction(&mut self, pointer: &Pointer, operands: Instruction<'_>) {
        if flags(operands).contains(MemoryAccess::ALIAS_SCOPE_INTEL_MASK) {
            self.restricted.push(pointer.address);
        }
    }

    fn descend(&mut self, mut address: Value, mut ty: Id, path: Instruction<'_>) -> Result<Value> {
        for id in path.ids() {
            let index = self.scalar(id)?;
            (address, ty) = match self.unit().ty(ty)?.kind {
                Kind::Array(element, _) | Kind::Vector(element, _) => {
                    let stride = self.unit().ty(element)?.bytes;
                    (self.b.element(address, index, stride), element)
                }
                _ => {
                    let index = self.b.constant(index);
                    let index = index.ok_or_else(|| malformed!("member {id} is not constant"))?;
                    let (member, offset) = self.unit().member(ty, index)?;
                    (self.b.offset_by(address, offset), member)
                }
            };
        }
        Ok(address)
    }

    pub(super) fn alloca(&mut self, bytes: u64, align: u64) -> Result<Value> {
        let slack = align.saturating_sub(BLOCK_ALIGNMENT);
        let bytes = bytes.saturating_add(slack);
        check_limit("the bytes of a private variable", bytes, MAX_VARIABLE_BYTES)?;
        let alloca = Op::Alloca {
            bytes,
            align: (align - slack) as u32,
        };
        let start = self.b.emit(alloca, Type::Ptr, &[]);
        Ok(align_up(&mut self.b, start, align))
    }

    pub(super) fn private_variable(&mut self, operation: Operation<'_>) -> Result<Value> {
        let pointee = self.unit().pointee(operation.ty)?.1;
        let info = self.unit().ty(pointee)?;
        let align = self.unit().alignment(operation.result, info)?;
        let address = self.alloca(info.bytes, align)?;
        if let Ok(initializer) = operation.i.id(1) {
            self.store(initializer, address, Access::new(Space::Private, align))?;
        }
        Ok(address)
    }

    /// The callee's own copy of a parameter that is passed by value.
    pub(super) fn private_copy(&mut self, parameter: Id, ty: Id, original: Value) -> Result<Value> {
        let info = self.unit().ty(ty)?;
        let (bytes, align) = (info.bytes, self.unit().alignment(parameter, info)?);
        let copy = self.alloca(bytes, align)?;
        let align = align as u32;
        self.b.effect(Op::Copy { bytes, align }, &[copy, original]);
        Ok(copy)
    }

    pub(super) fn load(&mut self, ty: Id, address: Value, access: Access) -> Result<Vec<Value>> {
        let mut scalars = Vec::new();
        for run in self.unit().runs(ty)? {
            let at = self.b.offset_by(address, run.offset);
            if let Some(bits) = run.odd_bits {
                check_storable(run)?;
                scalars.push(load_odd(
                    &mut self.b,
                    access.at(run.offset),
                    run.ty,
                    bits,
                    at,
                ));
                continue;
            }
            let stored = run.ty.max(Type::I8);
            for scalar in self
                .b
                .load_run(access.at(run.offset), stored, run.count, at)
            {
                scalars.push(match run.ty {
                    Type::Bool => self.b.compare_with(Compare::Ne, scalar, 0),
                    _ => scalar,
                });
            }
        }
        Ok(scalars)
    }

    fn store(&mut self, id: Id, address: Value, access: Access) -> Result<()> {
        let operand = self.operand(id)?;
        let mut scalars = operand.scalars.into_iter();
        for run in self.unit().runs(operand.ty)? {
            let mut elements: Vec<_> = scalars.by_ref().take(run.count as usize).collect();
            for element in elements.iter_mut().filter(|_| run.ty == Type::Bool) {
                *element = self.b.bool_as(Type::I8, *element);
            }
            let at = self.b.offset_by(address, run.offset);
            check_storable(run)?;
            match run.odd_bits {
                Some(bits) => store_odd(&mut self.b, access.at(run.offset), bits, at, elements[0]),
                None => self.b.store(access.at(run.offset), at, &elements),
            }
        }
        Ok(())
    }

    pub(super) fn store_statement(&mut self, i: Instruction<'_>) -> Result<()> {
        let pointer = self.pointer(i.id(0)?)?;
        self.note_restriction(&pointer, i.skip(2));
        self.store(
            i.id(1)?,
            pointer.address,
            with_operands(pointer.access, i.skip(2))?,
        )
    }

    pub(super) fn copy_statement(&mut self, i: Instruction<'_>) -> Result<()> {
        let (to, from) = (self.pointer(i.id(0)?)?, self.pointer(i.id(1)?)?);
        let (bytes, natural, operands) = if i.op() == Spv::CopyMemory {
            let bytes = self.unit().ty(to.pointee)?.bytes;
            (self.b.bits(Type::I64, bytes), to.access, i.skip(2))
        } else {
            let bytes = self.scalar(i.id(2)?)?;
            let bytes = self.b.resize(Cast::ZExt, Type::I64, bytes);
            (bytes, to.access.at(1), i.skip(3))
        };
        let target = with_operands(natural, operands)?;
        let source = match operands.skip(operand_words(operands)) {
            own if own.operands.is_empty() => target,
            own => with_operands(natural, own)?,
        };
        let align = target.align.min(source.align);
        let is_volatile = [target, source, from.access]
            .iter()
            .any(|side| side.hint == Hint::Volatile);
        match self.b.constant(bytes) {
            Some(bytes) if bytes > SMALL_COPY_BYTES && !is_volatile => {
                self.b
                    .effect(Op::Copy { bytes, align }, &[to.address, from.address]);
            }
            _ => {
                let hint = if is_volatile {
                    Hint::Volatile
                } else {
                    Hint::Plain
                };
                copy_bytes(
                    &mut self.b,
                    to.address,
                    from.address,
                    bytes,
                    align.into(),
                    hint,
                );
            }
        }
        Ok(())
    }
}

/// The first address from `start` that is aligned so. `start` is as aligned as its block allows.
pub fn align_up(b: &mut Builder<'_>, start: Value, align: u64) -> Value {
    if align <= BLOCK_ALIGNMENT {
        return start;
    }
    let address = b.reinterpret(Type::I64, start);
    let negated = b.binary_with(Binary::Mul, address, u64::MAX);
    let gap = b.binary_with(Binary::And, negated, align - 1);
    b.offset(start, gap)
}

fn flags(operands: Instruction<'_>) -> MemoryAccess {
    MemoryAccess::from_bits_retain(operands.word(0).unwrap_or(0))
}

/// The length of a set of memory operands.
fn operand_words(operands: Instruction<'_>) -> usize {
    let bare = MemoryAccess::VOLATILE | MemoryAccess::NONTEMPORAL;
    1 + flags(operands).difference(bare).bits().count_ones() as usize
}

/// Applies an instruction's memory operands.
fn with_operands(mut access: Access, operands: Instruction<'_>) -> Result<Access> {
    let flags = flags(operands);
    let honoured = MemoryAccess::VOLATILE | MemoryAccess::ALIGNED | MemoryAccess::NONTEMPORAL;
    let promises = MemoryAccess::ALIAS_SCOPE_INTEL_MASK | MemoryAccess::NO_ALIAS_INTEL_MASK;
    let others = flags.difference(honoured | promises);
    if !others.is_empty() {
        return Err(unsupported!("the memory operand {others:?} on {operands}"));
    }
    if let (true, Ok(align @ 1..)) = (flags.contains(MemoryAccess::ALIGNED), operands.word(1)) {
        access.align = Access::new(access.space, align.into()).align;
    }
    if flags.contains(MemoryAccess::VOLATILE) {
        access.hint = Hint::Volatile;
    } else if flags.contains(MemoryAccess::NONTEMPORAL) && access.hint == Hint::Plain {
        access.hint = Hint::Streaming;
    }
    Ok(access)
}
