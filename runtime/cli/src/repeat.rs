//! `--repeat`: runs a job's kernels several times, and times them.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;

use crate::terminal;

#[derive(clap::Args)]
pub struct Repeat {
    /// Run the kernels N times and print the median time; files are read and written once
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    repeat: Option<u32>,
}

/// How long a repeated job took.
#[derive(Serialize)]
pub struct Timing {
    repeat: u32,
    median_ms: f64,
}

impl Repeat {
    pub fn is_given(&self) -> bool {
        self.repeat.is_some()
    }

    /// Runs `job`, which submits the kernels and waits for them, once or as often as asked.
    pub fn run<E>(&self, mut job: impl FnMut() -> Result<(), E>) -> Result<Option<Timing>, E> {
        let Some(repeat) = self.repeat else {
            terminal::progress("Running");
            return job().map(|()| None);
        };
        let mut times = Vec::new();
        for run in 1..=repeat {
            terminal::progress(format_args!("Run {run} of {repeat}"));
            let start = Instant::now();
            job()?;
            times.push(start.elapsed());
        }
        let median_ms = median(times).as_secs_f64() * 1e3;
        Ok(Some(Timing { repeat, median_ms }))
    }
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort_unstable();
    (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "median of {} runs: {:.3} ms",
            self.repeat, self.median_ms
        )
    }
}
