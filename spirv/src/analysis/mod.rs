//! Facts about a function, which hold until it changes.

mod allocas;
mod cfg;
mod loops;
mod reconvergence;
mod shapes;

pub use allocas::{AllocaUses, alloca_uses};
pub use cfg::Cfg;
pub use loops::{Loop, Loops};
pub use shapes::{Shape, Shapes};
