//! Command lists, which check and compile commands and then record or submit them.
//!
//! Every list is in order: a command starts after the one before it has ended.
//!
//! # Safety
//!
//! A command keeps alive the allocations of its list's context that its addresses point into. The
//! `unsafe` methods ask the same of their caller for all other memory that the command touches:
//! whenever the command runs, that memory is live and nothing else uses it in a conflicting way.

mod copies;
mod plan;
mod submit;

use std::fmt;
use std::sync::Arc;

use zerun_types::{Address, MemoryKind, Range};

use crate::backend::Work;
use crate::checking::{Declaration, Order};
use crate::error::Result;
use crate::process::{fork, with_default_floats};
use crate::resources::{Argument, Context, Device, Kernel};
use crate::scheduling::{Action, Command, Dependencies, Event, Label, Queue, Task};

pub use copies::ImageRegion;

/// A list that records commands for replay, or an immediate one that submits each at once.
pub struct List {
    device: Device,
    context: Context,
    destination: Destination,
    workspace: plan::Workspace,
    /// The events that recorded commands signal, which waits can count on while the list lives.
    signalled: Vec<Event>,
    last_labels: Vec<Arc<Label>>,
}

enum Destination {
    Recording(Vec<Arc<Command>>),
    Queue(Queue),
}

impl List {
    pub fn recorded(device: &Device) -> Self {
        Self::new(device, Destination::Recording(Vec::new()))
    }

    pub fn immediate(queue: &Queue) -> Self {
        Self::new(queue.device(), Destination::Queue(queue.clone()))
    }

    fn new(device: &Device, destination: Destination) -> Self {
        Self {
            device: device.clone(),
            context: device.context().clone(),
            destination,
            workspace: plan::Workspace::default(),
            signalled: Vec::new(),
            last_labels: Vec::new(),
        }
    }

    /// Has addresses looked up in `context`, in place of the device's own.
    #[must_use]
    pub fn in_context(self, context: &Context) -> Self {
        let context = context.clone();
        Self { context, ..self }
    }

    /// The kind of memory at `address`, or None for host memory that kernels cannot reach.
    fn reach(&self, address: Address) -> Result<Option<MemoryKind>> {
        self.context.reach(&self.device, address)
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The queue of an immediate list.
    pub fn queue(&self) -> Option<&Queue> {
        match &self.destination {
            Destination::Queue(queue) => Some(queue),
            Destination::Recording(_) => None,
        }
    }

    fn commands(&self) -> Option<&[Arc<Command>]> {
        match &self.destination {
            Destination::Recording(commands) => Some(commands),
            Destination::Queue(_) => None,
        }
    }

    /// Forgets what was recorded. Runs that are already submitted are not affected.
    pub fn reset(&mut self) {
        if let Destination::Recording(commands) = &mut self.destination {
            commands.clear();
        }
        self.workspace = plan::Workspace::default();
        self.signalled.clear();
        self.last_labels.clear();
    }

    /// The launches and transfers of the command appended last.
    pub fn last_labels(&self) -> &[Arc<Label>] {
        &self.last_labels
    }

    /// Appends a command that only waits and signals.
    pub fn append_barrier(&mut self, dependencies: Dependencies<'_>) -> Result<()> {
        self.append("barrier", dependencies, |_, _| Ok(()))
    }

    pub fn append_reset(&mut self, event: &Event) -> Result<()> {
        let declaration = Declaration {
            order: Order::Free,
            ..Declaration::default()
        };
        self.append(
            "reset",
            Dependencies {
                declaration,
                ..Dependencies::default()
            },
            |_, command| {
                command.reset = Some(event.state());
                Ok(())
            },
        )
    }

    /// Calls `function` after all earlier commands and before all later ones, on the queue's
    /// thread or on one that waits for it.
    /// It may use [`Device::read`] and [`Device::write`], but must not wait for this queue.
    pub fn append_call(
        &mut self,
        function: impl Fn() -> Result<()> + Send + Sync + 'static,
        dependencies: Dependencies<'_>,
    ) -> Result<()> {
        self.append("call", dependencies, |_, command| {
            let action = Action::Late(Box::new(move || function().map(|()| Work::Nothing)));
            command.tasks.push(Task {
                action,
                label: None,
            });
            Ok(())
        })
    }

    /// # Safety
    /// See the module. The kernel is free of undefined behaviour with these arguments.
    pub unsafe fn append_launch(
        &mut self,
        kernel: &Kernel,
        range: &Range,
        arguments: &[Argument],
        dependencies: Dependencies<'_>,
    ) -> Result<()> {
        self.device.check_owns("the kernel", kernel.device())?;
        self.append("launch", dependencies, |list, command| {
            let work = kernel.prepare(range, arguments, &list.context)?;
            command.push(Action::Ready(work), Label::plain(kernel.name()));
            command.keep(&list.context, kernel.needed(range, arguments)?);
            command.declare(|declared| declared.pointers = pointers(arguments));
            Ok(())
        })
    }

    /// Launches with the three `u32` that lie at `group_count` when the command runs, in place of
    /// the range's group count.
    ///
    /// # Safety
    /// As [`List::append_launch`].
    pub unsafe fn append_indirect_launch(
        &mut self,
        kernel: &Kernel,
        range: &Range,
        group_count: Address,
        arguments: &[Argument],
        dependencies: Dependencies<'_>,
    ) -> Result<()> {
        self.device.check_owns("the kernel", kernel.device())?;
        self.reach(group_count)?;
        kernel.check_group_size(range.group_size)?;
        kernel.check_arguments(arguments)?;
        self.append("launch", dependencies, |list, command| {
            command.keep(&list.context, arguments);
            command.declare(|declared| declared.pointers = pointers(arguments));
            command.keep_memory(&list.context, group_count);
            let label = Label::plain(kernel.name());
            let (kernel, range, arguments) = (kernel.clone(), *range, arguments.to_vec());
            let context = list.context.clone();
            let decide = move || {
                let mut range = range;
                let count = bytemuck::bytes_of_mut(&mut range.group_count);
                // SAFETY: the caller vouches for the address whenever the command runs.
                unsafe { kernel.device().read(group_count, count) }?;
                kernel.prepare(&range, &arguments, &context)
            };
            command.push(Action::Late(Box::new(decide)), label);
            Ok(())
        })
    }

    /// Records or submits the command that `build` fills in. If that fails, nothing happens.
    fn append(
        &mut self,
        kind: &'static str,
        dependencies: Dependencies<'_>,
        build: impl FnOnce(&mut Self, &mut Command) -> Result<()>,
    ) -> Result<()> {
        fork::check()?;
        let mut command = Command::new(dependencies);
        command.declared = self.device.checker().map(|_| Arc::default());
        command.declare(|declared| declared.declaration = dependencies.declaration);
        let _span = tracing::debug_span!("append", command = command.id, kind).entered();
        with_default_floats(|| build(self, &mut command))?;
        for allocation in &command.allocations {
            // Level Zero has no call that allows a kernel to reach a peer.
            self.device.can_access(allocation.device());
        }
        self.last_labels.clear();
        let labels = command.tasks.iter().filter_map(|task| task.label.clone());
        self.last_labels.extend(labels);
        match &mut self.destination {
            Destination::Recording(commands) => {
                commands.push(Arc::new(command));
                self.signalled.extend(dependencies.signal.cloned());
            }
            Destination::Queue(queue) => _ = queue.scheduler().submit(&[Arc::new(command)])?,
        }
        Ok(())
    }
}

fn pointers(arguments: &[Argument]) -> Vec<u64> {
    let address = |argument: &Argument| match argument {
        Argument::Pointer(address) => Some(address.0),
        _ => None,
    };
    arguments.iter().filter_map(address).collect()
}

impl fmt::Debug for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.destination {
            Destination::Recording(commands) => write!(f, "{} commands", commands.len()),
            Destination::Queue(queue) => write!(f, "immediate on {queue:?}"),
        }
    }
}
