//! Keeps conflicting uses of one resource apart. The safe API's soundness rests on this.
//!
//! Two uses conflict if either writes. The host waits for conflicting commands, and submission
//! waits for conflicting host access. Commands on different queues never run together if they
//! conflict. They run in the order of submission, unless the earlier one's queue stalls at an
//! event before it: the later one may be the one that signals it.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::Ticket;
use crate::backend::Opaque;
use crate::error::{Result, invalid};
use crate::queue::Schedule;

/// Makes a look at several resources one step. It is taken before any queue's lock.
static LEDGER: Mutex<()> = Mutex::new(());
static HOST_LEFT: Condvar = Condvar::new();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

impl Access {
    fn conflicts_with(self, other: Self) -> bool {
        self == Self::Write || other == Self::Write
    }
}

/// Who is using a resource. Clones are the same record.
#[derive(Clone)]
pub struct Usage(Arc<Inner>);

struct Inner {
    users: Mutex<Users>,
    _resource: Opaque,
}

#[derive(Default)]
struct Users {
    submitted: Steps,
    started: Steps,
    hosts: Vec<(ThreadId, Access)>,
}

/// The latest read and the latest write of each queue.
#[derive(Default)]
struct Steps(Vec<(Ticket, Access)>);

impl Steps {
    /// A write that failed is kept until the next write, so that readers learn of it.
    fn record(&mut self, step: &Ticket, access: Access) {
        self.0.retain(|(known, known_access)| {
            let replaced = known.shares_queue(step) && *known_access == access;
            let spoiled = known.outcome().is_err() && *known_access == Access::Write;
            !replaced && (!known.has_ended() || spoiled && access == Access::Read)
        });
        self.0.push((step.clone(), access));
    }

    fn conflicting(&self, access: Access) -> impl Iterator<Item = &Ticket> {
        let steps = self.0.iter();
        let steps = steps.filter(move |(_, other)| access.conflicts_with(*other));
        steps.map(|(step, _)| step)
    }

    /// The failure of a write. That of a read leaves the resource as it was.
    fn spoiled(&self) -> Result<()> {
        self.conflicting(Access::Read).try_for_each(Ticket::outcome)
    }
}

/// One way in which a command or the host uses a resource.
#[derive(Clone, Debug)]
pub struct Use {
    usage: Usage,
    access: Access,
}

impl Usage {
    /// A record that keeps `resource` alive while any command uses it.
    pub fn new(resource: impl Any + Send + Sync) -> Self {
        Self(Arc::new(Inner {
            users: Mutex::default(),
            _resource: Box::new(resource),
        }))
    }

    pub fn to(&self, access: Access) -> Use {
        let usage = self.clone();
        Use { usage, access }
    }
}

impl fmt::Debug for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Usage").finish_non_exhaustive()
    }
}

impl Use {
    fn users(&self) -> MutexGuard<'_, Users> {
        self.usage.0.users.lock()
    }

    /// Runs `body` once no conflicting command or host access is left, and admits none meanwhile.
    pub fn on_host<R>(&self, body: impl FnOnce() -> R) -> Result<R> {
        let _visit = loop {
            let ledger = Ledger::open(std::iter::once(self))?;
            let mut users = self.users();
            let is_pending = |step: &&Ticket| !step.has_ended();
            let pending = users.submitted.conflicting(self.access).find(is_pending);
            let Some(step) = pending.cloned() else {
                users.submitted.spoiled()?;
                users.hosts.push((thread::current().id(), self.access));
                break HostVisit(self);
            };
            drop((users, ledger));
            // The next round tells whether a failure matters here.
            _ = step.wait(None);
        };
        Ok(body())
    }

    /// Whether another thread is using the resource on the host. This thread would wait for ever.
    fn is_blocked_by_host(&self) -> Result<bool> {
        let users = self.users();
        let hosts = users.hosts.iter();
        let hosts = hosts.filter(|(_, other)| self.access.conflicts_with(*other));
        if hosts.clone().any(|(id, _)| *id == thread::current().id()) {
            return Err(invalid!(
                "the buffer is in use by a view or an update that this thread has not left"
            ));
        }
        Ok(hosts.count() > 0)
    }
}

struct HostVisit<'a>(&'a Use);

impl Drop for HostVisit<'_> {
    fn drop(&mut self) {
        let _ledger = LEDGER.lock();
        let hosts = &mut self.0.users().hosts;
        let ours = (thread::current().id(), self.0.access);
        if let Some(index) = hosts.iter().position(|host| *host == ours) {
            hosts.swap_remove(index);
        }
        HOST_LEFT.notify_all();
    }
}

/// The right to submit commands with certain uses.
pub(crate) struct Ledger {
    _lock: MutexGuard<'static, ()>,
}

impl Ledger {
    /// Waits until the host has none of the resources.
    pub fn open<'a>(uses: impl Iterator<Item = &'a Use> + Clone) -> Result<Self> {
        let mut lock = LEDGER.lock();
        let is_blocked = |blocked, one: &Use| one.is_blocked_by_host().map(|too| blocked | too);
        while uses.clone().try_fold(false, is_blocked)? {
            HOST_LEFT.wait(&mut lock);
        }
        Ok(Self { _lock: lock })
    }

    /// The steps of other queues that a command on `schedule` comes after.
    pub fn predecessors(&self, uses: &[Use], schedule: &Arc<Schedule>) -> Vec<Ticket> {
        let mut steps = Vec::new();
        for one in uses {
            let users = one.users();
            let others = users.submitted.conflicting(one.access);
            let others = others.filter(|step| !step.is_on(schedule) && !step.has_ended());
            steps.extend(others.cloned());
        }
        steps
    }

    pub fn record(&self, uses: &[Use], step: &Ticket) {
        for one in uses {
            one.users().submitted.record(step, one.access);
        }
    }
}

/// Lets `step` start, or gives a conflicting step of another queue that is running.
pub(crate) fn claim(uses: &[Use], step: &Ticket) -> Option<Ticket> {
    let _ledger = (!uses.is_empty()).then(|| LEDGER.lock());
    for one in uses {
        let users = one.users();
        let mut others = users.started.conflicting(one.access);
        if let Some(rival) = others.find(|other| !other.shares_queue(step) && !other.has_ended()) {
            return Some(rival.clone());
        }
    }
    for one in uses {
        one.users().started.record(step, one.access);
    }
    None
}
