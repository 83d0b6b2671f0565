//! Allocations, and copies to and from them that go through no queue.

use std::any::Any;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use zerun_types::{Address, AllocationRequest, MemoryKind, Span};

use super::{Context, Device};
use crate::backend::{Memory, Opaque, SharedMemory, Transfer};
use crate::error::{Result, invalid};
use crate::process::fork;

/// Memory that is freed with its last clone. Commands hold clones of what they point into.
#[derive(Clone)]
pub struct Allocation(Arc<Inner>);

struct Inner {
    id: u64,
    kind: MemoryKind,
    bytes: u64,
    is_padded: bool,
    /// Before the memory, which must outlive it.
    sharing: Mutex<Option<(Arc<SharedMemory>, Opaque)>>,
    memory: Memory,
    device: Device,
    context: Context,
}

/// What a context holds of an allocation.
pub(super) struct WeakAllocation(Weak<Inner>);

impl WeakAllocation {
    pub fn upgrade(&self) -> Option<Allocation> {
        self.0.upgrade().map(Allocation)
    }
}

impl Allocation {
    pub(super) fn new(
        context: &Context,
        device: &Device,
        kind: MemoryKind,
        bytes: u64,
        memory: Memory,
        is_padded: bool,
    ) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Self(Arc::new(Inner {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            kind,
            bytes,
            is_padded,
            sharing: Mutex::default(),
            memory,
            device: device.clone(),
            context: context.clone(),
        }))
    }

    pub(super) fn downgrade(&self) -> WeakAllocation {
        WeakAllocation(Arc::downgrade(&self.0))
    }

    /// Hides the allocation from [`Context::find`] at once, though commands may still hold it.
    pub fn free(self) {
        if let Some(checker) = self.device().checker() {
            let queues = self.device().queues().live();
            let user = queues.iter().find_map(|queue| queue.user_of(&self));
            checker.on_free(self.span().start, user);
        }
        self.0.unlist();
    }

    /// What another process needs to [open](Context::open) it. Only a padded allocation can be shared.
    /// The host must not write to it during the first call.
    pub fn share(&self) -> Result<Arc<SharedMemory>> {
        fork::check()?;
        if !self.0.is_padded {
            return Err(invalid!(
                "{self:?} were not allocated here, or not for sharing"
            ));
        }
        let mut sharing = self.0.sharing.lock();
        if let Some((shared, _)) = &*sharing {
            return Ok(Arc::clone(shared));
        }
        // SAFETY: it is padded, and drops the result before its memory.
        let (shared, owner) = unsafe { self.device().backend().share(self.span(), self.kind()) }?;
        Ok(Arc::clone(&sharing.insert((Arc::new(shared), owner)).0))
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
        self.context.unlist(self.memory.address, self.id);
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
    /// Allocates in the device's own context.
    pub fn allocate(&self, request: AllocationRequest) -> Result<Allocation> {
        self.context().allocate(self, request)
    }

    /// Treats someone else's memory as an allocation that keeps `owner` alive. It is not listed.
    pub fn adopt(&self, span: Span, owner: impl Any + Send + Sync) -> Result<Allocation> {
        let Span { start, bytes } = span;
        let last = start.0.checked_add(bytes.saturating_sub(1)).map(Address);
        let reach = |address| self.context().reach(self, address);
        let ends = (reach(start)?, last.map(reach));
        let (Some(kind), Some(Ok(Some(_)))) = ends else {
            let id = self.id();
            return Err(invalid!(
                "the kernels of {id} cannot reach {bytes} bytes at {start:?}"
            ));
        };
        let memory = Memory::new(start, owner);
        Ok(Allocation::new(
            self.context(),
            self,
            kind,
            bytes,
            memory,
            false,
        ))
    }

    /// Copies `data` to memory of any kind, at once and beside whatever the queues are doing.
    ///
    /// # Safety
    /// The destination is live, and nothing else uses it during the call.
    pub unsafe fn write(&self, destination: Address, data: &[u8]) -> Result<()> {
        // SAFETY: the slice is borrowed, and the caller vouches for the destination.
        unsafe { self.transfer(&Transfer::from_host(destination, data)?, Some("device")) }
    }

    /// Fills `data` from memory of any kind, at once and beside whatever the queues are doing.
    ///
    /// # Safety
    /// The source is live, and nothing writes it during the call.
    pub unsafe fn read(&self, source: Address, data: &mut [u8]) -> Result<()> {
        // SAFETY: the slice is borrowed, and the caller vouches for the source.
        unsafe { self.transfer(&Transfer::to_host(data, source)?, Some("host")) }
    }

    /// `to` is the direction that a trace shows, if it is known.
    pub(crate) unsafe fn transfer(&self, transfer: &Transfer, to: Option<&str>) -> Result<()> {
        fork::check()?;
        let _span = tracing::debug_span!("transfer", bytes = transfer.source.bytes(), to).entered();
        // SAFETY: the caller vouches for both sides.
        unsafe { self.backend().transfer(transfer) }
    }
}
