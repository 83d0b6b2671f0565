//! Turns zerun's `tracing` spans into a Perfetto trace and a summary.
//!
//! The [`Profiler`] is a layer for any subscriber. A [`Session`] installs one for a whole process,
//! as the command and the driver do. This crate is internal to zerun: programs use the `zerun`
//! crate.

mod fields;
mod profiler;
mod session;
mod summary;
mod switch;
mod table;
mod trace;
mod trace_file;

pub use profiler::Profiler;
pub use session::{Error, Session, Settings};
pub use switch::Switch;
pub use table::table;
