//! The threads that share a launch with the thread that starts it.
//!
//! A launch's units are cut into one contiguous share for each thread. A thread takes shrinking
//! chunks from its own share and then from the others', so the work is balanced, and a thread that
//! comes late or never holds nobody up. Idle threads spin briefly and then sleep.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once};

use parking_lot::{Condvar, Mutex};
use zerun_types::{AllocationRequest, MemoryKind};

use super::memory;
use super::stack::Stack;
use super::turns::Turns;
use crate::backend::Memory;
use crate::error::Result;
use crate::process::{address_space, fork, spin_until, threads, with_default_floats};

/// A chunk is this fraction of what is left of its share.
const CHUNKS_PER_SHARE: u64 = 8;
const KERNEL_STACK_BYTES: usize = 8 << 20;

pub(super) type Entry = unsafe extern "C" fn(*const u8, *mut u8, u64, u64);

/// A kernel and its packed arguments.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub entry: Entry,
    pub arguments: usize,
    pub workspace_bytes: u64,
    pub units: u64,
}

/// One thread's memory for local variables and for what lives across barriers.
#[derive(Default)]
pub(super) struct Workspace(Option<(Memory, u64)>);

impl Workspace {
    pub fn reserve(&mut self, bytes: u64) -> Result<*mut u8> {
        let bytes = bytes.max(1);
        self.0.take_if(|(_, size)| *size < bytes);
        if self.0.is_none() {
            let request = AllocationRequest::new(MemoryKind::Host, bytes);
            self.0 = Some((memory::allocate(&request)?, bytes));
        }
        Ok(self.0.as_ref().map_or(0, |(memory, _)| memory.address.0) as *mut u8)
    }
}

pub(super) struct Pool {
    threads: usize,
    stack_bytes: usize,
    /// For the threads that start launches. There are as many as have ever done so at once.
    spare_stacks: Mutex<Vec<Stack>>,
    spawned: Once,
    queue: Arc<JobQueue>,
}

#[derive(Default)]
struct JobQueue {
    state: Mutex<JobQueueState>,
    /// Counts the jobs posted, for spinning on.
    posted: AtomicU64,
    was_posted: Condvar,
}

#[derive(Default)]
struct JobQueueState {
    jobs: Vec<Arc<Job>>,
    closed: bool,
}

struct Job {
    call: Call,
    division: Division,
    unfinished: AtomicU64,
    end: Mutex<()>,
    has_ended: Condvar,
}

enum Division {
    Shares(Vec<Share>),
    Turns {
        turns: Box<Turns>,
        threads: usize,
        stack_bytes: usize,
    },
}

#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
}

impl Pool {
    /// `threads` counts the one that starts a launch.
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            stack_bytes: address_space::stack_bytes(KERNEL_STACK_BYTES, threads),
            spare_stacks: Mutex::default(),
            spawned: Once::new(),
            queue: Arc::default(),
        }
    }

    /// Runs all units, and returns when they have ended. A kernel that waits comes with `turns`.
    ///
    /// # Safety
    /// The call is sound for any range of its units, on any thread.
    pub unsafe fn run(
        &self,
        call: Call,
        turns: Option<Turns>,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let workspace = workspace.reserve(call.workspace_bytes)?;
        let spare = self.spare_stacks.lock().pop();
        let mut stack = spare.map_or_else(|| Stack::new(self.stack_bytes), Ok)?;
        let shares = call.units.min(self.threads as u64);
        let mut outcome = Ok(());
        if shares <= 1 && turns.is_none() {
            // SAFETY: the caller vouches for the call, and the workspace is large enough.
            let all = || unsafe { (call.entry)(call.arguments as _, workspace, 0, call.units) };
            // SAFETY: kernels do not unwind.
            unsafe { stack.run(|| run_kernel(all)) };
        } else {
            let job = Arc::new(Job::new(call, self.divide(call.units, turns)));
            if shares > 1 {
                self.spawned.call_once(|| self.spawn());
                self.queue.post(&job);
            }
            // SAFETY: neither kernels nor the sharing of their units unwind.
            unsafe { stack.run(|| job.work(0, workspace)) };
            let mut state = self.queue.state.lock();
            state.jobs.retain(|other| !Arc::ptr_eq(other, &job));
            drop(state);
            job.wait();
            if let Division::Turns { turns, .. } = &job.division {
                outcome = turns.outcome();
            }
        }
        self.spare_stacks.lock().push(stack);
        outcome
    }

    fn divide(&self, units: u64, turns: Option<Turns>) -> Division {
        if let Some(turns) = turns {
            return Division::Turns {
                turns: Box::new(turns),
                threads: self.threads,
                stack_bytes: self.stack_bytes,
            };
        }
        let shares = units.min(self.threads as u64);
        let cut = |share| (u128::from(units) * u128::from(share) / u128::from(shares)) as u64;
        let shares = (0..shares).map(|share| Share {
            next: AtomicU64::new(cut(share)),
            end: cut(share + 1),
        });
        Division::Shares(shares.collect())
    }

    fn spawn(&self) {
        for index in 1..self.threads {
            let (queue, name) = (Arc::clone(&self.queue), format!("zerun-cpu-{index}"));
            if let Err(error) = threads::spawn(&name, self.stack_bytes, move || queue.serve(index))
            {
                tracing::warn!(%error, "kernels will run on {index} threads only");
                return;
            }
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if fork::is_unusable_child() {
            return;
        }
        self.queue.state.lock().closed = true;
        self.queue.was_posted.notify_all();
    }
}

impl JobQueue {
    fn post(&self, job: &Arc<Job>) {
        let mut state = self.state.lock();
        state.jobs.push(Arc::clone(job));
        self.posted.fetch_add(1, Ordering::Relaxed);
        drop(state);
        self.was_posted.notify_one();
    }

    fn serve(&self, index: usize) {
        let mut workspace = Workspace::default();
        while let Some(job) = self.next_job() {
            // Each thread wakes two more, so that none pays for waking them all.
            if self.was_posted.notify_one() {
                self.was_posted.notify_one();
            }
            match workspace.reserve(job.call.workspace_bytes) {
                Ok(workspace) => job.work(index, workspace),
                Err(_) => job.wait(),
            }
        }
    }

    /// Waits for a job with units left. None once the pool is gone.
    fn next_job(&self) -> Option<Arc<Job>> {
        let mut state = self.state.lock();
        while !state.closed {
            if let Some(job) = state.jobs.iter().find(|job| job.has_units()) {
                return Some(Arc::clone(job));
            }
            let seen = self.posted.load(Ordering::Relaxed);
            let has_news = || self.posted.load(Ordering::Relaxed) != seen;
            drop(state);
            spin_until(has_news);
            state = self.state.lock();
            if !has_news() && !state.closed {
                self.was_posted.wait(&mut state);
            }
        }
        None
    }
}

impl Job {
    fn new(call: Call, division: Division) -> Self {
        Self {
            call,
            division,
            unfinished: AtomicU64::new(call.units),
            end: Mutex::new(()),
            has_ended: Condvar::new(),
        }
    }

    fn has_units(&self) -> bool {
        match &self.division {
            Division::Shares(shares) => shares
                .iter()
                .any(|share| share.next.load(Ordering::Relaxed) < share.end),
            Division::Turns { turns, .. } => turns.has_units(&self.call),
        }
    }

    /// Runs chunks until none is left to take.
    fn work(&self, thread: usize, workspace: *mut u8) {
        let mut units = 0;
        run_kernel(|| match &self.division {
            Division::Shares(shares) => {
                let (before, own_and_after) = shares.split_at(thread % shares.len());
                let shares = own_and_after.iter().chain(before);
                for (first, end) in shares.flat_map(|share| std::iter::from_fn(|| share.take())) {
                    // SAFETY: `Pool::run` does not return while a chunk that was taken is unfinished.
                    unsafe { (self.call.entry)(self.call.arguments as _, workspace, first, end) };
                    units += end - first;
                }
            }
            &Division::Turns {
                ref turns,
                threads,
                stack_bytes,
            } => {
                // SAFETY: nor does it return while a group that was taken is.
                units = unsafe { turns.work(self.call, workspace, threads, stack_bytes) };
            }
        });
        if units > 0 && self.unfinished.fetch_sub(units, Ordering::AcqRel) == units {
            drop(self.end.lock());
            self.has_ended.notify_all();
        }
    }

    fn wait(&self) {
        let has_ended = || self.unfinished.load(Ordering::Acquire) == 0;
        if !has_ended() && !spin_until(has_ended) {
            self.has_ended
                .wait_while(&mut self.end.lock(), |()| !has_ended());
        }
    }
}

/// Sets the processor up for a kernel, and makes its streaming stores visible afterwards.
fn run_kernel(kernel: impl FnOnce()) {
    with_default_floats(kernel);
    // Arm orders its streaming stores as any others.
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

impl Share {
    fn take(&self) -> Option<(u64, u64)> {
        let end_of = |first: u64| first + (self.end - first).div_ceil(CHUNKS_PER_SHARE);
        let advance = |first| (first < self.end).then(|| end_of(first));
        let first = self
            .next
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance);
        first.ok().map(|first| (first, end_of(first)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    unsafe extern "C" fn count(counters: *const u8, _workspace: *mut u8, first: u64, end: u64) {
        for unit in first..end {
            // SAFETY: the test passes a counter for each unit.
            let counter = unsafe { &*counters.cast::<AtomicU64>().add(unit as usize) };
            counter.fetch_add(1, Ordering::Relaxed);
        }
    }

    fn run_each_unit_once(pool: &Pool, units: u64) {
        let counters: Vec<_> = (0..units).map(|_| AtomicU64::new(0)).collect();
        let call = Call {
            entry: count,
            arguments: counters.as_ptr() as usize,
            workspace_bytes: 100,
            units,
        };
        // SAFETY: `count` stays within the counters.
        unsafe { pool.run(call, None, &mut Workspace::default()) }.unwrap();
        assert!(counters.into_iter().all(|count| count.into_inner() == 1));
    }

    #[test]
    fn every_unit_runs_once_whoever_else_uses_the_pool() {
        for threads in [1, 2, 3, 17] {
            let pool = Pool::new(threads);
            let run_all = || {
                (0..70)
                    .chain([1000, 65537])
                    .for_each(|n| run_each_unit_once(&pool, n))
            };
            std::thread::scope(|scope| {
                scope.spawn(run_all);
                scope.spawn(run_all);
            });
        }
    }
}
