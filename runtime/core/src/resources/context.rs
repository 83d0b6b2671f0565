//! Contexts, which find their allocations by address.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::{RwLock, RwLockReadGuard};
use zerun_types::{Address, AllocationRequest, MemoryKind, Span};

use super::allocation::WeakAllocation;
use super::{Allocation, Device};
use crate::backend::SharedMemory;
use crate::error::{Error, Result, invalid};
use crate::process::fork;

/// The allocations, on any devices, that a list can tell by their addresses. Memory of another
/// context is to it as memory that the program got elsewhere. Clones are the same context.
#[derive(Clone, Default)]
pub struct Context(Arc<RwLock<BTreeMap<Address, Entry>>>);

struct Entry {
    id: u64,
    bytes: u64,
    allocation: WeakAllocation,
}

impl Context {
    pub fn allocate(&self, device: &Device, request: AllocationRequest) -> Result<Allocation> {
        fork::check()?;
        let AllocationRequest { kind, bytes, .. } = request;
        let limit = match kind {
            MemoryKind::Host => isize::MAX as u64,
            _ => device.properties().memory.max_allocation_bytes,
        };
        if !(1..=limit).contains(&bytes) {
            return Err(Error::AllocationSize { bytes, limit });
        }
        if request.alignment.count_ones() > 1 {
            let alignment = request.alignment;
            return Err(invalid!("the alignment {alignment} is not a power of two"));
        }
        let memory = device.backend().allocate(&request)?;
        Ok(self.list(Allocation::new(
            self,
            device,
            kind,
            bytes,
            memory,
            request.is_padded,
        )))
    }

    /// Opens memory that a device of the same family has [shared](Allocation::share). A GPU gives
    /// the same allocation each time.
    pub fn open(
        &self,
        device: &Device,
        shared: &SharedMemory,
        kind: MemoryKind,
        bytes: u64,
    ) -> Result<Allocation> {
        fork::check()?;
        let memory = device.backend().open(shared, kind, bytes)?;
        let known = self.find(memory.address);
        Ok(known.unwrap_or_else(|| {
            self.list(Allocation::new(self, device, kind, bytes, memory, false))
        }))
    }

    fn list(&self, allocation: Allocation) -> Allocation {
        let entry = Entry {
            id: allocation.id(),
            bytes: allocation.span().bytes,
            allocation: allocation.downgrade(),
        };
        self.0.write().insert(allocation.span().start, entry);
        allocation
    }

    /// The device whose memory lies at `address`, if neither `device` nor the host reaches that.
    pub(crate) fn remote_owner(&self, device: &Device, address: Address) -> Option<Device> {
        let found = self.find(address)?;
        let is_remote = !found.is_host_accessible() && !device.can_access(found.device());
        is_remote.then(|| found.device().clone())
    }

    /// The allocation that holds `address`.
    pub fn find(&self, address: Address) -> Option<Allocation> {
        self.table().find(address)
    }

    /// For looking up several addresses. No allocation may be made or dropped while it is held.
    pub(crate) fn table(&self) -> Table<'_> {
        Table(self.0.read())
    }

    /// From `address` to the end of its allocation, or of the address space if it has none.
    pub fn room_at(&self, address: Address) -> Span {
        let Some(whole) = self.find(address).map(|found| found.span()) else {
            return Span::unbounded(address);
        };
        Span {
            start: address,
            bytes: whole.bytes - (address.0 - whole.start.0),
        }
    }

    /// The kind of memory at `address`, or None for host memory that `device` cannot reach.
    pub(crate) fn reach(&self, device: &Device, address: Address) -> Result<Option<MemoryKind>> {
        fork::check()?;
        if address.0 == 0 {
            return Err(invalid!("the address is null"));
        }
        match self.find(address) {
            Some(ours) if device.can_access(ours.device()) => Ok(Some(ours.kind())),
            Some(theirs) if !theirs.is_host_accessible() => {
                let what = format!("the memory at {address:?}");
                device.check_owns(&what, theirs.device()).map(|()| None)
            }
            _ => Ok(device.backend().locate(address)),
        }
    }

    /// Forgets the allocation with this id. Adopted memory may start where a listed one does.
    pub(super) fn unlist(&self, start: Address, id: u64) {
        let mut table = self.0.write();
        if table.get(&start).is_some_and(|entry| entry.id == id) {
            table.remove(&start);
        }
    }
}

pub(crate) struct Table<'a>(RwLockReadGuard<'a, BTreeMap<Address, Entry>>);

impl Table<'_> {
    /// The allocation that holds `address`.
    pub fn find(&self, address: Address) -> Option<Allocation> {
        self.entry(address)?.allocation.upgrade()
    }

    /// The id of that allocation.
    pub fn id_at(&self, address: Address) -> Option<u64> {
        Some(self.entry(address)?.id)
    }

    fn entry(&self, address: Address) -> Option<&Entry> {
        let (start, entry) = self.0.range(..=address).next_back()?;
        (address.0 - start.0 < entry.bytes).then_some(entry)
    }
}
