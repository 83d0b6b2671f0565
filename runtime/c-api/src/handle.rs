//! `zerun_builtins_handle_t`.

use std::sync::Arc;

use level_zero_sys::*;
use zerun_builtins::DeviceTraits;
use zerun_ze::{DeviceReport, Handle, Session};

use crate::descriptor::non_null;
use crate::error::{Result, ensure, guard, refusal};
use crate::kernels::Kernels;
use crate::workspace::Workspaces;

/// The builtins on one of the caller's devices.
pub(crate) struct Builtins {
    pub workspaces: Workspaces,
    pub kernels: Kernels,
    pub traits: DeviceTraits,
    pub session: Arc<Session>,
}

impl Builtins {
    /// # Safety
    /// The handle is null, or came from `zerunBuiltinsCreate` and is live while the result is used.
    pub unsafe fn at<'a>(handle: *const Self) -> Result<&'a Self> {
        check_handle(handle, "hBuiltins")?;
        // SAFETY: the caller's promise.
        Ok(unsafe { &*handle })
    }
}

pub(crate) fn check_handle<T>(handle: *const T, name: &str) -> Result<()> {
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
        zerun_ze::loader().map_err(|cause| refusal!(ZE_RESULT_ERROR_UNINITIALIZED, "{cause}"))?;
        zerun_ze::watch_for_exit();
        // SAFETY: `zerun.h` demands handles of the loader that outlive the result.
        let session =
            unsafe { Session::new(Handle::borrowed(context), device, DeviceReport::of(device)?) };
        let report = &session.report;
        let builtins = Box::new(Builtins {
            workspaces: Workspaces::new(&session),
            kernels: Kernels::default(),
            traits: DeviceTraits {
                serial_groups: false,
                wide_shuffles: false,
                interleaves_pages: false,
                compute_units: report.compute_units(),
                max_group_size: report.compute.maxTotalGroupSize,
                images: report.images.is_some(),
            },
            session,
        });
        // SAFETY: the caller gave a place for the handle.
        unsafe { created.write(Box::into_raw(builtins)) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zerunBuiltinsReleaseList(
    builtins: *const Builtins,
    list: ze_command_list_handle_t,
) -> ze_result_t {
    guard("zerunBuiltinsReleaseList", || {
        // SAFETY: the handle is what `zerun.h` demands.
        let builtins = unsafe { Builtins::at(builtins) }?;
        check_handle(list, "hList")?;
        builtins.workspaces.release(|it| it == list);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zerunBuiltinsReset(builtins: *const Builtins) -> ze_result_t {
    guard("zerunBuiltinsReset", || {
        // SAFETY: the handle is what `zerun.h` demands.
        unsafe { Builtins::at(builtins) }?
            .workspaces
            .release(|_| true);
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
