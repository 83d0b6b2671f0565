//! `libze_zerun.so`: zerun's `cpu` and `cuda` devices as a Level Zero driver.
//!
//! `abi` speaks C and the loader's protocol. `api` checks each call against the specification and
//! hands it to `zerun-core`. The library has no Rust interface.

mod abi;
mod api;
mod diagnostics;
mod error;
mod faults;
mod forked_child;
mod settings;
mod sycl_pools;
mod witness;
