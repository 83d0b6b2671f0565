//! The Level Zero loader, opened at run time.

use std::ffi as c;

use libloading::Library;

use crate::types::*;

impl Loader {
    /// The name under which the loader is installed.
    pub const LIBRARY: &str = "libze_loader.so.1";

    /// Opens the loader, which then stays loaded: its drivers run threads of their own.
    pub fn open() -> Result<Self, libloading::Error> {
        // SAFETY: the loader's initialisers have no preconditions.
        let library = unsafe { Library::new(Self::LIBRARY) }?;
        Ok(Self::look_up(Box::leak(Box::new(library))))
    }
}

/// Declares `Loader` and `with_signature!`. The first token is a `$`, for the inner macro.
macro_rules! functions {
    ($d:tt $($name:ident($($parameter:ident: $type:ty,)*))*) => {
        /// The functions of `libze_loader`. One that an old loader lacks is `None` as a field, and
        /// returns `ZE_RESULT_ERROR_UNSUPPORTED_FEATURE` as a method.
        pub struct Loader {
            $(pub $name: Option<unsafe extern "C" fn($($type),*) -> ze_result_t>,)*
        }

        #[allow(clippy::too_many_arguments)]
        impl Loader {
            fn look_up(library: &'static Library) -> Self {
                let address = |name: &str| {
                    // SAFETY: any symbol can be read as an address.
                    let symbol = unsafe { library.get::<*const c::c_void>(name) };
                    symbol.map_or(std::ptr::null(), |symbol| *symbol)
                };
                // SAFETY: the types are those of the headers, and null is `None`.
                #[allow(clippy::missing_transmute_annotations)]
                unsafe {
                    Self { $($name: std::mem::transmute(address(stringify!($name))),)* }
                }
            }

            $(
                /// # Safety
                ///
                /// The arguments must be what the Level Zero specification demands.
                #[inline]
                pub unsafe fn $name(&self, $($parameter: $type),*) -> ze_result_t {
                    match self.$name {
                        // SAFETY: the caller's promise.
                        Some(function) => unsafe { function($($parameter),*) },
                        None => ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                    }
                }
            )*
        }

        /// `with_signature!(zeInit, callback, extra)` is
        /// `callback!(zeInit(flags: ze_init_flags_t), extra)`, for drivers to define entry points.
        /// This crate's types must be in scope, and `std::ffi` as `c`.
        #[macro_export]
        macro_rules! with_signature {
            $(($name, $d callback:ident, $d($d extra:tt)*) => {
                $d callback!($name($($parameter: $type),*), $d($d extra)*)
            };)*
        }
    };
}

include!("generated/functions.rs");
