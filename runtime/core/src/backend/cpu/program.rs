//! Modules and launches on the CPU.

use std::sync::Arc;

use zerun_spirv::{CpuTarget, ENTRY_POINT, Interface, Target};
use zerun_types::{Range, Span};

use super::Cpu;
use super::pool::{Call, Entry, Workspace};
use crate::backend::jit::{self, JitModule};
use crate::backend::printer::Printer;
use crate::backend::{Argument, KernelResources, Opaque, Program};
use crate::checking::CheckedLaunch;
use crate::compile::ProgramSource;
use crate::compile::llvm::Linked;
use crate::error::{Result, unsupported};

pub(super) struct CpuProgram {
    cpu: Cpu,
    module: Arc<JitModule<CpuTarget, Code>>,
}

struct Code {
    interface: Interface,
    linked: Linked,
    /// The source lines that its checks can name.
    lines: Arc<[String]>,
}

pub(super) struct CpuLaunch {
    code: Arc<Code>,
    /// In words that are as aligned as the kernel expects.
    arguments: Vec<u128>,
    workspace_bytes: u64,
    units: u64,
    printer: Option<Arc<Printer>>,
    _checked: Option<Arc<CheckedLaunch>>,
    kernel: usize,
    /// Holds the program-scope variables.
    module: Arc<JitModule<CpuTarget, Code>>,
}

impl CpuProgram {
    pub fn new(cpu: &Cpu, source: ProgramSource) -> Result<Self> {
        let module = Arc::new(JitModule::new(cpu, source)?);
        let cpu = cpu.clone();
        Ok(Self { cpu, module })
    }

    fn code(&self, kernel: usize, group_size: [u32; 3]) -> Result<Arc<Code>> {
        let cpu = &*self.cpu.0;
        let signature = self.module.signature(kernel);
        let preferred = cpu.properties.limits.preferred_sub_group_size;
        let lanes = signature
            .sub_group_size(cpu.chosen_lanes)
            .unwrap_or(preferred);
        if !CpuTarget::LANES.contains(&lanes) {
            let (name, sizes) = (&signature.name, CpuTarget::LANES);
            return Err(unsupported!(
                "kernel `{name}` requires sub-groups of {lanes}, but the CPU has {sizes:?}"
            ));
        }
        let target = CpuTarget {
            checked: cpu.checker.is_some(),
            ..CpuTarget::new(cpu.isa, lanes, group_size)
        };
        self.module.code(kernel, target, || {
            let built = self
                .module
                .build(&cpu.compiler, kernel, Target::Cpu(target))?;
            Ok(Code {
                linked: cpu.compiler.llvm.link(&built.code, ENTRY_POINT)?,
                lines: built.interface.lines.clone().into(),
                interface: built.interface,
            })
        })
    }
}

impl Program for CpuProgram {
    fn variable(&self, name: &str) -> Option<Span> {
        self.module.variable(name)
    }

    fn resources(&self, kernel: usize) -> Result<KernelResources> {
        let most = self.cpu.0.properties.limits.group_items;
        let required = self.module.signature(kernel).required_group_size;
        let code = self.code(kernel, required.unwrap_or([most, 1, 1]))?;
        Ok(jit::resources(&code.interface, most))
    }

    fn prepare(&self, kernel: usize, range: &Range, arguments: &[Argument]) -> Result<Opaque> {
        let (cpu, module) = (&self.cpu, &self.module);
        let code = self.code(kernel, range.group_size)?;
        let printer = Printer::lend(&cpu.0.printer, cpu, &code.interface)?;
        let name = &module.signature(kernel).name;
        let check = |checker| CheckedLaunch::new(checker, name, &code.lines, range);
        let checked = cpu.0.checker.map(check);
        let mut shape = module.shape(range, printer.as_deref());
        shape.checker = checked.as_ref().map(|hooks| Arc::as_ptr(hooks) as u64);
        let packed = module.pack(cpu, kernel, &code.interface, &shape, arguments)?;
        Ok(Box::new(CpuLaunch {
            code,
            arguments: bytemuck::pod_collect_to_vec(&packed.arguments),
            workspace_bytes: packed.workspace_bytes,
            units: packed.units,
            printer,
            _checked: checked,
            kernel,
            module: Arc::clone(module),
        }))
    }

    fn unused_pointers(&self, kernel: usize, range: &Range) -> Result<Vec<usize>> {
        let code = self.code(kernel, range.group_size)?;
        Ok(code.interface.unused_pointers.clone())
    }
}

impl CpuLaunch {
    /// # Safety
    /// The kernel is sound with these arguments.
    pub unsafe fn run(&self, cpu: &Cpu, workspace: &mut Workspace) -> Result<()> {
        let call = Call {
            // SAFETY: the compiler gives every entry point this signature.
            entry: unsafe { std::mem::transmute::<usize, Entry>(self.code.linked.address as _) },
            arguments: self.arguments.as_ptr() as usize,
            workspace_bytes: self.workspace_bytes,
            units: self.units,
        };
        // SAFETY: the compiler packed the call, and the caller vouches for the kernel.
        let mut run = || unsafe { cpu.0.pool.run(call, workspace) };
        match &self.printer {
            Some(printer) => printer.around(cpu, run),
            None => run(),
        }?;
        self.module.outcome(self.kernel)
    }
}
