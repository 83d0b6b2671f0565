//! Switches SYCL's memory pools off in the checking mode.
//!
//! SYCL's adapters carve small allocations out of large ones, which hides overruns. The first
//! adapter reads its switch when it is loaded, before the driver is. The second reads it later, and
//! SYCL chooses between them only after `zeInit`.

use std::env;
use std::ffi::CStr;

use level_zero_sys::ZE_RESULT_ERROR_UNINITIALIZED;

use crate::error::{Result, ensure};

const NO_POOLS: [&str; 2] = [
    "UR_L0_DISABLE_USM_ALLOCATOR",
    "SYCL_PI_LEVEL_ZERO_DISABLE_USM_ALLOCATOR",
];
const USE_SECOND_ADAPTER: [&str; 2] = ["SYCL_UR_USE_LEVEL_ZERO_V2", "UR_LOADER_USE_LEVEL_ZERO_V2"];

const FIRST_ADAPTER: [&CStr; 2] = [c"libur_adapter_level_zero.so.0", c"libpi_level_zero.so"];
const SECOND_ADAPTER: &CStr = c"libur_adapter_level_zero_v2.so.0";

/// It is an error if it is too late, since the program would then pass without being checked.
pub(crate) fn switch_off() -> Result<()> {
    let value = |name| env::var_os(name).filter(|value| !value.is_empty());
    if NO_POOLS.into_iter().any(|name| value(name).is_some()) {
        return Ok(());
    }
    if FIRST_ADAPTER.into_iter().any(is_loaded) {
        let mut choices = USE_SECOND_ADAPTER.into_iter().filter_map(value);
        ensure!(
            is_loaded(SECOND_ADAPTER) && choices.all(|choice| choice == "1"),
            ZE_RESULT_ERROR_UNINITIALIZED,
            "ZERUN_CHECK cannot see into the memory pools of SYCL's first adapter; set {}=1 too, \
             or use `zerun run --check`",
            NO_POOLS[0]
        );
        turn_on(USE_SECOND_ADAPTER[0]);
    }
    turn_on(NO_POOLS[0]);
    Ok(())
}

fn is_loaded(library: &CStr) -> bool {
    // SAFETY: this loads nothing, and gives back the reference that it takes.
    unsafe {
        let handle = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        !handle.is_null() && libc::dlclose(handle) == 0
    }
}

fn turn_on(name: &str) {
    // SAFETY: no thread of ours exists yet. One of the program's that reads the environment at this
    // moment would race, as with any `setenv`; `zerun run --check` never comes here.
    unsafe { env::set_var(name, "1") };
}
