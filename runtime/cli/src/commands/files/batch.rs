//! Many files in one process, with a thread for each core. One that fails does not stop the rest.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread;

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;
use zerun::{Device, DeviceKind};

use super::{Files, Task};
use crate::options::Options;
use crate::terminal;

/// More memory than a command takes for one sample of its input.
const BYTES_PER_SAMPLE: usize = 24;

/// What the tasks of a batch share.
#[derive(Default)]
pub(super) struct Shared {
    remarks: Mutex<HashSet<String>>,
    /// Of the largest input so far.
    samples: AtomicUsize,
    started: AtomicUsize,
    ended: AtomicUsize,
}

impl Shared {
    pub fn is_new(&self, remark: &str) -> bool {
        let mut remarks = self.remarks.lock().unwrap_or_else(PoisonError::into_inner);
        remarks.insert(remark.to_owned())
    }

    pub fn note_samples(&self, count: usize) {
        self.samples.fetch_max(count, Relaxed);
    }

    /// How many files like the largest so far fit in the device's memory, or 0 before the first.
    fn room(&self, device: &Device) -> usize {
        let each = self.samples.load(Relaxed) * BYTES_PER_SAMPLE;
        (device.memory_bytes() as usize)
            .checked_div(each)
            .map_or(0, |room| room.max(1))
    }
}

#[derive(Serialize)]
pub(super) struct Report<R> {
    files: Vec<Entry<R>>,
    failed: usize,
}

#[derive(Serialize)]
struct Entry<R> {
    input: String,
    output: String,
    #[serde(flatten)]
    report: Option<R>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

pub(super) fn run<R: Send>(
    files: &Files<'_>,
    device: &Device,
    work: &(impl Fn(&Task<'_>) -> Result<R> + Sync),
) -> Report<R> {
    let (shared, total) = (Shared::default(), files.pairs.len());
    let work_while = |may_go_on: &dyn Fn() -> bool| {
        let mut entries = Vec::new();
        while may_go_on() {
            let index = shared.started.fetch_add(1, Relaxed);
            if index >= total {
                break;
            }
            entries.push((index, attempt(files, index, &shared, work)));
            let ended = shared.ended.fetch_add(1, Relaxed) + 1;
            terminal::progress(format_args!("{ended} of {total} files"));
        }
        entries
    };
    terminal::progress(format_args!("0 of {total} files"));
    // The first file shows how much memory one takes, and compiles the kernels for all.
    let mut entries = work_while(&|| shared.room(device) == 0);
    thread::scope(|scope| {
        let (shared, work_while) = (&shared, &work_while);
        let start = |number| scope.spawn(move || work_while(&|| number < shared.room(device)));
        let threads: Vec<_> = (0..threads(device).min(total - entries.len()))
            .map(start)
            .collect();
        for thread in threads {
            entries.extend(
                thread
                    .join()
                    .unwrap_or_else(|cause| panic::resume_unwind(cause)),
            );
        }
    });
    entries.sort_by_key(|&(index, _)| index);
    let files: Vec<Entry<R>> = entries.into_iter().map(|(_, entry)| entry).collect();
    let failed = files.iter().filter(|entry| entry.error.is_some()).count();
    Report { files, failed }
}

/// On the CPU, `ZERUN_THREADS` limits these too.
fn threads(device: &Device) -> usize {
    match device.kind() {
        DeviceKind::Cpu => device.compute_units() as usize,
        _ => thread::available_parallelism().map_or(1, usize::from),
    }
}

fn attempt<R>(
    files: &Files<'_>,
    index: usize,
    shared: &Shared,
    work: &impl Fn(&Task<'_>) -> Result<R>,
) -> Entry<R> {
    let (input, output) = &files.pairs[index];
    let [input, output] = [input, output].map(|path| path.display().to_string());
    // A decoder may panic on a damaged file.
    let job = AssertUnwindSafe(|| work(&Task::new(files, index, Some(shared))?));
    let result = panic::catch_unwind(job).unwrap_or_else(|_| Err(anyhow!("zerun failed on it")));
    let error = result
        .as_ref()
        .err()
        .map(|error| match format!("{error:#}") {
            message if message.starts_with(&format!("{input}: ")) => message,
            message => format!("{input}: {message}"),
        });
    if let Some(error) = &error {
        terminal::note(format_args!("error: {error}"));
    }
    Entry {
        input,
        output,
        report: result.ok(),
        error,
    }
}

impl<R: Serialize + Display> Report<R> {
    /// Prints the report, and fails if any file did.
    pub fn finish(self, options: &Options) -> Result<()> {
        options.print(&self)?;
        ensure!(
            self.failed == 0,
            "{} of {} files failed",
            self.failed,
            self.files.len()
        );
        Ok(())
    }
}

impl<R: Display> Display for Report<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for entry in &self.files {
            let text = entry.report.as_ref().map(R::to_string).unwrap_or_default();
            text.lines()
                .try_for_each(|line| writeln!(f, "{}: {line}", entry.input))?;
        }
        let total = self.files.len();
        write!(f, "wrote {} of {total} files", total - self.failed)
    }
}
