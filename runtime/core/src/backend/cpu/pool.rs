//! The threads that share a launch with the thread that starts it.
//!
//! A launch that is expected to be brief starts on its own thread alone, and is shared only if it
//! proves otherwise. Idle threads spin for a while and then sleep.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, RwLock};
use zerun_types::{AllocationRequest, MemoryKind};

use super::memory;
use super::pace::Pace;
use super::shares::Shares;
use super::stack::Stack;
use super::turns::Turns;
use crate::backend::Memory;
use crate::error::Result;
use crate::process::{address_space, fork, spin_for, threads, with_default_floats};

const KERNEL_STACK_BYTES: usize = 8 << 20;
/// Less work than this ends sooner on one thread than it can be shared out.
const LEAST_SHARED: Duration = Duration::from_micros(6);
/// The least work that is worth taking as a chunk.
const GRAIN: Duration = Duration::from_micros(1);
/// Waking a core takes up to a tenth of this in a virtual machine.
const LONGEST_SPIN: Duration = Duration::from_micros(500);

pub(super) type Entry = unsafe extern "C" fn(*const u8, *mut u8, u64, u64);

/// A kernel and its packed arguments.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub entry: Entry,
    pub arguments: usize,
    pub workspace_bytes: u64,
    pub units: u64,
}

impl Call {
    /// # Safety
    /// The call is sound, and the workspace is large enough.
    unsafe fn run(&self, units: Range<u64>, workspace: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { (self.entry)(self.arguments as _, workspace, units.start, units.end) }
    }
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
    jobs: RwLock<Vec<Arc<Job>>>,
    is_closed: AtomicBool,
    news: News,
}

/// Idle threads spin on this, so it has a cache line to itself.
#[derive(Default)]
#[repr(align(128))]
struct News {
    count: AtomicU64,
    sleep: Mutex<()>,
    has_come: Condvar,
}

struct Job {
    call: Call,
    division: Division,
    unfinished: AtomicU64,
    end: Mutex<()>,
    has_ended: Condvar,
}

enum Division {
    Shares(Shares),
    Turns {
        turns: Box<Turns>,
        threads: usize,
        stack_bytes: usize,
    },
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
        pace: &Pace,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let workspace = workspace.reserve(call.workspace_bytes)?;
        let spare = self.spare_stacks.lock().pop();
        let mut stack = spare.map_or_else(|| Stack::new(self.stack_bytes), Ok)?;
        let (mut left, threads) = (0..call.units, self.threads);
        if turns.is_none() {
            // SAFETY: the caller vouches for the call, and the workspace is large enough.
            let alone = || left.start = unsafe { self.run_alone(call, pace, workspace) };
            // SAFETY: kernels do not unwind.
            unsafe { stack.run(|| run_kernel(alone)) };
        }
        let mut outcome = Ok(());
        if !left.is_empty() {
            let unfinished = left.end - left.start;
            let division = match turns {
                Some(turns) => Division::Turns {
                    turns: Box::new(turns),
                    threads,
                    stack_bytes: self.stack_bytes,
                },
                None => Division::Shares(Shares::new(left, threads, pace.units_in(GRAIN))),
            };
            let job = Arc::new(Job::new(call, division, unfinished));
            if unfinished > 1 && threads > 1 {
                self.staff();
                self.queue.post(&job);
            }
            // SAFETY: neither kernels nor the sharing of their units unwind.
            unsafe { stack.run(|| job.work(0, workspace, Some(pace))) };
            self.queue.withdraw(&job);
            job.wait();
            if let Division::Turns { turns, .. } = &job.division {
                outcome = turns.outcome();
            }
        }
        self.spare_stacks.lock().push(stack);
        outcome
    }

    /// Runs the first units, for as long as sharing would not pay. Returns how many.
    ///
    /// # Safety
    /// As [`Call::run`].
    unsafe fn run_alone(&self, call: Call, pace: &Pace, workspace: *mut u8) -> u64 {
        let chunk = match call.units.min(self.threads as u64) {
            ..=1 => call.units,
            _ if pace.units_in(LEAST_SHARED) < call.units => return 0,
            // If the launch is long after all, no more than one share of it has gone unshared.
            _ => call.units.div_ceil(self.threads.max(4) as u64),
        };
        let (start, mut done, mut time) = (Instant::now(), 0, Duration::ZERO);
        while done < call.units && time < 2 * LEAST_SHARED {
            let end = call.units.min(done + chunk);
            // SAFETY: the caller's promise.
            unsafe { call.run(done..end, workspace) };
            (done, time) = (end, start.elapsed());
        }
        pace.note(done, time);
        done
    }

    /// Starts the threads, unless that has been done. The first starts the others.
    pub fn staff(&self) {
        let (threads, stack_bytes) = (self.threads, self.stack_bytes);
        self.spawned
            .call_once(|| self.queue.spawn(1..threads, stack_bytes));
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if fork::is_unusable_child() {
            return;
        }
        self.queue.is_closed.store(true, Ordering::Relaxed);
        self.queue.news.announce();
        self.queue.news.has_come.notify_all();
    }
}

impl News {
    fn announce(&self) {
        self.count.fetch_add(1, Ordering::Release);
        drop(self.sleep.lock());
        self.has_come.notify_one();
    }

    fn wait_for_more_than(&self, seen: u64) {
        let has_come = || self.count.load(Ordering::Relaxed) != seen;
        if !spin_for(LONGEST_SPIN, has_come) {
            self.has_come
                .wait_while(&mut self.sleep.lock(), |()| !has_come());
        }
    }
}

impl JobQueue {
    /// Starts a thread for the first index, which passes half of the others on to each of two more.
    fn spawn(self: &Arc<Self>, indices: Range<usize>, stack_bytes: usize) {
        let (queue, Range { start, end }) = (Arc::clone(self), indices);
        let serve = move || {
            let middle = (start + 1).midpoint(end);
            for others in [start + 1..middle, middle..end] {
                queue.spawn(others, stack_bytes);
            }
            queue.serve(start);
        };
        if start < end
            && let Err(error) = threads::spawn(&format!("zerun-cpu-{start}"), stack_bytes, serve)
        {
            tracing::warn!(%error, "kernels will run on {} threads fewer", end - start);
        }
    }

    fn post(&self, job: &Arc<Job>) {
        self.jobs.write().push(Arc::clone(job));
        self.news.announce();
    }

    fn withdraw(&self, job: &Arc<Job>) {
        self.jobs.write().retain(|other| !Arc::ptr_eq(other, job));
    }

    fn serve(&self, index: usize) {
        let mut workspace = Workspace::default();
        while let Some(job) = self.next_job() {
            // Each thread wakes two more, so that none pays for waking them all.
            if self.news.has_come.notify_one() {
                self.news.has_come.notify_one();
            }
            match workspace.reserve(job.call.workspace_bytes) {
                Ok(workspace) => job.work(index, workspace, None),
                Err(_) => job.wait(),
            }
        }
    }

    /// Waits for a job with units left. None once the pool is gone.
    fn next_job(&self) -> Option<Arc<Job>> {
        loop {
            let seen = self.news.count.load(Ordering::Acquire);
            if self.is_closed.load(Ordering::Relaxed) {
                return None;
            }
            if let Some(job) = self.jobs.read().iter().find(|job| job.has_units()) {
                return Some(Arc::clone(job));
            }
            self.news.wait_for_more_than(seen);
        }
    }
}

impl Job {
    fn new(call: Call, division: Division, units: u64) -> Self {
        Self {
            call,
            division,
            unfinished: AtomicU64::new(units),
            end: Mutex::new(()),
            has_ended: Condvar::new(),
        }
    }

    fn has_units(&self) -> bool {
        match &self.division {
            Division::Shares(shares) => shares.may_have_units(),
            Division::Turns { turns, .. } => turns.has_units(&self.call),
        }
    }

    /// Runs chunks until none is left to take. `pace` hears how long the thread's own share took.
    fn work(&self, thread: usize, workspace: *mut u8, pace: Option<&Pace>) {
        let mut units = 0;
        let run = |chunk: Range<u64>| {
            // SAFETY: `Pool::run` does not return while a chunk that was taken is unfinished.
            unsafe { self.call.run(chunk.clone(), workspace) };
            chunk.end - chunk.start
        };
        run_kernel(|| match &self.division {
            Division::Shares(shares) => {
                let timed = pace.map(|pace| (pace, Instant::now()));
                units = shares.own_chunks(thread).map(run).sum();
                timed.inspect(|(pace, start)| pace.note(units, start.elapsed()));
                units += shares.stolen_chunks(thread).map(run).sum::<u64>();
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
        if !has_ended() && !spin_for(LONGEST_SPIN, has_ended) {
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

    fn run_each_unit_once(pool: &Pool, units: u64, pace: &Pace) {
        let counters: Vec<_> = (0..units).map(|_| AtomicU64::new(0)).collect();
        let call = Call {
            entry: count,
            arguments: counters.as_ptr() as usize,
            workspace_bytes: 100,
            units,
        };
        // SAFETY: `count` stays within the counters.
        unsafe { pool.run(call, None, pace, &mut Workspace::default()) }.unwrap();
        assert!(counters.into_iter().all(|count| count.into_inner() == 1));
    }

    #[test]
    fn every_unit_runs_once_whoever_else_uses_the_pool() {
        for threads in [1, 2, 3, 17] {
            let pool = Pool::new(threads);
            let run_all = || {
                for units in (0..70).chain([1000, 65537]) {
                    // One kernel is new, and the other is wrongly thought to take no time.
                    let [unknown, hasty] = [(); 2].map(|()| Pace::default());
                    hasty.note(1 << 40, Duration::ZERO);
                    run_each_unit_once(&pool, units, &unknown);
                    run_each_unit_once(&pool, units, &hasty);
                }
            };
            std::thread::scope(|scope| {
                scope.spawn(run_all);
                scope.spawn(run_all);
            });
        }
    }
}
