//! Exclusion of labels on edges: a plain reference, problems to check against it, and the cases.

pub(crate) mod cases;
mod problem;

pub use problem::{Problem, Spread};
