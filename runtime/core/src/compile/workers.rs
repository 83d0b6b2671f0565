//! The threads that LLVM runs on.
//!
//! They keep it off the caller's stack and out of its floating-point environment, and they survive
//! its fatal errors, such as an instruction that it cannot select. LLVM ends the process when its
//! handler for those returns, and it cannot be unwound. So that thread fails its job and then sleeps
//! for ever.
//!
//! A job that someone waits for starts at once, on a new thread if need be. A few more run *ahead* of
//! their use.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::{CStr, c_char};
use std::io::Write;
use std::sync::{Arc, LazyLock, Once, OnceLock, Weak};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::error::{Error, Result};
use crate::process::{address_space, contain_panic, fork, threads};

/// Some of LLVM's passes recurse as deeply as a kernel is long.
const STACK_BYTES: usize = 64 << 20;
/// A thread that has had no job for so long ends, and gives its stack back.
const IDLE_LIFE: Duration = Duration::from_secs(10);
static MOST_AHEAD: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8)));

/// Work whose result, or error, is kept.
pub(super) struct Job<T> {
    task: Arc<Unstarted>,
    result: Arc<OnceLock<Result<T>>>,
}

/// Empty once a thread has been found for the task.
type Unstarted = Mutex<Option<Task>>;

struct Task {
    run: Box<dyn FnOnce() + Send>,
    fail: Box<dyn FnOnce(Error) + Send>,
}

struct Workers {
    awaited: VecDeque<Task>,
    ahead: VecDeque<Weak<Unstarted>>,
    running_ahead: usize,
    /// The threads that will look for a task before they sleep or end.
    idle: usize,
    is_exiting: bool,
}

static WORKERS: Mutex<Workers> = Mutex::new(Workers {
    awaited: VecDeque::new(),
    ahead: VecDeque::new(),
    running_ahead: 0,
    idle: 0,
    is_exiting: false,
});
static HAS_TASKS: Condvar = Condvar::new();
static TASK_ENDED: Condvar = Condvar::new();

/// The task that a worker is in.
struct Current {
    fail: Box<dyn FnOnce(Error) + Send>,
    is_ahead: bool,
}

thread_local! {
    static CURRENT: Cell<Option<Current>> = const { Cell::new(None) };
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

impl<T: Send + Sync + 'static> Job<T> {
    pub fn new(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        let result = Arc::new(OnceLock::new());
        let (success, failure) = (Arc::clone(&result), Arc::clone(&result));
        let task = Task {
            run: Box::new(move || _ = success.set(work())),
            fail: Box::new(move |error| _ = failure.set(Err(error))),
        };
        let task = Arc::new(Mutex::new(Some(task)));
        Self { task, result }
    }

    /// Has it run when there is room, unless it is dropped first.
    pub fn start_ahead(&self) {
        settle_at_exit();
        let mut workers = WORKERS.lock();
        if workers.is_exiting || self.task.lock().is_none() {
            return;
        }
        workers.ahead.push_back(Arc::downgrade(&self.task));
        // Without a thread, it runs when it is awaited.
        _ = workers.staff();
    }

    pub fn wait(&self) -> Result<&T> {
        let mut workers = WORKERS.lock();
        let mut unstarted = self.task.lock();
        if let Some(task) = unstarted.take() {
            workers.awaited.push_back(task);
            workers
                .staff()
                .inspect_err(|_| *unstarted = workers.awaited.pop_back())?;
        }
        drop((unstarted, workers));
        self.result.wait().as_ref().map_err(Clone::clone)
    }
}

/// Runs `work` on a worker, which may be this thread.
pub(super) fn run<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    if IS_WORKER.get() {
        return work();
    }
    let job = Job::new(|| work().map(|result| Mutex::new(Some(result))));
    let result = job.wait()?.lock().take();
    Ok(result.expect("nobody else has the job"))
}

impl Workers {
    /// Makes sure that there is a thread for the task that was just added, if it may start.
    fn staff(&mut self) -> Result<()> {
        let room_ahead = *MOST_AHEAD - self.running_ahead;
        if self.idle < self.awaited.len() + self.ahead.len().min(room_ahead) {
            threads::spawn(
                threads::WORKER_THREAD,
                address_space::stack_bytes(STACK_BYTES, 1),
                serve,
            )?;
            self.idle += 1;
        }
        HAS_TASKS.notify_one();
        Ok(())
    }

    /// A task, and whether it runs ahead.
    fn next_task(&mut self) -> Option<(Task, bool)> {
        if let Some(task) = self.awaited.pop_front() {
            return Some((task, false));
        }
        while self.running_ahead < *MOST_AHEAD {
            if let Some(task) = self
                .ahead
                .pop_front()?
                .upgrade()
                .and_then(|task| task.lock().take())
            {
                self.running_ahead += 1;
                return Some((task, true));
            }
        }
        None
    }
}

fn serve() {
    IS_WORKER.set(true);
    let (mut workers, mut has_timed_out) = (WORKERS.lock(), false);
    loop {
        let Some((Task { run, fail }, is_ahead)) = workers.next_task() else {
            if has_timed_out {
                workers.idle -= 1;
                return;
            }
            has_timed_out = HAS_TASKS.wait_for(&mut workers, IDLE_LIFE).timed_out();
            continue;
        };
        workers.idle -= 1;
        drop(workers);
        CURRENT.set(Some(Current { fail, is_ahead }));
        let panic = contain_panic(run).err();
        end_task(panic.map(|text| Error::Build(format!("the compiling thread panicked: {text}"))));
        (workers, has_timed_out) = (WORKERS.lock(), false);
        workers.idle += 1;
    }
}

/// False on a thread that is in no task.
fn end_task(error: Option<Error>) -> bool {
    let Some(Current { fail, is_ahead }) = CURRENT.take() else {
        return false;
    };
    if let Some(error) = error {
        fail(error);
    }
    WORKERS.lock().running_ahead -= usize::from(is_ahead);
    TASK_ENDED.notify_all();
    true
}

/// Nobody waits for work that runs ahead, so the process could destroy LLVM's statics under it. Some
/// of those are made during a job, after any exit handler of ours. The main thread's own
/// destructors run before them all.
fn settle_at_exit() {
    struct OnThreadExit;

    impl Drop for OnThreadExit {
        fn drop(&mut self) {
            settle();
        }
    }

    extern "C" fn settle() {
        if !fork::is_unusable_child() {
            let mut workers = WORKERS.lock();
            workers.is_exiting = true;
            workers.ahead.clear();
            TASK_ENDED.wait_while(&mut workers, |workers| workers.running_ahead > 0);
        }
    }

    thread_local!(static ON_THREAD_EXIT: OnThreadExit = const { OnThreadExit });
    static REGISTERED: Once = Once::new();
    if rustix::thread::gettid() == rustix::process::getpid() {
        _ = ON_THREAD_EXIT.try_with(|_| ());
    }
    // SAFETY: the handler does not unwind.
    REGISTERED.call_once(|| _ = unsafe { libc::atexit(settle) });
}

pub(super) extern "C" fn on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    let error = Error::Build(format!("LLVM gave up: {reason}"));
    if contain_panic(|| end_task(Some(error))) != Ok(true) {
        // Someone else in the process uses this LLVM, and expects what it does without a handler.
        _ = writeln!(std::io::stderr(), "LLVM ERROR: {reason}");
        return;
    }
    loop {
        std::thread::park();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_job_runs_ahead_unasked_and_an_awaited_one_does_not_queue_behind_it() {
        let (release, is_released) = mpsc::channel::<()>();
        let (started, has_started) = mpsc::channel();
        let is_released = Arc::new(Mutex::new(is_released));
        let blocked = |_| {
            let (started, is_released) = (started.clone(), Arc::clone(&is_released));
            Job::new(move || {
                _ = started.send(());
                Ok(is_released.lock().recv().is_err())
            })
        };
        let jobs: Vec<_> = (0..20).map(blocked).collect();
        jobs.iter().for_each(Job::start_ahead);
        has_started.recv().unwrap();
        assert_eq!(run(|| Ok(7)), Ok(7));
        drop(release);
        assert!(jobs.iter().all(|job| job.wait() == Ok(&true)));
    }

    #[test]
    fn a_failure_is_remembered() {
        let job = Job::<()>::new(|| panic!("once"));
        for _ in 0..2 {
            assert!(job.wait().unwrap_err().to_string().contains("once"));
        }
    }
}
