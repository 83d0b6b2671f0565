//! What every append to a command list needs.

use std::ptr::null_mut;

use level_zero_sys::*;

use crate::{Result, call};

/// # Safety
/// The handles are live, and no other thread uses the list. `signal` may be null.
pub unsafe fn barrier(
    list: ze_command_list_handle_t,
    signal: ze_event_handle_t,
    waits: &[ze_event_handle_t],
) -> Result<()> {
    let (count, waits) = wait_list(waits);
    // SAFETY: the caller vouches for the handles.
    unsafe { call!(zeCommandListAppendBarrier(list, signal, count, waits)) }
}

pub(crate) fn wait_list(waits: &[ze_event_handle_t]) -> (u32, *mut ze_event_handle_t) {
    match waits {
        [] => (0, null_mut()),
        waits => (waits.len() as u32, waits.as_ptr().cast_mut()),
    }
}
