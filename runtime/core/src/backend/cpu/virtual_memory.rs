//! Virtual memory on the host's pages. Physical memory is an anonymous file.

use std::os::fd::AsFd;

use zerun_spirv::checking::GRANULE_BYTES;
use zerun_types::{Address, MemoryKind, Span};

use super::{CLAIMS, Cpu};
use crate::backend::{PhysicalMemory, SharedMemory, VirtualMemory};
use crate::error::{Error, Result, invalid};
use crate::process::{Backing, Pages, anonymous_file, page_bytes};

fn pages(Span { start, bytes }: Span) -> Pages {
    Pages {
        start: start.0,
        bytes,
    }
}

fn exhausted(bytes: u64) -> Error {
    let kind = MemoryKind::Host;
    Error::OutOfMemory { bytes, kind }
}

impl VirtualMemory for Cpu {
    fn page_bytes(&self) -> Result<u64> {
        Ok(self.0.checker.map_or_else(page_bytes, |_| GRANULE_BYTES))
    }

    fn reserve(&self, hint: Option<Address>, bytes: u64) -> Result<Address> {
        let start = match self.0.checker {
            Some(checker) => checker.heap.reserve_addresses(bytes),
            None => Pages::reserve(hint.map(|hint| hint.0), bytes)
                .ok()
                .map(|pages| pages.start),
        };
        start.map(Address).ok_or_else(|| exhausted(bytes))
    }

    unsafe fn release(&self, addresses: Span) -> Result<()> {
        match self.0.checker {
            Some(checker) => checker.heap.release_addresses(pages(addresses)),
            // SAFETY: the caller gives the reservation up.
            None => unsafe { pages(addresses).release() },
        }
        Ok(())
    }

    fn create(&self, kind: MemoryKind, bytes: u64) -> Result<PhysicalMemory> {
        let file = anonymous_file(bytes).map_err(Error::system("creating physical memory"))?;
        Ok(PhysicalMemory {
            kind,
            bytes,
            shared: Some(SharedMemory { file, offset: 0 }),
            pages: Box::new(CLAIMS.claim(bytes, u64::MAX)),
        })
    }

    unsafe fn map(&self, addresses: Span, memory: &PhysicalMemory, offset: u64) -> Result<()> {
        let shared = memory.shared.as_ref();
        let file = &shared
            .ok_or_else(|| invalid!("the physical memory is a GPU's"))?
            .file;
        // SAFETY: the caller has reserved the pages.
        unsafe { self.put_behind(addresses, Backing::File(file.as_fd(), offset), memory.kind) }
    }

    unsafe fn unmap(&self, addresses: Span) -> Result<()> {
        // SAFETY: the caller is done with the pages.
        unsafe { self.put_behind(addresses, Backing::Nothing, MemoryKind::Host) }
    }
}

impl Cpu {
    unsafe fn put_behind(
        &self,
        addresses: Span,
        backing: Backing<'_>,
        kind: MemoryKind,
    ) -> Result<()> {
        // SAFETY: the pages are the caller's, and nothing needs their contents.
        let outcome = unsafe {
            match self.0.checker {
                Some(checker) => checker.heap.put_behind(pages(addresses), backing, kind),
                None => pages(addresses).replace(backing),
            }
        };
        outcome.map_err(|_| exhausted(addresses.bytes))
    }
}
