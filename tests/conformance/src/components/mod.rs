//! The labelling of connected pieces: a plain reference, inputs for it, and the cases.

pub(crate) mod cases;
pub mod patterns;
mod problem;

pub use problem::Problem;
