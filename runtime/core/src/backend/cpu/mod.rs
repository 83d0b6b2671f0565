//! The host's processor: kernels vectorised across work-items, and groups spread over threads.

mod host;
mod kernel_names;
mod memory;
mod pace;
mod pool;
mod program;
mod shares;
mod sharing;
mod stack;
mod turns;
mod virtual_memory;

use std::any::Any;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use zerun_spirv::CpuTarget;
use zerun_types::{Address, AllocationRequest, Isa, MemoryKind, Span};

use super::claims::Claims;
use super::printer::Printer;
use super::root_barrier::RootBarrier;
use super::{
    Backend, Discovered, Marker, Memory, Opaque, Program, Properties, SharedMemory, Stream,
    Tracking, Transfer, VirtualMemory, Work,
};
use crate::checking::Checker;
use crate::compile::llvm::{self, Llvm, Machine};
use crate::compile::{Compiler, ProgramSource, host_isa};
use crate::error::Result;
use crate::settings::{MAX_THREADS, Settings};
use pool::{Pool, Workspace};
use program::CpuLaunch;

const MOST_BRIEF_BYTES: u64 = 64 << 10;

/// Settings of a CPU device. Each one left out comes from the environment or the machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CpuOptions {
    pub isa: Option<Isa>,
    /// Work-items to a vector.
    pub lanes: Option<u32>,
    pub threads: Option<usize>,
    /// Makes the device strict, and hears of what it finds.
    pub checker: Option<&'static Checker>,
}

#[derive(Clone)]
struct Cpu(Arc<Inner>);

struct Inner {
    properties: Properties,
    isa: Isa,
    /// The width that the user chose for every kernel that requires none.
    chosen_lanes: Option<u32>,
    compiler: Compiler,
    pool: Pool,
    checker: Option<&'static Checker>,
    printer: Printer,
}

/// What all CPU devices have allocated, since they share the machine's memory.
static CLAIMS: LazyLock<Arc<Claims>> = LazyLock::new(|| {
    let claims = Arc::<Claims>::default();
    // Estimates start from a moment with no claims.
    claims.free_bytes(host::free_bytes().unwrap_or(0));
    claims
});

/// `index` tells apart the devices that one program sees.
pub(crate) fn open(options: CpuOptions, index: u8) -> Discovered<Box<dyn Backend>> {
    let isa = options.isa.map_or_else(host_isa, Ok);
    let isa = isa.map_err(|error| error.to_string())?;
    if !llvm::supports(isa) {
        return Err(format!("this processor lacks {isa}"));
    }
    let lanes = options.lanes.unwrap_or(isa.preferred_lanes());
    if !CpuTarget::LANES.contains(&lanes) {
        return Err(format!(
            "{lanes} lanes is not one of {:?}",
            CpuTarget::LANES
        ));
    }
    let threads = options.threads.map_or_else(default_threads, Ok)?;
    if !(1..=MAX_THREADS).contains(&threads) {
        return Err(format!("{threads} threads is not from 1 to {MAX_THREADS}"));
    }
    let llvm = Llvm::get()?;
    let mut properties = host::properties(index, isa, lanes, threads as u32, llvm.version);
    if options.checker.is_some() {
        properties.shares_address_space = false;
        properties.description += ", checked";
    }
    Ok(Box::new(Cpu(Arc::new(Inner {
        properties,
        checker: options.checker,
        isa,
        chosen_lanes: options.lanes,
        compiler: Compiler {
            llvm,
            machine: Machine::cpu(llvm, isa),
        },
        pool: Pool::new(threads),
        printer: Printer::default(),
    }))))
}

fn default_threads() -> Discovered<usize> {
    let named = Settings::get().threads.clone();
    let named = named.map_err(|error| error.to_string())?;
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    Ok(named.unwrap_or_else(|| cores().min(MAX_THREADS)))
}

impl Backend for Cpu {
    fn properties(&self) -> &Properties {
        &self.0.properties
    }

    fn checker(&self) -> Option<&'static Checker> {
        self.0.checker
    }

    fn free_bytes(&self) -> Option<u64> {
        Some(CLAIMS.free_bytes(host::free_bytes()?))
    }

    fn allocate(&self, request: &AllocationRequest) -> Result<Memory> {
        let claim = CLAIMS.claim(request.bytes, u64::MAX);
        let memory = match self.0.checker {
            Some(checker) => memory::allocate_checked(checker, request),
            None => memory::allocate(request),
        }?;
        Ok(Memory::new(memory.address, (memory, claim)))
    }

    fn enable_access_to(&self, peer: &dyn Backend) -> bool {
        let peer = (peer as &dyn Any).downcast_ref::<Self>();
        peer.is_some_and(|peer| peer.0.checker == self.0.checker)
    }

    fn virtual_memory(&self) -> Option<&dyn VirtualMemory> {
        Some(self)
    }

    unsafe fn share(&self, allocation: Span, _: MemoryKind) -> Result<(SharedMemory, Opaque)> {
        // SAFETY: a padded allocation has its pages to itself, and the caller keeps it alive.
        unsafe { sharing::share(self, allocation) }
    }

    fn open(&self, shared: &SharedMemory, kind: MemoryKind, bytes: u64) -> Result<Memory> {
        sharing::open(self, shared, kind, bytes)
    }

    fn locate(&self, address: Address) -> Option<MemoryKind> {
        match self.0.checker {
            Some(checker) if !checker.heap.contains(address.0) => None,
            _ => Some(MemoryKind::Host),
        }
    }

    unsafe fn transfer(&self, transfer: &Transfer) -> Result<()> {
        let _using = sharing::use_memory();
        let runs = transfer
            .runs()
            .map(|run| [run.destination, run.source, run.bytes]);
        // SAFETY: the caller vouches for both regions.
        unsafe {
            match self.0.checker {
                Some(checker) => checker.copy(runs),
                None => runs.for_each(|[to, from, bytes]| {
                    (from as *const u8).copy_to(to as *mut u8, bytes as usize)
                }),
            }
        }
        Ok(())
    }

    fn load(&self, source: ProgramSource) -> Result<Box<dyn Program>> {
        Ok(Box::new(program::CpuProgram::new(self, source)?))
    }

    fn create_stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(CpuStream {
            cpu: self.clone(),
            workspace: Mutex::default(),
            root_barrier: RootBarrier::default(),
        }))
    }
}

struct CpuStream {
    cpu: Cpu,
    /// For whichever thread starts the work.
    workspace: Mutex<Workspace>,
    root_barrier: RootBarrier,
}

impl Stream for CpuStream {
    fn is_synchronous(&self) -> bool {
        true
    }

    fn is_brief(&self, work: &Work) -> bool {
        match work {
            Work::Launch(launch) => super::recover(launch).is_ok_and(CpuLaunch::is_brief),
            Work::Transfer(transfer) => transfer.source.bytes() <= MOST_BRIEF_BYTES,
            Work::Nothing => true,
        }
    }

    unsafe fn start(&self, work: &Work, _tracking: Tracking) -> Result<Option<Arc<dyn Marker>>> {
        // SAFETY: the caller keeps the memory alive.
        unsafe {
            match work {
                Work::Launch(launch) => {
                    let launch: &CpuLaunch = super::recover(launch)?;
                    let _using = sharing::use_memory();
                    launch.run(self)?;
                }
                Work::Transfer(transfer) => self.cpu.transfer(transfer)?,
                Work::Nothing => {}
            }
        }
        Ok(None)
    }

    fn drain(&self, _block: bool) -> Result<bool> {
        Ok(true)
    }
}
