//! How C arguments become the parameters of a handler.
//!
//! An entry point passes its arguments as a list, `(first, (second, ()))`. Each parameter of the
//! handler takes one or more of them off the front, so a handler that does not fit the signature
//! in the headers does not compile.

use std::ffi::{CStr, c_char, c_void};

use level_zero_sys::*;
use zerun_core::Address;

use crate::error::{Result, ensure};

/// An argument, with its name in the headers.
pub(crate) struct CArgument<C> {
    pub value: C,
    pub name: &'static str,
}

impl<T> CArgument<*const T> {
    pub fn non_null(self) -> Result<*const T> {
        let Self { value, name } = self;
        ensure!(
            !value.is_null(),
            ZE_RESULT_ERROR_INVALID_NULL_POINTER,
            "{name} is null"
        );
        Ok(value)
    }
}

impl<T> CArgument<*mut T> {
    pub fn non_null(self) -> Result<*mut T> {
        Ok(self.cast_const().non_null()?.cast_mut())
    }

    fn cast_const(self) -> CArgument<*const T> {
        let (value, name) = (self.value.cast_const(), self.name);
        CArgument { value, name }
    }
}

/// A parameter made from one argument.
pub(crate) trait FromC<C>: Sized {
    /// # Safety
    ///
    /// The argument is null or what the specification demands, for as long as the result is used.
    unsafe fn from_c(argument: CArgument<C>) -> Result<Self>;
}

macro_rules! unchanged {
    ($($type:ty),*) => {
        $(impl FromC<$type> for $type {
            unsafe fn from_c(argument: CArgument<$type>) -> Result<Self> {
                Ok(argument.value)
            }
        })*
    };
}

unchanged!(
    u32,
    u64,
    usize,
    ze_group_count_t,
    ze_group_size_t,
    ze_ipc_event_pool_handle_t,
    ze_ipc_mem_handle_t,
    zes_uuid_t
);
unchanged!(*mut c_void, *mut *mut c_void, ze_host_function_callback_t);

impl<T> FromC<*const T> for &T {
    unsafe fn from_c(argument: CArgument<*const T>) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(unsafe { &*argument.non_null()? })
    }
}

impl<T> FromC<*mut T> for &mut T {
    unsafe fn from_c(argument: CArgument<*mut T>) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(unsafe { &mut *argument.non_null()? })
    }
}

impl FromC<*const c_char> for &CStr {
    unsafe fn from_c(argument: CArgument<*const c_char>) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(unsafe { CStr::from_ptr(argument.non_null()?) })
    }
}

/// A pointer that is not null, to memory that only commands may touch.
impl<T> FromC<*const T> for Address {
    unsafe fn from_c(argument: CArgument<*const T>) -> Result<Self> {
        Ok(Self(argument.non_null()? as u64))
    }
}

impl<T> FromC<*mut T> for Address {
    unsafe fn from_c(argument: CArgument<*mut T>) -> Result<Self> {
        Ok(Self(argument.non_null()? as u64))
    }
}

/// The `pNext` of a command, none of whose extensions can be ignored.
pub(crate) struct NoExtension;

impl FromC<*const c_void> for NoExtension {
    unsafe fn from_c(CArgument { value, name }: CArgument<*const c_void>) -> Result<Self> {
        ensure!(
            value.is_null(),
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "{name} must be null"
        );
        Ok(Self)
    }
}

macro_rules! optional {
    ($($pointer:ty),*) => {
        $(impl<P, T: FromC<$pointer>> FromC<$pointer> for Option<T> {
            unsafe fn from_c(argument: CArgument<$pointer>) -> Result<Self> {
                let given = !argument.value.is_null();
                // SAFETY: the caller's promise.
                given.then(|| unsafe { T::from_c(argument) }).transpose()
            }
        })*
    };
}

optional!(*const P, *mut P);

/// A parameter made from the first arguments of a list.
pub(super) trait Take<List>: Sized {
    type Rest;

    /// # Safety
    ///
    /// As for [`FromC::from_c`].
    unsafe fn take(list: List) -> Result<(Self, Self::Rest)>;
}

impl<C, T: FromC<C>, Rest> Take<(CArgument<C>, Rest)> for T {
    type Rest = Rest;

    unsafe fn take((first, rest): (CArgument<C>, Rest)) -> Result<(Self, Rest)> {
        // SAFETY: the caller's promise.
        Ok((unsafe { T::from_c(first) }?, rest))
    }
}

/// A function whose parameters use up a list of arguments.
pub(super) trait Handler<List, Parameters> {
    /// # Safety
    ///
    /// As for [`FromC::from_c`].
    unsafe fn handle(self, list: List) -> Result<()>;
}

/// Each parameter comes with the type of the list before it and after it.
macro_rules! handler {
    ($($parameter:ident: $before:ident -> $after:ty),*) => {
        impl<Function, $($parameter, $before),*> Handler<L0, ($($parameter,)*)> for Function
        where
            Function: FnOnce($($parameter),*) -> Result<()>,
            $($parameter: Take<$before, Rest = $after>,)*
        {
            #[allow(non_snake_case)]
            unsafe fn handle(self, list: L0) -> Result<()> {
                // SAFETY: the caller's promise.
                $(let ($parameter, list) = unsafe { $parameter::take(list) }?;)*
                let () = list;
                self($($parameter),*)
            }
        }
    };
}

handler!(A: L0 -> ());
handler!(A: L0 -> L1, B: L1 -> ());
handler!(A: L0 -> L1, B: L1 -> L2, C: L2 -> ());
handler!(A: L0 -> L1, B: L1 -> L2, C: L2 -> L3, D: L3 -> ());
handler!(A: L0 -> L1, B: L1 -> L2, C: L2 -> L3, D: L3 -> L4, E: L4 -> ());
handler!(A: L0 -> L1, B: L1 -> L2, C: L2 -> L3, D: L3 -> L4, E: L4 -> L5, F: L5 -> ());
handler!(A: L0 -> L1, B: L1 -> L2, C: L2 -> L3, D: L3 -> L4, E: L4 -> L5, F: L5 -> L6, G: L6 -> ());
