//! What the heap keeps beside its bytes: their mirror, and a [`Cell`] for each word.
//!
//! Both are mapped whole and for good, and take memory only where they are touched.

use std::io;

use zerun_spirv::checking::{MIRROR_BYTES, REGION_BYTES};

use super::heap::Heap;
use super::record::{Cell, WORD_BYTES};
use crate::process::Pages;

const CELL_RATIO: u64 = size_of::<Cell>() as u64 / WORD_BYTES;
/// How many bytes of shadow each byte can take.
pub(crate) const SHADOW_RATIO: u64 = CELL_RATIO + 1;
/// From the heap's start.
const CELLS: u64 = 2 * MIRROR_BYTES;
pub(super) const END: u64 = CELLS + CELL_RATIO * 2 * REGION_BYTES;
/// The shadow of a smaller allocation would be mostly waste on huge pages.
const HUGE_FROM_BYTES: u64 = 1 << 20;

/// # Safety
/// `start` is that of a new heap's reservation.
pub(super) unsafe fn open(start: u64) -> io::Result<()> {
    let pages = Pages {
        start: start + MIRROR_BYTES,
        bytes: END - MIRROR_BYTES,
    };
    // SAFETY: the caller's promise.
    unsafe { pages.open() }.map(|()| pages.avoid_huge())
}

impl Heap {
    /// `address` lies in the heap.
    pub(super) fn cell(&self, address: u64) -> &'static Cell {
        debug_assert!(self.contains(address));
        // SAFETY: each word of the heap has a cell, which is mapped for good and holds only atomics.
        unsafe {
            &*((self.start + CELLS) as *const Cell)
                .add(((address - self.start) / WORD_BYTES) as usize)
        }
    }

    /// `address` lies in the heap.
    pub(super) fn mirror(&self, address: u64) -> *mut u8 {
        (self.backing(address) + MIRROR_BYTES) as *mut u8
    }

    /// The next sub-groups most likely go on from these bytes. The calls between its accesses keep a
    /// processor from finding that out.
    #[inline]
    pub(super) fn prefetch_behind(&self, address: u64, bytes: u64) {
        #[cfg(target_arch = "x86_64")]
        for ahead in (0..bytes)
            .step_by(64)
            .map(|offset| address + offset + 2 * bytes)
            .filter(|&ahead| self.contains(ahead))
        {
            use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            let cells =
                (0..CELL_RATIO).map(|line| std::ptr::from_ref(self.cell(ahead)) as u64 + 64 * line);
            for line in cells.chain([self.backing(ahead), self.mirror(ahead) as u64]) {
                // SAFETY: a prefetch may name any address.
                unsafe { _mm_prefetch(line as *const i8, _MM_HINT_T1) };
            }
        }
    }

    fn shadows(&self, Pages { start, bytes }: Pages) -> [Pages; 2] {
        let cells = Pages {
            start: std::ptr::from_ref(self.cell(start)) as u64,
            bytes: bytes * CELL_RATIO,
        };
        [
            Pages {
                start: self.mirror(start) as u64,
                bytes,
            },
            cells,
        ]
    }

    pub(super) fn prepare_shadows(&self, granules: Pages) {
        if granules.bytes >= HUGE_FROM_BYTES {
            self.shadows(granules)
                .into_iter()
                .for_each(Pages::prefer_huge);
        }
    }

    pub(super) fn clear_shadows(&self, granules: Pages) {
        for pages in self.shadows(granules) {
            // SAFETY: they are those of an allocation that is gone.
            unsafe { pages.zero() };
            if granules.bytes >= HUGE_FROM_BYTES {
                pages.avoid_huge();
            }
        }
    }
}
