//! Runs a kernel whose work-items may wait for each other.
//!
//! Each sub-group runs from barrier to barrier on a stack of its own, and pauses now and then while
//! it waits. The thread then goes on with the other sub-groups of its groups. If they all wait, it
//! takes on another group. Groups start in order, as on a GPU.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use parking_lot::Mutex;
use zerun_spirv::Turn;

use super::pool::{Call, Entry, Workspace};
use crate::checking::{CheckedLaunch, StallWatch};
use crate::error::{Error, Result};

/// The trips of waiting loops from one pause to the next.
const PATIENCE: u32 = 64;
/// A thread leaves groups beyond its share to the others for so long, since they may be waking up.
const GRACE: Duration = Duration::from_millis(1);
const MOST_SPARE_STACKS: usize = 256;

static SPARE_STACKS: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

type TurnEntry = unsafe extern "C" fn(*const u8, *mut u8, u64, *mut Turn);

/// What the threads of such a launch share.
pub(super) struct Turns {
    sub_groups: u32,
    /// The most groups that one thread holds.
    most_groups: usize,
    /// The address of the kernel's trap flag, or 0.
    trap_flag: u64,
    checked: Option<Arc<CheckedLaunch>>,
    next_unit: AtomicU64,
    failure: Mutex<Option<Error>>,
}

impl Turns {
    pub fn new(
        sub_groups: u32,
        most_groups: u32,
        trap_flag: u64,
        checked: Option<Arc<CheckedLaunch>>,
    ) -> Self {
        Self {
            sub_groups,
            most_groups: most_groups as usize,
            trap_flag,
            checked,
            next_unit: AtomicU64::new(0),
            failure: Mutex::default(),
        }
    }

    pub fn has_units(&self, call: &Call) -> bool {
        self.next_unit.load(Relaxed) < call.units
    }

    pub fn outcome(&self) -> Result<()> {
        self.failure.lock().take().map_or(Ok(()), Err)
    }

    /// Whether a work-item that others wait for may be gone.
    fn has_failed(&self) -> bool {
        // SAFETY: the flag is an aligned word of host memory, which the launch keeps alive.
        let has_trapped = || unsafe { AtomicU32::from_ptr(self.trap_flag as _) }.load(Relaxed) != 0;
        self.trap_flag != 0 && has_trapped() || self.failure.lock().is_some()
    }

    /// Runs groups until none is left, as one of `threads`. Returns how many it has taken.
    ///
    /// # Safety
    /// The call is sound, and `workspace` is large enough for one group.
    pub unsafe fn work(
        &self,
        call: Call,
        workspace: *mut u8,
        threads: usize,
        stack_bytes: usize,
    ) -> u64 {
        let mut thread = Thread {
            turns: self,
            call,
            stack_bytes,
            own_share: call
                .units
                .min(self.most_groups as u64)
                .div_ceil(threads as u64) as usize,
            groups: Vec::new(),
            paused: VecDeque::new(),
            free_workspaces: vec![workspace],
            further_workspaces: Vec::new(),
            stacks: Vec::new(),
            patience: PATIENCE,
            taken: 0,
        };
        if let Err(error) = thread.run() {
            self.failure.lock().get_or_insert(error);
        }
        let unstarted = call
            .units
            .saturating_sub(self.next_unit.fetch_max(call.units, Relaxed));
        thread.taken + unstarted
    }
}

/// A group that has started, in its round from one barrier to the next.
struct Group {
    unit: u64,
    workspace: *mut u8,
    is_first_round: bool,
    started: u32,
    ended: u32,
    has_next_round: bool,
}

/// A turn that has begun.
struct Fiber {
    unit: u64,
    coroutine: Coroutine<(), (), Turn, DefaultStack>,
}

/// What a kernel's pointer to its [`Turn`] really points to.
#[repr(C)]
struct Running<'a> {
    turn: Turn,
    yielder: &'a Yielder<(), ()>,
}

unsafe extern "C" fn pause(turn: *mut Turn) {
    // SAFETY: the kernel passes the pointer that it was given.
    let yielder = unsafe {
        (*turn).patience = PATIENCE;
        (*turn.cast::<Running<'_>>()).yielder
    };
    yielder.suspend(());
}

struct Thread<'a> {
    turns: &'a Turns,
    call: Call,
    stack_bytes: usize,
    /// The groups that it takes on without delay.
    own_share: usize,
    groups: Vec<Group>,
    paused: VecDeque<Fiber>,
    free_workspaces: Vec<*mut u8>,
    further_workspaces: Vec<Workspace>,
    stacks: Vec<DefaultStack>,
    /// It carries over from turn to turn, since a loop may wait with a barrier in each trip.
    patience: u32,
    taken: u64,
}

impl Thread<'_> {
    fn run(&mut self) -> Result<()> {
        // The pauses since a group last started or ended, and when the first of them was.
        let (mut pauses, mut waiting_since) = (0, None);
        let mut watch = StallWatch::default();
        loop {
            let fiber = match self.start_turn()? {
                Some(fiber) => fiber,
                None if self.may_take_group(pauses, waiting_since) && self.take_group()? => {
                    (pauses, waiting_since) = (0, None);
                    continue;
                }
                None => match self.paused.pop_front() {
                    Some(fiber) => fiber,
                    None => return Ok(()),
                },
            };
            if !self.resume(fiber) {
                pauses += 1;
                waiting_since.get_or_insert_with(Instant::now);
                if pauses % (2 * self.paused.len()) == 0 {
                    if self.turns.has_failed() {
                        return Ok(());
                    }
                    if let Some(checked) = &self.turns.checked {
                        checked.note_waiting(&mut watch);
                    }
                    // What they wait for may be on a thread that needs this core.
                    std::thread::yield_now();
                }
            }
        }
    }

    fn may_take_group(&self, pauses: usize, waiting_since: Option<Instant>) -> bool {
        let (held, all_wait) = (self.groups.len(), pauses > self.paused.len());
        let is_overdue = || waiting_since.is_some_and(|since| since.elapsed() > GRACE);
        held == 0
            || all_wait && (held < self.own_share || held < self.turns.most_groups && is_overdue())
    }

    /// False if none is left.
    fn take_group(&mut self) -> Result<bool> {
        let advance = |unit| (unit < self.call.units).then_some(unit + 1);
        let Ok(unit) = self.turns.next_unit.fetch_update(Relaxed, Relaxed, advance) else {
            return Ok(false);
        };
        self.taken += 1;
        let workspace = match self.free_workspaces.pop() {
            Some(free) => free,
            None => self
                .further_workspaces
                .push_mut(Workspace::default())
                .reserve(self.call.workspace_bytes)?,
        };
        self.groups.push(Group::new(unit, workspace, true));
        Ok(true)
    }

    /// None if every sub-group has begun its turn of this round.
    fn start_turn(&mut self) -> Result<Option<Fiber>> {
        let mut groups = self.groups.iter_mut();
        let Some(group) = groups.find(|group| group.started < self.turns.sub_groups) else {
            return Ok(None);
        };
        let spare = self.stacks.pop().or_else(|| SPARE_STACKS.lock().pop());
        let stack = spare.map_or_else(|| DefaultStack::new(self.stack_bytes), Ok);
        let stack = stack.map_err(Error::system("making a stack for a sub-group that waits"))?;
        let turn = Turn {
            pause,
            patience: self.patience,
            sub_group: group.started,
            is_first: group.is_first_round,
            is_at_barrier: false,
        };
        group.started += 1;
        let (call, unit, workspace) = (self.call, group.unit, group.workspace);
        let coroutine = Coroutine::with_stack(stack, move |yielder: &Yielder<(), ()>, ()| {
            let mut running = Running { turn, yielder };
            // SAFETY: the entry point of a kernel that waits has this signature, and the caller of
            // `work` vouches for the rest.
            unsafe {
                let entry = std::mem::transmute::<Entry, TurnEntry>(call.entry);
                entry(
                    call.arguments as _,
                    workspace,
                    unit,
                    (&raw mut running).cast(),
                );
            }
            running.turn
        });
        Ok(Some(Fiber { unit, coroutine }))
    }

    /// Whether the turn has come to its end.
    fn resume(&mut self, mut fiber: Fiber) -> bool {
        let CoroutineResult::Return(turn) = fiber.coroutine.resume(()) else {
            self.patience = PATIENCE;
            self.paused.push_back(fiber);
            return false;
        };
        self.patience = turn.patience;
        self.stacks.push(fiber.coroutine.into_stack());
        let index = self
            .groups
            .iter()
            .position(|group| group.unit == fiber.unit);
        let index = index.expect("a group outlasts its turns");
        let group = &mut self.groups[index];
        group.end_turn(&turn);
        if group.ended == self.turns.sub_groups {
            match group.has_next_round {
                true => *group = Group::new(group.unit, group.workspace, false),
                false => self
                    .free_workspaces
                    .push(self.groups.remove(index).workspace),
            }
        }
        true
    }
}

impl Drop for Thread<'_> {
    fn drop(&mut self) {
        for Fiber { mut coroutine, .. } in self.paused.drain(..) {
            // SAFETY: only a kernel's frame is on that stack, which has nothing to drop.
            unsafe { coroutine.force_reset() };
        }
        let mut spare = SPARE_STACKS.lock();
        let room = MOST_SPARE_STACKS
            .saturating_sub(spare.len())
            .min(self.stacks.len());
        spare.extend(self.stacks.drain(..room));
    }
}

impl Group {
    fn new(unit: u64, workspace: *mut u8, is_first_round: bool) -> Self {
        Self {
            unit,
            workspace,
            is_first_round,
            started: 0,
            ended: 0,
            has_next_round: false,
        }
    }

    fn end_turn(&mut self, turn: &Turn) {
        self.ended += 1;
        self.has_next_round |= turn.is_at_barrier;
    }
}
