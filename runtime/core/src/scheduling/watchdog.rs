//! Finds a wait that nothing can ever signal.
//!
//! Any host thread could still signal an event, so the only proof is that every thread of the
//! process is asleep on a lock without a timeout, and none has run since the last look.

use std::fs;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Once, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use super::shared_events::WATCHER_THREAD;
use crate::checking::Checker;
use crate::compile::WORKER_THREAD;
use crate::process::threads;
use crate::resources::{Device, Queues};

const PERIOD: Duration = Duration::from_millis(200);
const STACK_BYTES: usize = 2 << 20;

static WAITS: AtomicU32 = AtomicU32::new(0);
/// The checked devices. Without one there is no watchdog.
static WATCHED: OnceLock<(&Checker, Mutex<Vec<Queues>>)> = OnceLock::new();

/// Has a hang reported with the stalls on the queues of `device`, if that is checked. A hang is the
/// whole process's, so the first such device's checker hears of it.
pub(crate) fn watch(device: &Device) {
    if let Some(checker) = device.checker() {
        let (_, queues) = WATCHED.get_or_init(|| (checker, Mutex::default()));
        queues.lock().push(device.queues().clone());
    }
}

/// Held by a thread that is about to wait without a timeout.
pub(super) struct EndlessWait(());

impl EndlessWait {
    pub fn begin() -> Option<Self> {
        static WATCHDOG: Once = Once::new();
        let (checker, queues) = WATCHED.get()?;
        // Without the thread, such a wait merely hangs.
        let start = || _ = threads::spawn("zerun-watchdog", STACK_BYTES, || run(checker, queues));
        WATCHDOG.call_once(start);
        WAITS.fetch_add(1, Ordering::SeqCst);
        Some(Self(()))
    }
}

impl Drop for EndlessWait {
    fn drop(&mut self) {
        WAITS.fetch_sub(1, Ordering::SeqCst);
    }
}

fn run(checker: &Checker, queues: &Mutex<Vec<Queues>>) {
    let mut before = None;
    loop {
        std::thread::sleep(PERIOD);
        let now = match WAITS.load(Ordering::SeqCst) {
            0 => None,
            _ => sleepers(),
        };
        if now.is_some() && now == before {
            let queues: Vec<_> = queues.lock().iter().flat_map(Queues::live).collect();
            let stalls: Vec<_> = queues.iter().filter_map(|queue| queue.stall()).collect();
            let cause = match stalls.is_empty() {
                true => "no submitted command signals what the host is waiting for".into(),
                false => stalls.join("\n  "),
            };
            checker.fail(format_args!(
                "a wait can never end, as every thread is blocked\n  {cause}"
            ));
        }
        before = now;
    }
}

/// The state and the counts of context switches of all other threads, if they all sleep for good.
fn sleepers() -> Option<Vec<String>> {
    let ourselves = fs::read_link("/proc/thread-self").ok()?;
    let mut statuses = Vec::new();
    for thread in fs::read_dir("/proc/self/task").ok()? {
        let thread = thread.ok()?.path();
        if thread.file_name() != ourselves.file_name() {
            let read = |file| fs::read_to_string(thread.join(file)).ok();
            match (read("comm")?.trim_end(), futex_timeout(&read("syscall")?)?) {
                // Another process may wake it.
                (WATCHER_THREAD, _) => return None,
                // When its time is up, it only ends.
                (WORKER_THREAD, _) | (_, "0x0") => {}
                _ => return None,
            }
            let status = read("status")?;
            let shows_progress =
                |line: &&str| line.starts_with("State") || line.contains("ctxt_switches");
            statuses.extend(status.lines().filter(shows_progress).map(String::from));
        }
    }
    Some(statuses)
}

/// Reads a system call's number and arguments. The fourth argument of `futex` is its timeout.
fn futex_timeout(call: &str) -> Option<&str> {
    let mut words = call.split_whitespace();
    words
        .next()
        .filter(|number| number.parse() == Ok(libc::SYS_futex))?;
    words.nth(3)
}
