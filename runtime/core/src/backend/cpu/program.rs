//! Modules and launches on the CPU.

use std::sync::Arc;
use std::time::Duration;

use zerun_spirv::{CpuTarget, ENTRY_POINT, Interface, MAX_GROUP_SIZE, StreamMemory, Target};
use zerun_types::{Address, Range};

use super::kernel_names::NamedCode;
use super::pace::Pace;
use super::pool::{Call, Entry};
use super::turns::Turns;
use super::{Cpu, CpuStream};
use crate::backend::jit::{JitModule, Variant};
use crate::backend::{AllocationIds, Argument, KernelResources, Opaque, Preparation, Program};
use crate::checking::{CheckedKernel, CheckedLaunch, Checker};
use crate::compile::ProgramSource;
use crate::compile::llvm::Linked;
use crate::error::Result;
use zerun_spirv::checking::Site;

/// A mirror is as aligned as its workspace.
const MIRROR_ALIGNMENT: u64 = 256;
const WIDE_GROUP: [u32; 3] = [MAX_GROUP_SIZE, 1, 1];
const LONGEST_BRIEF: Duration = Duration::from_micros(20);

pub(super) struct CpuProgram {
    cpu: Cpu,
    module: Arc<JitModule<CpuTarget, Code>>,
}

struct Code {
    interface: Interface,
    /// Is dropped before the code.
    _name: NamedCode,
    linked: Linked,
    sites: Arc<[Site]>,
    /// The source lines that its checks can name.
    lines: Arc<[String]>,
    pace: Pace,
}

pub(super) struct CpuLaunch {
    code: Arc<Code>,
    /// In words that are as aligned as the kernel expects.
    arguments: Vec<u128>,
    workspace_bytes: u64,
    units: u64,
    sub_groups: u32,
    trap_flag: u64,
    checked: Option<Arc<CheckedKernel>>,
    kernel: usize,
    /// Holds the program-scope variables.
    module: Arc<JitModule<CpuTarget, Code>>,
}

impl Variant for CpuTarget {
    fn target(self) -> Target {
        Target::Cpu(self)
    }
}

impl AsRef<Interface> for Code {
    fn as_ref(&self) -> &Interface {
        &self.interface
    }
}

impl CpuProgram {
    pub fn new(cpu: &Cpu, source: ProgramSource) -> Result<Self> {
        let module = Arc::new(JitModule::new(cpu, &cpu.0.compiler, source)?);
        let cpu = cpu.clone();
        Ok(Self { cpu, module })
    }

    fn target(&self, kernel: usize, group_size: [u32; 3]) -> CpuTarget {
        let cpu = &*self.cpu.0;
        let checked = cpu.checker.map(|_| cpu.isa.preferred_lanes());
        let target = match self
            .module
            .sub_group_size(kernel, cpu.chosen_lanes)
            .or(checked)
        {
            Some(lanes) => CpuTarget::new(cpu.isa, lanes, group_size),
            None => CpuTarget::with_free_lanes(cpu.isa, group_size),
        };
        let checks = cpu.checker.map(Checker::compiled_checks);
        CpuTarget { checks, ..target }
    }

    /// For the groups that it requires, or else for those that are whole vectors wide.
    fn likely_target(&self, kernel: usize) -> CpuTarget {
        let required = self.module.signature(kernel).required_group_size;
        self.target(kernel, required.unwrap_or(WIDE_GROUP))
    }

    fn launch_target(&self, kernel: usize, range: &Range) -> Result<CpuTarget> {
        let [wide, own] = [WIDE_GROUP, range.group_size].map(|size| self.target(kernel, size));
        let width = u64::from(range.group_size[0]) * u64::from(range.group_count[0]);
        // A kernel that cannot tell its groups gets rows, so only their width counts.
        let is_regrouped = own != wide
            && width >= wide.lanes.into()
            && self.module.interface(kernel, wide, |it| it.regroups)?;
        let target = match is_regrouped {
            true => wide.regrouped(width),
            false => own,
        };
        Ok(target.starting_at(range.global_offset[0]))
    }

    fn code(&self, kernel: usize, range: &Range) -> Result<Arc<Code>> {
        self.module
            .code(kernel, self.launch_target(kernel, range)?, |built| {
                let linked = self.cpu.0.compiler.llvm.link(
                    &built.code,
                    ENTRY_POINT,
                    built.interface.has_line_tables,
                )?;
                let name = &self.module.signature(kernel).name;
                Ok(Code {
                    _name: NamedCode::new(
                        name,
                        linked.address,
                        &built.code,
                        self.cpu.0.checker.is_some(),
                    ),
                    linked,
                    sites: built.interface.sites.clone().into(),
                    lines: built.interface.lines.clone().into(),
                    interface: built.interface,
                    pace: Pace::default(),
                })
            })
    }
}

impl Program for CpuProgram {
    fn variables_at(&self, module: usize) -> Option<Address> {
        self.module.variables_at(module)
    }

    fn begin(&self, kernel: usize, how_far: Preparation) -> Result<()> {
        if how_far == Preparation::CompileAhead {
            self.cpu.0.pool.staff();
        }
        self.module
            .begin(kernel, self.likely_target(kernel), how_far)
    }

    fn concurrent_groups(&self, _: usize, _: [u32; 3], _: u64) -> Result<u32> {
        Ok(self.cpu.0.properties.reported_units())
    }

    fn resources(&self, kernel: usize) -> Result<KernelResources> {
        let most = self.cpu.0.properties.limits.group_items;
        let resources = self
            .module
            .resources(kernel, self.likely_target(kernel), most)?;
        // The compiler's own choice depends on the launch, and is never one that a kernel can see.
        Ok(KernelResources {
            sub_group_size: self.target(kernel, WIDE_GROUP).lanes,
            ..resources
        })
    }

    fn prepare(
        &self,
        kernel: usize,
        range: &Range,
        arguments: &[Argument],
        _: AllocationIds<'_>,
    ) -> Result<Opaque> {
        let (cpu, module) = (&self.cpu, &self.module);
        let code = self.code(kernel, range)?;
        let shape = module.shape(cpu, kernel, &code.interface, range)?;
        let packed = module.pack(cpu, kernel, &code.interface, &shape, arguments)?;
        let checked = cpu.0.checker.map(|_| {
            Arc::new(CheckedKernel {
                name: Arc::clone(&module.signature(kernel).name),
                lines: Arc::clone(&code.lines),
                sites: Arc::clone(&code.sites),
                range: *range,
                lanes: code.interface.sub_group_size,
                local_bytes: packed.local_bytes,
                workspace_bytes: packed.workspace_bytes.next_multiple_of(MIRROR_ALIGNMENT),
                waits_endlessly: code.interface.waits_endlessly,
            })
        });
        Ok(Box::new(CpuLaunch {
            code,
            arguments: packed.arguments,
            workspace_bytes: checked
                .as_ref()
                .map_or(packed.workspace_bytes, |it| 2 * it.workspace_bytes),
            units: packed.units,
            sub_groups: packed.sub_groups,
            trap_flag: shape.trap_flag,
            checked,
            kernel,
            module: Arc::clone(module),
        }))
    }

    fn unused_pointers(&self, kernel: usize, range: &Range) -> Result<Vec<usize>> {
        let code = self.code(kernel, range)?;
        Ok(code.interface.unused_pointers.clone())
    }
}

impl CpuLaunch {
    /// Only loops let arguments make a kernel much slower than it has been.
    pub fn is_brief(&self) -> bool {
        let Code {
            interface, pace, ..
        } = &*self.code;
        !interface.loops && !interface.prints && self.units <= pace.units_in(LONGEST_BRIEF)
    }

    /// # Safety
    /// The kernel is sound with these arguments.
    pub unsafe fn run(&self, stream: &CpuStream) -> Result<()> {
        let (cpu, interface) = (&stream.cpu, &self.code.interface);
        let most_groups = cpu.0.properties.reported_units();
        let mut memory = StreamMemory::default();
        if interface.joins_groups && self.units <= most_groups.into() {
            memory.root_barrier = stream.root_barrier.address(cpu)?;
        }
        let buffer = interface
            .prints
            .then(|| cpu.0.printer.lend(cpu))
            .transpose()?;
        memory.print_buffer = buffer.as_ref().map_or(0, |buffer| buffer.address.0);
        let checked = cpu
            .0
            .checker
            .zip(self.checked.as_ref())
            .map(|(checker, kernel)| CheckedLaunch::start(checker, kernel));
        memory.checker = checked
            .as_ref()
            .map_or(0, |launch| Arc::as_ptr(launch) as u64);
        let arguments = memory.lent_to(&self.arguments);
        let call = Call {
            // SAFETY: the compiler gives every entry point this signature, or that of a turn.
            entry: unsafe { std::mem::transmute::<usize, Entry>(self.code.linked.address as _) },
            arguments: arguments.as_ptr() as usize,
            workspace_bytes: self.workspace_bytes,
            units: self.units,
        };
        let turns = || {
            Turns::new(
                self.sub_groups,
                most_groups,
                self.trap_flag,
                checked.clone(),
            )
        };
        // SAFETY: the compiler packed the call, and the caller vouches for the kernel.
        let ran = unsafe {
            cpu.0.pool.run(
                call,
                interface.waits.then(turns),
                &self.code.pace,
                &mut stream.workspace.lock(),
            )
        };
        checked.inspect(|launch| launch.finish());
        if let Some(buffer) = buffer {
            // SAFETY: the launch has ended.
            unsafe { cpu.0.printer.print(buffer) };
        }
        ran.and_then(|()| self.module.outcome(self.kernel))
    }
}
