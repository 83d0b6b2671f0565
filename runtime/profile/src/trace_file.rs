//! A JSON file that is complete after each write, and that several processes can add to.
//!
//! So a trace survives a crash, and holds every process of a script or an MPI job.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde_json::Value;
use zerun_core::now;

const HEAD: &[u8] = b"{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
const TAIL: &[u8] = b"\n]}\n";
const SEPARATOR: &[u8] = b",\n";
const MOST_PENDING_BYTES: usize = 1 << 16;
const MOST_PENDING_NS: u64 = 100_000_000;

pub(crate) struct TraceFile {
    file: File,
    /// Events that are not written yet, each after a separator.
    pending: Vec<u8>,
    written_at_ns: u64,
    is_finished: bool,
    failure: Option<io::Error>,
}

/// Opens a file that is missing, empty or a trace.
fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    let file = options.open(path)?;
    // Another process may be writing the head just now.
    file.lock()?;
    let is_usable = file.metadata()?.len() == 0 || holds(&file, HEAD, 0);
    file.unlock()?;
    if !is_usable {
        return Err(io::Error::other(
            "the file holds something other than a trace; name another, or remove it first",
        ));
    }
    Ok(file)
}

fn holds(file: &File, expected: &[u8], offset: u64) -> bool {
    let mut found = vec![0; expected.len()];
    file.read_exact_at(&mut found, offset).is_ok() && found == expected
}

/// Leaves an empty file in place of a trace, and any other file as it is.
pub(crate) fn clear(path: &Path) -> io::Result<()> {
    let file = open(path)?;
    match file.metadata()?.len() {
        0 => Ok(()),
        _ => file.set_len(0),
    }
}

impl TraceFile {
    /// Adds a first event to a file that is missing, empty or a trace.
    pub fn open(path: &Path, first: &Value) -> io::Result<Self> {
        let file = open(path)?;
        let mut trace = Self {
            file,
            pending: Vec::new(),
            written_at_ns: 0,
            is_finished: false,
            failure: None,
        };
        trace.add(first);
        trace.failure.take().map_or(Ok(trace), Err)
    }

    pub fn add(&mut self, event: &Value) {
        if self.failure.is_some() {
            return;
        }
        self.pending.extend(SEPARATOR);
        self.failure = write!(self.pending, "{event}").err();
        let is_stale = now() - self.written_at_ns > MOST_PENDING_NS;
        if is_stale || self.is_finished || self.pending.len() > MOST_PENDING_BYTES {
            self.failure = self.flush().err();
        }
    }

    /// Drops what is not written yet. With a failure, nothing more is written either.
    pub fn abandon(&mut self, failure: Option<io::Error>) {
        self.pending.clear();
        self.failure = failure;
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.is_finished = true;
        self.failure.take().map_or_else(|| self.flush(), Err)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        self.file.lock()?;
        let written = self.write_over_tail();
        self.pending.clear();
        self.written_at_ns = now();
        self.file.unlock().and(written)
    }

    fn write_over_tail(&mut self) -> io::Result<()> {
        self.pending.extend(TAIL);
        let length = self.file.metadata()?.len();
        if length == 0 {
            return self
                .file
                .write_all_at(&[HEAD, &self.pending[SEPARATOR.len()..]].concat(), 0);
        }
        let start = length.saturating_sub(TAIL.len() as u64);
        if !holds(&self.file, TAIL, start) {
            return Err(io::Error::other("the trace in the file is cut off"));
        }
        self.file
            .write_all_at(&self.pending, start)
            .inspect_err(|_| {
                // On a full disk, what was there before stays readable.
                _ = self
                    .file
                    .set_len(length)
                    .and(self.file.write_all_at(TAIL, start));
            })
    }
}
