//! A parsed module, and the way from it to LLVM IR.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{Error, Result, check_limit, unsupported};
use crate::ir::{Function, Op};
use crate::read::{Part, Program, library_function};
use crate::stack::with_stack;
use crate::target::WARP_SIZE;
use crate::translate::{self, translate};
use crate::{
    CpuTarget, Globals, Interface, Kernel, LaneLayout, Target, analysis, emit, lane_choice, passes,
};

const MAX_PRIVATE_BYTES: u64 = 1 << 20;
/// Beyond this, the passes that `O2` adds take time out of proportion.
const LONG_IR_BYTES: usize = 3 << 19;
/// Beyond this, even `instcombine` and the loop passes do. Without them code runs about 7% slower.
const MANY_BLOCKS: usize = 1500;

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
    /// Whether LLVM's own vectorisers have anything to gain.
    pub is_scalar: bool,
    pub interface: Interface,
    /// What the kernel's author may want to know, such as which accesses became gathers.
    pub remarks: Vec<String>,
}

impl Module {
    /// Changes whenever the compiler's source does, for keying caches.
    pub const COMPILER_FINGERPRINT: &str = env!("COMPILER_FINGERPRINT");

    /// Indexes the device library, which the first kernel that needs it would otherwise wait for.
    pub fn read_library() {
        library_function("");
    }

    /// Finds the end of this thread's stack, for which a main thread has to read all mappings.
    pub fn measure_stack() {
        with_stack(|| ());
    }

    /// Reads one module.
    pub fn parse(spirv: &[u8]) -> Result<Self> {
        Self::link(&[spirv])
    }

    /// Reads several modules, whose imports are looked up among each other's exports.
    pub fn link(modules: &[&[u8]]) -> Result<Self> {
        Self::link_parts(&Vec::from_iter(modules.iter().map(|&spirv| spirv.into())))
    }

    /// As [`Module::link`]. It only indexes the modules: no function's code is looked into.
    pub fn link_parts(parts: &[Part<'_>]) -> Result<Self> {
        contained(|| Program::link(parts)).map(|program| Self { program })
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

    /// Where the variables of the module at this index start, were the block at `address`.
    pub fn variables_at(&self, module: usize, address: u64) -> u64 {
        let section = self.program.sections()[module];
        section.elsewhere.unwrap_or(address + section.offset)
    }

    /// Whether the variables of the module at this index are those of another program.
    pub fn shares_variables(&self, module: usize) -> bool {
        self.program.sections()[module].elsewhere.is_some()
    }

    /// What a kernel can call as a pointer to the exported function of this name.
    pub fn function_address(&self, name: &str) -> Option<u64> {
        self.program.function_address(self.program.export(name)?)
    }

    /// Fails if a kernel needs an import that nothing defines.
    pub fn check_imports(&self, constants: &[Specialization]) -> Result<()> {
        if self
            .program
            .undefined()
            .all(|name| translate::is_built_in(&name))
        {
            return Ok(());
        }
        for kernel in 0..self.kernels().len() {
            let outcome = self.translate(kernel, constants, Target::ptx(WARP_SIZE, [1; 3]));
            if let Err(error @ Error::Unresolved(_)) = outcome {
                return Err(error);
            }
        }
        Ok(())
    }

    /// Compiles the first kernel named `kernel`.
    pub fn compile(
        &self,
        kernel: &str,
        constants: &[Specialization],
        target: Target,
    ) -> Result<Compiled> {
        let index = self
            .kernels()
            .iter()
            .position(|found| *found.name == *kernel);
        let index = index.ok_or_else(|| Error::NoSuchKernel(kernel.into()))?;
        self.translate(index, constants, target)?.compile()
    }

    /// The quick first step of compiling the kernel at this index. It finds what is malformed or
    /// not supported.
    pub fn translate(
        &self,
        kernel: usize,
        constants: &[Specialization],
        target: Target,
    ) -> Result<Translated> {
        let signature = self.kernels()[kernel].clone();
        if !CpuTarget::LANES.contains(&target.lanes()) {
            let error = unsupported!("a sub-group size of {}", target.lanes());
            return Err(error.in_kernel(&signature.name));
        }
        let (f, interface) = contained(|| translate(&self.program, kernel, constants, target))?;
        Ok(Translated {
            f,
            interface,
            signature,
            target,
        })
    }
}

/// A kernel with all that it reaches, and nothing else of its module. Its hash covers all that its
/// code depends on.
#[derive(Debug)]
pub struct Translated {
    f: Function,
    interface: Interface,
    signature: Kernel,
    target: Target,
}

impl Hash for Translated {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (
            &self.f,
            &self.interface,
            &self.signature.parameters,
            self.target,
        )
            .hash(state);
    }
}

impl Translated {
    /// What the kernel needs as far as its source tells. Compiling adds to that.
    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    pub fn compile(self) -> Result<Compiled> {
        let name = self.signature.name.clone();
        contained(|| self.optimise_and_emit()).map_err(|error| error.in_kernel(&name))
    }

    fn optimise_and_emit(self) -> Result<Compiled> {
        let Self {
            mut f,
            mut interface,
            signature,
            mut target,
        } = self;
        passes::optimise(&mut f, target);
        let loops = analysis::Loops::new(&f, &analysis::Cfg::new(&f));
        interface.loops = !loops.all.is_empty();
        if let Target::Cpu(cpu) = target {
            interface.waits = passes::let_others_run(&mut f);
            interface.uses_groups |= interface.waits;
            if let Some(checks) = cpu.checks {
                interface.unused_pointers = analysis::unused_pointers(&f, &signature);
                interface.waits_endlessly = interface.waits && analysis::waits_are_endless(&f);
                passes::instrument(&mut f, checks, interface.argument_bytes);
                // Reports name the work-item by its group.
                interface.uses_groups = true;
            }
        }
        interface.private_bytes = match target {
            Target::Cpu(cpu) => {
                let prepared = lane_choice::prepare(f, cpu, &interface);
                (f, target) = (prepared.f, Target::Cpu(prepared.target));
                interface.sub_group_size = target.lanes();
                prepared.private_bytes
            }
            Target::Ptx(_) => passes::prepare_for_ptx(&mut f, &mut interface),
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
        tracing::trace!("{} is ready to be emitted:\n{f}", signature.name);
        let (llvm_ir, remarks) = match target {
            Target::Cpu(cpu) => {
                interface.regroups = !interface.uses_groups && cpu.layout != LaneLayout::Packed;
                emit::emit_cpu(&f, &signature.name, cpu, &mut interface)
            }
            Target::Ptx(ptx) => (
                emit::emit_ptx(&f, &signature, ptx, &mut interface),
                Vec::new(),
            ),
        };
        Ok(Compiled {
            llvm_passes: llvm_passes(&llvm_ir, target),
            llvm_ir,
            is_scalar: !matches!(target, Target::Cpu(cpu) if cpu.lanes > 1),
            interface,
            remarks,
        })
    }
}

fn llvm_passes(llvm_ir: &str, target: Target) -> &'static str {
    let blocks = llvm_ir.matches(":\n").count();
    match target {
        Target::Cpu(_) if blocks > MANY_BLOCKS => {
            "function(sroa,early-cse,instsimplify,simplifycfg,adce)"
        }
        Target::Cpu(_) if llvm_ir.len() > LONG_IR_BYTES => "default<O1>",
        _ => "default<O2>",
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
