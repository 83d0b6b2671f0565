//! The loader, calls into it, and its handles.

use std::error::Error as _;
use std::sync::OnceLock;

use level_zero_sys::*;

use crate::{Result, is_exiting, with_loader};

/// The process's loader, or why it cannot be opened.
pub fn loader() -> std::result::Result<&'static Loader, &'static str> {
    static LOADER: OnceLock<std::result::Result<Loader, String>> = OnceLock::new();
    let loader = LOADER.get_or_init(|| {
        Loader::open().map_err(|error| error.source().unwrap_or(&error).to_string())
    });
    loader.as_ref().map_err(String::as_str)
}

/// Calls a function of the loader, and names it in the error.
#[macro_export]
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::check(
            stringify!($function),
            $crate::with_loader(|loader| loader.$function($($argument),*)),
        )
    };
}

/// An object of the driver's, which is destroyed when this is dropped unless it is borrowed.
pub struct Handle<T> {
    raw: *mut T,
    destroy: Option<Destroy<T>>,
}

type Destroy<T> = unsafe fn(&Loader, *mut T) -> ze_result_t;

// SAFETY: handles work on any thread. Those that one thread at a time may use are kept in locks.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Handle<T> {
    pub fn borrowed(raw: *mut T) -> Self {
        Self { raw, destroy: None }
    }

    /// Lets `create` write a new handle, which `destroy` is then called on once.
    pub fn create(
        destroy: Destroy<T>,
        create: impl FnOnce(&mut *mut T) -> Result<()>,
    ) -> Result<Self> {
        let mut raw = std::ptr::null_mut();
        create(&mut raw)?;
        let destroy = Some(destroy);
        Ok(Self { raw, destroy })
    }

    pub fn raw(&self) -> *mut T {
        self.raw
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        if let (Some(destroy), false) = (self.destroy, is_exiting()) {
            // SAFETY: the handle is ours, and all work that used it has ended, since each held it.
            with_loader(|loader| unsafe { destroy(loader, self.raw) });
        }
    }
}

/// Calls one of the functions that give first a count and then that many items.
pub fn enumerate<T: Clone>(
    blank: T,
    get: impl Fn(&mut u32, *mut T) -> Result<()>,
) -> Result<Vec<T>> {
    let mut count = 0;
    get(&mut count, std::ptr::null_mut())?;
    let mut items = vec![blank; count as usize];
    if count > 0 {
        get(&mut count, items.as_mut_ptr())?;
    }
    items.truncate(count as usize);
    Ok(items)
}

/// A struct with its type tag set, the given fields, and zero in all others.
#[macro_export]
macro_rules! tagged {
    ($type:ident, $tag:expr $(, $field:ident: $value:expr)* $(,)?) => {{
        #[allow(clippy::needless_update, reason = "a few structs have no other fields")]
        let tagged = $type { stype: $tag, $($field: $value,)* ..Default::default() };
        tagged
    }};
}
