//! Facts about a function, which hold until it changes.

mod addresses;
mod alignment;
mod allocas;
mod bytes;
mod cfg;
mod cost;
mod cycles;
mod divergence;
mod liveness;
mod loops;
mod parameters;
mod reconvergence;
mod regions;
mod shapes;
mod undefined;
mod waiting;

pub use addresses::Address;
pub use allocas::{AllocaUses, alloca_uses};
pub use bytes::{Byte, byte_origins};
pub use cfg::{Cfg, reachable, reverse_postorder};
pub use cost::Cost;
pub use cycles::{Cycle, cycles};
pub use divergence::{Divergence, leads_to_convergent};
pub use liveness::live_values;
pub use loops::{Loop, Loops};
pub use parameters::{Origins, argument_offset, pointer_parameter, unused_pointers};
pub use regions::{Region, Regions, edge_on_resuming};
pub use shapes::{Shape, Shapes};
pub use undefined::maybe_undefined;
pub use waiting::{waiting_loops, waits_are_endless};
