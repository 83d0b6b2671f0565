//! What lies around the builtins: users' own kernels, lists, queues and events.

pub(crate) mod kernels;
pub(crate) mod language;
pub(crate) mod lists;
