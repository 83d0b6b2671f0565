//! Submits recorded lists to a queue.

use std::sync::Arc;

use smallvec::SmallVec;

use super::List;
use crate::checking::{Declaration, Order};
use crate::error::{Result, invalid};
use crate::process::fork;
use crate::scheduling::{Command, Dependencies, Event, Queue, Ticket};

impl Queue {
    /// Runs recorded lists one after the other, then signals `fence`. The lists may be changed,
    /// dropped or submitted again at once.
    pub fn submit(&self, lists: &[&List], fence: Option<&Event>) -> Result<Ticket> {
        fork::check()?;
        let mut commands = SmallVec::<[_; 8]>::new();
        for list in lists {
            self.device().check_owns("the list", list.device())?;
            let recorded = list.commands();
            let recorded =
                recorded.ok_or_else(|| invalid!("an immediate list cannot be submitted"))?;
            commands.extend(recorded.iter().cloned());
        }
        if fence.is_some() {
            let mut command = Command::new(Dependencies {
                signal: fence,
                ..Dependencies::default()
            });
            let declaration = Declaration {
                order: Order::AfterEarlier,
                ..Declaration::default()
            };
            command.declared = self.device().checker().map(|_| Arc::default());
            command.declare(|declared| declared.declaration = declaration);
            commands.push(Arc::new(command));
        }
        self.scheduler().submit(&commands)
    }
}
