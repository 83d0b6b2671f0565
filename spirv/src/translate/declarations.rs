//! Constants and program-scope variables, translated when they are first used.

use std::collections::BTreeSet;

use spirv::{Decoration, Op as Spv, SamplerAddressingMode, StorageClass};
use zerun_types::Sampler;

use super::memory::align_up;
use super::odd_integers::check_storable;
use super::{Operand, Operation, Translator};
use crate::checking::Memory;
use crate::error::{Result, check_limit, malformed, unsupported};
use crate::ir::{Access, Block, Cast, End, Function, Input, Op, Space, Type, Value};
use crate::read::{BLOCK_ALIGNMENT, Id, Instruction, Item, Program, Section, TypeInfo, Unit};
use crate::{Specialization, header};

const MAX_TABLE_BYTES: u64 = 64 << 20;
/// Each kernel that reads a constant variable spells out its copy, even if its code is cached.
const MAX_COPIED_BYTES: u64 = 4 << 10;
const MAX_LOCAL_BYTES: u64 = 1 << 20;

/// The first contents of the block of program-scope variables, were it at `address`.
pub fn initial_globals(
    program: &Program,
    address: u64,
    constants: &[Specialization],
) -> Result<Vec<u8>> {
    let mut block = vec![0; program.globals.bytes as usize];
    for section in program.sections() {
        if let Some(address) = section.elsewhere.map(u64::to_le_bytes) {
            block[section.offset as usize..][..address.len()].copy_from_slice(&address);
        }
    }
    for (variable, offset) in program.placed_globals() {
        let mut scratch = Function::default();
        let mut translator = Translator::new(&mut scratch, program, constants, variable.unit);
        translator.globals_address = Some(address);
        if let Ok(initializer) = variable.unit.declaration(variable.id)?.id(3) {
            translator.write_constant(initializer, &mut block[offset as usize..])?;
        }
    }
    Ok(block)
}

impl<'p> Translator<'p, '_> {
    pub(super) fn declaration(&mut self, id: Id) -> Result<Operand> {
        let unit = self.unit();
        if let Some(known) = self.declared.get(&Item { unit, id }) {
            return Ok(known.clone());
        }
        let declaration = unit.declaration(id)?;
        let operation = Operation {
            ty: declaration.id(0)?,
            result: id,
            i: declaration.skip(2),
        };
        let user = std::mem::replace(&mut self.b.block, Block::ENTRY);
        let scalars = self.nested(unit, |this| this.declared_scalars(operation))?;
        if std::mem::replace(&mut self.b.block, user) != Block::ENTRY {
            return Err(malformed!("{id} is not a constant"));
        }
        let operand = self.typed(operation.ty, scalars, || id.to_string())?;
        self.note_volatile(id, &operand);
        self.declared.insert(Item { unit, id }, operand.clone());
        Ok(operand)
    }

    fn declared_scalars(&mut self, operation: Operation<'_>) -> Result<Vec<Value>> {
        let Operation { ty, result, i } = operation;
        self.check_decorations(operation)?;
        let (unit, id) = (self.unit(), result);
        let given = self.program.specialized(Item { unit, id }, self.constants);
        let bits = match i.op() {
            Spv::Constant | Spv::SpecConstant => given.map_or(i.number(), Ok)?,
            Spv::ConstantTrue | Spv::SpecConstantTrue => given.is_none_or(|v| v != 0).into(),
            Spv::ConstantFalse | Spv::SpecConstantFalse => given.is_some_and(|v| v != 0).into(),
            Spv::ConstantNull => 0,
            Spv::ConstantSampler => {
                if SamplerAddressingMode::from_u32(i.word(0)?).is_none() || i.word(2)? > 1 {
                    return Err(unsupported!("a sampler with the modes {:?}", i.operands));
                }
                let sampler = Sampler {
                    addressing: i.word(0)?,
                    normalized: i.word(1)? != 0,
                    linear: i.word(2)? != 0,
                };
                sampler.bits().into()
            }
            Spv::ConstantComposite | Spv::SpecConstantComposite => return self.all_scalars(i),
            Spv::Variable => return Ok(vec![self.variable_address(operation)?]),
            Spv::SpecConstantOp => {
                let opcode = i.word(0)?;
                let i = Instruction {
                    opcode,
                    ..i.skip(1)
                };
                return Ok(self.operation(Operation { ty, result, i })?.scalars);
            }
            _ => return Ok(self.operation(operation)?.scalars),
        };
        let bits = bits & unit.ty(ty)?.value_mask();
        let types = unit.scalar_types(ty)?.into_iter();
        Ok(types.map(|ty| self.b.bits(ty, bits)).collect())
    }

    fn variable_address(&mut self, Operation { ty, result, i }: Operation<'_>) -> Result<Value> {
        let unit = self.unit();
        let (class, pointee) = unit.pointee(ty)?;
        if let Some(builtin) = unit.decoration_word(result, Decoration::BuiltIn) {
            return self.builtin_variable(builtin, pointee);
        }
        let variable = Item { unit, id: result };
        let definition = self.program.resolve(variable)?;
        if definition != variable {
            return self.nested(definition.unit, |this| this.scalar(definition.id));
        }
        let info = unit.ty(pointee)?;
        let bytes = self.b.bits(Type::I64, info.bytes);
        if let Some((section, offset)) = self.program.global_offset(variable) {
            let section = self.section_address(section);
            let start = self.b.offset_by(section, offset);
            let start = self.tabulate(result, start, info)?;
            return Ok(self.object(Memory::Variable, start, bytes));
        }
        match class {
            StorageClass::Workgroup => {
                let start = self.local_variable(info.bytes, unit.alignment(result, info)?)?;
                let start = self.object(Memory::Local, start, bytes);
                if let Ok(initializer) = i.id(1)
                    && !is_undefined(unit, initializer)?
                {
                    let contents = self.add_table(info.bytes, 1, Some(initializer))?;
                    self.initialized_locals.push((start, contents, info.bytes));
                }
                Ok(start)
            }
            StorageClass::UniformConstant => {
                let align = unit.static_alignment(result, info)?;
                let offset = self.add_table(info.bytes, align, i.id(1).ok())?;
                let tables = self.b.input(Input::Tables);
                let start = self.b.offset_by(tables, offset);
                Ok(self.object(Memory::Constant, start, bytes))
            }
            StorageClass::Function | StorageClass::Private => {
                self.private_variable(Operation { ty, result, i })
            }
            _ => Err(unsupported!("a variable of storage class {class:?}")),
        }
    }

    /// Lets loads from a small constant variable at `address` find its contents.
    fn tabulate(&mut self, variable: Id, address: Value, info: &TypeInfo) -> Result<Value> {
        let unit = self.unit();
        let is_worth_it = info.bytes <= MAX_COPIED_BYTES
            && self.b.tables.len() as u64 <= MAX_TABLE_BYTES / 64
            && self.target.is_some()
            && !self.b.checked;
        if !is_worth_it {
            return Ok(address);
        }
        let Some(contents) = unit.lasting_contents(variable) else {
            return Ok(address);
        };
        let align = unit.static_alignment(variable, info)?;
        let offset = self.add_table(info.bytes, align, Some(contents))?;
        let tables = self.b.input(Input::Tables);
        let copy = self.b.offset_by(tables, offset);
        Ok(self.b.emit(Op::Tabulated, Type::Ptr, &[address, copy]))
    }

    fn section_address(&mut self, Section { offset, elsewhere }: Section) -> Value {
        if let Some(block) = self.globals_address {
            return self.b.bits(Type::Ptr, elsewhere.unwrap_or(block + offset));
        }
        let block = self.b.argument(Type::Ptr, header::GLOBALS);
        let here = self.b.offset_by(block, offset);
        match elsewhere {
            Some(_) => self.b.load(Access::new(Space::Global, 8), Type::Ptr, here),
            None => here,
        }
    }

    fn local_variable(&mut self, bytes: u64, align: u64) -> Result<Value> {
        let slack = align.saturating_sub(BLOCK_ALIGNMENT);
        let offset = self.reserve_local(bytes.saturating_add(slack), align - slack)?;
        let memory = self.b.input(Input::LocalMemory);
        let start = self.b.offset_by(memory, offset);
        Ok(align_up(&mut self.b, start, align))
    }

    /// Lets the group fill the local variables that have initializers, before the kernel's own code.
    pub(super) fn initialize_locals(&mut self) {
        if self.initialized_locals.is_empty() {
            return;
        }
        self.b.block = Block::ENTRY;
        let start = std::mem::replace(&mut self.b.blocks[Block::ENTRY].end, End::Return);
        let (first, items) = (self.local_index(), self.work_items_in_group());
        let b = &mut self.b;
        let (step, tables) = (b.cast(Cast::ZExt, Type::I64, items), b.input(Input::Tables));
        for &(address, contents, bytes) in &self.initialized_locals {
            let (table, end) = (b.offset_by(tables, contents), b.bits(Type::I64, bytes));
            b.repeat([first, end, step], |b, index| {
                let (to, from) = (b.offset(address, index), b.offset(table, index));
                let byte = b.load(Access::new(Space::Constant, 1), Type::I8, from);
                b.store(Access::new(Space::Local, 1), to, &[byte]);
            });
        }
        b.effect(Op::Barrier, &[]);
        b.end(start);
    }

    /// Returns the offset.
    pub(super) fn reserve_local(&mut self, bytes: u64, align: u64) -> Result<u64> {
        let offset = self.interface.local_bytes.next_multiple_of(align);
        check_limit("the bytes of local memory", offset + bytes, MAX_LOCAL_BYTES)?;
        self.interface.local_bytes = offset + bytes + self.interface.local_gap;
        self.interface.uses_groups = true;
        Ok(offset)
    }

    fn add_table(&mut self, bytes: u64, align: u64, initializer: Option<Id>) -> Result<u64> {
        let total = self.b.tables.len() as u64 + bytes;
        check_limit("the bytes of constant data", total, MAX_TABLE_BYTES)?;
        let mut table = vec![0; bytes as usize];
        if let Some(initializer) = initializer {
            self.write_constant(initializer, &mut table)?;
        }
        let offset = self.b.tables.len().next_multiple_of(align as usize);
        self.b.tables.resize(offset, 0);
        self.b.tables.extend(table);
        Ok(offset as u64)
    }

    /// Writes a constant over the zeros at the start of `memory`.
    fn write_constant(&mut self, id: Id, memory: &mut [u8]) -> Result<()> {
        let unit = self.unit();
        let declaration = unit.declaration(id)?;
        unit.check_decorations(id)?;
        let ty = declaration.id(0)?;
        if unit.ty(ty)?.bytes > memory.len() as u64 {
            return Err(malformed!("initializer {id} is larger than its variable"));
        }
        match declaration.op() {
            Spv::ConstantNull | Spv::Undef => {}
            Spv::ConstantComposite | Spv::SpecConstantComposite => {
                for (index, part) in (0..).zip(declaration.skip(2).ids()) {
                    let memory = &mut memory[unit.member(ty, index)?.1 as usize..];
                    self.nested(unit, |this| this.write_constant(part, memory))?;
                }
            }
            _ => {
                let mut scalars = self.scalars(id)?.into_iter();
                for run in unit.runs(ty)? {
                    check_storable(run)?;
                    let slots = memory[run.offset as usize..].chunks_mut(run.ty.bytes() as usize);
                    for (slot, scalar) in slots.take(run.count as usize).zip(&mut scalars) {
                        let bits = self.b.constant(scalar);
                        let bits = bits.ok_or_else(|| unsupported!("{id} as an initializer"))?;
                        slot.copy_from_slice(&bits.to_le_bytes()[..slot.len()]);
                    }
                }
            }
        }
        Ok(())
    }
}

/// Whether a constant is `OpUndef`, or is made of nothing else.
fn is_undefined(unit: &Unit, constant: Id) -> Result<bool> {
    let (mut pending, mut seen) = (vec![constant], BTreeSet::new());
    while let Some(id) = pending.pop() {
        let declaration = unit.declaration(id)?;
        match declaration.op() {
            Spv::Undef => {}
            Spv::ConstantComposite => {
                pending.extend(declaration.skip(2).ids().filter(|&part| seen.insert(part)))
            }
            _ => return Ok(false),
        }
    }
    Ok(true)
}
