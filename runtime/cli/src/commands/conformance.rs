//! `zerun conformance`.
//!
//! The cases run in a child process. If a driver crashes it, that case has failed, and a new child
//! goes on with the next.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use zerun_conformance::{Entry, Outcome, Report, Subject};

use crate::filter::Filter;
use crate::options::Options;
use crate::terminal;

/// Run the conformance suite's cases on a device
#[derive(clap::Args)]
pub struct Conformance {
    #[command(flatten)]
    filter: Filter,
}

/// What the child tells its parent, one on each line.
#[derive(Serialize, Deserialize)]
enum Message {
    Opened(Subject),
    CannotOpen(String),
    Ended(Outcome),
    /// It will run no more cases, and exits.
    Stopped,
}

impl Conformance {
    pub fn run(mut self, options: &Options) -> Result<()> {
        let mut chosen: Vec<_> = zerun_conformance::entries().collect();
        chosen.retain(|entry| self.filter.admits(&entry.to_string()));
        self.filter.check_chose_any()?;

        let mut progress = Progress {
            remaining: &chosen,
            report: None,
            options,
        };
        let mut after_the_cases = Ok(());
        while !progress.remaining.is_empty() && after_the_cases.is_ok() {
            let (reader, writer) = io::pipe()?;
            let Some(child) = fork()? else {
                drop(reader);
                return progress.run_cases(writer);
            };
            drop(writer);
            after_the_cases = progress.follow(child, reader);
        }
        if let Some(report) = &progress.report {
            options.print(report)?;
            let failed = report.counts.failed;
            after_the_cases?;
            ensure!(failed == 0, "{failed} of the cases failed");
            return Ok(());
        }
        after_the_cases
    }
}

struct Progress<'a> {
    remaining: &'a [Entry],
    /// None until a child has opened the device.
    report: Option<Report>,
    options: &'a Options,
}

impl Progress<'_> {
    /// The child's part. It stops when the device is lost, which only a new process can mend.
    fn run_cases(&self, mut parent: PipeWriter) -> Result<()> {
        let mut tell = |message: Message| -> Result<()> {
            Ok(writeln!(parent, "{}", serde_json::to_string(&message)?)?)
        };
        let device = match self.options.open_device() {
            Ok(device) => device,
            Err(error) => return tell(Message::CannotOpen(format!("{error:#}"))),
        };
        let subject = Subject::of(&device);
        if self.report.is_none() {
            self.show(&subject)?;
        }
        tell(Message::Opened(subject))?;
        for &entry in self.remaining {
            terminal::progress(entry);
            let outcome = entry.run(&device);
            self.show_case(entry, &outcome)?;
            let has_failed = matches!(outcome, Outcome::Failed(_));
            tell(Message::Ended(outcome))?;
            if has_failed && device.immediate_list().and_then(|it| it.finish()).is_err() {
                break;
            }
        }
        tell(Message::Stopped)
    }

    /// The parent's part. It fails if the child does so outside any case.
    fn follow(&mut self, child: libc::pid_t, messages: PipeReader) -> Result<()> {
        let (mut is_open, mut has_stopped, mut refusal) = (false, false, None);
        for line in BufReader::new(messages).lines() {
            // A child that dies may leave half a line.
            match serde_json::from_str(&line?) {
                Ok(Message::Opened(subject)) => {
                    self.report.get_or_insert(Report::new(subject));
                    is_open = true;
                }
                Ok(Message::CannotOpen(reason)) => refusal = Some(anyhow!(reason)),
                Ok(Message::Ended(outcome)) => self.add(outcome),
                Ok(Message::Stopped) => has_stopped = true,
                Err(_) => {}
            }
        }
        let status = wait_for(child)?;
        refusal.map_or(Ok(()), Err)?;
        match self.remaining.first() {
            _ if !is_open => bail!("the process ended while it opened the device ({status})"),
            Some(&entry) if !has_stopped => {
                let outcome = Outcome::Failed(format!("the process ended ({status})"));
                self.show_case(entry, &outcome)?;
                self.add(outcome);
            }
            None if !status.success() => bail!("the process failed after the last case ({status})"),
            _ => {}
        }
        Ok(())
    }

    fn add(&mut self, outcome: Outcome) {
        if let (Some(report), Some(&entry)) = (&mut self.report, self.remaining.split_off_first()) {
            report.add(entry, outcome);
        }
    }

    fn show_case(&self, entry: Entry, outcome: &Outcome) -> Result<()> {
        match outcome {
            Outcome::Passed => self.show(format_args!("passed  {entry}")),
            Outcome::Failed(reason) => self.show(format_args!("FAILED  {entry}: {reason}")),
            Outcome::Skipped(reason) => self.show(format_args!("skipped {entry}: {reason}")),
        }
    }

    /// With `--json`, standard output holds the report alone.
    fn show(&self, line: impl Display) -> Result<()> {
        if self.options.json {
            terminal::note(line);
            return Ok(());
        }
        terminal::print(line)
    }
}

/// Gives the child's id, or None in the child. Starting the program anew would not do where it runs
/// through an emulator or another dynamic linker.
fn fork() -> Result<Option<libc::pid_t>> {
    // SAFETY: the parent opens no device and shows no progress, so it has no other thread.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()).context("cannot start a process for the cases"),
        0 => Ok(None),
        child => Ok(Some(child)),
    }
}

fn wait_for(child: libc::pid_t) -> Result<ExitStatus> {
    let mut status = 0;
    // SAFETY: the status is live.
    while unsafe { libc::waitpid(child, &mut status, 0) } < 0 {
        let error = io::Error::last_os_error();
        ensure!(
            error.kind() == io::ErrorKind::Interrupted,
            "cannot wait for the cases: {error}"
        );
    }
    Ok(ExitStatus::from_raw(status))
}
