//! What the back ends that compile with LLVM share: a module's kernels, compiled once each, and
//! its program-scope variables.

use std::sync::Arc;

use parking_lot::Mutex;
use zerun_spirv::{Interface, LaunchShape, Packed, Target};
use zerun_types::{Address, AllocationRequest, MemoryKind, Range};

use super::traps::TrapFlags;
use super::{Argument, Arguments, Backend, KernelResources, Memory, Preparation, Transfer};
use crate::compile::{Artifact, Build, Compiler, ProgramSource};
use crate::error::{Error, Result, invalid};

/// What a kernel's code is made for.
pub(super) trait Variant: Copy + PartialEq {
    fn target(self) -> Target;
}

/// A module whose kernels become `Code` once for each `Key` that is asked for.
pub(super) struct JitModule<Key, Code> {
    source: ProgramSource,
    compiler: Compiler,
    globals: Option<Memory>,
    trap_flags: TrapFlags,
    kernels: Vec<Mutex<Variants<Key, Code>>>,
}

type Variants<Key, Code> = Vec<(Key, Progress<Code>)>;

enum Progress<Code> {
    Refused(Error),
    Building(Build),
    Loaded(Arc<Code>),
}

impl<Key: Variant, Code: AsRef<Interface>> JitModule<Key, Code> {
    pub fn new(backend: &dyn Backend, compiler: &Compiler, source: ProgramSource) -> Result<Self> {
        source.module.check_imports(&source.constants)?;
        let kernels = source.module.kernels().iter().map(|_| Mutex::default());
        Ok(Self {
            compiler: compiler.clone(),
            globals: create_globals(backend, &source)?,
            trap_flags: TrapFlags::default(),
            kernels: kernels.collect(),
            source,
        })
    }

    pub fn signature(&self, kernel: usize) -> &zerun_spirv::Kernel {
        &self.source.module.kernels()[kernel]
    }

    /// None leaves the size to the device. `chosen` is the device's own setting.
    pub fn sub_group_size(&self, kernel: usize, chosen: Option<u32>) -> Option<u32> {
        self.signature(kernel)
            .sub_group_size(chosen.or(self.source.sub_group_size))
    }

    pub fn variables_at(&self, module: usize) -> Option<Address> {
        let block = self.globals.as_ref()?.address.0;
        Some(Address(self.source.module.variables_at(module, block)))
    }

    /// Shows `look` how far the kernel has come, having translated it if this is the first time.
    fn with_progress<T>(
        &self,
        kernel: usize,
        key: Key,
        look: impl FnOnce(&mut Progress<Code>) -> T,
    ) -> T {
        let mut variants = self.kernels[kernel].lock();
        let index = variants
            .iter()
            .position(|(known, _)| *known == key)
            .unwrap_or_else(|| {
                let build = self.compiler.begin(&self.source, kernel, key.target());
                variants.push((
                    key,
                    build.map_or_else(Progress::Refused, Progress::Building),
                ));
                variants.len() - 1
            });
        look(&mut variants[index].1)
    }

    pub fn begin(&self, kernel: usize, key: Key, how_far: Preparation) -> Result<()> {
        self.with_progress(kernel, key, |progress| {
            match progress {
                Progress::Refused(error) => return Err(error.clone()),
                Progress::Building(build) if how_far == Preparation::CompileAhead => {
                    build.start_ahead()
                }
                _ => {}
            }
            Ok(())
        })
    }

    pub fn resources(
        &self,
        kernel: usize,
        key: Key,
        max_group_items: u32,
    ) -> Result<KernelResources> {
        self.interface(kernel, key, |interface| KernelResources {
            local_bytes: interface.local_bytes,
            private_bytes: interface.private_bytes,
            sub_group_size: interface.sub_group_size,
            max_group_items,
        })
    }

    /// It does not wait for LLVM.
    pub fn interface<T>(
        &self,
        kernel: usize,
        key: Key,
        look: impl FnOnce(&Interface) -> T,
    ) -> Result<T> {
        self.with_progress(kernel, key, |progress| match progress {
            Progress::Refused(error) => Err(error.clone()),
            Progress::Building(build) => build.interface().map(look),
            Progress::Loaded(code) => Ok(look((**code).as_ref())),
        })
    }

    /// As [`Self::interface`], for what translating the kernel finds out. It compiles nothing.
    pub fn translated<T>(
        &self,
        kernel: usize,
        key: Key,
        look: impl FnOnce(&Interface) -> T,
    ) -> Result<T> {
        self.with_progress(kernel, key, |progress| match progress {
            Progress::Refused(error) => Err(error.clone()),
            Progress::Building(build) => Ok(look(build.translated())),
            Progress::Loaded(code) => Ok(look((**code).as_ref())),
        })
    }

    /// The kernel's code for `key`. `load` is not asked again once it has succeeded.
    pub fn code(
        &self,
        kernel: usize,
        key: Key,
        load: impl FnOnce(Artifact) -> Result<Code>,
    ) -> Result<Arc<Code>> {
        self.with_progress(kernel, key, |progress| match progress {
            Progress::Refused(error) => Err(error.clone()),
            Progress::Loaded(code) => Ok(Arc::clone(code)),
            Progress::Building(build) => {
                let (name, cached) = (&*self.signature(kernel).name, tracing::field::Empty);
                let _span = tracing::debug_span!("compile", kernel = name, cached).entered();
                let code = Arc::new(load(build.finish()?)?);
                *progress = Progress::Loaded(Arc::clone(&code));
                Ok(code)
            }
        })
    }

    /// The shape of a launch that starts at the first group.
    pub fn shape(
        &self,
        backend: &dyn Backend,
        kernel: usize,
        interface: &Interface,
        range: &Range,
    ) -> Result<LaunchShape> {
        let lend_flag = || {
            self.trap_flags
                .lend(backend, self.source.module.kernels(), kernel)
        };
        Ok(LaunchShape {
            group_size: range.group_size,
            group_count: range.group_count,
            global_offset: range.global_offset,
            first_group: [0; 3],
            trap_flag: if interface.traps { lend_flag()? } else { 0 },
            globals: self.globals.as_ref().map_or(0, |globals| globals.address.0),
        })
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
        let mut plain = Arguments::new();
        for argument in arguments {
            plain.push(lower(argument)?);
        }
        let signature = self.signature(kernel);
        let packed = interface.pack(signature, shape, &plain)?;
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
