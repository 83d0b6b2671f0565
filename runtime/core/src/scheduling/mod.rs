//! When commands run: queues, the events that order them, and the record of who uses a resource.

mod command;
mod event;
mod queue;
mod shared_events;
mod signal;
mod usage;
pub(crate) mod watchdog;

pub(crate) use command::{Action, Command, Task};
pub use command::{Dependencies, Label};
pub use event::{Event, EventOptions};
pub use queue::{Queue, Ticket};
pub use shared_events::SharedEvents;
pub use usage::{Access, Usage, Use};
