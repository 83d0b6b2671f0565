//! The heap that checked kernels may use, laid out as `zerun_spirv::checking` says.
//!
//! Allocations lie far apart, and an address is used again only after all others have been, so an
//! overrun or a stale pointer does not land in another allocation.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fmt, io};

use parking_lot::Mutex;
use zerun_spirv::checking::{ENTRY_BYTES, GRANULE_BYTES, GRANULES, REGION_BYTES, SPARE_BYTES};
use zerun_types::{Address, AllocationRequest, Edge, MemoryKind};

use super::shadow;
use crate::process::{Backing, Pages, fork};

/// Unused at both ends of a region, so that a pointer far outside its allocation is still in it.
const MARGIN_BYTES: u64 = 1 << 36;

/// The word of a table's entry that kernels do not read.
const UNWATCHED: usize = 3;

pub(crate) struct Heap {
    pub(super) start: u64,
    pub(super) table: u64,
    pub(super) spare: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By the start of their padded range.
    blocks: BTreeMap<u64, GuardedBlock>,
    /// How far each of the first two regions is used.
    used: [u64; 2],
    numbered: u64,
}

/// An allocation, or what is remembered of one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GuardedBlock {
    pub start: u64,
    pub bytes: u64,
    pub kind: MemoryKind,
    pub is_freed: bool,
    /// Whether the program has asked for it to be freed once its work has ended.
    is_free_deferred: bool,
    is_mapped: bool,
    /// Counts the program's own allocations from 1.
    pub number: Option<u64>,
    pub is_resident: bool,
}

impl GuardedBlock {
    /// The granules that hold its bytes.
    fn granules(&self) -> std::ops::Range<u64> {
        self.start / GRANULE_BYTES * GRANULE_BYTES
            ..(self.start + self.bytes).next_multiple_of(GRANULE_BYTES)
    }

    fn pages(&self) -> Pages {
        let granules = self.granules();
        Pages {
            start: granules.start,
            bytes: granules.end - granules.start,
        }
    }

    /// Its granules and one more on each side. An address in there is reported as near it.
    fn padded(&self) -> std::ops::Range<u64> {
        self.granules().start - GRANULE_BYTES..self.granules().end + GRANULE_BYTES
    }
}

impl fmt::Display for GuardedBlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            start, bytes, kind, ..
        } = self;
        if let Some(number) = self.number {
            write!(f, "#{number}, ")?;
        }
        write!(f, "{bytes} bytes of {kind} memory at {start:#x}")
    }
}

impl Heap {
    /// Reserves the heap's addresses for good.
    pub(super) fn reserve() -> io::Result<Self> {
        let regions = Pages::reserve(None, shadow::END + GRANULE_BYTES)?;
        let start = regions.start.next_multiple_of(GRANULE_BYTES);
        let table = Pages::reserve(None, ENTRY_BYTES * (GRANULES + 1))?;
        let spare = Pages::reserve(None, 2 * SPARE_BYTES)?;
        // SAFETY: the pages are new.
        unsafe { table.open().and(spare.open()).and(shadow::open(start)) }?;
        Ok(Self {
            start,
            table: table.start,
            spare: spare.start,
            state: Mutex::default(),
        })
    }

    pub fn contains(&self, address: u64) -> bool {
        address.wrapping_sub(self.start) < 2 * REGION_BYTES
    }

    /// `address` lies in the heap.
    pub(super) fn is_device(&self, address: u64) -> bool {
        self.backing(address) != address
    }

    /// Where the byte at an address of the heap really lies.
    pub fn backing(&self, address: u64) -> u64 {
        address + ((address - self.start) & REGION_BYTES)
    }

    /// None if there is no room.
    pub(super) fn allocate(
        &'static self,
        request: &AllocationRequest,
        is_watched: bool,
    ) -> Option<HeapMemory> {
        let mut state = self.state.lock();
        let block = self.place(&mut state, request)?;
        self.remap(&block, Backing::Zeros).ok()?.prefer_huge();
        self.prepare_shadows(block.pages());
        // Nobody sees what the host writes, so only device memory can be known to be undefined.
        let is_tracked = request.kind == MemoryKind::Device && !request.zeroed;
        self.publish(
            &block,
            [
                block.start,
                block.bytes,
                u64::from(is_tracked).wrapping_neg(),
            ],
        );
        if !is_watched {
            self.set_watched(&block, false);
        }
        state.blocks.insert(block.padded().start, block);
        let start = Address(block.start);
        Some(HeapMemory { heap: self, start })
    }

    /// Whether these bytes lie in one allocation that is not freed, or in mapped virtual memory.
    pub(super) fn holds(&self, address: u64, bytes: u64) -> bool {
        let [start, length, _] = self.entry_at(address);
        let offset = address.wrapping_sub(start);
        offset <= length && bytes <= length - offset
    }

    /// The start of the allocation at or near `address`.
    pub(super) fn start_near(&self, address: u64) -> u64 {
        self.entry_at(address)[0]
    }

    /// Whether the mirror says which bits there are defined. If not, all count as defined.
    pub(super) fn is_tracked(&self, address: u64) -> bool {
        self.entry_at(address)[2] != 0
    }

    /// Whether races are looked for there.
    #[inline]
    pub(super) fn is_watched(&self, address: u64) -> bool {
        self.entry_words(address)[UNWATCHED].load(Ordering::Relaxed) == 0
    }

    fn set_watched(&self, block: &GuardedBlock, is_watched: bool) {
        for address in block.granules().step_by(GRANULE_BYTES as usize) {
            self.entry_words(address)[UNWATCHED].store((!is_watched).into(), Ordering::Relaxed);
        }
    }

    /// Other processes can write to the allocation from now on.
    pub fn stop_tracking(&self, start: Address) {
        self.update(start.0, |block| {
            self.publish(block, [block.start, block.bytes, 0])
        });
    }

    pub(super) fn set_resident(&self, address: Address, is_resident: bool) {
        self.update(address.0, |block| block.is_resident = is_resident);
    }

    /// Addresses for virtual memory. None if there is no room.
    pub fn reserve_addresses(&self, bytes: u64) -> Option<u64> {
        let mut state = self.state.lock();
        let block = self.place(
            &mut state,
            &AllocationRequest::new(MemoryKind::Device, bytes),
        )?;
        state.blocks.insert(block.padded().start, block);
        Some(block.start)
    }

    /// A part of a reservation is not used again.
    pub fn release_addresses(&self, pages: Pages) {
        self.update(pages.start, |block| {
            if block.bytes == pages.bytes {
                (block.is_freed, block.is_mapped) = (true, false);
            }
        });
    }

    /// Maps or unmaps virtual memory. For a kernel, neighbouring mapped pages are one allocation.
    ///
    /// # Safety
    /// The pages are reserved, and nothing needs their contents.
    pub unsafe fn put_behind(
        &self,
        pages: Pages,
        backing: Backing<'_>,
        kind: MemoryKind,
    ) -> io::Result<()> {
        let _state = self.state.lock();
        // SAFETY: the caller's promise, which covers the pages that hold their bytes.
        unsafe {
            Pages {
                start: self.backing(pages.start),
                ..pages
            }
            .replace(backing)?;
            if kind != MemoryKind::Device {
                pages.replace(backing)?;
            }
        }
        let end = pages.start + pages.bytes;
        let run_at = |address| Some(self.entry_at(address)).filter(|_| self.holds(address, 1));
        let first = run_at(pages.start - 1).map_or(pages.start, |[start, ..]| start);
        let last = run_at(end).map_or(end, |[start, bytes, _]| start + bytes);
        let publish_run = |start, end| self.write_entries(start..end, [start, end - start, 0]);
        if matches!(backing, Backing::Nothing) {
            publish_run(first, pages.start);
            self.write_entries(pages.start..end, [0; 3]);
            self.clear_shadows(pages);
            publish_run(end, last);
        } else {
            publish_run(first, last);
        }
        Ok(())
    }

    /// The next free place, starting the region over at most once.
    fn place(&self, state: &mut State, request: &AllocationRequest) -> Option<GuardedBlock> {
        let region = usize::from(request.kind == MemoryKind::Device);
        let first = self.start + region as u64 * REGION_BYTES;
        let gap = request
            .bytes
            .saturating_mul(4)
            .clamp(4 * GRANULE_BYTES, 1 << 32);
        let slack = match request.guard {
            Some(Edge::End) => request.bytes.wrapping_neg() % GRANULE_BYTES,
            _ => 0,
        };
        let mut has_wrapped = false;
        loop {
            let earliest = first + state.used[region].max(MARGIN_BYTES) + gap;
            let start =
                earliest.checked_next_multiple_of(request.alignment().max(GRANULE_BYTES))?;
            if start.checked_add(request.bytes)? > first + REGION_BYTES - MARGIN_BYTES {
                if has_wrapped {
                    return None;
                }
                has_wrapped = true;
                state.used[region] = 0;
                continue;
            }
            let block = GuardedBlock {
                start: start + slack,
                bytes: request.bytes,
                kind: request.kind,
                is_freed: false,
                is_free_deferred: false,
                is_mapped: true,
                number: None,
                is_resident: false,
            };
            state.used[region] = block.padded().end - first;
            if self.evict_unmapped(state, &block) {
                return Some(block);
            }
        }
    }

    /// Forgets the unmapped blocks that `block` would lie on. False if a live one is there.
    fn evict_unmapped(&self, state: &mut State, block: &GuardedBlock) -> bool {
        let wanted = block.padded();
        while let Some((&key, &old)) = state.blocks.range(..wanted.end).next_back() {
            if old.padded().end <= wanted.start {
                break;
            } else if old.is_mapped {
                return false;
            }
            self.publish(&old, [0; 3]);
            state.blocks.remove(&key);
        }
        true
    }

    fn remap(&self, block: &GuardedBlock, backing: Backing<'_>) -> io::Result<Pages> {
        let pages = Pages {
            start: self.backing(block.pages().start),
            ..block.pages()
        };
        // SAFETY: the pages lie in the heap's reservation, in a block that nothing is using.
        unsafe { pages.replace(backing) }.map(|()| pages)
    }

    /// Writes the table's entries for a block's padded range.
    fn publish(&self, block: &GuardedBlock, entry: [u64; 3]) {
        self.write_entries(block.padded(), entry);
    }

    fn write_entries(&self, addresses: std::ops::Range<u64>, entry: [u64; 3]) {
        for address in addresses.step_by(GRANULE_BYTES as usize) {
            for (word, value) in self.entry_words(address).iter().zip(entry) {
                word.store(value, Ordering::Relaxed);
            }
        }
    }

    /// That of the allocation at or near `address`.
    fn entry_at(&self, address: u64) -> [u64; 3] {
        std::array::from_fn(|word| self.entry_words(address)[word].load(Ordering::Relaxed))
    }

    fn entry_words(&self, address: u64) -> &[AtomicU64; 4] {
        let granule = (address.wrapping_sub(self.start) / GRANULE_BYTES).min(GRANULES);
        // SAFETY: the table is mapped for good, and has an entry for every granule and one more.
        unsafe { &*((self.table + ENTRY_BYTES * granule) as *const [AtomicU64; 4]) }
    }

    pub fn block_near(&self, address: u64) -> Option<GuardedBlock> {
        self.update(address, |block| *block)
    }

    fn update<T>(&self, address: u64, change: impl FnOnce(&mut GuardedBlock) -> T) -> Option<T> {
        let mut state = self.state.lock();
        let (_, block) = state.blocks.range_mut(..=address).next_back()?;
        block.padded().contains(&address).then(|| change(block))
    }

    pub(super) fn number(&self, start: Address) {
        let mut state = self.state.lock();
        state.numbered += 1;
        let number = Some(state.numbered);
        drop(state);
        self.update(start.0, |block| block.number = number);
    }

    /// From now on the memory has no size for kernels, and faults for the host.
    pub(super) fn note_freed(&self, start: Address) {
        self.update(start.0, |block| {
            block.is_freed = true;
            self.publish(block, [block.start, 0, 0]);
            self.set_watched(block, true);
            self.clear_shadows(block.pages());
            _ = self.remap(block, Backing::Nothing);
        });
    }

    /// The program has asked for this to be freed later, so it is no leak.
    pub fn note_deferred_free(&self, start: Address) {
        self.update(start.0, |block| block.is_free_deferred = true);
    }

    pub(super) fn leaks(&self) -> Vec<GuardedBlock> {
        let blocks = self.state.lock().blocks.clone().into_values();
        let mut leaks: Vec<_> = blocks
            .filter(|b| b.number.is_some() && !b.is_freed && !b.is_free_deferred)
            .collect();
        leaks.sort_by_key(|block| block.number);
        leaks
    }
}

/// An allocation in a checker's heap.
pub(crate) struct HeapMemory {
    heap: &'static Heap,
    pub start: Address,
}

impl Drop for HeapMemory {
    /// A numbered block that the program never freed stays, to be listed as a leak.
    fn drop(&mut self) {
        let Self { heap, start } = *self;
        if fork::is_unusable_child() {
            return;
        }
        if heap
            .block_near(start.0)
            .is_some_and(|block| block.number.is_none() || block.is_freed)
        {
            heap.note_freed(start);
            heap.update(start.0, |block| block.is_mapped = false);
        }
    }
}
