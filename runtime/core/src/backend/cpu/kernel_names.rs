//! Gives machine code its kernel's name, for `perf` and for a crash.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Once;

use parking_lot::Mutex;

use crate::demangle::demangled;
use crate::process::faults::{self, Fault};
use crate::process::fork;
use crate::settings::Settings;

/// By the start of the code: its end, and what to say if it crashes.
static CRASH_MESSAGES: Mutex<BTreeMap<u64, (u64, String)>> = Mutex::new(BTreeMap::new());

pub(super) struct NamedCode {
    start: u64,
}

impl NamedCode {
    /// The code at `start` was linked from `object`.
    pub fn new(name: &str, start: u64, object: &[u8], is_checked: bool) -> Self {
        static CATCHES: Once = Once::new();
        let (name, bytes) = (
            demangled(name).replace(char::is_control, " "),
            code_bytes(object).unwrap_or(0),
        );
        if Settings::get().writes_perf_map {
            let path = format!("/tmp/perf-{}.map", std::process::id());
            let file = File::options()
                .append(true)
                .create(true)
                .custom_flags(libc::O_NOFOLLOW)
                .open(path);
            let written = file.and_then(|mut file| {
                file.write_all(format!("{start:x} {bytes:x} {name}\n").as_bytes())
            });
            _ = written.inspect_err(
                |error| tracing::warn!(%error, "perf will not know the kernel's name"),
            );
        }
        let advice = if is_checked {
            ""
        } else {
            "\n  to find out why, run the program with `zerun run --check` or ZERUN_CHECK=1"
        };
        let message = format!("zerun: error: kernel `{name}` has crashed{advice}\n");
        CRASH_MESSAGES
            .lock()
            .insert(start, (start + bytes, message));
        CATCHES.call_once(|| faults::handle(on_fault));
        Self { start }
    }
}

impl Drop for NamedCode {
    fn drop(&mut self) {
        if !fork::is_unusable_child() {
            CRASH_MESSAGES.lock().remove(&self.start);
        }
    }
}

/// It may interrupt anything, so it neither allocates nor waits.
fn on_fault(Fault { instruction, .. }: Fault) -> bool {
    if let Some(messages) = CRASH_MESSAGES.try_lock()
        && let Some((_, (end, message))) = messages.range(..=instruction).next_back()
        && instruction < *end
    {
        _ = rustix::io::write(std::io::stderr(), message.as_bytes());
    }
    false
}

/// The size of the largest section of code in a 64-bit ELF file.
fn code_bytes(object: &[u8]) -> Option<u64> {
    const EXECUTABLE: u64 = 4;
    let field =
        |bytes: &[u8], at: usize| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let sections = object
        .get(field(object, 0x28)? as usize..)?
        .chunks_exact(64);
    sections
        .filter(|section| field(section, 8).is_some_and(|flags| flags & EXECUTABLE != 0))
        .filter_map(|section| field(section, 32))
        .max()
}
