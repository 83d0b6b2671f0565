//! What was measured.

use std::fmt;

use serde::Serialize;
use zerun::Device;

/// What was measured. It displays as a table, followed by means and notes.
#[derive(Debug, Serialize)]
pub struct Report {
    pub device: String,
    pub name: String,
    /// What zerun's aligned copy reads plus writes in a second.
    pub copy_bytes_per_second: f64,
    pub rows: Vec<Row>,
}

/// One workload.
#[derive(Debug, Serialize)]
pub struct Row {
    /// `GROUP/WORKLOAD`.
    pub name: String,
    pub variant: String,
    pub seconds: f64,
    /// Read plus written, each once. Zero for work that memory does not limit.
    pub bytes: usize,
    /// Its bytes a second, over those of the aligned copy.
    pub share_of_copy: f64,
    pub peers: Vec<Comparison>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub name: String,
    pub seconds: f64,
    /// zerun's speed over the peer's.
    pub ratio: f64,
}

impl Row {
    pub(crate) fn new(variant: String, bytes: usize, seconds: f64) -> Self {
        Self {
            name: String::new(),
            variant,
            seconds,
            bytes,
            share_of_copy: 0.0,
            peers: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub(crate) fn compare(&mut self, peer: impl Into<String>, seconds: f64) {
        self.peers.push(Comparison {
            name: peer.into(),
            seconds,
            ratio: seconds / self.seconds,
        });
    }

    pub(crate) fn bytes_per_second(&self) -> f64 {
        self.bytes as f64 / self.seconds
    }

    fn group(&self) -> &str {
        self.name.split('/').next().unwrap_or_default()
    }
}

impl Report {
    pub(crate) fn new(device: &Device, copy_bytes_per_second: f64, mut rows: Vec<Row>) -> Self {
        for row in rows.iter_mut().filter(|row| row.share_of_copy == 0.0) {
            row.share_of_copy = row.bytes_per_second() / copy_bytes_per_second;
        }
        Self {
            device: device.id(),
            name: format!("{} ({})", device.name(), device.description()),
            copy_bytes_per_second,
            rows,
        }
    }

    fn write_table(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widest = |cell: fn(&Row) -> &String| self.rows.iter().map(|row| cell(row).len()).max();
        let names = widest(|row| &row.name).unwrap_or(0).max(8);
        let variants = widest(|row| &row.variant).unwrap_or(0).max(7);
        write!(f, "{:names$}  {:variants$}", "workload", "variant")?;
        write!(f, "{:>11}{:>9}{:>9}", "time", "GB/s", "of copy")?;
        for row in &self.rows {
            let (name, variant, time) = (&row.name, &row.variant, time(row.seconds));
            write!(f, "\n{name:names$}  {variant:variants$}{time:>11}")?;
            let (rate, share) = (row.bytes_per_second() / 1e9, row.share_of_copy);
            match row.bytes {
                0 => write!(f, "{:>9}{:>9}", "-", "-")?,
                _ => write!(f, "{rate:9.1}{share:9.2}")?,
            }
            for peer in &row.peers {
                let time = self::time(peer.seconds);
                write!(f, "  {:5.2} x {} ({time})", peer.ratio, peer.name)?;
            }
        }
        writeln!(f)
    }

    /// Sums up each group whose workloads are all compared with one peer.
    fn write_means(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for rows in self.rows.chunk_by(|a, b| a.group() == b.group()) {
            let peers: Vec<_> = rows.iter().filter_map(|row| row.peers.first()).collect();
            let is_one_peer = peers.iter().all(|peer| peer.name == peers[0].name);
            if rows.len() > 2 && peers.len() == rows.len() && is_one_peer {
                let ratios = peers.iter().map(|peer| peer.ratio);
                let least = ratios.clone().fold(f64::INFINITY, f64::min);
                let mean = (ratios.map(f64::ln).sum::<f64>() / peers.len() as f64).exp();
                let (group, peer) = (rows[0].group(), &peers[0].name);
                write!(f, "\n{group}: {mean:.2} x {peer} in the geometric mean")?;
                write!(f, ", and at least {least:.2} x")?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rate = self.copy_bytes_per_second / 1e9;
        writeln!(f, "{}: {}", self.device, self.name)?;
        writeln!(f, "An aligned copy reads plus writes {rate:.1} GB/s.\n")?;
        self.write_table(f)?;
        self.write_means(f)?;
        for row in &self.rows {
            for note in &row.notes {
                write!(f, "\n{}: {note}", row.name)?;
            }
        }
        Ok(())
    }
}

fn time(seconds: f64) -> String {
    match seconds * 1e3 {
        milliseconds @ 1.0.. => format!("{milliseconds:.2} ms"),
        milliseconds => format!("{:.1} µs", milliseconds * 1e3),
    }
}
