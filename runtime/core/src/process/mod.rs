//! What a library owes the process that it runs in, and what it cannot assume of it.
//!
//! # Exit
//!
//! Exit handlers run in the reverse order of their registration, and a program's own may still use
//! zerun after LLVM or a GPU's driver has torn itself down. So, after each library starts,
//! [`exit::watch`] registers a handler that runs before that library's. From then on destructors
//! skip their calls into it, since the system frees everything anyway.

pub(crate) mod address_space;
mod clock;
pub(crate) mod exit;
pub(crate) mod faults;
mod float_environment;
pub mod fork;
mod mappings;
mod pages;
mod panics;
pub(crate) mod stdout;
pub(crate) mod threads;

pub(crate) use clock::raw_lead;
pub use clock::{Interval, now, raw_now};
pub(crate) use clock::{Timeout, spin_for};
pub use float_environment::with_default_floats;
pub use mappings::file_mapped_at;
pub(crate) use pages::{Backing, Pages, anonymous_file, page_bytes};
pub use panics::contain_panic;
