//! The functions of `include/zerun.h`.
//!
//! They reach the caller's list through the loader, as any program would, and never through this
//! library's own driver. So they work under every driver.

/// Defines C functions that append the plan which their body gives. Each takes a handle and a list,
/// then its own parameters, then events. The body may read what the header says they point to.
macro_rules! appends {
    ($(fn $name:ident($job:ident, $($parameter:ident: $type:ty),*) $plan:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            builtins: *const $crate::builtins::handle::Builtins,
            list: level_zero_sys::ze_command_list_handle_t,
            $($parameter: $type,)*
            signal: level_zero_sys::ze_event_handle_t,
            wait_count: u32,
            waits: *const level_zero_sys::ze_event_handle_t,
        ) -> level_zero_sys::ze_result_t {
            // SAFETY: the arguments are what `zerun.h` demands.
            $crate::error::guard(stringify!($name), || unsafe {
                let $job = &mut $crate::builtins::handle::Job::new(builtins, list)?;
                let waits = $crate::builtins::descriptor::array(waits, wait_count, "phWaitEvents")?;
                let plan = $plan;
                $job.append(plan, signal, waits)
            })
        }
    )*};
}

mod copies;
mod descriptor;
mod handle;
mod images;
mod labels;
mod raycast;
mod remap;
mod scene;
