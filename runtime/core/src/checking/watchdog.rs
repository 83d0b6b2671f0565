//! Finds a wait that nothing can ever signal.
//!
//! Any host thread could still signal an event, so the only proof is that every thread of the
//! process is asleep on a lock without a timeout, and none has run since the last look.

use std::fs;
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use super::{fail, is_on};
use crate::Family;
use crate::process::threads;

const PERIOD: Duration = Duration::from_millis(200);
const STACK_BYTES: usize = 2 << 20;

static WAITS: AtomicU32 = AtomicU32::new(0);

/// Held by a thread that is about to wait without a timeout.
pub(crate) struct EndlessWait(());

impl EndlessWait {
    pub fn begin() -> Option<Self> {
        static WATCHDOG: Once = Once::new();
        is_on().then(|| {
            // Without the thread, such a wait merely hangs.
            WATCHDOG.call_once(|| _ = threads::spawn("zerun-watchdog", STACK_BYTES, watch));
            WAITS.fetch_add(1, Ordering::SeqCst);
            Self(())
        })
    }
}

impl Drop for EndlessWait {
    fn drop(&mut self) {
        WAITS.fetch_sub(1, Ordering::SeqCst);
    }
}

fn watch() {
    let mut before = None;
    loop {
        std::thread::sleep(PERIOD);
        let now = (WAITS.load(Ordering::SeqCst) > 0).then(sleepers).flatten();
        if now.is_some() && now == before {
            let devices = Family::Cpu.devices().unwrap_or_default().iter();
            let schedulers = devices.flat_map(|device| device.schedulers());
            let stalls: Vec<_> = schedulers
                .filter_map(|scheduler| scheduler.stall())
                .collect();
            let cause = match stalls.is_empty() {
                true => "no submitted command signals what the host is waiting for".into(),
                false => stalls.join("\n  "),
            };
            fail(format_args!(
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
            is_endless_wait(&fs::read_to_string(thread.join("syscall")).ok()?).then_some(())?;
            let status = fs::read_to_string(thread.join("status")).ok()?;
            let telling = |line: &&str| line.starts_with("State") || line.contains("ctxt_switches");
            statuses.extend(status.lines().filter(telling).map(String::from));
        }
    }
    Some(statuses)
}

/// Reads a system call's number and arguments. The fourth argument of `futex` is its timeout.
fn is_endless_wait(call: &str) -> bool {
    let words: Vec<_> = call.split_whitespace().collect();
    matches!(words[..], [number, _, _, _, "0x0", ..] if number.parse() == Ok(libc::SYS_futex))
}
