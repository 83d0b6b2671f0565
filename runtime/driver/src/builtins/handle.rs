//! `zerun_builtins_handle_t`, and one append through it.

use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use level_zero_sys::*;
use parking_lot::Mutex;
use zerun_builtins::{Address, DeviceTraits, Plan, Span, View};
use zerun_core::{ForeignDevice, Image, ImageShape, PlanResources};

use super::descriptor::{Pitched, non_null};
use crate::error::{Result, ensure, guard, last_error, refusal};

pub(super) struct Builtins {
    /// The caller's lists may run these for as long as the caller likes.
    appended: Mutex<Vec<PlanResources>>,
    device: ForeignDevice,
    traits: DeviceTraits,
    context: ze_context_handle_t,
    loader: Loader,
}

pub(super) fn check_handle<T>(handle: *const T, name: &str) -> Result<()> {
    ensure!(
        !handle.is_null(),
        ZE_RESULT_ERROR_INVALID_NULL_HANDLE,
        "{name} is null"
    );
    Ok(())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zerunBuiltinsCreate(
    context: ze_context_handle_t,
    device: ze_device_handle_t,
    created: *mut *mut Builtins,
) -> ze_result_t {
    guard("zerunBuiltinsCreate", || {
        check_handle(context, "hContext")?;
        check_handle(device, "hDevice")?;
        non_null(created, "phBuiltins")?;
        let loader = Loader::open();
        let loader = loader.map_err(|error| refusal!(ZE_RESULT_ERROR_UNINITIALIZED, "{error}"))?;
        // SAFETY: `zerun.h` demands handles of the loader that outlive the result.
        let device = unsafe { ForeignDevice::new(context, device) }?;
        let builtins = Box::new(Builtins {
            appended: Mutex::default(),
            traits: device.traits(),
            device,
            context,
            loader,
        });
        // SAFETY: the caller gave a place for the handle.
        unsafe { created.write(Box::into_raw(builtins)) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zerunBuiltinsReset(builtins: *const Builtins) -> ze_result_t {
    guard("zerunBuiltinsReset", || {
        check_handle(builtins, "hBuiltins")?;
        // SAFETY: the handle came from `zerunBuiltinsCreate`, and is not destroyed.
        unsafe { &*builtins }.appended.lock().clear();
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zerunBuiltinsDestroy(builtins: *mut Builtins) -> ze_result_t {
    guard("zerunBuiltinsDestroy", || {
        check_handle(builtins, "hBuiltins")?;
        // SAFETY: the handle came from `zerunBuiltinsCreate`, and is not used again.
        drop(unsafe { Box::from_raw(builtins) });
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn zerunGetLastError() -> *const c_char {
    last_error()
}

/// One call of an append function.
pub(super) struct Job<'a> {
    builtins: &'a Builtins,
    list: ze_command_list_handle_t,
    image: Option<Image>,
}

impl Job<'_> {
    /// # Safety
    /// Both handles are null, or live and of one device for as long as the job is.
    pub unsafe fn new(builtins: *const Builtins, list: ze_command_list_handle_t) -> Result<Self> {
        check_handle(builtins, "hBuiltins")?;
        check_handle(list, "hList")?;
        Ok(Self {
            // SAFETY: the caller's promise.
            builtins: unsafe { &*builtins },
            list,
            image: None,
        })
    }

    pub fn traits(&self) -> &DeviceTraits {
        &self.builtins.traits
    }

    /// The memory from `pointer` to the end of its allocation.
    pub fn span(&self, pointer: *const c_void, name: &'static str) -> Result<Span> {
        non_null(pointer, name)?;
        let Builtins {
            loader, context, ..
        } = self.builtins;
        let (mut base, mut size) = (null_mut(), 0);
        // SAFETY: the context is live, and the call takes any address.
        let status =
            unsafe { loader.zeMemGetAddressRange(*context, pointer, &mut base, &mut size) };
        let bytes = (base as u64 + size as u64).saturating_sub(pointer as u64);
        ensure!(
            status == ZE_RESULT_SUCCESS && bytes > 0,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "{name}, {pointer:?}, is not in memory that Level Zero allocated in this context"
        );
        let start = Address(pointer as u64);
        Ok(Span { start, bytes })
    }

    pub fn view(&self, pitched: Pitched, name: &'static str) -> Result<View> {
        Ok(View {
            memory: self.span(pitched.pointer, name)?,
            offset: 0,
            row_pitch: pitched.row_pitch,
            slice_pitch: pitched.slice_pitch,
        })
    }

    /// Makes `handle` the plan's image. `is_raw` says that kernels need no view of it.
    ///
    /// # Safety
    /// The image is of this context and shape, and outlives the appended command.
    pub unsafe fn use_image(&mut self, handle: ze_image_handle_t, shape: ImageShape, is_raw: bool) {
        // SAFETY: the caller's promise.
        self.image = Some(unsafe { self.builtins.device.image(handle, shape, is_raw) });
    }

    /// # Safety
    /// The events are live, no other thread uses the list, and the plan's memory is live whenever
    /// the list runs.
    pub unsafe fn append(
        &self,
        plan: Plan,
        signal: ze_event_handle_t,
        waits: &[ze_event_handle_t],
    ) -> Result<()> {
        // Kernels are kept by the device, so a loop of plain copies holds on to nothing.
        let owns_memory = plan.scratch_bytes > 0 || !plan.tables.is_empty() || self.image.is_some();
        let resources = self
            .builtins
            .device
            .prepare(plan, self.image.as_ref().as_slice())?;
        // SAFETY: the caller's promise.
        let appended = unsafe { resources.append_to(self.list, signal, waits) };
        // Even after a failure, the list may hold the first launches.
        if owns_memory {
            self.builtins.appended.lock().push(resources);
        }
        Ok(appended?)
    }
}
