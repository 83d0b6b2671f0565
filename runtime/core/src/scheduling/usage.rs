//! Keeps conflicting uses of one resource apart. The safe API's soundness rests on this.
//!
//! Two uses conflict if either writes. The host waits for conflicting commands, and submission
//! waits for conflicting host access. Commands on different queues never run together if they
//! conflict. They run in the order of submission, unless the earlier one's queue stalls at an
//! event before it: the later one may be the one that signals it.
//!
//! The bytes that a failed command would have written are *spoiled*. Any use of them fails with
//! that command's error, until they are overwritten.

use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use zerun_types::Span;

use super::Ticket;
use super::queue::Scheduler;
use crate::backend::Opaque;
use crate::error::{Error, Result, invalid};
use crate::process::fork;
use crate::sync::{Condvar, Mutex, MutexGuard, ThreadId, global, thread_id};

global! {
    /// Held while the users of several resources are read and changed as one step.
    static USAGE_LOCK: Mutex<()>;
    static HOST_ACCESS_ENDED: Condvar;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// May read too, and may leave some bytes as they are.
    Write,
    /// Depends on none of the old bytes, and leaves none that anyone will read.
    Overwrite,
}

impl Access {
    fn writes(self) -> bool {
        self != Self::Read
    }

    fn conflicts_with(self, other: Self) -> bool {
        self.writes() || other.writes()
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
    spoiled: Spoiled,
}

/// The latest read and the latest write of each queue.
#[derive(Default)]
struct Steps(Vec<(Ticket, Access)>);

impl Steps {
    fn record(&mut self, step: &Ticket, access: Access) {
        self.0.retain(|(known, known_access)| {
            let replaced = known.shares_queue(step) && known_access.writes() == access.writes();
            !replaced && !known.has_ended()
        });
        self.0.push((step.clone(), access));
    }

    fn conflicting(&self, access: Access) -> impl Iterator<Item = &Ticket> {
        let steps = self.0.iter();
        let steps = steps.filter(move |(_, other)| access.conflicts_with(*other));
        steps.map(|(step, _)| step)
    }
}

/// Disjoint ranges of addresses, each with the error of the command that should have written it.
#[derive(Default)]
struct Spoiled(Vec<(Range<u64>, Error)>);

impl Spoiled {
    fn check(&self, one: &Use) -> Result<()> {
        let Range { start, end } = one.addresses;
        let overlaps = |range: &Range<u64>| range.start.max(start) < range.end.min(end);
        match self.0.iter().find(|(range, _)| overlaps(range)) {
            Some((_, error)) if one.access != Access::Overwrite => Err(error.clone()),
            _ => Ok(()),
        }
    }

    fn remove(&mut self, addresses: &Range<u64>) {
        for (range, error) in std::mem::take(&mut self.0) {
            let before = range.start..range.end.min(addresses.start);
            let after = range.start.max(addresses.end)..range.end;
            let left = [before, after].into_iter().filter(|part| !part.is_empty());
            self.0.extend(left.map(|part| (part, error.clone())));
        }
    }

    fn note_start(&mut self, one: &Use) {
        if one.access == Access::Overwrite {
            self.remove(&one.addresses);
        }
    }
}

/// One way in which a command or the host uses a resource.
#[derive(Clone, Debug)]
pub struct Use {
    usage: Usage,
    access: Access,
    addresses: Range<u64>,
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
        Use {
            usage: self.clone(),
            access,
            addresses: 0..u64::MAX,
        }
    }
}

impl fmt::Debug for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Usage").finish_non_exhaustive()
    }
}

impl Use {
    /// Limits it to some of the resource's bytes. It still conflicts with uses of the others.
    #[must_use]
    pub fn within(self, Span { start, bytes }: Span) -> Self {
        let addresses = start.0..start.0.saturating_add(bytes);
        Self { addresses, ..self }
    }

    fn users(&self) -> MutexGuard<'_, Users> {
        self.usage.0.users.lock()
    }

    /// Runs `body` once no conflicting command or host access is left, and admits none meanwhile.
    pub fn on_host<R>(&self, body: impl FnOnce() -> R) -> Result<R> {
        fork::check()?;
        let _access = loop {
            let usage_lock = UsageLock::acquire(std::iter::once(self))?;
            let mut users = self.users();
            let is_pending = |step: &&Ticket| !step.has_ended();
            let pending = users.submitted.conflicting(self.access).find(is_pending);
            let Some(step) = pending.cloned() else {
                users.spoiled.check(self)?;
                users.spoiled.note_start(self);
                users.hosts.push((thread_id(), self.access));
                break HostAccess(self);
            };
            drop((users, usage_lock));
            // The next round tells whether a failure matters here.
            _ = step.wait(None);
        };
        Ok(body())
    }

    /// Whether another thread has a conflicting access open. It is an error if this thread has,
    /// since it would wait for itself.
    fn is_blocked_by_host(&self) -> Result<bool> {
        let users = self.users();
        let hosts = users.hosts.iter();
        let hosts = hosts.filter(|(_, other)| self.access.conflicts_with(*other));
        if hosts.clone().any(|(id, _)| *id == thread_id()) {
            return Err(invalid!(
                "the buffer is in use by a view or an update that this thread has not left"
            ));
        }
        Ok(hosts.count() > 0)
    }
}

struct HostAccess<'a>(&'a Use);

impl Drop for HostAccess<'_> {
    fn drop(&mut self) {
        if fork::is_unusable_child() {
            return;
        }
        let _usage_lock = USAGE_LOCK.lock();
        let hosts = &mut self.0.users().hosts;
        let ours = (thread_id(), self.0.access);
        if let Some(index) = hosts.iter().position(|host| *host == ours) {
            hosts.swap_remove(index);
        }
        HOST_ACCESS_ENDED.notify_all();
    }
}

/// Keeps the host and other submitters away from some resources while commands are submitted.
pub(crate) struct UsageLock {
    _lock: MutexGuard<'static, ()>,
}

impl UsageLock {
    /// Waits until the host has none of the resources.
    pub fn acquire<'a>(uses: impl Iterator<Item = &'a Use> + Clone) -> Result<Self> {
        let mut lock = USAGE_LOCK.lock();
        let is_blocked = |blocked, one: &Use| one.is_blocked_by_host().map(|too| blocked | too);
        while uses.clone().try_fold(false, is_blocked)? {
            HOST_ACCESS_ENDED.wait(&mut lock);
        }
        Ok(Self { _lock: lock })
    }

    /// The steps of other queues that a command on `scheduler` comes after.
    pub fn predecessors(&self, uses: &[Use], scheduler: &Arc<Scheduler>) -> Vec<Ticket> {
        let mut steps = Vec::new();
        for one in uses {
            let users = one.users();
            let others = users.submitted.conflicting(one.access);
            let others = others.filter(|step| !step.is_on(scheduler) && !step.has_ended());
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

/// Lets `step` start, or gives a conflicting step of another queue that is running. It is an error
/// if the step depends on spoiled bytes.
pub(crate) fn claim(uses: &[Use], step: &Ticket) -> Result<Option<Ticket>> {
    let _usage_lock = (!uses.is_empty()).then(|| USAGE_LOCK.lock());
    for one in uses {
        let users = one.users();
        let mut others = users.started.conflicting(one.access);
        if let Some(conflicting) =
            others.find(|other| !other.shares_queue(step) && !other.has_ended())
        {
            return Ok(Some(conflicting.clone()));
        }
        users.spoiled.check(one)?;
    }
    for one in uses {
        let mut users = one.users();
        users.started.record(step, one.access);
        users.spoiled.note_start(one);
    }
    Ok(None)
}

/// Notes that a command has failed. What it would only have read stays as it was.
pub(crate) fn spoil(uses: &[Use], error: &Error) {
    for one in uses.iter().filter(|one| one.access.writes()) {
        let spoiled = &mut one.users().spoiled;
        spoiled.remove(&one.addresses);
        spoiled.0.push((one.addresses.clone(), error.clone()));
    }
}
