//! Virtual memory on a GPU.
//!
//! The driver maps and unmaps only the whole of what it has created. Level Zero allows any pages, so
//! each page is created on its own.

use zerun_types::{Address, MemoryKind, Span};

use super::context::{Context, call, check};
use super::{Gpu, api as cu, are_peers};
use crate::backend::{PhysicalMemory, VirtualMemory, recover};
use crate::error::{Error, Result, unsupported};

/// Device memory without an address. Its mappings keep it alive.
pub(super) struct Pages {
    context: &'static Context,
    handle: u64,
    bytes: u64,
}

fn location(id: cu::CUdevice) -> cu::CUmemLocation {
    let type_ = cu::CU_MEM_LOCATION_TYPE_DEVICE;
    cu::CUmemLocation { type_, id }
}

fn device_memory(device: cu::CUdevice) -> cu::CUmemAllocationProp {
    cu::CUmemAllocationProp {
        type_: cu::CU_MEM_ALLOCATION_TYPE_PINNED,
        requestedHandleTypes: 0,
        location: location(device),
        win32HandleMetaData: std::ptr::null_mut(),
        allocFlags: [0; 8],
    }
}

impl Pages {
    /// The context must be current.
    pub fn create(context: &'static Context, bytes: u64) -> Result<Self> {
        let (mut handle, kind) = (0, MemoryKind::Device);
        // SAFETY: the result and the description are live.
        match unsafe {
            cu::cuMemCreate(
                &mut handle,
                bytes as usize,
                &device_memory(context.device),
                0,
            )
        } {
            cu::CUDA_ERROR_OUT_OF_MEMORY => Err(Error::OutOfMemory { bytes, kind }),
            status => check("cuMemCreate", status).map(|()| Self {
                context,
                handle,
                bytes,
            }),
        }
    }

    /// # Safety
    /// The addresses from `start` on are reserved and not mapped.
    pub unsafe fn map(&self, start: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(cuMemMap(start, self.bytes as usize, 0, self.handle, 0)) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        self.context
            .release(|| unsafe { call!(cuMemRelease(self.handle)) });
    }
}

/// Opens mapped memory to the GPU that holds it, and to that one's peers.
pub(super) fn allow_access(owner: cu::CUdevice, start: u64, bytes: u64) -> Result<()> {
    let mut count = 0;
    // SAFETY: the result is live.
    unsafe { call!(cuDeviceGetCount(&mut count)) }?;
    let devices = (0..count).filter(|&device| device == owner || are_peers(device, owner));
    let access = |device| cu::CUmemAccessDesc {
        location: location(device),
        flags: cu::CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
    };
    let all: Vec<_> = devices.map(access).collect();
    // SAFETY: the descriptions are live, and the driver checks the addresses.
    unsafe {
        call!(cuMemSetAccess(
            start,
            bytes as usize,
            all.as_ptr(),
            all.len()
        ))
    }
}

impl VirtualMemory for Gpu {
    fn page_bytes(&self) -> Result<u64> {
        let (mut page, least) = (0, cu::CU_MEM_ALLOC_GRANULARITY_MINIMUM);
        // SAFETY: the result and the description are live.
        unsafe {
            call!(cuMemGetAllocationGranularity(
                &mut page,
                &device_memory(self.0.device),
                least
            ))
        }?;
        Ok(page as u64)
    }

    fn reserve(&self, hint: Option<Address>, bytes: u64) -> Result<Address> {
        let (_entered, page) = (self.context()?.enter()?, self.page_bytes()?);
        let (mut start, hint) = (0, hint.map_or(0, |hint| hint.0 / page * page));
        // SAFETY: the result is live.
        unsafe {
            call!(cuMemAddressReserve(
                &mut start,
                bytes as usize,
                page as usize,
                hint,
                0
            ))
        }?;
        Ok(Address(start))
    }

    unsafe fn release(&self, Span { start, bytes }: Span) -> Result<()> {
        let _entered = self.context()?.enter()?;
        // SAFETY: the caller gives the reservation up.
        unsafe { call!(cuMemAddressFree(start.0, bytes as usize)) }
    }

    fn create(&self, kind: MemoryKind, bytes: u64) -> Result<PhysicalMemory> {
        if kind != MemoryKind::Device {
            return Err(unsupported!(
                "physical memory for an NVIDIA GPU must lie on the GPU"
            ));
        }
        let (context, page) = (self.context()?, self.page_bytes()?);
        let _entered = context.enter()?;
        let pages = (0..bytes / page).map(|_| Pages::create(context, page));
        let pages = pages
            .collect::<Result<Vec<_>>>()
            .map_err(|error| match error {
                Error::OutOfMemory { .. } => Error::OutOfMemory { bytes, kind },
                other => other,
            })?;
        Ok(PhysicalMemory {
            kind,
            bytes,
            shared: None,
            pages: Box::new(pages),
        })
    }

    unsafe fn map(
        &self,
        Span { start, bytes }: Span,
        memory: &PhysicalMemory,
        offset: u64,
    ) -> Result<()> {
        let (_entered, page) = (self.context()?.enter()?, self.page_bytes()?);
        let all: &Vec<Pages> = recover(&memory.pages)?;
        let wanted = &all[(offset / page) as usize..][..(bytes / page) as usize];
        let mut mapped = Span { start, bytes: 0 };
        // SAFETY: the caller has reserved the addresses, and nothing knows of those mapped here.
        unsafe {
            let each = wanted.iter().try_for_each(|pages| {
                pages
                    .map(start.0 + mapped.bytes)
                    .map(|()| mapped.bytes += page)
            });
            let outcome = each.and_then(|()| allow_access(all[0].context.device, start.0, bytes));
            outcome.inspect_err(|_| _ = self.unmap(mapped))
        }
    }

    unsafe fn unmap(&self, Span { start, bytes }: Span) -> Result<()> {
        let (_entered, page) = (self.context()?.enter()?, self.page_bytes()? as usize);
        let mut pages = (start.0..start.0 + bytes).step_by(page);
        // SAFETY: the caller is done with the pages.
        pages.try_for_each(|start| unsafe { call!(cuMemUnmap(start, page)) })
    }
}
