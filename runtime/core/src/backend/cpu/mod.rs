//! The host's processor: kernels vectorised across work-items, and groups spread over threads.

mod host;
mod memory;
mod pool;
mod program;
mod stack;

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use zerun_spirv::CpuTarget;
use zerun_types::{Address, Isa};

use super::jit::Printer;
use super::{
    Backend, Discovered, Interest, Marker, Memory, Program, Source, Stream, Transfer, Work,
};
use crate::checking::{self, heap::Heap};
use crate::llvm::{self, Llvm, Machine};
use crate::{AllocationRequest, MemoryKind, Properties, Result};
use pool::{Pool, Workspace};

const MAX_THREADS: usize = 1024;

/// Settings of a CPU device. Each one left out comes from the environment or the machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CpuOptions {
    pub isa: Option<Isa>,
    /// Work-items to a vector.
    pub lanes: Option<u32>,
    pub threads: Option<usize>,
}

#[derive(Clone)]
struct Cpu(Arc<Inner>);

struct Inner {
    properties: Properties,
    isa: Isa,
    llvm: &'static Llvm,
    machine: Machine,
    pool: Pool,
    /// In the checking mode, where all memory comes from.
    checked_heap: Option<&'static Heap>,
    printer: OnceLock<Arc<Printer>>,
}

pub(crate) fn open(options: CpuOptions) -> Discovered<Box<dyn Backend>> {
    let isa = options.isa.map_or_else(crate::host_isa, Ok);
    let isa = isa.map_err(|error| error.to_string())?;
    if !llvm::supports(isa) {
        return Err(format!("this processor lacks {}", host::isa_name(isa)));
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
    let is_checked = checking::setting()
        .clone()
        .map_err(|error| error.to_string())?;
    let llvm = Llvm::get()?;
    let no_room =
        "checking needs 6 TiB of address space; lift the limit with `ulimit -v unlimited`";
    let checked_heap = is_checked
        .then(|| Heap::start().ok_or(no_room))
        .transpose()?;
    let mut properties = host::properties(isa, lanes, threads as u32, llvm.version);
    if checked_heap.is_some() {
        properties.shares_address_space = false;
        properties.description += ", checked";
    }
    Ok(Box::new(Cpu(Arc::new(Inner {
        properties,
        checked_heap,
        isa,
        llvm,
        machine: Machine::cpu(llvm, isa),
        pool: Pool::new(threads),
        printer: OnceLock::new(),
    }))))
}

fn default_threads() -> Discovered<usize> {
    let text = std::env::var("ZERUN_THREADS").unwrap_or_default();
    if text.trim().is_empty() {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        return Ok(cores.min(MAX_THREADS));
    }
    let threads = text.trim().parse().ok();
    let threads = threads.filter(|threads| (1..=MAX_THREADS).contains(threads));
    threads.ok_or_else(|| format!("ZERUN_THREADS is `{text}`, but must be from 1 to {MAX_THREADS}"))
}

impl Backend for Cpu {
    fn properties(&self) -> &Properties {
        &self.0.properties
    }

    fn free_bytes(&self) -> Option<u64> {
        host::free_bytes()
    }

    fn allocate(&self, request: &AllocationRequest) -> Result<Memory> {
        match self.0.checked_heap {
            Some(heap) => memory::check_free(request).and_then(|()| heap.allocate(request)),
            None => memory::allocate(request),
        }
    }

    fn locate(&self, address: Address) -> Option<MemoryKind> {
        let is_reached = self
            .0
            .checked_heap
            .is_none_or(|heap| heap.contains(address.0));
        is_reached.then_some(MemoryKind::Host)
    }

    unsafe fn transfer(&self, transfer: &Transfer) -> Result<()> {
        for run in transfer.runs() {
            let place = |address| match self.0.checked_heap {
                Some(heap) => heap.for_transfer(address, run.bytes) as *mut u8,
                None => address as *mut u8,
            };
            // SAFETY: the caller vouches for both regions.
            unsafe { place(run.source).copy_to(place(run.destination), run.bytes as usize) };
        }
        Ok(())
    }

    fn load(&self, source: Source) -> Result<Box<dyn Program>> {
        Ok(Box::new(program::CpuProgram::new(self, source)?))
    }

    fn create_stream(&self) -> Result<Box<dyn Stream>> {
        let (cpu, workspace) = (self.clone(), Mutex::default());
        Ok(Box::new(CpuStream { cpu, workspace }))
    }
}

struct CpuStream {
    cpu: Cpu,
    /// For whichever thread starts the work.
    workspace: Mutex<Workspace>,
}

impl Stream for CpuStream {
    fn is_synchronous(&self) -> bool {
        true
    }

    unsafe fn start(&self, work: &Work, _interest: Interest) -> Result<Option<Arc<dyn Marker>>> {
        // SAFETY: the caller keeps the memory alive.
        unsafe {
            match work {
                Work::Launch(launch) => {
                    let launch: &program::Launch = super::recover(launch)?;
                    launch.run(&self.cpu, &mut self.workspace.lock())?;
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
