//! A parsed module, and the way from it to LLVM IR.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{Error, Result, check_limit, unsupported};
use crate::ir::Op;
use crate::read::Program;
use crate::stack::with_stack;
use crate::target::WARP_SIZE;
use crate::translate::{self, translate};
use crate::{CpuTarget, Globals, Interface, Kernel, LaneLayout, Target, analysis, emit, passes};

const MAX_PRIVATE_BYTES: u64 = 1 << 20;
/// Values of one module's specialization constants: bits by id. Modules that are linked each have
/// their own, in their order. A module that has none keeps its defaults.
pub type Specialization = BTreeMap<u32, u64>;

/// One or more SPIR-V modules, read and linked.
#[derive(Debug)]
pub struct Module {
    program: Program,
}

/// A kernel as LLVM IR.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// Text for LLVM 15 and later, without a triple or a data layout.
    pub llvm_ir: String,
    /// The pipeline to give `LLVMRunPasses`.
    pub llvm_passes: &'static str,
    pub interface: Interface,
    /// What the kernel's author may want to know, such as which accesses became gathers.
    pub remarks: Vec<String>,
}

impl Module {
    /// Changes whenever the compiler's source does, for keying caches.
    pub const COMPILER_FINGERPRINT: &str = env!("COMPILER_FINGERPRINT");

    /// Reads one module.
    pub fn parse(spirv: &[u8]) -> Result<Self> {
        Self::link(&[spirv])
    }

    /// Reads several modules, whose imports are looked up among each other's exports.
    pub fn link(modules: &[&[u8]]) -> Result<Self> {
        contained(|| Program::link(modules)).map(|program| Self { program })
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.program.kernels
    }

    /// The size in bytes of each specialization constant, by id, in the module at this index.
    pub fn constant_sizes(&self, module: usize) -> &BTreeMap<u32, u32> {
        &self.program.constant_sizes[module]
    }

    pub fn globals(&self) -> &Globals {
        &self.program.globals
    }

    /// The first contents of the block of program-scope variables, were it at `address`.
    pub fn initial_globals(&self, address: u64, constants: &[Specialization]) -> Result<Vec<u8>> {
        contained(|| translate::initial_globals(&self.program, address, constants))
    }

    /// Reads every kernel without compiling it, and fails at one that is malformed or unresolved.
    /// Gives the errors of those that only need what is not supported, by name.
    pub fn check(&self, constants: &[Specialization]) -> Result<BTreeMap<String, Error>> {
        let mut refused = BTreeMap::new();
        for Kernel { name, .. } in self.kernels() {
            match contained(|| translate(&self.program, name, constants, 4, false)) {
                Ok(_) => {}
                Err(error @ Error::Unsupported(_)) => _ = refused.insert(name.clone(), error),
                Err(error) => return Err(error),
            }
        }
        Ok(refused)
    }

    /// Compiles the kernel named `kernel`.
    pub fn compile(
        &self,
        kernel: &str,
        constants: &[Specialization],
        target: Target,
    ) -> Result<Compiled> {
        let (signature, _) = self.program.kernel(kernel)?;
        let lanes = match target {
            Target::Cpu(cpu) => cpu.lanes,
            Target::Ptx => signature.required_sub_group_size.unwrap_or(WARP_SIZE),
        };
        if !CpuTarget::LANES.contains(&lanes) {
            return Err(unsupported!("a sub-group size of {lanes}"));
        }
        contained(|| {
            let checked = matches!(target, Target::Cpu(cpu) if cpu.checked);
            let (mut f, mut interface) =
                translate(&self.program, kernel, constants, lanes, checked)?;
            passes::optimise(&mut f);
            if checked {
                interface.unused_pointers = analysis::unused_pointers(&f, signature);
                passes::instrument(&mut f, interface.argument_bytes);
                // Reports name the work-item by its group.
                interface.uses_groups = true;
            }
            interface.private_bytes = match target {
                Target::Cpu(_) => passes::prepare_for_cpu(&mut f, lanes),
                Target::Ptx => passes::prepare_for_ptx(&mut f),
            };
            let cfg = analysis::Cfg::new(&f);
            interface.traps = cfg
                .instructions(&f)
                .any(|value| matches!(f.op(value), Op::Trap(_)));
            check_limit(
                "the bytes of private memory",
                interface.private_bytes,
                MAX_PRIVATE_BYTES,
            )?;
            tracing::trace!("{kernel} is ready to be emitted:\n{f}");
            let (llvm_ir, remarks) = match target {
                Target::Cpu(cpu) => {
                    interface.regroups = !interface.uses_groups && cpu.layout == LaneLayout::Rows;
                    emit::emit_cpu(&f, cpu, &mut interface)
                }
                Target::Ptx => (
                    emit::emit_ptx(&f, lanes, interface.argument_bytes),
                    Vec::new(),
                ),
            };
            Ok(Compiled {
                llvm_ir,
                llvm_passes: "default<O2>",
                interface,
                remarks,
            })
        })
    }
}

/// A panic becomes an error.
fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(|| with_stack(work))).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal(message.unwrap_or("it panicked").into()))
    })
}
