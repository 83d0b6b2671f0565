//! An index of one SPIR-V module.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use spirv::{AddressingModel, Decoration, ExecutionMode, ExecutionModel, LinkageType, Op};

use super::debugging;
use super::instruction::{HEADER_WORDS, words};
use super::{Id, Instruction, TypeInfo, support};
use crate::Specialization;
use crate::error::{Result, check_limit, malformed, unsupported};

const MAX_DECORATIONS_OF_ID: u64 = 1024;
/// How far each block of private, local, constant and program-scope memory is aligned.
pub const BLOCK_ALIGNMENT: u64 = 256;

/// Where things are, as the index of their first word.
#[derive(Debug, Default)]
pub struct Unit {
    words: Vec<u32>,
    pub(super) types: HashMap<Id, TypeInfo>,
    /// Constants and program-scope variables.
    pub(super) declarations: BTreeMap<Id, usize>,
    pub(super) functions: BTreeMap<Id, Body>,
    decorations: HashMap<Id, Vec<usize>>,
    /// The first decoration of an id that is not understood. It matters if a kernel uses the id.
    pub(super) refusals: HashMap<Id, String>,
    names: HashMap<Id, usize>,
    /// Strings, and the debugging instructions that places are made of.
    pub(super) debugging: HashMap<Id, usize>,
    instruction_sets: HashMap<Id, String>,
    pub(super) entry_points: Vec<(Id, String)>,
    pub(super) execution_modes: HashMap<Id, Vec<usize>>,
    /// The constants that give the length of an array or the size of a group.
    pub(super) layout_constants: BTreeSet<Id>,
    /// Whether any integer type has another width than 8, 16, 32 or 64.
    pub has_odd_integers: bool,
    pub is_opencl_c: bool,
    /// What the specialization constants were set to when the types were laid out.
    constants: Specialization,
    /// The built-in variables that describe sub-groups.
    pub(super) lane_variables: BTreeSet<Id>,
}

/// A function. One that is imported has no blocks.
#[derive(Debug)]
pub struct Body {
    pub result_type: Id,
    /// The type and id of each.
    pub parameters: Vec<(Id, Id)>,
    pub entry: Option<Id>,
    pub blocks: HashMap<Id, BasicBlock>,
    /// Where its calls are, direct or not.
    pub(super) calls: Vec<usize>,
    /// Whether its own instructions depend on sub-groups.
    pub(super) uses_sub_groups: bool,
}

#[derive(Debug)]
pub struct BasicBlock {
    /// Where the instructions after its label start.
    pub start: usize,
    /// Where its phis are. Hints and debugging instructions may stand among them.
    pub phis: Vec<usize>,
}

impl Unit {
    pub fn read(bytes: &[u8], constants: Specialization) -> Result<Self> {
        let words = words(bytes)?;
        // Declarations look at earlier ones through the unit, while this walks the copy.
        let mut unit = Self {
            words: words.clone(),
            constants,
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
            Op::MemoryModel => support::check_memory_model(i.word(1)?)?,
            Op::Capability => support::check_capability(i.word(0)?)?,
            Op::EntryPoint if i.word(0)? != ExecutionModel::Kernel as u32 => {
                return Err(unsupported!(
                    "an entry point that is a shader, not a kernel"
                ));
            }
            Op::EntryPoint => self.entry_points.push((i.id(1)?, i.skip(2).string())),
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.execution_modes.entry(i.id(0)?).or_default().push(at);
                if i.word(1)? == ExecutionMode::LocalSizeId as u32 {
                    self.layout_constants.extend(i.skip(2).ids());
                }
            }
            Op::ExtInstImport => _ = self.instruction_sets.insert(i.id(0)?, i.skip(1).string()),
            Op::Source => self.is_opencl_c = i.word(0)? == spirv::SourceLanguage::OpenCL_C as u32,
            Op::Name => _ = self.names.insert(i.id(0)?, at),
            Op::String => _ = self.debugging.insert(i.id(0)?, at),
            Op::ExtInst if self.is_debug_information(i)? && debugging::is_looked_up(i.word(3)?) => {
                _ = self.debugging.insert(i.id(1)?, at)
            }
            Op::Decorate | Op::DecorateId | Op::DecorateString => self.decorate(i.id(0)?, &[at])?,
            Op::MemberDecorate | Op::MemberDecorateString if support::is_hint(i.word(2)?) => {}
            Op::MemberDecorate | Op::MemberDecorateString => {
                let what = format!("{} on a member", support::decoration_name(i.word(2)?));
                self.refusals.entry(i.id(0)?).or_insert(what);
            }
            Op::GroupDecorate => {
                let group = self.decorations.get(&i.id(0)?).cloned().unwrap_or_default();
                for target in i.skip(1).ids() {
                    self.decorate(target, &group)?;
                }
            }
            Op::TypeStructContinuedINTEL
            | Op::ConstantCompositeContinuedINTEL
            | Op::SpecConstantCompositeContinuedINTEL => return Err(unsupported!("{i}")),
            _ if support::declares_type(i) => self.declare_type(i)?,
            _ if support::declares_value(i) => {
                self.declarations.insert(i.id(1)?, at);
                if self.is_about_lanes(i.id(1)?) {
                    self.lane_variables.insert(i.id(1)?);
                }
            }
            _ => self.pass_over(i)?,
        }
        Ok(())
    }

    fn pass_over(&self, i: Instruction<'_>) -> Result<()> {
        match self.is_ignorable(i)? {
            true => Ok(()),
            false => Err(unsupported!("{i}")),
        }
    }

    /// Whether the instruction cannot change what a right kernel computes.
    pub fn is_ignorable(&self, i: Instruction<'_>) -> Result<bool> {
        Ok(support::is_ignorable(i) || self.is_debug_information(i)?)
    }

    pub fn is_debug_information(&self, i: Instruction<'_>) -> Result<bool> {
        if !matches!(i.op(), Op::ExtInst | Op::ExtInstWithForwardRefsKHR) {
            return Ok(false);
        }
        let set = self.instruction_set(i.id(2)?)?;
        Ok(set.starts_with("NonSemantic.") || support::DEBUG_SETS.contains(&set))
    }

    /// Refuses an id that has a decoration which is neither honoured nor a hint.
    pub fn check_decorations(&self, id: Id) -> Result<()> {
        match self.refusals.get(&id) {
            Some(what) => Err(unsupported!("{what}")),
            None => Ok(()),
        }
    }

    fn decorate(&mut self, target: Id, decorations: &[usize]) -> Result<()> {
        for &at in decorations {
            if let Some(what) = support::refused_decoration(self.instruction(at)?.skip(1))? {
                self.refusals.entry(target).or_insert(what);
            }
        }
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
            calls: Vec::new(),
            uses_sub_groups: false,
        };
        let mut label = None;
        loop {
            let i = Instruction::at(words, at)?;
            at += i.length();
            match i.op() {
                Op::FunctionParameter => body.parameters.push((i.id(0)?, i.id(1)?)),
                Op::Label => {
                    body.entry.get_or_insert(i.id(0)?);
                    let (start, phis) = (at, Vec::new());
                    body.blocks
                        .insert(*label.insert(i.id(0)?), BasicBlock { start, phis });
                }
                Op::Phi
                    if let Some(block) = label.and_then(|label| body.blocks.get_mut(&label)) =>
                {
                    block.phis.push(at - i.length());
                }
                Op::FunctionEnd => break,
                Op::Function => {}
                _ if label.is_none() => self.pass_over(i)?,
                Op::FunctionCall | Op::FunctionPointerCallINTEL => body.calls.push(at - i.length()),
                // The rest is checked when a kernel reaches it.
                _ => body.uses_sub_groups |= self.uses_sub_group(i),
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

    /// Whether `id` is one of several equal definitions, of which the program keeps one.
    pub(super) fn is_linked_once(&self, id: Id) -> bool {
        let attributes = self.decoration(id, Decoration::LinkageAttributes);
        attributes.is_some_and(|i| i.operands.last() == Some(&(LinkageType::LinkOnceODR as u32)))
    }

    pub fn name(&self, id: Id) -> Option<String> {
        Some(
            self.instruction(*self.names.get(&id)?)
                .ok()?
                .skip(1)
                .string(),
        )
    }

    pub fn instruction_set(&self, id: Id) -> Result<&str> {
        let set = self.instruction_sets.get(&id).map(String::as_str);
        set.ok_or_else(|| malformed!("{id} is not an instruction set"))
    }

    /// The alignment of a variable that holds `info`.
    pub fn alignment(&self, variable: Id, info: &TypeInfo) -> Result<u64> {
        let stated = match self.decoration(variable, Decoration::AlignmentId) {
            Some(decoration) => self.literal(decoration.id(0)?)?,
            None => self
                .decoration_word(variable, Decoration::Alignment)
                .unwrap_or(0)
                .into(),
        };
        if stated != 0 && !stated.is_power_of_two() {
            return Err(malformed!("{variable} has the alignment {stated}"));
        }
        Ok(info.align.min(BLOCK_ALIGNMENT).max(stated))
    }

    /// The same for a variable whose address is fixed within a block of memory.
    pub fn static_alignment(&self, variable: Id, info: &TypeInfo) -> Result<u64> {
        let align = self.alignment(variable, info)?;
        check_limit(
            "the alignment of a program-scope variable",
            align,
            BLOCK_ALIGNMENT,
        )?;
        Ok(align)
    }

    /// An integer constant, or a specialization constant as it was when the module was read.
    pub fn literal(&self, id: Id) -> Result<u64> {
        let declaration = self.declaration(id)?;
        let number = self.decoration_word(id, Decoration::SpecId);
        match declaration.op() {
            Op::SpecConstant if let Some(given) = number.and_then(|n| self.constants.get(&n)) => {
                Ok(*given)
            }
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
