//! The C side of the driver: dispatch tables, handles, and the conversion of arguments.
//!
//! An entry point has the signature that the headers give it. It turns its arguments into the
//! parameters of a *handler* in `api`, refusing null pointers and foreign handles on the way.
//! Nothing else calls a handler, so each may rely on what the specification demands of the caller:
//! that handles are live, and that pointers, also those inside descriptors, are valid.

mod arguments;
mod chain;
mod dispatch;
mod entry_points;
mod groups;
mod handle;

pub(crate) use arguments::{CArgument, FromC, NoExtension};
pub(crate) use chain::Structure;
pub(crate) use entry_points::address_of;
pub(crate) use groups::{
    ArgumentValue, Enumeration, Events, OutBytes, PitchedRegion, array, copy_text,
};
pub(crate) use handle::{Destroyed, Shared, look_up};
