//! The caller's command list, and whether it can take a builtin.

use std::cell::UnsafeCell;
use std::ptr::null_mut;

use level_zero_sys::*;
use zerun_builtins::copy::MAX_PATTERN_BYTES;
use zerun_ze::{Session, call};

use crate::error::{Result, ensure};
use crate::handle::check_handle;

/// A list that runs kernels, in the handle's context.
#[derive(Clone, Copy)]
pub(crate) struct List(ze_command_list_handle_t);

impl List {
    /// Loaders and drivers before API 1.9 answer no question about a list.
    ///
    /// # Safety
    /// The list is null, or live and this thread's for as long as the result is used.
    pub unsafe fn new(session: &Session, list: ze_command_list_handle_t) -> Result<Self> {
        check_handle(list, "hList")?;
        let (mut context, mut ordinal) = (null_mut(), 0);
        // SAFETY: the list and the results are live.
        let (knows_context, computes) = unsafe {
            let computes = match call!(zeCommandListGetOrdinal(list, &mut ordinal)) {
                Ok(()) => session.report.compute_ordinals().any(|it| it == ordinal),
                Err(_) => !refuses_long_patterns(session, list),
            };
            (
                call!(zeCommandListGetContextHandle(list, &mut context)).is_ok(),
                computes,
            )
        };
        ensure!(
            !knows_context || context == session.context(),
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "hList is of another context than hBuiltins"
        );
        ensure!(
            computes,
            ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
            "hList is of a queue group that only copies, but every builtin is a kernel"
        );
        Ok(Self(list))
    }

    pub fn raw(self) -> ze_command_list_handle_t {
        self.0
    }

    /// None if the loader or the driver cannot tell.
    pub fn is_immediate(self) -> Option<bool> {
        let mut answer = 0;
        // SAFETY: the list and the result are live.
        unsafe { call!(zeCommandListIsImmediate(self.0, &mut answer)) }.ok()?;
        Some(answer != 0)
    }
}

/// Tells a copy engine's list by the short fill patterns that it takes, since a launch on one can
/// crash the driver. The fill is of plain host memory, which Intel's driver refuses on any list,
/// but with another code. Where a driver takes it, it writes bytes that nothing reads.
///
/// # Safety
/// The list is live and this thread's.
unsafe fn refuses_long_patterns(session: &Session, list: ze_command_list_handle_t) -> bool {
    #[repr(align(128))]
    struct Unread(UnsafeCell<[u8; MAX_PATTERN_BYTES]>);
    // SAFETY: nothing reads it.
    unsafe impl Sync for Unread {}
    static UNREAD: Unread = Unread(UnsafeCell::new([0; MAX_PATTERN_BYTES]));

    let groups = &session.report.queue_groups;
    let tells_them_apart = groups.iter().all(|group| {
        let computes = group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE != 0;
        computes == (group.maxMemoryFillPatternSize >= MAX_PATTERN_BYTES)
    });
    if !tells_them_apart || session.report.compute_ordinals().count() == groups.len() {
        return false;
    }
    let (pattern, size) = ([0u8; MAX_PATTERN_BYTES], MAX_PATTERN_BYTES);
    let (to, pattern) = (UNREAD.0.get().cast(), pattern.as_ptr().cast());
    // SAFETY: the destination lives for ever, and the pattern is read during the call.
    let filled = unsafe {
        call!(zeCommandListAppendMemoryFill(
            list,
            to,
            pattern,
            size,
            size,
            null_mut(),
            0,
            null_mut()
        ))
    };
    filled.is_err_and(|error| error.code == ZE_RESULT_ERROR_INVALID_SIZE)
}
