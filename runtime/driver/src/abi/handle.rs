//! Handles: the loader's dispatch header, a tag, and the object.
//!
//! The tag catches null handles and those of another type. It cannot prove that a handle is live.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use level_zero_sys::*;

use super::dispatch::Header;
use super::{CArgument, FromC};
use crate::api;
use crate::error::{Result, ensure};

/// Something that a program holds a handle to.
pub(crate) trait Object: Send + Sync + 'static {
    /// What the C handle points to.
    type Opaque;
    const TAG: u64;
    const NAME: &str;
}

macro_rules! objects {
    ($($object:ident: $opaque:ty,)*) => {
        #[repr(u64)]
        enum Tag {
            Destroyed = u64::from_be_bytes(*b"zerun\0\0\0"),
            $($object,)*
        }

        $(impl Object for api::$object {
            type Opaque = $opaque;
            const TAG: u64 = Tag::$object as u64;
            const NAME: &str = stringify!($object);
        })*
    };
}

objects! {
    BuildLog: _ze_module_build_log_handle_t,
    CommandList: _ze_command_list_handle_t,
    CommandQueue: _ze_command_queue_handle_t,
    Context: _ze_context_handle_t,
    Device: _ze_device_handle_t,
    Driver: _ze_driver_handle_t,
    Event: _ze_event_handle_t,
    EventPool: _ze_event_pool_handle_t,
    Fence: _ze_fence_handle_t,
    Image: _ze_image_handle_t,
    Kernel: _ze_kernel_handle_t,
    MemoryModule: _zes_mem_handle_t,
    Module: _ze_module_handle_t,
    PhysicalMemory: _ze_physical_mem_handle_t,
    Sampler: _ze_sampler_handle_t,
}

#[repr(C)]
struct Tagged<T> {
    header: Header,
    tag: AtomicU64,
    object: T,
}

/// A share in an object. The program's handle is one share, so that an object outlives its handle
/// while others need it: programs do destroy a context before its modules.
pub(crate) struct Shared<T>(Arc<Tagged<T>>);

impl<T: Object> Shared<T> {
    pub fn new(object: T) -> Self {
        Self(Arc::new(Tagged {
            header: Header::new(),
            tag: AtomicU64::new(T::TAG),
            object,
        }))
    }

    /// The object's handle, without a share of its own.
    pub fn handle(&self) -> *mut T::Opaque {
        Arc::as_ptr(&self.0).cast_mut().cast()
    }

    /// Hands this share to the program, until it comes back as [`Destroyed`].
    pub fn into_handle(self) -> *mut T::Opaque {
        Arc::into_raw(self.0).cast_mut().cast()
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.object
    }
}

/// The share that the program gives back by destroying a handle.
pub(crate) struct Destroyed<T>(pub Shared<T>);

/// # Safety
///
/// The handle is null or a live one of any type.
unsafe fn check<T: Object>(handle: CArgument<*mut T::Opaque>) -> Result<*const Tagged<T>> {
    let CArgument { value, name } = handle;
    ensure!(
        !value.is_null(),
        ZE_RESULT_ERROR_INVALID_NULL_HANDLE,
        "{name} is null"
    );
    // SAFETY: the tag lies at the same offset in every handle.
    let tag = unsafe { &(*value.cast::<Tagged<()>>()).tag };
    ensure!(
        tag.load(Relaxed) == T::TAG,
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "{name} ({value:p}) is not the handle of a live {}",
        T::NAME
    );
    Ok(value.cast())
}

/// The object behind a handle that is not a parameter itself.
///
/// # Safety
///
/// The handle is null or a live one of any type, and stays so for `'a`.
pub(crate) unsafe fn look_up<'a, T: Object>(
    value: *mut T::Opaque,
    name: &'static str,
) -> Result<&'a T> {
    // SAFETY: the caller's promise.
    unsafe { FromC::from_c(CArgument { value, name }) }
}

impl<T: Object> FromC<*mut T::Opaque> for &T {
    unsafe fn from_c(handle: CArgument<*mut T::Opaque>) -> Result<Self> {
        // SAFETY: the handle is live, and its tag says that it holds a `T`.
        Ok(unsafe { &(*check::<T>(handle)?).object })
    }
}

impl<T: Object> FromC<*mut T::Opaque> for Shared<T> {
    unsafe fn from_c(handle: CArgument<*mut T::Opaque>) -> Result<Self> {
        // SAFETY: a live handle with this tag points into an `Arc` of this type.
        unsafe {
            let tagged = check::<T>(handle)?;
            Arc::increment_strong_count(tagged);
            Ok(Self(Arc::from_raw(tagged)))
        }
    }
}

impl<T: Object> FromC<*mut T::Opaque> for Destroyed<T> {
    unsafe fn from_c(handle: CArgument<*mut T::Opaque>) -> Result<Self> {
        // SAFETY: a handle that the program may destroy came from `into_handle`.
        let tagged = unsafe { Arc::from_raw(check::<T>(handle)?) };
        tagged.tag.store(Tag::Destroyed as u64, Relaxed);
        Ok(Self(Shared(tagged)))
    }
}
