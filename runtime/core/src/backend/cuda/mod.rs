//! NVIDIA GPUs: kernels as PTX, through the CUDA driver API.

mod api;
mod code;
mod context;
mod events;
mod feeder;
mod launch;
mod memory;
mod program;
mod properties;
mod sharing;
mod stream;
mod tail;
mod virtual_memory;

use std::any::Any;
use std::sync::{Arc, OnceLock};

use zerun_types::{Address, AllocationRequest, MemoryKind, Span};

use super::claims::Claims;
use super::printer::Printer;
use super::{
    Backend, Discovered, Memory, Opaque, Program, Properties, SharedMemory, Stream, Transfer,
    VirtualMemory,
};
use crate::compile::llvm::{Llvm, Machine};
use crate::compile::{Compiler, ProgramSource};
use crate::error::Result;
use crate::process::exit;
use crate::process::threads::with_signals_blocked;
use context::{Context, call};
use properties::Attributes;

use api as cu;

/// CUDA 11.0, which reads the PTX version that LLVM is asked for.
const OLDEST_DRIVER: i32 = 11_000;
/// Pascal, which brought atomics on `double` and across the bus.
const OLDEST_CAPABILITY: u32 = 6;

#[derive(Clone)]
struct Gpu(Arc<Inner>);

struct Inner {
    device: cu::CUdevice,
    properties: Properties,
    /// Whether the host may touch managed memory while a kernel runs.
    shares_managed_memory: bool,
    compiler: Compiler,
    /// Made on first use, since it takes a good part of a second and of the card's memory.
    context: OnceLock<Result<&'static Context>>,
    managed: Arc<Claims>,
    printer: Printer,
}

pub(crate) fn discover() -> Discovered<Vec<Box<dyn Backend>>> {
    let count = initialise()?;
    let llvm = Llvm::get()?;
    let mut found: Vec<Box<dyn Backend>> = Vec::new();
    let mut reason = "the NVIDIA driver finds no GPU".to_owned();
    for ordinal in 0..count {
        match Gpu::open(ordinal, llvm) {
            Ok(gpu) => found.push(Box::new(gpu)),
            Err(error) => reason = error.to_string(),
        }
    }
    if found.is_empty() {
        Err(reason)
    } else {
        Ok(found)
    }
}

/// The number of GPUs.
fn initialise() -> Discovered<i32> {
    const REMEDY: &str = "install NVIDIA's driver (nvidia-driver on Debian, nvidia-driver-NNN on \
                          Ubuntu); the CUDA toolkit is not needed";
    let (mut version, mut count) = (0, 0);
    let failed = |error| format!("{error}; {REMEDY}");
    cu::open().map_err(|cause| format!("{cause}; {REMEDY}"))?;
    // SAFETY: the results are live.
    unsafe {
        call!(cuDriverGetVersion(&mut version)).map_err(failed)?;
        if version < OLDEST_DRIVER {
            return Err(format!("the driver is older than CUDA 11; {REMEDY}"));
        }
        // The driver starts threads of its own here, and with each context.
        match with_signals_blocked(|| cu::cuInit(0)) {
            cu::CUDA_ERROR_NO_DEVICE => return Ok(0),
            status => context::check("cuInit", status).map_err(failed)?,
        }
        exit::watch();
        call!(cuDeviceGetCount(&mut count)).map_err(failed)?;
    }
    Ok(count)
}

impl Gpu {
    fn open(ordinal: i32, llvm: &'static Llvm) -> Result<Self> {
        let mut device = 0;
        // SAFETY: the result is live.
        unsafe { call!(cuDeviceGet(&mut device, ordinal)) }?;
        let attributes = Attributes(device);
        let properties = attributes.properties(llvm.version)?;
        if attributes.capability() < OLDEST_CAPABILITY {
            let name = properties.name;
            return Err(crate::error::unsupported!(
                "{name} is older than compute capability {OLDEST_CAPABILITY}.0"
            ));
        }
        Ok(Self(Arc::new(Inner {
            device,
            properties,
            shares_managed_memory: attributes.shares_managed_memory(),
            compiler: Compiler {
                llvm,
                machine: Machine::ptx(llvm, attributes.capability()),
            },
            context: OnceLock::new(),
            managed: Arc::default(),
            printer: Printer::default(),
        })))
    }

    fn context(&self) -> Result<&'static Context> {
        self.0
            .context
            .get_or_init(|| with_signals_blocked(|| Context::retain(self.0.device)))
            .clone()
    }
}

/// Whether `device` can be allowed to reach the memory of `peer`.
fn are_peers(device: cu::CUdevice, peer: cu::CUdevice) -> bool {
    let mut can = 0;
    // SAFETY: the result is live.
    unsafe { call!(cuDeviceCanAccessPeer(&mut can, device, peer)) }.is_ok() && can != 0
}

impl Backend for Gpu {
    fn properties(&self) -> &Properties {
        &self.0.properties
    }

    fn free_bytes(&self) -> Option<u64> {
        let counted = self.context().and_then(memory::free_bytes).ok()?;
        Some(self.0.managed.free_bytes(counted))
    }

    fn enable_access_to(&self, peer: &dyn Backend) -> bool {
        let enable = |peer: &Self| self.context()?.enable_access_to(peer.context()?);
        let peer = (peer as &dyn Any).downcast_ref::<Self>();
        peer.is_some_and(|peer| are_peers(self.0.device, peer.0.device) && enable(peer).is_ok())
    }

    fn virtual_memory(&self) -> Option<&dyn VirtualMemory> {
        Some(self)
    }

    unsafe fn share(&self, allocation: Span, kind: MemoryKind) -> Result<(SharedMemory, Opaque)> {
        Ok((
            sharing::share(self.context()?, allocation.start, kind)?,
            Box::new(()),
        ))
    }

    fn open(&self, shared: &SharedMemory, _: MemoryKind, _: u64) -> Result<Memory> {
        sharing::open(self.context()?, shared)
    }

    fn allocate(&self, request: &AllocationRequest) -> Result<Memory> {
        memory::allocate(self, request)
    }

    fn locate(&self, address: Address) -> Option<MemoryKind> {
        memory::locate(self.context().ok()?, address)
    }

    unsafe fn transfer(&self, transfer: &Transfer) -> Result<()> {
        let context = self.context()?;
        // SAFETY: the caller vouches for the regions, and the copy ends before this returns.
        context.run_now(|stream| unsafe { stream::copy(context, stream, transfer) })
    }

    fn load(&self, source: ProgramSource) -> Result<Box<dyn Program>> {
        Ok(Box::new(program::PtxProgram::new(self, source)?))
    }

    fn create_stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(stream::GpuStream::new(self)?))
    }
}
