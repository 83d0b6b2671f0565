//! `libzerun.so`: the functions of `include/zerun.h`.
//!
//! They reach the caller's list through the loader, as any program would, so they work under every
//! driver. The library exports only `zerun*` names: the loader would take a `ze*` one for a
//! driver's. It has no Rust interface.

/// Defines C functions that append the plan which their body gives. Each takes a handle and a list,
/// then its own parameters, then events. The body may read what the header says they point to.
/// A second name is that of the function which tells the size of the plan's scratch memory.
macro_rules! appends {
    ($(fn $name:ident $(and $query:ident)? ($($parameters:tt)*) $plan:block)*) => {$(
        appends!(@append $name ($($parameters)*) $plan);
        appends!(@query $($query)? ($($parameters)*) $plan);
    )*};
    (@append $name:ident ($call:ident, $($parameter:ident: $type:ty),*) $plan:block) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            builtins: *const $crate::handle::Builtins,
            list: level_zero_sys::ze_command_list_handle_t,
            $($parameter: $type,)*
            signal: level_zero_sys::ze_event_handle_t,
            wait_count: u32,
            waits: *const level_zero_sys::ze_event_handle_t,
        ) -> level_zero_sys::ze_result_t {
            // SAFETY: the arguments are what `zerun.h` demands.
            $crate::error::guard(stringify!($name), || unsafe {
                let $call = &mut $crate::call::Call::new(builtins)?;
                let list = $call.list(list)?;
                let waits = $crate::descriptor::array(waits, wait_count, "phWaitEvents")?;
                let plan = $plan;
                $call.append(plan, list, signal, waits)
            })
        }
    };
    (@query $name:ident ($call:ident, $($parameter:ident: $type:ty),*) $plan:block) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            builtins: *const $crate::handle::Builtins,
            $($parameter: $type,)*
            size: *mut u64,
        ) -> level_zero_sys::ze_result_t {
            // SAFETY: the arguments are what `zerun.h` demands.
            $crate::error::guard(stringify!($name), || unsafe {
                let $call = &mut $crate::call::Call::new(builtins)?;
                $crate::descriptor::non_null(size, "pSize")?;
                let mut plan = $plan;
                plan.move_tables_to_scratch();
                size.write($crate::call::callers_scratch_bytes(&plan));
                Ok(())
            })
        }
    };
    (@query $parameters:tt $plan:block) => {};
}

mod copies;
mod descriptor;
mod error;
mod handle;
#[rustfmt::skip]
mod header;
mod call;
mod images;
mod kernels;
mod labels;
mod list;
mod raycast;
mod remap;
mod scene;
mod scene_helpers;
mod workspace;
