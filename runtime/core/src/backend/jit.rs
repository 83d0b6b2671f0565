//! What the back ends that compile with LLVM share: a module's kernels, each compiled on first use
//! or read from the cache, its program-scope variables, and `printf`.

use std::sync::{Arc, OnceLock};

use blake3::Hash;
use parking_lot::Mutex;
use zerun_spirv::{
    Interface, LaunchShape, PRINT_BUFFER_BYTES, Packed, PrintHeader, Target, printed,
};
use zerun_types::{Address, Span};

use super::traps::TrapFlags;
use super::{Backend, Memory, Source, Transfer};
use crate::cache::Cache;
use crate::error::{Error, Result, invalid};
use crate::llvm::{Llvm, Machine, Output};
use crate::{AllocationRequest, Argument, KernelResources, MemoryKind, Range};

/// A module whose kernels become `Code` once for each `Key` that is asked for.
pub(super) struct JitModule<Key, Code> {
    source: Source,
    digest: Hash,
    globals: Option<Memory>,
    trap_flags: TrapFlags,
    kernels: Vec<Mutex<Variants<Key, Code>>>,
}

type Variants<Key, Code> = Vec<(Key, Arc<Code>)>;

/// A kernel as an object file or as PTX.
pub(super) struct Artifact {
    pub interface: Interface,
    pub code: Vec<u8>,
}

impl<Key: PartialEq, Code> JitModule<Key, Code> {
    pub fn new(backend: &dyn Backend, source: Source) -> Result<Self> {
        let mut digest = blake3::Hasher::new();
        for binary in &source.binaries {
            digest.update(blake3::hash(binary).as_bytes());
        }
        let kernels = source.module.kernels().iter().map(|_| Mutex::default());
        Ok(Self {
            digest: digest.finalize(),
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

    /// Reads the kernel from the cache, or compiles it and writes it there.
    pub fn build(
        &self,
        kernel: usize,
        target: Target,
        llvm: &'static Llvm,
        machine: &Machine,
    ) -> Result<Artifact> {
        let (name, constants) = (&self.signature(kernel).name, &self.source.constants);
        let compiler = (
            env!("CARGO_PKG_VERSION"),
            zerun_spirv::Module::COMPILER_FINGERPRINT,
        );
        let inputs = (
            self.digest,
            name,
            constants,
            target,
            machine,
            &llvm.identity,
            compiler,
        );
        let key = blake3::hash(format!("{inputs:?}").as_bytes());
        let cached = Cache::get().and_then(|cache| Artifact::decode(&cache.read(&key)?));
        tracing::Span::current().record("cached", cached.is_some());
        if let Some(artifact) = cached {
            return Ok(artifact);
        }

        let compiled = self.source.module.compile(name, constants, target)?;
        for remark in &compiled.remarks {
            tracing::debug!(kernel = name, remark);
        }
        let output = match target {
            Target::Cpu(_) => Output::Object,
            Target::Ptx => Output::Assembly,
        };
        let code = llvm.compile(&compiled, machine, output)?;
        let interface = compiled.interface;
        let artifact = Artifact { interface, code };
        if let Some((cache, entry)) = Cache::get().zip(artifact.encode()) {
            cache.write(&key, &entry);
        }
        Ok(artifact)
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

    /// Once a launch of the kernel has ended, whether it failed of its own accord.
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

fn create_globals(backend: &dyn Backend, source: &Source) -> Result<Option<Memory>> {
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

fn lower(argument: &Argument) -> Result<zerun_spirv::Argument<'_>> {
    use zerun_spirv::Argument as Lowered;
    Ok(match argument {
        Argument::Value(bytes) => Lowered::Value(bytes),
        Argument::Pointer(address) => Lowered::Pointer(address.0),
        Argument::Local(bytes) => Lowered::Local(*bytes),
        Argument::Sampler(sampler) => Lowered::Sampler(*sampler),
        Argument::Image(image) => {
            let descriptor = image.descriptor();
            Lowered::Image(descriptor.ok_or_else(|| invalid!("the image is another device's"))?)
        }
    })
}

impl Artifact {
    /// A line of JSON, then the code.
    fn encode(&self) -> Option<Vec<u8>> {
        let interface = serde_json::to_vec(&self.interface).ok()?;
        Some([&interface[..], b"\n", &self.code].concat())
    }

    fn decode(entry: &[u8]) -> Option<Self> {
        let mut parts = entry.splitn(2, |&byte| byte == b'\n');
        Some(Self {
            interface: serde_json::from_slice(parts.next()?).ok()?,
            code: parts.next()?.to_vec(),
        })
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

/// The buffer that all of a device's kernels print to, one at a time.
pub(super) struct Printer {
    buffer: Memory,
    turn: Mutex<()>,
}

impl Printer {
    /// The device's printer, if the kernel needs it.
    pub fn lend(
        slot: &OnceLock<Arc<Self>>,
        backend: &dyn Backend,
        interface: &Interface,
    ) -> Result<Option<Arc<Self>>> {
        if interface.prints && slot.get().is_none() {
            let request = AllocationRequest::new(MemoryKind::Device, PRINT_BUFFER_BYTES);
            let (buffer, turn) = (backend.allocate(&request)?, Mutex::new(()));
            slot.get_or_init(|| Arc::new(Self { buffer, turn }));
        }
        Ok(slot.get().filter(|_| interface.prints).cloned())
    }

    /// Calls `run`, which must wait for the kernel's end, and prints what the kernel wrote.
    pub fn around(&self, backend: &dyn Backend, run: impl FnOnce() -> Result<()>) -> Result<()> {
        let _turn = self.turn.lock();
        let (start, mut header) = (self.buffer.address, PrintHeader::default());
        // SAFETY: it is our turn with the buffer, and no kernel is using it.
        unsafe { backend.transfer(&Transfer::from_host(start, &header.0)?) }?;
        run()?;
        // SAFETY: as above.
        unsafe { backend.transfer(&Transfer::to_host(&mut header.0, start)?) }?;
        let (start, mut records) = (
            Address(start.0 + header.0.len() as u64),
            vec![0; header.record_bytes()],
        );
        if !records.is_empty() {
            // SAFETY: as above, and the header keeps the records within the buffer.
            unsafe { backend.transfer(&Transfer::to_host(&mut records, start)?) }?;
            crate::stdout::print(&printed(&records));
        }
        if header.assertion_failed() {
            return Err(Error::DeviceLost("an assertion failed in a kernel".into()));
        }
        Ok(())
    }
}
