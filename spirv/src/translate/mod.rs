//! Translates a kernel from SPIR-V into the IR.
//!
//! Calls are inlined as they are met, unless they are recursive, and blocks that constants rule out are never visited. A
//! SPIR-V value becomes the list of its scalars.

mod arithmetic;
mod atomics;
mod built_in_functions;
mod calls;
mod checks;
mod composites;
mod control;
mod conversions;
mod declarations;
mod decorations;
mod groups;
mod images;
mod intrinsics;
mod lanes;
mod memory;
mod odd_integers;
mod opencl;
mod opencl_names;
mod operands;
mod places;
mod printf;
mod relaxed;
mod root_barrier;
mod work_items;

use std::collections::{HashMap, HashSet};

use spirv::Op as Spv;

use crate::analysis::pointer_parameter;
use crate::checking::Memory;
use crate::error::{Result, malformed, unsupported};
use crate::interface::LOCAL_OFFSET_BITS;
use crate::ir::{self, Block, Builder, End, Function, Input, Type, Value};
use crate::read::{Id, Instruction, Item, Program, Unit};
use crate::reflect::{Kernel, ParameterKind};
use crate::{Interface, Specialization, Target};
use control::Frame;
pub use declarations::initial_globals;
pub use intrinsics::is_built_in;

/// A SPIR-V value: its type, in the module that is being read, and its scalars.
#[derive(Clone)]
struct Operand {
    ty: Id,
    scalars: Vec<Value>,
}

/// An instruction that has a result.
#[derive(Clone, Copy)]
struct Operation<'i> {
    ty: Id,
    result: Id,
    /// Without the type and the result.
    i: Instruction<'i>,
}

/// The scalars of a result, or None if the instruction belongs to another family.
type Outcome = Result<Option<Vec<Value>>>;

struct Translator<'p, 'f> {
    b: Builder<'f>,
    program: &'p Program,
    constants: &'p [Specialization],
    /// None while the first contents of variables are worked out.
    target: Option<Target>,
    interface: Interface,
    frame: Frame<'p>,
    /// How many calls and constants are being translated, one inside the other.
    depth: u64,
    instructions_read: u64,
    calls: calls::Calls<'p>,
    /// The constants and variables met so far, which are all defined in the entry block.
    declared: HashMap<Item<'p>, Operand>,
    /// Known only when the block's first contents are worked out.
    globals_address: Option<u64>,
    /// Where in local memory the sub-groups exchange values.
    exchange_offset: Option<u64>,
    /// The products that fast maths allows to be fused with a sum.
    fusable: HashSet<Value>,
    /// The addresses of objects that are decorated as volatile, and those derived from them.
    volatile: HashSet<Value>,
    /// The pointers that the module treats as `restrict` somewhere.
    restricted: Vec<Value>,
    /// The address of each local variable with an initializer, where that lies in the tables, and its size.
    initialized_locals: Vec<(Value, u64, u64)>,
    place_numbers: places::PlaceNumbers,
}

/// The kernel for one work-item, and what it needs as far as its source tells.
pub fn translate(
    program: &Program,
    index: usize,
    constants: &[Specialization],
    target: Target,
) -> Result<(Function, Interface)> {
    let _span = tracing::trace_span!("translate").entered();
    program.check_layout_constants(constants)?;
    let (kernel, function) = program.kernel(index);
    let (name, checked) = (
        &kernel.name,
        matches!(target, Target::Cpu(cpu) if cpu.checks.is_some()),
    );
    let mut f = Function::default();
    f.checked = checked;
    let mut translator = Translator::new(&mut f, program, constants, function.unit);
    translator.target = Some(target);
    translator.interface.sub_group_size = target.lanes();
    translator.interface.argument_bytes = kernel.argument_bytes();
    translator.place_numbers = matches!(target, Target::Cpu(_)).then(HashMap::new);
    translator.interface.local_gap = checked.into();
    if let Err(error) = translator.enter(kernel, function) {
        return Err(error.found_in(&translator.call_chain(name)));
    }
    let interface = translator.interface;
    ir::verify(&f).map_err(|fault| malformed!("{fault}").in_kernel(name))?;
    Ok((f, interface))
}

impl<'p, 'f> Translator<'p, 'f> {
    fn new(
        f: &'f mut Function,
        program: &'p Program,
        constants: &'p [Specialization],
        unit: &'p Unit,
    ) -> Self {
        let start = f.add_block();
        f.blocks[Block::ENTRY].end = End::Jump(start.into());
        Self {
            b: Builder::new(f, start),
            program,
            constants,
            target: None,
            interface: Interface::default(),
            frame: Frame::new(unit),
            depth: 0,
            instructions_read: 0,
            calls: calls::Calls::default(),
            declared: HashMap::new(),
            globals_address: None,
            exchange_offset: None,
            fusable: HashSet::new(),
            volatile: HashSet::new(),
            restricted: Vec::new(),
            initialized_locals: Vec::new(),
            place_numbers: None,
        }
    }

    /// Unpacks the arguments and calls the kernel's function.
    fn enter(&mut self, kernel: &Kernel, function: Item<'p>) -> Result<()> {
        function.unit.check_execution_modes(function.id)?;
        let mut scalars = Vec::new();
        let declared = &function.unit.function(function.id)?.parameters;
        for (parameter, &(ty, id)) in kernel.parameters.iter().zip(declared) {
            let arguments = self.b.input(Input::Arguments);
            let place = self.b.offset_by(arguments, parameter.offset.into());
            match parameter.kind {
                _ if function.unit.is_by_value(id) => scalars.push(place),
                ParameterKind::Image => scalars.push(place),
                ParameterKind::Local => {
                    self.interface.uses_groups = true;
                    let offset = self.b.argument(Type::I32, parameter.offset);
                    // This changes nothing, but lets LLVM merge neighbouring accesses.
                    let offset = self
                        .b
                        .binary_with(ir::Binary::And, offset, LOCAL_OFFSET_BITS);
                    let local = self.b.input(Input::LocalMemory);
                    let start = self.b.element(local, offset, 1);
                    let bytes = self.b.argument(Type::I32, parameter.offset + 4);
                    let bytes = self.b.cast(ir::Cast::ZExt, Type::I64, bytes);
                    scalars.push(self.object(Memory::Local, start, bytes));
                }
                _ => {
                    let access = ir::Access::new(ir::Space::Constant, 16);
                    let loaded = self.load(ty, place, access.at(parameter.offset.into()))?;
                    if function.unit.is_restricted(id) {
                        self.restricted.extend(&loaded);
                    }
                    scalars.extend(loaded);
                }
            }
        }
        self.call(function, &scalars)?;
        self.initialize_locals();
        if let Some(Target::Ptx(_)) = self.target {
            let parameter =
                |&pointer| pointer_parameter(&self.b, kernel, self.b.pointer_root(pointer).0);
            self.interface.restricted = self.restricted.iter().filter_map(parameter).collect();
        }
        Ok(())
    }

    fn unit(&self) -> &'p Unit {
        self.frame.unit
    }

    /// Translates anything that does not end a block.
    fn instruction(&mut self, i: Instruction<'_>) -> Result<()> {
        if self.statement(i)? {
            return Ok(());
        }
        let (Ok(ty), Ok(result)) = (i.id(0), i.id(1)) else {
            return Err(unsupported!("{i}"));
        };
        let i = i.skip(2);
        let operand = self.operation(Operation { ty, result, i })?;
        self.frame.values.insert(result, operand);
        Ok(())
    }

    /// Translates an instruction without a result. Returns false if it is not one.
    fn statement(&mut self, i: Instruction<'_>) -> Result<bool> {
        match i.op() {
            Spv::LoopMerge => self.loop_hint(i.skip(2))?,
            Spv::LoopControlINTEL => self.loop_hint(i)?,
            _ if self.unit().is_ignorable(i)? => {}
            Spv::Nop => return Err(unsupported!("{i}")),
            Spv::Store => self.store_statement(i)?,
            Spv::CopyMemory | Spv::CopyMemorySized => self.copy_statement(i)?,
            Spv::AtomicStore | Spv::AtomicFlagClear => self.atomic_store(i)?,
            Spv::MemoryBarrier => self.memory_barrier(i)?,
            Spv::ControlBarrier | Spv::ControlBarrierWaitINTEL => self.control_barrier(i)?,
            Spv::ControlBarrierArriveINTEL => self.memory_barrier(i.skip(1))?,
            Spv::GroupWaitEvents => self.barrier(i.id(0)?)?,
            Spv::SubgroupBlockWriteINTEL => self.block_write(i)?,
            Spv::ImageWrite => self.image_write(i)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn operation(&mut self, operation: Operation<'_>) -> Result<Operand> {
        let Operation { ty, result, i } = operation;
        self.check_decorations(operation)?;
        let scalars = match self.odd_integer(operation)? {
            Some(scalars) => scalars,
            None => self.result_of(operation)?,
        };
        let operand = self.typed(ty, scalars, || format!("the result {result} of {i}"))?;
        self.note_volatile(result, &operand);
        self.inherit_volatile(i, &operand);
        Ok(operand)
    }

    /// Takes each integer to be as wide as the type that holds it.
    fn result_of(&mut self, operation: Operation<'_>) -> Result<Vec<Value>> {
        let families = [
            Self::memory,
            Self::relaxed_maths,
            Self::arithmetic,
            Self::composite,
            Self::conversion,
            Self::phi,
            Self::function_call,
            Self::opencl,
            Self::atomic,
            Self::group,
            Self::lane_exchange,
            Self::image,
        ];
        for family in families {
            if let Some(scalars) = family(self, operation)? {
                return Ok(scalars);
            }
        }
        Err(unsupported!("{}", operation.i))
    }
}

/// How the device library's names spell a type.
fn suffix(ty: Type) -> &'static str {
    match ty {
        Type::Void => "void",
        Type::Bool => "bool",
        Type::I8 => "i8",
        Type::I16 => "i16",
        Type::I32 => "i32",
        Type::I64 => "i64",
        Type::F16 => "f16",
        Type::F32 => "f32",
        Type::F64 => "f64",
        Type::Ptr => "ptr",
    }
}
