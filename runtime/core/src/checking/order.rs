//! Which commands the program has put before which.
//!
//! Queues run in order whatever the program says, so a missing dependency gives the right answer here.
//! Each command therefore gets the set of those that are *declared* to come before it.

use std::cell::RefCell;
use std::sync::Arc;

use parking_lot::Mutex;
use zerun_types::{MemoryKind, Span};

use super::{Checker, CommandSet, history, pending_copies};
use crate::settings::Check;

/// How a command is declared to stand to the others of its queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// After all earlier ones, and before all later ones.
    #[default]
    Barrier,
    AfterEarlier,
    BeforeLater,
    Free,
}

/// What a Level Zero program has promised of a command. Only a checker cares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Declaration {
    pub order: Order,
    /// Whether a kernel reaches host, device and shared memory only if that is an argument or resident.
    pub is_direct: [bool; 3],
}

impl Declaration {
    pub(super) fn is_direct_for(&self, kind: MemoryKind) -> bool {
        let [host, device, shared] = self.is_direct;
        match kind {
            MemoryKind::Host => host,
            MemoryKind::Shared => shared,
            _ => device,
        }
    }
}

/// All that a checker needs to know of a command.
#[derive(Debug, Default)]
pub(crate) struct Declared {
    pub declaration: Declaration,
    /// A launch's arguments that are pointers.
    pub pointers: Vec<u64>,
    /// What a copy without gaps writes.
    pub destination: Option<Span>,
}

/// One submission of a command, until it is retired.
pub(crate) struct Submission {
    number: u64,
    /// What the host had waited for by then.
    known: CommandSet,
}

/// A command that runs, or has.
pub(super) struct Command {
    pub number: u64,
    pub queue: u64,
    /// As reports name it.
    pub title: String,
    pub is_builtin: bool,
    pub before: CommandSet,
    pub declared: Arc<Declared>,
}

impl Command {
    /// For work that runs where its command is not known, as in a thread that is ending.
    pub fn unknown() -> Arc<Self> {
        let (title, before) = ("a command".into(), history::all_ended());
        Arc::new(Self {
            number: 0,
            queue: 0,
            title,
            is_builtin: false,
            before,
            declared: Arc::default(),
        })
    }
}

thread_local! {
    static RUNNING: RefCell<Option<Arc<Command>>> = const { RefCell::new(None) };
}

/// The command that this thread has started, if it is in one.
pub(super) fn running_command() -> Option<Arc<Command>> {
    RUNNING
        .try_with(|running| running.borrow().clone())
        .ok()
        .flatten()
}

impl Submission {
    pub fn new(checker: &Checker, declared: &Declared, title: impl FnOnce() -> String) -> Self {
        let (number, known) = history::submit();
        if let Some(destination) = declared
            .destination
            .filter(|_| checker.looks_for(Check::Order))
        {
            pending_copies::guard(checker, number, destination, title);
        }
        Self { number, known }
    }
}

impl Drop for Submission {
    fn drop(&mut self) {
        history::retire();
    }
}

/// What the commands that a queue has run come after, themselves included.
#[derive(Default)]
pub(crate) struct QueueOrder(Mutex<Sets>);

#[derive(Default)]
struct Sets {
    all: CommandSet,
    /// Those that hold later ones back.
    gate: CommandSet,
}

/// What a queue tells of a command as it starts.
pub(crate) struct Start<'a> {
    pub queue: u64,
    pub title: String,
    pub is_builtin: bool,
    /// Whether it calls the program, which then knows what came before.
    pub calls_host: bool,
    pub awaited: CommandSet,
    pub declared: &'a Arc<Declared>,
}

impl QueueOrder {
    /// Runs a command. Gives what its event stands for too.
    pub fn run<T>(
        &self,
        submission: &Submission,
        start: Start<'_>,
        body: impl FnOnce() -> T,
    ) -> (T, CommandSet) {
        let Start {
            queue,
            title,
            is_builtin,
            calls_host,
            awaited: mut before,
            declared,
        } = start;
        let (number, order, sets) = (submission.number, declared.declaration.order, self.0.lock());
        before.join(&submission.known);
        before.join(if matches!(order, Order::Barrier | Order::AfterEarlier) {
            &sets.all
        } else {
            &sets.gate
        });
        drop(sets);
        if calls_host {
            history::host_learns(&before);
        }
        let mut after = before.clone();
        let command = Command {
            number,
            queue,
            title,
            is_builtin,
            before,
            declared: Arc::clone(declared),
        };
        let swap = |command| {
            RUNNING
                .try_with(|running| running.replace(command))
                .ok()
                .flatten()
        };
        let outer = swap(Some(Arc::new(command)));
        let outcome = body();
        swap(outer);
        pending_copies::guard_again(number);
        history::note_end(number);

        after.insert(number);
        let mut sets = self.0.lock();
        sets.all.join(&after);
        if matches!(order, Order::Barrier | Order::BeforeLater) {
            sets.gate.join(&after);
        }
        (outcome, after)
    }

    /// The host has waited for the queue.
    pub fn show_host(&self) {
        let all = self.0.lock().all.clone();
        history::host_learns(&all);
    }
}
