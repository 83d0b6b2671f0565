//! A parsed module, and the way from it to LLVM IR.

use std::collections::BTreeMap;

use crate::error::{Error, Result, check_limit, unsupported};
use crate::read::Program;
use crate::target::WARP_SIZE;
use crate::translate::{self, translate};
use crate::{CpuTarget, Globals, Interface, Kernel, LaneLayout, Target, analysis, emit, passes};

const MAX_PRIVATE_BYTES: u64 = 1 << 20;
/// Inlining and the layout of blocks recurse as deep as their limits allow. Only what they touch
/// of this is ever backed by memory.
const STACK_BYTES: usize = 512 << 20;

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
        Program::link(modules).map(|program| Self { program })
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
        on_own_stack(|| translate::initial_globals(&self.program, address, constants))
    }

    /// Finds what is malformed, unsupported or unresolved in any kernel, without compiling it.
    pub fn check(&self, constants: &[Specialization]) -> Result<()> {
        let check =
            |kernel: &Kernel| translate(&self.program, &kernel.name, constants, 4, false).map(drop);
        on_own_stack(|| self.kernels().iter().try_for_each(check))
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
        on_own_stack(|| {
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

/// Runs `work` on a thread with a large stack, whatever the caller's is. A panic becomes an error.
fn on_own_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let subscriber = tracing::dispatcher::get_default(Clone::clone);
    let span = tracing::Span::current();
    let traced = || tracing::dispatcher::with_default(&subscriber, || span.in_scope(work));
    let builder = std::thread::Builder::new().name("zerun-compiler".into());
    std::thread::scope(|scope| {
        let thread = builder.stack_size(STACK_BYTES).spawn_scoped(scope, traced);
        let thread = thread.map_err(|error| Error::Internal(format!("no thread: {error}")))?;
        thread.join().unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            let message = message.or(panic.downcast_ref::<&str>().copied());
            Err(Error::Internal(message.unwrap_or("it panicked").into()))
        })
    })
}
