//! Bindings to the oneAPI Level Zero API 1.17, core and Sysman. The loader is opened at run time.
//!
//! Types, constants and functions have their C names. Enumerations are plain integers, since a
//! newer driver may return values that these headers lack. `sys/regenerate.py` writes
//! `src/generated`.
//!
//! ```no_run
//! use level_zero_sys::{Loader, ZE_INIT_FLAG_GPU_ONLY, ZE_RESULT_SUCCESS};
//!
//! let loader = Loader::open()?;
//! // SAFETY: `zeInit` takes no pointers.
//! let has_gpu = unsafe { loader.zeInit(ZE_INIT_FLAG_GPU_ONLY) } == ZE_RESULT_SUCCESS;
//! # Ok::<(), libloading::Error>(())
//! ```

#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]

mod loader;
#[rustfmt::skip]
#[path = "generated/tables.rs"]
mod tables;
#[allow(clippy::all, clippy::undocumented_unsafe_blocks)]
#[path = "generated/types.rs"]
mod types;

pub use loader::Loader;
pub use types::*;
