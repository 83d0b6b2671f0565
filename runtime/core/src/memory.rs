//! Allocations, and the table that finds them by address.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::RwLock;
use zerun_types::{Address, Span};

use crate::backend::{Memory, Transfer};
use crate::error::{Error, Result, invalid};
use crate::{Device, checking, fork};

/// Where memory lies. Kernels reach all three kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryKind {
    Host,
    Device,
    /// Moves to whichever side uses it.
    Shared,
}

impl fmt::Display for MemoryKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Host => "host",
            Self::Device => "device",
            Self::Shared => "shared",
        })
    }
}

/// One end of an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Start,
    End,
}

/// What to allocate.
#[derive(Clone, Copy, Debug)]
pub struct AllocationRequest {
    pub kind: MemoryKind,
    pub bytes: u64,
    /// A power of two, or 0. Allocations are 256-byte aligned in any case.
    pub alignment: u64,
    pub zeroed: bool,
    /// Puts this end against an unmapped page, where the device can. At the end, that overrides
    /// the alignment.
    pub guard: Option<Edge>,
}

impl AllocationRequest {
    pub fn new(kind: MemoryKind, bytes: u64) -> Self {
        Self {
            kind,
            bytes,
            alignment: 0,
            zeroed: false,
            guard: None,
        }
    }

    pub(crate) fn alignment(&self) -> u64 {
        self.alignment.max(256)
    }

    pub(crate) fn out_of_memory(&self) -> Error {
        let Self { bytes, kind, .. } = *self;
        Error::OutOfMemory { bytes, kind }
    }
}

/// Memory that is freed with its last clone. Commands hold clones of what they point into.
#[derive(Clone)]
pub struct Allocation(Arc<Inner>);

struct Inner {
    id: u64,
    kind: MemoryKind,
    bytes: u64,
    memory: Memory,
    device: Device,
}

struct Entry {
    id: u64,
    bytes: u64,
    allocation: Weak<Inner>,
}

/// All devices share the host's address space, so one table serves them all.
static TABLE: RwLock<BTreeMap<Address, Entry>> = RwLock::new(BTreeMap::new());

impl Allocation {
    fn new(device: &Device, kind: MemoryKind, bytes: u64, memory: Memory) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Self(Arc::new(Inner {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            kind,
            bytes,
            memory,
            device: device.clone(),
        }))
    }

    /// The allocation of any device that holds `address`.
    pub fn find(address: Address) -> Option<Self> {
        let table = TABLE.read();
        let (start, entry) = table.range(..=address).next_back()?;
        let inside = address.0 - start.0 < entry.bytes;
        inside.then(|| entry.allocation.upgrade().map(Self))?
    }

    /// From `address` to the end of its allocation, or of the address space if it has none.
    pub fn room_at(address: Address) -> Span {
        let Some(whole) = Self::find(address).map(|found| found.span()) else {
            return Span::unbounded(address);
        };
        let bytes = whole.bytes - (address.0 - whole.start.0);
        Span {
            start: address,
            bytes,
        }
    }

    /// Hides the allocation from [`Allocation::find`] at once, though commands may still hold it.
    pub fn free(self) {
        checking::on_free(&self);
        self.0.unlist();
    }

    /// Unique in the process.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    pub fn kind(&self) -> MemoryKind {
        self.0.kind
    }

    pub fn device(&self) -> &Device {
        &self.0.device
    }

    pub fn span(&self) -> Span {
        let (start, bytes) = (self.0.memory.address, self.0.bytes);
        Span { start, bytes }
    }

    /// Whether the host may use its address as a pointer.
    pub fn is_host_accessible(&self) -> bool {
        self.kind() != MemoryKind::Device || self.device().properties().shares_address_space
    }
}

impl fmt::Debug for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Span { start, bytes } = self.span();
        write!(f, "{bytes} bytes of {} memory at {start:?}", self.kind())
    }
}

impl Inner {
    fn unlist(&self) {
        let (mut table, start) = (TABLE.write(), self.memory.address);
        if table.get(&start).is_some_and(|entry| entry.id == self.id) {
            table.remove(&start);
        }
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        if !fork::is_unusable_child() {
            self.unlist();
        }
    }
}

impl Device {
    pub fn allocate(&self, request: AllocationRequest) -> Result<Allocation> {
        fork::check()?;
        let AllocationRequest { kind, bytes, .. } = request;
        let limit = match kind {
            MemoryKind::Host => isize::MAX as u64,
            _ => self.properties().memory.max_allocation_bytes,
        };
        if !(1..=limit).contains(&bytes) {
            return Err(Error::AllocationSize { bytes, limit });
        }
        if request.alignment.count_ones() > 1 {
            let alignment = request.alignment;
            return Err(invalid!("the alignment {alignment} is not a power of two"));
        }
        let allocation = Allocation::new(self, kind, bytes, self.backend().allocate(&request)?);
        let entry = Entry {
            id: allocation.id(),
            bytes,
            allocation: Arc::downgrade(&allocation.0),
        };
        // Under `zerun.h` this library may be its own driver, whose entry for the memory must stay.
        let start = allocation.span().start;
        TABLE.write().entry(start).or_insert(entry);
        Ok(allocation)
    }

    /// Treats someone else's memory as an allocation that keeps `owner` alive. It is not listed.
    pub fn adopt(&self, span: Span, owner: impl Any + Send + Sync) -> Result<Allocation> {
        let Span { start, bytes } = span;
        let last = start.0.checked_add(bytes.saturating_sub(1)).map(Address);
        let ends = (self.reach(start)?, last.map(|last| self.reach(last)));
        let (Some(kind), Some(Ok(Some(_)))) = ends else {
            let id = self.id();
            return Err(invalid!(
                "the kernels of {id} cannot reach {bytes} bytes at {start:?}"
            ));
        };
        let memory = Memory::new(start, owner);
        Ok(Allocation::new(self, kind, bytes, memory))
    }

    /// The kind of memory at `address`, or None for host memory that kernels cannot reach.
    pub(crate) fn reach(&self, address: Address) -> Result<Option<MemoryKind>> {
        fork::check()?;
        if address.0 == 0 {
            return Err(invalid!("the address is null"));
        }
        match Allocation::find(address) {
            Some(ours) if ours.device() == self => Ok(Some(ours.kind())),
            Some(theirs) if !theirs.is_host_accessible() => {
                // A `ze` device on zerun's own driver is that other device under another name.
                let asks_a_driver = !self.properties().shares_address_space;
                match self.backend().locate(address).filter(|_| asks_a_driver) {
                    Some(kind) => Ok(Some(kind)),
                    None => {
                        let what = format!("the memory at {address:?}");
                        self.check_owns(&what, theirs.device()).map(|()| None)
                    }
                }
            }
            _ => Ok(self.backend().locate(address)),
        }
    }

    /// Copies `data` to memory of any kind, at once and beside whatever the queues are doing.
    ///
    /// # Safety
    /// The destination is live, and nothing else uses it during the call.
    pub unsafe fn write(&self, destination: Address, data: &[u8]) -> Result<()> {
        // SAFETY: the slice is borrowed, and the caller vouches for the destination.
        unsafe { self.transfer(&Transfer::from_host(destination, data)?) }
    }

    /// Fills `data` from memory of any kind, at once and beside whatever the queues are doing.
    ///
    /// # Safety
    /// The source is live, and nothing writes it during the call.
    pub unsafe fn read(&self, source: Address, data: &mut [u8]) -> Result<()> {
        // SAFETY: the slice is borrowed, and the caller vouches for the source.
        unsafe { self.transfer(&Transfer::to_host(data, source)?) }
    }

    unsafe fn transfer(&self, transfer: &Transfer) -> Result<()> {
        fork::check()?;
        let _span = tracing::debug_span!("transfer", bytes = transfer.source.bytes()).entered();
        // SAFETY: the caller vouches for both sides.
        unsafe { self.backend().transfer(transfer) }
    }
}
