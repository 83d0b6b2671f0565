//! An index of one SPIR-V module.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use spirv::{AddressingModel, Decoration, ExecutionModel, LinkageType, Op};

use super::instruction::{HEADER_WORDS, words};
use super::{Id, Instruction, TypeInfo};
use crate::error::{Result, check_limit, malformed, unsupported};

/// The number of `DebugSource` among the debugging instructions.
const DEBUG_SOURCE: u32 = 35;
const MAX_DECORATIONS_OF_ID: u64 = 1024;

/// Where things are, as the index of their first word.
#[derive(Debug, Default)]
pub struct Unit {
    words: Vec<u32>,
    pub(super) types: HashMap<Id, TypeInfo>,
    /// Constants and program-scope variables.
    pub(super) declarations: BTreeMap<Id, usize>,
    pub(super) functions: BTreeMap<Id, Body>,
    decorations: HashMap<Id, Vec<usize>>,
    names: HashMap<Id, usize>,
    /// Strings, and the debugging instructions that make a source file of one.
    files: HashMap<Id, usize>,
    instruction_sets: HashMap<Id, String>,
    pub(super) entry_points: Vec<(Id, String)>,
    pub(super) execution_modes: HashMap<Id, Vec<usize>>,
    /// The constants that give the length of an array.
    pub(super) layout_constants: BTreeSet<Id>,
}

/// A function. One that is imported has no blocks.
#[derive(Debug)]
pub struct Body {
    pub result_type: Id,
    /// The type and id of each.
    pub parameters: Vec<(Id, Id)>,
    pub entry: Option<Id>,
    /// Where the instructions after each label start.
    pub blocks: HashMap<Id, usize>,
}

impl Unit {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let words = words(bytes)?;
        // Declarations look at earlier ones through the unit, while this walks the copy.
        let mut unit = Self {
            words: words.clone(),
            ..Self::default()
        };
        let mut has_memory_model = false;
        let mut at = HEADER_WORDS;
        while at < words.len() {
            let instruction = Instruction::at(&words, at)?;
            has_memory_model |= instruction.op() == Op::MemoryModel;
            if instruction.op() == Op::Function {
                at = unit.index_function(&words, at)?;
            } else {
                unit.index_declaration(instruction, at)?;
                at += instruction.length();
            }
        }
        let complete = has_memory_model.then_some(unit);
        complete.ok_or_else(|| malformed!("there is no OpMemoryModel"))
    }

    fn index_declaration(&mut self, i: Instruction<'_>, at: usize) -> Result<()> {
        match i.op() {
            Op::MemoryModel if i.word(0)? != AddressingModel::Physical64 as u32 => {
                return Err(unsupported!("an addressing model other than Physical64"));
            }
            Op::EntryPoint if i.word(0)? != ExecutionModel::Kernel as u32 => {
                return Err(unsupported!(
                    "an entry point that is a shader, not a kernel"
                ));
            }
            Op::EntryPoint => self.entry_points.push((i.id(1)?, i.skip(2).string())),
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.execution_modes.entry(i.id(0)?).or_default().push(at);
            }
            Op::ExtInstImport => _ = self.instruction_sets.insert(i.id(0)?, i.skip(1).string()),
            Op::Name => _ = self.names.insert(i.id(0)?, at),
            Op::String => _ = self.files.insert(i.id(0)?, at),
            Op::ExtInst if i.word(3) == Ok(DEBUG_SOURCE) => _ = self.files.insert(i.id(1)?, at),
            Op::Decorate | Op::DecorateString => self.decorate(i.id(0)?, &[at])?,
            Op::GroupDecorate => {
                let group = self.decorations.get(&i.id(0)?).cloned().unwrap_or_default();
                for target in i.skip(1).ids() {
                    self.decorate(target, &group)?;
                }
            }
            Op::TypeStructContinuedINTEL
            | Op::ConstantCompositeContinuedINTEL
            | Op::SpecConstantCompositeContinuedINTEL => return Err(unsupported!("{i}")),
            op if op.is_type() || op == Op::TypeForwardPointer => self.declare_type(i)?,
            op if op.is_constant() || matches!(op, Op::Variable | Op::Undef) => {
                self.declarations.insert(i.id(1)?, at);
            }
            _ => {}
        }
        Ok(())
    }

    fn decorate(&mut self, target: Id, decorations: &[usize]) -> Result<()> {
        let all = self.decorations.entry(target).or_default();
        all.extend(decorations);
        check_limit(
            "the decorations of one id",
            all.len() as u64,
            MAX_DECORATIONS_OF_ID,
        )
    }

    /// Returns where the function ends.
    fn index_function(&mut self, words: &[u32], mut at: usize) -> Result<usize> {
        let header = Instruction::at(words, at)?;
        let mut body = Body {
            result_type: header.id(0)?,
            parameters: Vec::new(),
            entry: None,
            blocks: HashMap::new(),
        };
        loop {
            let i = Instruction::at(words, at)?;
            at += i.length();
            match i.op() {
                Op::FunctionParameter => body.parameters.push((i.id(0)?, i.id(1)?)),
                Op::Label => {
                    body.entry.get_or_insert(i.id(0)?);
                    body.blocks.insert(i.id(0)?, at);
                }
                Op::FunctionEnd => break,
                _ => {}
            }
        }
        self.functions.insert(header.id(1)?, body);
        Ok(at)
    }

    pub fn instruction(&self, at: usize) -> Result<Instruction<'_>> {
        Instruction::at(&self.words, at)
    }

    /// The instruction that declares a constant or a program-scope variable.
    pub fn declaration(&self, id: Id) -> Result<Instruction<'_>> {
        let at = self.declarations.get(&id);
        self.instruction(*at.ok_or_else(|| malformed!("{id} is not defined where it is used"))?)
    }

    pub fn function(&self, id: Id) -> Result<&Body> {
        let body = self.functions.get(&id);
        body.ok_or_else(|| malformed!("{id} is not a function"))
    }

    /// The operands of each decoration of this kind that `id` has.
    pub fn decorations(&self, id: Id, kind: u32) -> impl Iterator<Item = Instruction<'_>> {
        let places = self.decorations.get(&id).into_iter().flatten();
        let all = places.filter_map(|&at| self.instruction(at).ok());
        all.filter(move |i| i.operands.get(1) == Some(&kind))
            .map(|i| i.skip(2))
    }

    pub fn decoration(&self, id: Id, kind: Decoration) -> Option<Instruction<'_>> {
        self.decorations(id, kind as u32).next()
    }

    /// The first operand of a decoration.
    pub fn decoration_word(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.decoration(id, kind)?.word(0).ok()
    }

    /// The name by which `id` is linked, and whether it is imported.
    pub fn linkage(&self, id: Id) -> Option<(String, bool)> {
        let attributes = self.decoration(id, Decoration::LinkageAttributes)?;
        let imported = attributes.operands.last() == Some(&(LinkageType::Import as u32));
        Some((attributes.string(), imported))
    }

    pub fn name(&self, id: Id) -> Option<String> {
        Some(
            self.instruction(*self.names.get(&id)?)
                .ok()?
                .skip(1)
                .string(),
        )
    }

    /// The name of the file that a line refers to.
    pub fn file_name(&self, id: Id) -> Option<String> {
        let find = |id| self.instruction(*self.files.get(&id)?).ok();
        let mut file = find(id)?;
        if file.op() == Op::ExtInst {
            file = find(file.id(4).ok()?)?;
        }
        Some(file.skip(1).string())
    }

    pub fn instruction_set(&self, id: Id) -> Result<&str> {
        let set = self.instruction_sets.get(&id).map(String::as_str);
        set.ok_or_else(|| malformed!("{id} is not an instruction set"))
    }

    /// The alignment of a variable that holds `info`.
    pub fn alignment(&self, variable: Id, info: &TypeInfo) -> u64 {
        let stated = self.decoration_word(variable, Decoration::Alignment);
        let stated = stated.filter(|align| align.is_power_of_two());
        info.align.max(stated.unwrap_or(1).into()).min(256)
    }

    /// An integer constant, or the default of a specialization constant.
    pub fn literal(&self, id: Id) -> Result<u64> {
        let declaration = self.declaration(id)?;
        match declaration.op() {
            Op::Constant | Op::SpecConstant => declaration.skip(2).number(),
            Op::ConstantNull => Ok(0),
            _ => Err(unsupported!("{declaration} as a size")),
        }
    }

    pub(super) fn layout_constant(&mut self, id: Id) -> Result<u64> {
        self.layout_constants.insert(id);
        self.literal(id)
    }
}
