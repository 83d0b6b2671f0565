//! Chrome's trace events: a track for each host thread and for each queue, and arrows between them.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tracing::Metadata;
use zerun_core::{Interval, now};

use crate::fields::{Execution, Fields, gigabytes_per_second, nanoseconds};
use crate::trace_file::TraceFile;

/// Queues appear as threads, with ids above any that Linux gives.
const FIRST_QUEUE_TRACK: u64 = 1 << 23;
/// Past this many tracks, those seen so far are forgotten, and named again if they come back.
const MOST_TRACKS: usize = 1024;

pub(crate) struct Trace {
    file: TraceFile,
    path: PathBuf,
    process: u32,
    named_tracks: HashSet<u64>,
    /// The latest submission on each queue's track, which may still grow.
    submissions: HashMap<u64, Submission>,
}

struct Submission {
    id: u64,
    times: Interval,
    /// The command that ran last. Only the first kernel of a command gets an arrow.
    command: u64,
}

impl Trace {
    pub fn open(path: &Path) -> io::Result<Self> {
        let process = std::process::id();
        let program = std::env::current_exe().unwrap_or_default();
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        let first =
            json!({"ph": "M", "name": "process_name", "pid": process, "args": {"name": name}});
        Ok(Self {
            file: TraceFile::open(path, &first)?,
            path: std::path::absolute(path)?,
            process,
            named_tracks: HashSet::new(),
            submissions: HashMap::new(),
        })
    }

    /// A forked child leaves what is pending to its parent, and needs its own lock on the file.
    fn follow_fork(&mut self) {
        if self.process != std::process::id() {
            self.process = std::process::id();
            self.submissions.clear();
            match Self::open(&self.path) {
                Ok(own) => std::mem::replace(self, own).file.abandon(None),
                Err(error) => self.file.abandon(Some(error)),
            }
        }
    }

    pub fn add_span(&mut self, metadata: &Metadata<'_>, fields: &Fields, times: Interval) {
        self.follow_fork();
        let track = self.thread_track();
        self.add_slice(
            track,
            metadata.target(),
            metadata.name(),
            times,
            json!(fields.0),
        );
        if let ("append", Some(command)) = (metadata.name(), fields.number("command")) {
            self.add_arrow_end("s", track, command, times);
        }
    }

    pub fn add_instant(&mut self, metadata: &Metadata<'_>, fields: &Fields) {
        self.follow_fork();
        let track = self.thread_track();
        let name = fields.text("message").unwrap_or(metadata.target());
        let event =
            json!({"ph": "i", "s": "t", "cat": metadata.target(), "name": name, "args": fields.0});
        self.add(track, now(), event);
    }

    pub fn add_execution(&mut self, run: &Execution<'_>) {
        self.follow_fork();
        let track = FIRST_QUEUE_TRACK + run.queue;
        self.name_track(track, || format!("{} queue {}", run.device, run.queue));
        let mut arguments =
            json!({"queue": run.queue, "submission": run.submission, "command": run.command});
        if let Some(variant) = run.variant {
            arguments["variant"] = variant.into();
        }
        if !run.reason.is_empty() {
            arguments["reason"] = run.reason.into();
        }
        if let Some(rate) = gigabytes_per_second(run.bytes, nanoseconds(run.times)) {
            (arguments["bytes"], arguments["GB/s"]) = (run.bytes.into(), rate.into());
        }
        let starts_command = self.extend_submission(track, run);
        let name = zerun_core::demangled(run.kernel);
        self.add_slice(track, Execution::TARGET, &name, run.times, arguments);
        if starts_command {
            self.add_arrow_end("f", track, run.command, run.times);
        }
    }

    /// Returns whether `run` is the first kernel of its command.
    fn extend_submission(&mut self, track: u64, run: &Execution<'_>) -> bool {
        if let Some(open) = self
            .submissions
            .get_mut(&track)
            .filter(|open| open.id == run.submission)
        {
            open.times.end_ns = run.times.end_ns;
            return std::mem::replace(&mut open.command, run.command) != run.command;
        }
        let new = Submission {
            id: run.submission,
            times: run.times,
            command: run.command,
        };
        if let Some(old) = self.submissions.insert(track, new) {
            self.add_submission(track, &old);
        }
        true
    }

    fn add_submission(&mut self, track: u64, submission: &Submission) {
        let arguments = json!({"queue": track - FIRST_QUEUE_TRACK, "submission": submission.id});
        self.add_slice(
            track,
            "zerun::submission",
            "submission",
            submission.times,
            arguments,
        );
    }

    fn close_submissions(&mut self) {
        for (track, submission) in std::mem::take(&mut self.submissions) {
            self.add_submission(track, &submission);
        }
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.follow_fork();
        self.close_submissions();
        self.file.finish()
    }

    fn add_slice(
        &mut self,
        track: u64,
        category: &str,
        name: &str,
        times: Interval,
        arguments: Value,
    ) {
        let duration = microseconds(nanoseconds(times));
        let event =
            json!({"ph": "X", "cat": category, "name": name, "dur": duration, "args": arguments});
        self.add(track, times.start_ns, event);
    }

    /// An arrow's end belongs to the innermost slice at its time. One start serves every replay.
    fn add_arrow_end(&mut self, phase: &str, track: u64, command: u64, slice: Interval) {
        let id = format!("{:#x}", u64::from(self.process) << 40 | command);
        let event =
            json!({"ph": phase, "bp": "e", "cat": "zerun::flow", "name": "command", "id": id});
        let at_ns = if phase == "s" {
            slice.start_ns
        } else {
            slice.start_ns.midpoint(slice.end_ns)
        };
        self.add(track, at_ns, event);
    }

    fn thread_track(&mut self) -> u64 {
        let track = rustix::thread::gettid().as_raw_pid() as u64;
        // The standard library's own name for a thread is gone while the thread exits.
        let name = || std::fs::read_to_string("/proc/thread-self/comm").unwrap_or_default();
        self.name_track(track, || name().trim_end().to_owned());
        track
    }

    fn name_track(&mut self, track: u64, name: impl FnOnce() -> String) {
        if self.named_tracks.len() >= MOST_TRACKS {
            self.named_tracks.clear();
            self.close_submissions();
        }
        if self.named_tracks.insert(track) {
            self.add(
                track,
                0,
                json!({"ph": "M", "name": "thread_name", "args": {"name": name()}}),
            );
        }
    }

    fn add(&mut self, track: u64, at_ns: u64, mut event: Value) {
        event["pid"] = self.process.into();
        event["tid"] = track.into();
        event["ts"] = microseconds(at_ns).into();
        self.file.add(&event);
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        _ = self.finish();
    }
}

fn microseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e3
}
