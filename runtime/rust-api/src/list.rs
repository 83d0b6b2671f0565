//! Command lists. The builtins' methods are in `builtins/`.

use std::slice;

use zerun_builtins::{DeviceTraits, Plan};
use zerun_core::{Access, Dependencies, Use};
use zerun_types::Span;

use crate::error::{Error, Result, invalid};
use crate::{Buffer, Device, Event, Image};

/// Commands for one device, each of which starts after the one before it has ended.
///
/// Appending checks the arguments, chooses a kernel and compiles it. If that fails, the list is as
/// it was and nothing is written.
#[derive(Debug)]
pub struct CommandList {
    pub(crate) core: zerun_core::List,
}

/// Which kernel serves a command, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Choice {
    /// The variant's name as `zerun builtins` lists it, the name of your own kernel, or "transfer"
    /// for a copy without a kernel.
    pub variant: String,
    /// Why it was chosen, naming any pointer or pitch that ruled out a faster one.
    pub reason: String,
    /// Bytes read plus bytes written, or 0 if that is unknown.
    pub traffic_bytes: u64,
}

impl Device {
    /// A list that records commands, to be run by [`Queue::submit`](crate::Queue::submit).
    pub fn list(&self) -> CommandList {
        let core = zerun_core::List::recorded(&self.core);
        CommandList { core }
    }

    /// A list with a queue of its own, which starts each command as it is appended.
    pub fn immediate_list(&self) -> Result<CommandList> {
        let core = zerun_core::List::immediate(&self.queue()?.core);
        Ok(CommandList { core })
    }
}

impl CommandList {
    /// The device that it is for.
    pub fn device(&self) -> Device {
        let core = self.core.device().clone();
        Device { core }
    }

    /// Signals `event` once all earlier commands have ended.
    pub fn signal(&mut self, event: &Event) -> Result<()> {
        self.barrier(&[], Some(event))
    }

    /// Holds later commands back until `event` is signalled.
    pub fn wait(&mut self, event: &Event) -> Result<()> {
        self.barrier(slice::from_ref(event), None)
    }

    /// Waits for all earlier commands and for `waits`, then signals `signal`.
    pub fn barrier(&mut self, waits: &[Event], signal: Option<&Event>) -> Result<()> {
        let waits: Vec<_> = waits.iter().map(|event| event.core.clone()).collect();
        Ok(self.core.append_barrier(Dependencies {
            waits: &waits,
            signal: signal.map(|event| &event.core),
            uses: &[],
            ..Dependencies::default()
        })?)
    }

    /// Resets `event` once all earlier commands have ended.
    pub fn reset(&mut self, event: &Event) -> Result<()> {
        Ok(self.core.append_reset(&event.core)?)
    }

    /// Waits for all commands of an immediate list.
    pub fn finish(&self) -> Result<()> {
        let queue = self.core.queue();
        let queue =
            queue.ok_or_else(|| invalid!("a recorded list runs only on a queue: submit it"))?;
        Ok(queue.wait(None).map(drop)?)
    }

    /// Forgets all recorded commands. Runs that are already submitted are not affected.
    pub fn clear(&mut self) {
        self.core.reset();
    }

    /// The kernels chosen for the command appended last, in the order in which they run.
    pub fn last_choices(&self) -> Vec<Choice> {
        let labels = self.core.last_labels().iter();
        let choices = labels.map(|label| Choice {
            variant: label.variant.map_or(&*label.name, |v| v.name).into(),
            reason: label.reason.to_string(),
            traffic_bytes: label.traffic_bytes,
        });
        choices.collect()
    }

    /// What the builtins' planners may know about the device.
    pub(crate) fn traits(&self) -> DeviceTraits {
        self.core.device().traits()
    }

    /// Appends a plan that was made from the spans of these buffers.
    pub(crate) fn append_plan(
        &mut self,
        plan: Plan,
        reads: &[&Buffer],
        writes: &[&Buffer],
    ) -> Result<()> {
        let holds = |buffers: &[&Buffer], span| buffers.iter().any(|b| contains(b.span(), span));
        let stray_read = plan
            .reads
            .iter()
            .find(|&s| !holds(reads, s) && !holds(writes, s));
        if let Some(span) = stray_read.or(plan.writes.iter().find(|&s| !holds(writes, s))) {
            let text = format!("bug in zerun: a builtin would use {span:?}, outside its buffers");
            return Err(Error::Device(text));
        }
        let reads = reads.iter().map(|&buffer| Resource::Buffer(buffer));
        let writes = writes.iter().map(|&buffer| Resource::Buffer(buffer));
        self.append(reads, writes, |list, dependencies| {
            // SAFETY: the plan stays within the buffers, whose uses are tracked.
            unsafe { list.append_plan(plan, &[], dependencies) }
        })
    }

    /// Appends a command of the engine. Its dependencies keep these resources alive, and keep
    /// conflicting uses of them away.
    pub(crate) fn append<'a>(
        &mut self,
        reads: impl IntoIterator<Item = Resource<'a>>,
        writes: impl IntoIterator<Item = Resource<'a>>,
        append: impl FnOnce(&mut zerun_core::List, Dependencies<'_>) -> zerun_core::Result<()>,
    ) -> Result<()> {
        let reads = reads.into_iter().map(|read| self.to(read, Access::Read));
        let writes = writes
            .into_iter()
            .map(|write| self.to(write, Access::Write));
        let uses = reads.chain(writes).collect::<Result<Vec<_>>>()?;
        let dependencies = Dependencies {
            uses: &uses,
            ..Dependencies::default()
        };
        Ok(append(&mut self.core, dependencies)?)
    }

    fn to(&self, resource: Resource<'_>, access: Access) -> Result<Use> {
        let (what, owner, usage) = match resource {
            Resource::Buffer(buffer) => {
                ("a buffer", buffer.allocation().device(), buffer.to(access))
            }
            Resource::Overwritten(buffer, span) => {
                let usage = buffer.to(Access::Overwrite).within(span);
                ("a buffer", buffer.allocation().device(), usage)
            }
            Resource::Image(image) => ("an image", image.core.device(), image.to(access)),
        };
        self.core.device().check_owns(what, owner)?;
        Ok(usage)
    }
}

/// Something that commands read and write.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Resource<'a> {
    Buffer(&'a Buffer),
    /// Bytes of a buffer that the command replaces, all of them and whatever they were.
    Overwritten(&'a Buffer, Span),
    Image(&'a Image),
}

fn contains(outer: Span, inner: &Span) -> bool {
    let offset = inner.start.0.checked_sub(outer.start.0);
    let end = offset.and_then(|offset| offset.checked_add(inner.bytes));
    inner.bytes == 0 || end.is_some_and(|end| end <= outer.bytes)
}
