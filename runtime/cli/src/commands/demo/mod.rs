//! `zerun demo`. Each family of builtins has a module here.

mod copies;
mod labels;
mod raycast;
mod remap;

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fmt, fs};

use anyhow::{Context, Result};
use serde::Serialize;
use zerun::{Buffer, CommandList, Device, Queue};
use zerun_formats::{Layout, Output};
use zerun_profile::table;

use crate::options::Options;
use crate::terminal;

const FAMILIES: &[fn(&mut Stage) -> Result<()>] =
    &[copies::run, remap::run, labels::run, raycast::run];

/// Each job runs this often at most, and stops being repeated after this long.
const MOST_RUNS: usize = 5;
const TIME_BUDGET: Duration = Duration::from_millis(200);

/// Run every family of builtins on generated data, check the results, and write pictures
#[derive(clap::Args)]
pub struct Demo {
    /// Where the pictures go
    #[arg(default_value = "zerun-demo")]
    folder: PathBuf,
}

/// What the families run on and report to. A family whose result is wrong returns an error.
struct Stage {
    device: Device,
    queue: Queue,
    folder: PathBuf,
    report: Report,
}

#[derive(Serialize)]
struct Report {
    device: String,
    name: String,
    jobs: Vec<Measurement>,
    pictures: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Measurement {
    job: String,
    variants: Vec<String>,
    best_ms: f64,
    /// Bytes read plus bytes written, where that is known.
    gb_per_s: Option<f64>,
}

/// About how long the jobs would keep one core busy.
const CORE_SECONDS: f64 = 0.5;

impl Demo {
    pub fn run(self, options: &Options) -> Result<()> {
        let Self { folder } = self;
        let device = options.open_device_for(CORE_SECONDS)?;
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        let report = Report {
            device: device.id(),
            name: device.name().to_owned(),
            jobs: Vec::new(),
            pictures: Vec::new(),
        };
        let mut stage = Stage {
            queue: device.queue()?,
            device,
            folder,
            report,
        };
        FAMILIES.iter().try_for_each(|family| family(&mut stage))?;
        options.print(&stage.report)
    }
}

impl Stage {
    /// Records the one builtin that `append` appends, runs it a few times, and reports its speed.
    fn run<T>(
        &mut self,
        job: &str,
        append: impl FnOnce(&mut CommandList) -> zerun::Result<T>,
    ) -> Result<T> {
        terminal::progress(job);
        let mut list = self.device.list();
        let appended = append(&mut list).with_context(|| job.to_owned())?;
        let (mut best, began) = (Duration::MAX, Instant::now());
        for _ in (0..MOST_RUNS).take_while(|&run| run < 2 || began.elapsed() < TIME_BUDGET) {
            let start = Instant::now();
            self.queue.run(&list).with_context(|| job.to_owned())?;
            best = best.min(start.elapsed());
        }
        let choices = list.last_choices();
        let bytes: u64 = choices.iter().map(|choice| choice.traffic_bytes).sum();
        let mut variants: Vec<String> = choices.into_iter().map(|choice| choice.variant).collect();
        variants.dedup();
        self.report.jobs.push(Measurement {
            job: job.to_owned(),
            variants,
            best_ms: best.as_secs_f64() * 1e3,
            gb_per_s: (bytes > 0).then(|| bytes as f64 / best.as_secs_f64() / 1e9),
        });
        Ok(appended)
    }

    /// Writes `pixels`, which are bytes, as `NAME.png`.
    fn picture(&mut self, name: &str, layout: &Layout, pixels: &Buffer) -> Result<()> {
        let path = self.folder.join(name).with_extension("png");
        let output = Output::new(&path)?;
        pixels.view(|bytes: &[u8]| output.write(layout, bytes))??;
        self.report.pictures.push(path);
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let head = ["job", "variant", "ms", "GB/s"].map(String::from);
        let mut rows = vec![head];
        for job in &self.jobs {
            let rate = job
                .gb_per_s
                .map_or(String::new(), |rate| format!("{rate:.1}"));
            let mut row = [
                job.job.clone(),
                String::new(),
                format!("{:.3}", job.best_ms),
                rate,
            ];
            for variant in &job.variants {
                row[1] = variant.clone();
                rows.push(std::mem::take(&mut row));
            }
        }
        writeln!(
            f,
            "On {} ({}):\n\n{}",
            self.device,
            self.name,
            table(2, rows)
        )?;
        writeln!(f, "Every result is right. The pictures:")?;
        self.pictures
            .iter()
            .try_for_each(|path| writeln!(f, "  {}", path.display()))
    }
}
