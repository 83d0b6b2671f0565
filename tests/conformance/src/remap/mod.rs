//! Remap: a plain reference, problems to check against it, and the cases.

pub(crate) mod cases;
mod device;
mod generate;
mod problem;
mod reference;

pub use device::Uploaded;
pub use generate::Placement;
pub use problem::{Kind, MapForm, Plane, Problem};
pub use reference::values;
