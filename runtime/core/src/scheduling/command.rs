//! Commands that are checked, compiled and ready to run.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use smallvec::SmallVec;
use zerun_builtins::Variant;
use zerun_types::Address;

use super::event::EventState;
use super::{Event, Use};
use crate::backend::Work;
use crate::checking::{Declaration, Declared};
use crate::error::Result;
use crate::resources::{Allocation, Argument, Context, Image};

/// What orders a command, beyond coming after those before it in its list.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dependencies<'a> {
    pub waits: &'a [Event],
    pub signal: Option<&'a Event>,
    /// Keeps the command apart from conflicting work on other queues and on the host.
    pub uses: &'a [Use],
    pub declaration: Declaration,
}

/// What a launch or a transfer is called in profiles, and why it was chosen.
#[derive(Clone, Debug)]
pub struct Label {
    /// The kernel's name, or "transfer".
    pub name: Arc<str>,
    /// None unless the kernel is a builtin.
    pub variant: Option<&'static Variant>,
    pub reason: Cow<'static, str>,
    /// Bytes read plus bytes written, where that is known.
    pub traffic_bytes: u64,
}

pub(crate) enum Action {
    Ready(Work),
    /// Runs on the host once all earlier commands have ended, and gives the work to start.
    Late(Box<dyn Fn() -> Result<Work> + Send + Sync>),
}

pub(crate) struct Task {
    pub action: Action,
    pub label: Option<Arc<Label>>,
}

/// Waits for its events, runs its tasks in order, then signals or resets an event.
pub(crate) struct Command {
    /// Links the command's `append` span to each of its runs.
    pub id: u64,
    pub waits: SmallVec<[Arc<EventState>; 2]>,
    pub tasks: SmallVec<[Task; 1]>,
    pub signal: Option<Arc<EventState>>,
    pub reset: Option<Arc<EventState>>,
    pub uses: Vec<Use>,
    /// What the tasks point into.
    pub allocations: SmallVec<[Allocation; 8]>,
    pub images: Vec<Image>,
    /// Only on a checked device.
    pub declared: Option<Arc<Declared>>,
}

impl Command {
    pub fn new(dependencies: Dependencies<'_>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            waits: dependencies.waits.iter().map(Event::state).collect(),
            tasks: SmallVec::new(),
            signal: dependencies.signal.map(Event::state),
            reset: None,
            uses: dependencies.uses.to_vec(),
            allocations: SmallVec::new(),
            images: Vec::new(),
            declared: None,
        }
    }

    /// What a checker is to know of it, if there is one.
    pub fn declare(&mut self, change: impl FnOnce(&mut Declared)) {
        self.declared.as_mut().and_then(Arc::get_mut).map(change);
    }

    pub fn push(&mut self, action: Action, label: Label) {
        let label = Some(Arc::new(label));
        self.tasks.push(Task { action, label });
    }

    /// Keeps alive the allocation that `address` points into, if `context` has one there.
    pub fn keep_memory(&mut self, context: &Context, address: Address) {
        self.allocations.extend(context.find(address));
    }

    /// Keeps alive what a launch's arguments point into.
    pub fn keep<'a>(
        &mut self,
        context: &Context,
        arguments: impl IntoIterator<Item = &'a Argument>,
    ) {
        let table = context.table();
        for argument in arguments {
            match argument {
                Argument::Pointer(address) => self.allocations.extend(table.find(*address)),
                Argument::Image(image) => self.images.push(image.clone()),
                _ => {}
            }
        }
    }
}

impl Label {
    pub(crate) fn plain(name: &Arc<str>) -> Self {
        Self {
            name: Arc::clone(name),
            variant: None,
            reason: "".into(),
            traffic_bytes: 0,
        }
    }
}
