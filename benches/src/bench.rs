//! What the workloads are written with: choosing, timing and collecting them.

use std::iter::once;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use zerun::{CommandList, Device, DeviceKind, Queue};

use crate::Row;
use crate::copies::PlainCopy;
use crate::peer::{Peer, Peers};

/// A time is the best of this many, after one more that warms up.
pub const TRIALS: u32 = 7;

pub struct Bench<'a> {
    pub device: &'a Device,
    pub queue: Queue,
    peers: Option<Peers>,
    is_wanted: &'a mut dyn FnMut(&str) -> bool,
    rows: Vec<Row>,
}

impl<'a> Bench<'a> {
    pub fn new(
        device: &'a Device,
        peers: Option<&Path>,
        is_wanted: &'a mut dyn FnMut(&str) -> bool,
    ) -> Result<Self> {
        Ok(Self {
            device,
            queue: device.queue()?,
            peers: peers.map(|folder| Peers::new(folder, device)).transpose()?,
            is_wanted,
            rows: Vec::new(),
        })
    }

    pub fn on_cpu(&self) -> bool {
        self.device.kind() == DeviceKind::Cpu
    }

    pub fn on_cuda(&self) -> bool {
        self.device.kind() == DeviceKind::Cuda
    }

    pub fn has_peers(&self) -> bool {
        self.peers.is_some()
    }

    pub fn has_sycl(&self) -> bool {
        self.peers.as_ref().is_some_and(Peers::has_sycl)
    }

    /// Adds the row that `measure` gives, if the workload called `name` is wanted.
    pub fn add(&mut self, name: &str, measure: impl FnOnce(&Self) -> Result<Row>) -> Result<()> {
        if (self.is_wanted)(name) {
            let mut row = measure(self).with_context(|| format!("workload {name}"))?;
            row.name = name.into();
            self.rows.push(row);
        }
        Ok(())
    }

    pub fn take_rows(&mut self) -> Vec<Row> {
        std::mem::take(&mut self.rows)
    }

    /// The runs of one trial. A GPU gets several back to back, which hides the cost of the wait.
    pub fn batch(&self) -> u32 {
        if self.on_cpu() { 1 } else { 10 }
    }

    /// Runs `list` once, has `check` look at its result, and then times it. Its last command names
    /// the variant. `bytes` is what the work reads plus what it writes.
    pub fn measure(
        &self,
        list: &CommandList,
        bytes: usize,
        check: impl FnOnce() -> Result<()>,
    ) -> Result<Row> {
        self.measure_beside(None, list, bytes, check)
    }

    /// As [`Self::measure`]. Work that is judged by its share of the aligned copy takes turns with
    /// that copy, since the bandwidth of a shared machine drifts.
    pub fn measure_beside(
        &self,
        copy: Option<&PlainCopy>,
        list: &CommandList,
        bytes: usize,
        check: impl FnOnce() -> Result<()>,
    ) -> Result<Row> {
        self.queue.run(list)?;
        check()?;
        let lists: Vec<_> = once(list).chain(copy.map(|copy| &copy.list)).collect();
        let best = best_in_turns(&lists, self.batch(), |list, batch| {
            (0..batch).try_for_each(|_| self.queue.submit(list).map(drop))?;
            Ok(self.queue.finish()?)
        })?;
        let variant = list.last_choices().pop().map(|choice| choice.variant);
        let mut row = Row::new(variant.unwrap_or_default(), bytes, best[0]);
        if let Some(copy) = copy {
            row.share_of_copy = row.bytes_per_second() / (copy.traffic_bytes() as f64 / best[1]);
        }
        Ok(row)
    }

    /// The peer whose program is `file`, unless peers are off.
    pub fn peer(&self, file: &'static str) -> Option<Peer<'_>> {
        Some(self.peers.as_ref()?.peer(file, self.batch()))
    }
}

/// The time of one run, where `trial` makes `batch` runs and waits for them.
pub fn best_seconds(batch: u32, mut trial: impl FnMut(u32) -> Result<()>) -> Result<f64> {
    Ok(best_in_turns(&[()], batch, |(), batch| trial(batch))?[0])
}

/// As [`best_seconds`], for each of several jobs that take turns.
fn best_in_turns<Job>(
    jobs: &[Job],
    batch: u32,
    mut trial: impl FnMut(&Job, u32) -> Result<()>,
) -> Result<Vec<f64>> {
    jobs.iter().try_for_each(|job| trial(job, batch))?;
    let mut best = vec![f64::INFINITY; jobs.len()];
    for _ in 0..TRIALS {
        for (job, best) in jobs.iter().zip(&mut best) {
            let start = Instant::now();
            trial(job, batch)?;
            *best = best.min(start.elapsed().as_secs_f64() / f64::from(batch));
        }
    }
    Ok(best)
}
