//! GPUs behind the Level Zero loader, whose drivers take the SPIR-V as it is.

mod api;
mod events;
mod foreign;
mod image;
mod memory;
mod module;
mod program;
mod properties;
mod stream;

use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use level_zero_sys::*;
use zerun_builtins::Address;

use super::{
    Backend, Discovered, Interest, Memory, Opaque, Program, Source, Stream, Transfer, Work,
};
use crate::{AllocationRequest, ImageShape, MemoryKind, Properties, Result, exit};
use api::{Handle, call, enumerate, tagged};
use properties::Description;
use stream::ListStream;

pub use foreign::{ForeignDevice, PlanResources};

/// A device in a context. Whatever is made in the context holds this, and so is destroyed first.
struct Session {
    description: Description,
    device: Handle<_ze_device_handle_t>,
    context: Handle<_ze_context_handle_t>,
}

struct Gpu {
    session: Arc<Session>,
    /// For work outside any queue.
    service: OnceLock<Result<ListStream>>,
}

pub(super) fn discover() -> Discovered<Vec<Box<dyn Backend>>> {
    const NO_GPU: &str = "no Level Zero driver offers a GPU; for an Intel GPU, install \
                          libze-intel-gpu1 (Debian, Ubuntu) or intel-level-zero (Fedora)";
    api::loader().map_err(|cause| {
        format!("{cause}; install libze1 (Debian, Ubuntu) or oneapi-level-zero (Fedora)")
    })?;
    // SAFETY: `zeInit` takes no pointers, and the other call gets room for what it counts.
    let drivers = unsafe {
        call!(zeInit(ZE_INIT_FLAG_GPU_ONLY)).map_err(|_| NO_GPU)?;
        enumerate(null_mut(), |count, items| call!(zeDriverGet(count, items)))
    };
    exit::watch();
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
            let mut description = Description::of(device)?;
            if !description.is_gpu {
                continue;
            }
            description.note_extensions(driver)?;
            let options = tagged!(ze_context_desc_t, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
            let context = Handle::create(Loader::zeContextDestroy, |context| {
                call!(zeContextCreate(driver, &options, context))
            })?;
            gpus.push(Gpu::new(description, device, context));
        }
    }
    Ok(gpus)
}

impl Gpu {
    fn new(
        description: Description,
        device: ze_device_handle_t,
        context: Handle<_ze_context_handle_t>,
    ) -> Self {
        let device = Handle::borrowed(device);
        Self {
            session: Arc::new(Session {
                description,
                device,
                context,
            }),
            service: OnceLock::new(),
        }
    }

    fn service(&self) -> Result<&ListStream> {
        let service = self.service.get_or_init(|| ListStream::new(&self.session));
        service.as_ref().map_err(Clone::clone)
    }
}

impl Session {
    fn context(&self) -> ze_context_handle_t {
        self.context.raw()
    }

    fn device(&self) -> ze_device_handle_t {
        self.device.raw()
    }
}

impl Backend for Gpu {
    fn properties(&self) -> &Properties {
        &self.session.description.properties
    }

    fn free_bytes(&self) -> Option<u64> {
        None
    }

    fn allocate(&self, request: &AllocationRequest) -> Result<Memory> {
        let memory = memory::allocate(&self.session, request)?;
        if request.zeroed {
            // SAFETY: the memory is new.
            unsafe { self.service()?.zero(memory.address, request.bytes) }?;
        }
        Ok(memory)
    }

    fn locate(&self, address: Address) -> Option<MemoryKind> {
        memory::locate(&self.session, address)
    }

    unsafe fn transfer(&self, transfer: &Transfer) -> Result<()> {
        let service = self.service()?;
        // SAFETY: the caller vouches for the regions, and the copy ends before this returns.
        let started = unsafe { service.start(&Work::Transfer(*transfer), Interest::End) };
        service.drain(true).and(started).map(drop)
    }

    fn create_image(&self, shape: &ImageShape) -> Result<Option<Opaque>> {
        Ok(Some(Box::new(image::NativeImage::new(
            &self.session,
            shape,
        )?)))
    }

    fn load(&self, source: Source) -> Result<Box<dyn Program>> {
        Ok(Box::new(program::NativeProgram::new(
            &self.session,
            source,
        )?))
    }

    fn create_stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(ListStream::new(&self.session)?))
    }
}
