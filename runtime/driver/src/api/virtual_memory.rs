//! Reserved addresses, and physical memory mapped to them, for devices that use the host's pages.
//!
//! Access attributes are kept but not enforced.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsFd;

use level_zero_sys::*;
use rustix::fs::{MemfdFlags, memfd_create};
use zerun_core::{Address, Backing, MemoryKind, Pages, page_bytes};

use super::memory::check_not_external;
use super::{Context, Device, answer};
use crate::abi::{Destroyed, Shared};
use crate::error::{Error, Result, check_enumeration, ensure, refusal};
use crate::faults;

/// An anonymous file, which its mappings keep alive.
pub(crate) struct PhysicalMemory {
    file: File,
    bytes: usize,
}

/// The addresses that a context has reserved, in runs of equal access, by their first address.
#[derive(Default)]
pub(crate) struct Reservations(BTreeMap<u64, Run>);

#[derive(Clone, Copy)]
struct Run {
    end: u64,
    access: ze_memory_access_attribute_t,
}

impl Reservations {
    /// The access at the start of `pages`, and how far it goes. All of them must be reserved.
    fn first_run(&self, pages: &Range<u64>) -> Result<Run> {
        let holding = |address| {
            let before = self.0.range(..=address).next_back().map(|(_, run)| *run);
            let missing = || {
                refusal!(
                    ZE_RESULT_ERROR_INVALID_ARGUMENT,
                    "{address:#x} is not reserved"
                )
            };
            before.filter(|run| address < run.end).ok_or_else(missing)
        };
        let mut first = holding(pages.start)?;
        let mut next = first.end;
        while next < pages.end {
            let run = holding(next)?;
            if first.end == next && first.access == run.access {
                first.end = run.end;
            }
            next = run.end;
        }
        Ok(first)
    }

    fn remove(&mut self, pages: &Range<u64>) {
        for cut in [pages.start, pages.end] {
            if let Some((_, run)) = self
                .0
                .range_mut(..cut)
                .next_back()
                .filter(|(_, run)| cut < run.end)
            {
                let upper = *run;
                run.end = cut;
                self.0.insert(cut, upper);
            }
        }
        self.0.extract_if(pages.clone(), |_, _| true).for_each(drop);
    }

    fn set(&mut self, pages: &Range<u64>, access: ze_memory_access_attribute_t) {
        self.remove(pages);
        self.0.insert(
            pages.start,
            Run {
                end: pages.end,
                access,
            },
        );
    }
}

impl Drop for Reservations {
    fn drop(&mut self) {
        for (&start, run) in &self.0 {
            release(&(start..run.end));
        }
    }
}

fn pages_of(addresses: &Range<u64>) -> Pages {
    Pages {
        start: addresses.start,
        bytes: addresses.end - addresses.start,
    }
}

fn release(pages: &Range<u64>) {
    // SAFETY: the pages are a reservation that the program has given up.
    unsafe { pages_of(pages).release() };
}

fn whole_pages(Address(start): Address, size: usize) -> Result<Range<u64>> {
    let (size, page) = (size as u64, page_bytes());
    ensure!(
        size > 0 && size.is_multiple_of(page) && start.checked_add(size).is_some(),
        ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
        "the size is {size}, but must be a positive multiple of {page}"
    );
    ensure!(
        start.is_multiple_of(page),
        ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT,
        "{start:#x} is not a multiple of {page}"
    );
    Ok(start..start + size)
}

fn exhausted(cause: io::Error) -> Error {
    refusal!(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "{cause}")
}

fn check_uses_host_pages(device: &Device) -> Result<()> {
    ensure!(
        device.properties().shares_address_space,
        ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
        "{} has no virtual memory",
        device.core.id()
    );
    Ok(())
}

pub(crate) fn page_size(_: &Context, device: &Device, _: usize, page: &mut usize) -> Result<()> {
    check_uses_host_pages(device)?;
    answer(page, page_bytes() as usize)
}

pub(crate) fn reserve(
    context: &Context,
    hint: Option<Address>,
    size: usize,
    start: &mut *mut c_void,
) -> Result<()> {
    whole_pages(Address(0), size)?;
    let reserved = Pages::reserve(hint.map(|hint| hint.0), size as u64).map_err(exhausted)?;
    *start = reserved.start as *mut c_void;
    let pages = whole_pages(Address(*start as u64), size)?;
    context
        .reservations
        .lock()
        .set(&pages, ZE_MEMORY_ACCESS_ATTRIBUTE_NONE);
    Ok(())
}

pub(crate) fn free(context: &Context, start: Address, size: usize) -> Result<()> {
    let (pages, mut reservations) = (whole_pages(start, size)?, context.reservations.lock());
    reservations.first_run(&pages)?;
    reservations.remove(&pages);
    release(&pages);
    Ok(())
}

pub(crate) fn create_physical(
    context: &Context,
    device: Option<&Device>,
    desc: &mut ze_physical_mem_desc_t,
    handle: &mut ze_physical_mem_handle_t,
) -> Result<()> {
    check_enumeration("desc->flags", desc.flags, 0x3)?;
    check_not_external(desc)?;
    let (device, bytes) = (device.unwrap_or(&context.devices[0]), desc.size);
    check_uses_host_pages(device)?;
    let wanted = whole_pages(Address(0), bytes)?.end;
    let kind = match desc.flags {
        ZE_PHYSICAL_MEM_FLAG_ALLOCATE_ON_HOST => MemoryKind::Host,
        _ => MemoryKind::Device,
    };
    faults::on_allocation(kind)?;
    if wanted > device.properties().memory.max_allocation_bytes {
        return Err(zerun_core::Error::OutOfMemory {
            bytes: wanted,
            kind,
        }
        .into());
    }
    let file = memfd_create(c"zerun", MemfdFlags::CLOEXEC);
    let file = File::from(file.map_err(|error| exhausted(error.into()))?);
    file.set_len(wanted).map_err(exhausted)?;
    answer(
        handle,
        Shared::new(PhysicalMemory { file, bytes }).into_handle(),
    )
}

pub(crate) fn destroy_physical(_: &Context, _: Destroyed<PhysicalMemory>) -> Result<()> {
    Ok(())
}

/// Notes the new access of reserved pages, and puts `backing` behind them if there is one.
fn update(
    context: &Context,
    pages: Range<u64>,
    access: ze_memory_access_attribute_t,
    backing: Option<Backing<'_>>,
) -> Result<()> {
    check_enumeration("access", access, ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY)?;
    let mut reservations = context.reservations.lock();
    reservations.first_run(&pages)?;
    if let Some(backing) = backing {
        // SAFETY: the pages are reserved, and the program asks for this.
        unsafe { pages_of(&pages).replace(backing) }.map_err(exhausted)?;
    }
    reservations.set(&pages, access);
    Ok(())
}

pub(crate) fn map(
    context: &Context,
    start: Address,
    size: usize,
    physical: &PhysicalMemory,
    offset: usize,
    access: u32,
) -> Result<()> {
    let end = whole_pages(Address(offset as u64), size)?.end;
    ensure!(
        end <= physical.bytes as u64,
        ZE_RESULT_ERROR_INVALID_SIZE,
        "the mapping ends at {end}, but the physical memory holds {} bytes",
        physical.bytes
    );
    let backing = Backing::File(physical.file.as_fd(), offset as u64);
    update(context, whole_pages(start, size)?, access, Some(backing))
}

pub(crate) fn unmap(context: &Context, start: Address, size: usize) -> Result<()> {
    let (pages, access) = (whole_pages(start, size)?, ZE_MEMORY_ACCESS_ATTRIBUTE_NONE);
    update(context, pages, access, Some(Backing::Nothing))
}

pub(crate) fn set_access(
    context: &Context,
    start: Address,
    size: usize,
    access: u32,
) -> Result<()> {
    update(context, whole_pages(start, size)?, access, None)
}

pub(crate) fn access(
    context: &Context,
    start: Address,
    size: usize,
    access: &mut u32,
    same_for: &mut usize,
) -> Result<()> {
    let pages = whole_pages(start, size)?;
    let run = context.reservations.lock().first_run(&pages)?;
    (*access, *same_for) = (run.access, (run.end.min(pages.end) - pages.start) as usize);
    Ok(())
}
