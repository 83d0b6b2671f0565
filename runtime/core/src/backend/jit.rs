//! What the back ends that compile with LLVM share: a module's kernels, compiled on first use, and
//! its program-scope variables.

use std::sync::Arc;

use parking_lot::Mutex;
use zerun_spirv::{Interface, LaunchShape, Packed, Target};
use zerun_types::{Address, AllocationRequest, MemoryKind, Range, Span};

use super::printer::Printer;
use super::traps::TrapFlags;
use super::{Argument, Backend, KernelResources, Memory, Transfer};
use crate::compile::{Artifact, Compiler, ProgramSource};
use crate::error::{Result, invalid};

/// A module whose kernels become `Code` once for each `Key` that is asked for.
pub(super) struct JitModule<Key, Code> {
    source: ProgramSource,
    globals: Option<Memory>,
    trap_flags: TrapFlags,
    kernels: Vec<Mutex<Variants<Key, Code>>>,
}

type Variants<Key, Code> = Vec<(Key, Arc<Code>)>;

impl<Key: PartialEq, Code> JitModule<Key, Code> {
    pub fn new(backend: &dyn Backend, source: ProgramSource) -> Result<Self> {
        let kernels = source.module.kernels().iter().map(|_| Mutex::default());
        Ok(Self {
            globals: create_globals(backend, &source)?,
            trap_flags: TrapFlags::default(),
            kernels: kernels.collect(),
            source,
        })
    }

    pub fn signature(&self, kernel: usize) -> &zerun_spirv::Kernel {
        &self.source.module.kernels()[kernel]
    }

    pub fn variable(&self, name: &str) -> Option<Span> {
        let mut variables = self.source.module.globals().variables.iter();
        let variable = variables.find(|variable| variable.name == name)?;
        Some(Span {
            start: Address(self.globals.as_ref()?.address.0 + variable.offset),
            bytes: variable.bytes,
        })
    }

    /// The kernel's code for `key`, which `make` is asked for only once.
    pub fn code(
        &self,
        kernel: usize,
        key: Key,
        make: impl FnOnce() -> Result<Code>,
    ) -> Result<Arc<Code>> {
        let mut variants = self.kernels[kernel].lock();
        if let Some((_, code)) = variants.iter().find(|(known, _)| *known == key) {
            return Ok(Arc::clone(code));
        }
        let name = &self.signature(kernel).name;
        let cached = tracing::field::Empty;
        let _span = tracing::debug_span!("compile", kernel = name, cached).entered();
        let code = Arc::new(make()?);
        variants.push((key, Arc::clone(&code)));
        Ok(code)
    }

    pub fn build(&self, compiler: &Compiler, kernel: usize, target: Target) -> Result<Artifact> {
        compiler.build(&self.source, &self.signature(kernel).name, target)
    }

    /// The shape of a launch that starts at the first group.
    pub fn shape(&self, range: &Range, printer: Option<&Printer>) -> LaunchShape {
        LaunchShape {
            group_size: range.group_size,
            group_count: range.group_count,
            global_offset: range.global_offset,
            first_group: [0; 3],
            checker: None,
            trap_flag: 0,
            globals: self.globals.as_ref().map_or(0, |globals| globals.address.0),
            print_buffer: printer.map_or(0, |printer| printer.buffer.address.0),
        }
    }

    /// Once a launch of the kernel has ended, the error if it trapped or failed an assert.
    pub fn outcome(&self, kernel: usize) -> Result<()> {
        self.trap_flags.check(self.source.module.kernels(), kernel)
    }

    pub fn pack(
        &self,
        backend: &dyn Backend,
        kernel: usize,
        interface: &Interface,
        shape: &LaunchShape,
        arguments: &[Argument],
    ) -> Result<Packed> {
        let arguments = arguments.iter().map(lower).collect::<Result<Vec<_>>>()?;
        let signature = self.signature(kernel);
        let mut shape = *shape;
        if interface.traps {
            shape.trap_flag =
                self.trap_flags
                    .lend(backend, self.source.module.kernels(), kernel)?;
        }
        let packed = interface.pack(signature, &shape, &arguments)?;
        let (needed, limit) = (packed.local_bytes, backend.properties().limits.local_bytes);
        if needed > limit {
            let name = &signature.name;
            return Err(invalid!(
                "kernel `{name}` needs {needed} bytes of local memory, but a group has {limit}"
            ));
        }
        Ok(packed)
    }
}

fn create_globals(backend: &dyn Backend, source: &ProgramSource) -> Result<Option<Memory>> {
    let bytes = source.module.globals().bytes;
    if bytes == 0 {
        return Ok(None);
    }
    let memory = backend.allocate(&AllocationRequest::new(MemoryKind::Device, bytes))?;
    let contents = source
        .module
        .initial_globals(memory.address.0, &source.constants)?;
    let transfer = Transfer::from_host(
        memory.address,
        &contents[..contents.len().min(bytes as usize)],
    )?;
    // SAFETY: the memory is new, and no shorter than what is copied.
    unsafe { backend.transfer(&transfer) }?;
    Ok(Some(memory))
}

fn lower<'a>(argument: &Argument<'a>) -> Result<zerun_spirv::Argument<'a>> {
    match *argument {
        Argument::Plain(plain) => Ok(plain),
        Argument::NativeImage(..) => Err(invalid!("the image is another device's")),
    }
}

pub(super) fn resources(interface: &Interface, max_group_items: u32) -> KernelResources {
    KernelResources {
        local_bytes: interface.local_bytes,
        private_bytes: interface.private_bytes,
        sub_group_size: interface.sub_group_size,
        max_group_items,
    }
}
