//! A device: a back end, and what the engine keeps beside it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use zerun_builtins::DeviceTraits;

use super::builtin_kernels::BuiltinKernels;
use super::{Context, Queues};
use crate::backend::{Backend, Properties, VirtualMemory};
use crate::checking::Checker;
use crate::device_id::DeviceId;
use crate::error::{Error, Result, unsupported};
use crate::process::fork;

/// A device. Clones are the same device.
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    id: DeviceId,
    backend: Box<dyn Backend>,
    builtin_kernels: BuiltinKernels,
    context: Context,
    queues: Queues,
    loss: OnceLock<Error>,
}

impl Device {
    pub(crate) fn new(id: DeviceId, backend: Box<dyn Backend>) -> Self {
        Self(Arc::new(Inner {
            id,
            backend,
            builtin_kernels: BuiltinKernels::default(),
            context: Context::default(),
            queues: Queues::default(),
            loss: OnceLock::new(),
        }))
    }

    pub fn id(&self) -> DeviceId {
        self.0.id
    }

    pub fn properties(&self) -> &Properties {
        self.0.backend.properties()
    }

    /// What the builtins' planners may know about this device.
    pub fn traits(&self) -> DeviceTraits {
        self.properties().traits()
    }

    /// How much of its memory is free now, if it can tell.
    pub fn free_bytes(&self) -> Option<u64> {
        fork::check().ok()?;
        self.0.backend.free_bytes()
    }

    /// An error once the device is lost.
    pub fn status(&self) -> Result<()> {
        fork::check()?;
        self.0.loss.get().cloned().map_or(Ok(()), Err)
    }

    /// Waits for everything submitted so far to any of its queues, and then gives the first error.
    pub fn synchronize(&self) -> Result<()> {
        fork::check()?;
        let queues = self.queues().live();
        let last_steps: Vec<_> = queues.iter().map(|queue| queue.last_step()).collect();
        let mut outcome = Ok(());
        for (queue, last) in queues.into_iter().zip(last_steps) {
            outcome = outcome.and(queue.wait_for(last));
        }
        outcome
    }

    /// The context of the allocations and lists that are made without one.
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// What checks its memory and its kernels, if it was opened with that.
    pub fn checker(&self) -> Option<&'static Checker> {
        self.0.backend.checker()
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    pub(crate) fn builtin_kernels(&self) -> &BuiltinKernels {
        &self.0.builtin_kernels
    }

    pub(crate) fn queues(&self) -> &Queues {
        &self.0.queues
    }

    pub(crate) fn note_failure(&self, error: &Error) {
        if matches!(error, Error::DeviceLost(_)) {
            self.0.loss.get_or_init(|| error.clone());
        }
    }

    /// Whether its kernels and copies reach the memory of `owner`. Asking allows them to.
    pub fn can_access(&self, owner: &Self) -> bool {
        self == owner
            || !fork::is_unusable_child() && self.backend().enable_access_to(owner.backend())
    }

    pub fn virtual_memory(&self) -> Result<&dyn VirtualMemory> {
        fork::check()?;
        let found = self.backend().virtual_memory();
        found.ok_or_else(|| unsupported!("{} has no virtual memory", self.id()))
    }

    /// Requires memory, described as `what`, to be this device's or a peer's.
    pub fn check_reaches(&self, what: &str, owner: &Self) -> Result<()> {
        match self.can_access(owner) {
            true => Ok(()),
            false => self.check_owns(what, owner),
        }
    }

    /// Requires an object, described as `what`, to have been made for this device.
    pub fn check_owns(&self, what: &str, owner: &Self) -> Result<()> {
        if self == owner {
            return Ok(());
        }
        let (ours, theirs) = (self.id(), owner.id());
        Err(Error::Invalid(format!(
            "{what} belongs to another device ({theirs}) than the one it is used on ({ours})"
        )))
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.id(), self.properties().name)
    }
}
