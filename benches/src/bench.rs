//! What the workloads are written with: choosing, timing and collecting them.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use zerun::{CommandList, Device, DeviceKind, Queue};

use crate::Row;
use crate::copies::AlignedCopy;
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

    fn run_batch(&self, list: &CommandList, batch: u32) -> Result<()> {
        (0..batch).try_for_each(|_| self.queue.submit(list).map(drop))?;
        Ok(self.queue.finish()?)
    }

    /// Runs `list` once, has `check` look at its result, and then times it. Its last command names
    /// the variant. `bytes` is what the work reads plus what it writes.
    pub fn measure(
        &self,
        list: &CommandList,
        bytes: usize,
        check: impl FnOnce() -> Result<()>,
    ) -> Result<Row> {
        self.queue.run(list)?;
        check()?;
        let seconds = best_seconds(self.batch(), |batch| self.run_batch(list, batch))?;
        Ok(Row::new(variant_of(list), bytes, seconds))
    }

    /// As [`Self::measure`], for work that is judged by its share of the aligned copy. The two take
    /// turns, since the bandwidth of a shared machine drifts.
    pub fn measure_beside(
        &self,
        copy: &AlignedCopy,
        list: &CommandList,
        bytes: usize,
        check: impl FnOnce() -> Result<()>,
    ) -> Result<Row> {
        self.queue.run(list)?;
        check()?;
        let mut best = [f64::INFINITY; 2];
        for _ in 0..TRIALS {
            for (list, best) in [list, &copy.list].into_iter().zip(&mut best) {
                *best = best.min(seconds(self.batch(), |batch| self.run_batch(list, batch))?);
            }
        }
        let mut row = Row::new(variant_of(list), bytes, best[0]);
        row.share_of_copy = row.bytes_per_second() / (copy.bytes as f64 / best[1]);
        Ok(row)
    }

    /// The peer whose program is `file`, unless peers are off.
    pub fn peer(&self, file: &'static str) -> Option<Peer<'_>> {
        Some(self.peers.as_ref()?.peer(file, self.batch()))
    }
}

/// The time of one run, where `trial` makes `batch` runs and waits for them.
pub fn best_seconds(batch: u32, mut trial: impl FnMut(u32) -> Result<()>) -> Result<f64> {
    trial(batch)?;
    let mut best = f64::INFINITY;
    for _ in 0..TRIALS {
        best = best.min(seconds(batch, &mut trial)?);
    }
    Ok(best)
}

fn seconds(batch: u32, trial: impl FnOnce(u32) -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    trial(batch)?;
    Ok(start.elapsed().as_secs_f64() / f64::from(batch))
}

fn variant_of(list: &CommandList) -> String {
    let last = list.last_choices().pop();
    last.map(|choice| choice.variant).unwrap_or_default()
}
