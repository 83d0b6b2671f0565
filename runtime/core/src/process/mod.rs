//! What a library owes the process that it runs in, and what it cannot assume of it.

pub(crate) mod address_space;
pub(crate) mod exit;
pub(crate) mod float_environment;
pub mod fork;
pub(crate) mod threads;
