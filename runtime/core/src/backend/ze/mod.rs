//! GPUs behind the Level Zero loader, whose drivers take the SPIR-V as it is.

mod error;
mod events;
mod image;
mod memory;
mod program;
mod properties;
mod stream;
mod versions;

use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use level_zero_sys::*;
use zerun_types::{Address, AllocationRequest, MemoryKind};
use zerun_ze::{DeviceReport, Handle, Session, call, enumerate, tagged};

use super::{
    Backend, Discovered, ImageShape, Memory, Opaque, Program, Properties, Stream, Tracking,
    Transfer, Work,
};
use crate::compile::ProgramSource;
use crate::error::Result;
use stream::ListStream;

struct Gpu {
    properties: Properties,
    session: Arc<Session>,
    /// For work outside any queue.
    service: OnceLock<Result<ListStream>>,
}

pub(crate) fn discover() -> Discovered<Vec<Box<dyn Backend>>> {
    const NO_GPU: &str = "no Level Zero driver offers a GPU; for an Intel GPU, install \
                          intel-opencl-icd (Debian 12), or libze-intel-gpu1 and libigc2 (Debian sid)";
    zerun_ze::loader().map_err(|cause| {
        format!("{cause}; install libze1 (Debian, Ubuntu) or oneapi-level-zero (Fedora)")
    })?;
    // SAFETY: `zeInit` takes no pointers, and the other call gets room for what it counts.
    let drivers = unsafe {
        call!(zeInit(ZE_INIT_FLAG_GPU_ONLY)).map_err(|_| NO_GPU)?;
        enumerate(null_mut(), |count, items| call!(zeDriverGet(count, items)))
    };
    zerun_ze::watch_for_exit();
    let mut found: Vec<Box<dyn Backend>> = Vec::new();
    let mut reason = NO_GPU.to_owned();
    for driver in drivers.map_err(|error| error.to_string())? {
        match gpus_of(driver) {
            Ok(gpus) => found.extend(gpus.into_iter().map(|gpu| Box::new(gpu) as _)),
            Err(error) => reason = error.to_string(),
        }
    }
    if found.is_empty() {
        Err(reason)
    } else {
        Ok(found)
    }
}

fn gpus_of(driver: ze_driver_handle_t) -> Result<Vec<Gpu>> {
    let mut gpus = Vec::new();
    // SAFETY: the driver is the loader's, and the descriptor and the results are live.
    unsafe {
        for device in enumerate(null_mut(), |n, items| call!(zeDeviceGet(driver, n, items)))? {
            let report = DeviceReport::of(device)?;
            if report.general.type_ != ZE_DEVICE_TYPE_GPU {
                continue;
            }
            let options = tagged!(ze_context_desc_t, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
            let context = Handle::create(Loader::zeContextDestroy, |context| {
                call!(zeContextCreate(driver, &options, context))
            })?;
            let session = Session::new(context, device, report);
            gpus.push(Gpu {
                properties: properties::describe(driver, &session)?,
                session,
                service: OnceLock::new(),
            });
        }
    }
    Ok(gpus)
}

impl Gpu {
    fn service(&self) -> Result<&ListStream> {
        let service = self.service.get_or_init(|| ListStream::new(&self.session));
        service.as_ref().map_err(Clone::clone)
    }
}

impl Backend for Gpu {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn free_bytes(&self) -> Option<u64> {
        None
    }

    fn allocate(&self, request: &AllocationRequest) -> Result<Memory> {
        let memory = memory::allocate(&self.session, request)?;
        let (start, bytes) = (memory.address, request.bytes);
        match request.kind {
            _ if !request.zeroed => {}
            // SAFETY: the memory is new, and the host's.
            MemoryKind::Host => unsafe { (start.0 as *mut u8).write_bytes(0, bytes as usize) },
            // SAFETY: the memory is new.
            _ => unsafe { self.service()?.zero(start, bytes) }?,
        }
        Ok(memory)
    }

    fn locate(&self, address: Address) -> Option<MemoryKind> {
        memory::locate(&self.session, address)
    }

    unsafe fn transfer(&self, transfer: &Transfer) -> Result<()> {
        let service = self.service()?;
        // SAFETY: the caller vouches for the regions, and the copy ends before this returns.
        let started = unsafe { service.start(&Work::Transfer(*transfer), Tracking::End) };
        service.drain(true).and(started).map(drop)
    }

    /// Intel's driver gives all lists of one ordinal and index the same hardware queue.
    fn transfers_wait_for_streams(&self) -> bool {
        true
    }

    fn create_image(&self, shape: &ImageShape) -> Result<Option<Opaque>> {
        Ok(Some(Box::new(image::NativeImage::new(
            &self.session,
            shape,
        )?)))
    }

    fn load(&self, source: ProgramSource) -> Result<Box<dyn Program>> {
        Ok(Box::new(program::NativeProgram::new(
            &self.session,
            source,
        )?))
    }

    fn create_stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(ListStream::new(&self.session)?))
    }
}
