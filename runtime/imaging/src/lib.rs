//! What the command and the Python package share above the builtins: scenes, the view that is
//! chosen for a volume, and lens models. This crate is internal to zerun.

mod drawing;
mod field;
pub mod lens;
mod overview;
mod placement;
mod scene;
pub mod text;

pub use drawing::Drawing;
pub use field::{Field, MOST_CHANNELS};
pub use overview::{Overview, Wishes};
pub use scene::{Scene, Source};
