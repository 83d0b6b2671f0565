//! The heap that checked kernels may use, laid out as `zerun_spirv::checking` says.
//!
//! Allocations lie far apart, and an address is used again only after all others have been, so an
//! overrun or a stale pointer does not land in another allocation.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use zerun_spirv::checking::{GRANULE_BYTES, GRANULES, REGION_BYTES};
use zerun_types::Address;

use super::{fail, host_access};
use crate::backend::Memory;
use crate::{AllocationRequest, Edge, MemoryKind, Result, fork};

/// Unused at both ends of a region, so that a pointer far outside its allocation is still in it.
const MARGIN_BYTES: u64 = 1 << 36;
const OPEN: libc::c_int = libc::PROT_READ | libc::PROT_WRITE;

static HEAP: OnceLock<Option<Heap>> = OnceLock::new();

pub(crate) struct Heap {
    pub(super) start: u64,
    pub(super) table: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By the start of their territory.
    blocks: BTreeMap<u64, Block>,
    /// How far each of the first two regions is used.
    used: [u64; 2],
    numbered: u64,
}

/// An allocation, or what is remembered of one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Block {
    pub start: u64,
    pub bytes: u64,
    pub kind: MemoryKind,
    pub is_freed: bool,
    /// Whether the program has asked for it to be freed once its work has ended.
    is_free_deferred: bool,
    is_mapped: bool,
    /// Counts the program's own allocations from 1.
    number: Option<u64>,
}

impl Block {
    pub fn holds(&self, address: u64, bytes: u64) -> bool {
        let offset = address.wrapping_sub(self.start);
        !self.is_freed && offset <= self.bytes && bytes <= self.bytes - offset
    }

    /// The granules that hold its bytes.
    fn granules(&self) -> std::ops::Range<u64> {
        self.start / GRANULE_BYTES * GRANULE_BYTES
            ..(self.start + self.bytes).next_multiple_of(GRANULE_BYTES)
    }

    /// The addresses that count as near it: one more granule on each side.
    fn territory(&self) -> std::ops::Range<u64> {
        self.granules().start - GRANULE_BYTES..self.granules().end + GRANULE_BYTES
    }
}

impl fmt::Display for Block {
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
    /// Reserves the heap's addresses, once. None if the system refuses.
    pub fn start() -> Option<&'static Self> {
        let heap = HEAP.get_or_init(|| {
            let start = map(None, 3 * REGION_BYTES + GRANULE_BYTES, libc::PROT_NONE)?;
            let table = map(None, 16 * (GRANULES + 1), OPEN)?;
            host_access::catch_faults();
            Some(Self {
                start: start.next_multiple_of(GRANULE_BYTES),
                table,
                state: Mutex::default(),
            })
        });
        heap.as_ref()
    }

    pub(super) fn started() -> Option<&'static Self> {
        HEAP.get()?.as_ref()
    }

    pub fn contains(&self, address: u64) -> bool {
        address.wrapping_sub(self.start) < 2 * REGION_BYTES
    }

    /// Where the byte at an address of the heap really lies.
    fn backing(&self, address: u64) -> u64 {
        address + ((address - self.start) & REGION_BYTES)
    }

    pub fn allocate(&'static self, request: &AllocationRequest) -> Result<Memory> {
        let mut state = self.state.lock();
        let block = self
            .place(&mut state, request)
            .ok_or_else(|| request.out_of_memory())?;
        self.protect(&block, OPEN)
            .ok_or_else(|| request.out_of_memory())?;
        self.publish(&block, [block.start, block.bytes]);
        state.blocks.insert(block.territory().start, block);
        Ok(Memory::new(
            Address(block.start),
            Owner(self, Address(block.start)),
        ))
    }

    /// The next free place, starting the region over at most once.
    fn place(&self, state: &mut State, request: &AllocationRequest) -> Option<Block> {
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
            let block = Block {
                start: start + slack,
                bytes: request.bytes,
                kind: request.kind,
                is_freed: false,
                is_free_deferred: false,
                is_mapped: true,
                number: None,
            };
            state.used[region] = block.territory().end - first;
            if self.clear_way(state, &block) {
                return Some(block);
            }
        }
    }

    /// Forgets the dead blocks that `block` would lie on. False if a live one is there.
    fn clear_way(&self, state: &mut State, block: &Block) -> bool {
        let wanted = block.territory();
        while let Some((&key, &old)) = state.blocks.range(..wanted.end).next_back() {
            if old.territory().end <= wanted.start {
                break;
            } else if old.is_mapped {
                return false;
            }
            self.publish(&old, [0, 0]);
            state.blocks.remove(&key);
        }
        true
    }

    /// Mapping afresh also gives the old pages back.
    fn protect(&self, block: &Block, access: libc::c_int) -> Option<u64> {
        let granules = block.granules();
        map(
            Some(self.backing(granules.start)),
            granules.end - granules.start,
            access,
        )
    }

    /// Writes the table's entries for a block's territory.
    fn publish(&self, block: &Block, entry: [u64; 2]) {
        for address in block.territory().step_by(GRANULE_BYTES as usize) {
            let place = self.table + 16 * ((address - self.start) / GRANULE_BYTES);
            // SAFETY: the table is mapped for good, and has an entry for every granule.
            let words = unsafe { &*(place as *const [AtomicU64; 2]) };
            words[0].store(entry[0], Ordering::Relaxed);
            words[1].store(entry[1], Ordering::Relaxed);
        }
    }

    pub fn block_near(&self, address: u64) -> Option<Block> {
        self.update(address, |block| *block)
    }

    fn update<T>(&self, address: u64, change: impl FnOnce(&mut Block) -> T) -> Option<T> {
        let mut state = self.state.lock();
        let (_, block) = state.blocks.range_mut(..=address).next_back()?;
        block.territory().contains(&address).then(|| change(block))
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
            self.publish(block, [block.start, 0]);
            self.protect(block, libc::PROT_NONE);
        });
    }

    pub(super) fn note_deferred_free(&self, start: Address) {
        self.update(start.0, |block| block.is_free_deferred = true);
    }

    pub(super) fn leaks(&self) -> Vec<String> {
        let blocks = self.state.lock().blocks.clone().into_values();
        let mut leaks: Vec<_> = blocks
            .filter(|b| b.number.is_some() && !b.is_freed && !b.is_free_deferred)
            .collect();
        leaks.sort_by_key(|block| block.number);
        leaks
            .iter()
            .map(|block| format!("allocation {block},"))
            .collect()
    }

    /// Where a transfer finds `bytes` at `address`, which may be plain host memory.
    pub fn for_transfer(&self, address: u64, bytes: u64) -> u64 {
        if !self.contains(address) {
            return address;
        }
        match self.block_near(address) {
            Some(block) if block.holds(address, bytes) => self.backing(address),
            block => fail(format_args!(
                "a copy of {bytes} bytes at {address:#x} {}",
                match block {
                    Some(block) if block.is_freed =>
                        format!("uses freed memory\n  allocation: {block}"),
                    Some(block) => format!("leaves its allocation\n  allocation: {block}"),
                    None => "is in no allocation".into(),
                }
            )),
        }
    }
}

struct Owner(&'static Heap, Address);

impl Drop for Owner {
    /// A numbered block that the program never freed stays, to be listed as a leak.
    fn drop(&mut self) {
        let Self(heap, start) = *self;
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

/// Maps zeros anywhere, or over a part of the heap.
fn map(place: Option<u64>, bytes: u64, access: libc::c_int) -> Option<u64> {
    let fixed = if place.is_some() { libc::MAP_FIXED } else { 0 };
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | fixed;
    // SAFETY: a fixed place lies in the heap's reservation, in a block that nothing is using.
    unsafe {
        let start = libc::mmap(
            place.unwrap_or(0) as _,
            bytes as usize,
            access,
            flags,
            -1,
            0,
        );
        if start != libc::MAP_FAILED && place.is_some() && access == OPEN {
            libc::madvise(start, bytes as usize, libc::MADV_HUGEPAGE);
        }
        (start != libc::MAP_FAILED).then_some(start as u64)
    }
}
