//! What a checked kernel calls while it runs.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;

use parking_lot::Mutex;
use zerun_spirv::checking::{CheckHooks, Phase, Site};
use zerun_types::Range;

use super::Checker;
use super::group::Group;
use super::history::{self, Run};
use super::operands::Operands;
use super::order::{Command, running_command};
use super::progress::Progress;

/// A kernel with its range.
pub(crate) struct CheckedKernel {
    pub name: Arc<str>,
    pub lines: Arc<[String]>,
    pub sites: Arc<[Site]>,
    pub range: Range,
    pub lanes: u32,
    pub local_bytes: u64,
    /// Without the mirror, which follows it.
    pub workspace_bytes: u64,
    /// Whether it has loops that wait, and only such as end by what others write.
    pub waits_endlessly: bool,
}

/// One run of such a kernel.
#[repr(C)]
pub(crate) struct CheckedLaunch {
    /// First, so that the kernel's pointer to it is one to all of this.
    hooks: CheckHooks,
    pub(super) checker: &'static Checker,
    pub(super) run: Arc<Run>,
    pub(super) progress: Arc<Progress>,
    /// One for each workspace. Only the thread that has the workspace uses it.
    groups: Mutex<Vec<(usize, NonNull<Group>)>>,
}

// SAFETY: each group is used by one thread at a time, as its workspace is.
unsafe impl Send for CheckedLaunch {}
// SAFETY: as above.
unsafe impl Sync for CheckedLaunch {}

thread_local! {
    /// The run and the workspace that this thread has entered last, and their group.
    static ENTERED: Cell<(u64, usize, *mut Group)> = const { Cell::new((0, 0, null_mut())) };
}

/// Whether this thread is running a checked kernel, or exists to.
pub(super) fn is_in_kernel() -> bool {
    !ENTERED.get().2.is_null()
}

impl CheckedLaunch {
    pub fn start(checker: &'static Checker, kernel: &Arc<CheckedKernel>) -> Arc<Self> {
        let command = running_command().unwrap_or_else(Command::unknown);
        let heap = &checker.heap;
        Arc::new(Self {
            hooks: CheckHooks {
                enter,
                notify,
                heap: heap.start,
                table: heap.table,
                workspace_mirror: kernel.workspace_bytes,
                spare: heap.spare,
            },
            checker,
            run: history::start_run(command, Some(Arc::clone(kernel))),
            progress: Arc::default(),
            groups: Mutex::default(),
        })
    }

    /// The kernel has ended. The thread that started the launch calls this.
    pub fn finish(&self) {
        ENTERED.set((0, 0, null_mut()));
        for (_, group) in std::mem::take(&mut *self.groups.lock()) {
            // SAFETY: it came from a box, and no kernel runs any more.
            drop(unsafe { Box::from_raw(group.as_ptr()) });
        }
    }

    fn group_on(&self, workspace: usize) -> *mut Group {
        let (run, last, group) = ENTERED.get();
        if (run, last) == (self.run.first, workspace) {
            return group;
        }
        let mut groups = self.groups.lock();
        let known = groups
            .iter()
            .find(|(known, _)| *known == workspace)
            .copied();
        let (_, group) = known.unwrap_or_else(|| {
            let group = Group::new(self.checker, &self.run, &self.progress, workspace as u64);
            *groups.push_mut((workspace, Box::leak(Box::new(group)).into()))
        });
        ENTERED.set((self.run.first, workspace, group.as_ptr()));
        group.as_ptr()
    }
}

unsafe extern "C" fn enter(
    hooks: *const CheckHooks,
    phase: Phase,
    workspace: *mut u8,
    x: u32,
    y: u32,
    z: u32,
) -> *mut c_void {
    // SAFETY: the kernel passes the hooks of its launch.
    let launch = unsafe { &*hooks.cast::<CheckedLaunch>() };
    launch.checker.fail_on_panic(|| {
        // SAFETY: the workspace is this thread's, and so is its group.
        let group = unsafe { &mut *launch.group_on(workspace as usize) };
        match phase {
            Phase::Start => group.start([x, y, z]),
            Phase::AfterBarrier => group.pass_barrier(),
            Phase::SameRound => {}
        }
        std::ptr::from_mut(group).cast()
    })
}

unsafe extern "C" fn notify(
    group: *mut c_void,
    site: u32,
    sub_group: u32,
    lanes: u32,
    first: u64,
    all: *const u64,
) -> u32 {
    // SAFETY: the kernel passes what `enter` gave it.
    let group = unsafe { &mut *group.cast::<Group>() };
    let (site, width) = ((site, group.sites[site as usize]), group.width);
    // SAFETY: the kernel has written the operands that its site's event takes.
    let operands = unsafe { Operands::new(site, width, sub_group, lanes, first, all) };
    group.checker.fail_on_panic(|| group.notify(&operands))
}
