//! The findings of one process, with duplicates merged, and the file of them that processes share.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::report::Report;
use crate::process::now;

const FORMAT: &str = "zerun-check";

pub(super) struct Journal {
    /// Each with how often it was found.
    findings: Vec<(Report, u64)>,
    by_key: HashMap<String, usize>,
    /// Tells its findings from those of an earlier process with the same id.
    started_ns: u64,
}

impl Journal {
    pub fn new() -> Self {
        Self {
            findings: Vec::new(),
            by_key: HashMap::new(),
            started_ns: now(),
        }
    }

    /// Gives the finding's index, and whether it is new.
    pub fn add(&mut self, report: &Report) -> (usize, bool) {
        let next = self.findings.len();
        let index = *self.by_key.entry(report.key()).or_insert(next);
        if index == next {
            self.findings.push((report.clone(), 0));
        }
        self.count_again(index, 1);
        (index, index == next)
    }

    pub fn count_again(&mut self, index: usize, times: u64) {
        self.findings[index].1 += times;
    }

    /// How many different errors there are, and how often they were found.
    pub fn errors(&self) -> (usize, u64) {
        let errors = self.findings.iter().filter(|(report, _)| report.is_error);
        errors.fold((0, 0), |(kinds, total), (_, count)| {
            (kinds + 1, total + count)
        })
    }

    /// Replaces this process's findings in the file.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let process = json!({"id": std::process::id(), "started_ns": self.started_ns});
        edit(path, |findings| {
            findings.retain(|finding| finding["process"] != process);
            for (report, count) in &self.findings {
                findings.push_mut(report.to_json(*count))["process"] = process.clone();
            }
        })
    }
}

/// Leaves a report with no findings. A file that holds anything else is refused.
pub fn start_report(path: &Path) -> io::Result<()> {
    edit(path, Vec::clear)
}

fn edit(path: &Path, change: impl FnOnce(&mut Vec<Value>)) -> io::Result<()> {
    let mut file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is no regular file"));
    }
    file.lock()?;
    let mut text = Vec::new();
    file.read_to_end(&mut text)?;
    let old: Value = serde_json::from_slice(&text).unwrap_or_default();
    if !text.is_empty() && old["format"] != FORMAT {
        return Err(io::Error::other(
            "it holds something other than a report of zerun's; remove it first",
        ));
    }
    let mut findings = old["findings"].as_array().cloned().unwrap_or_default();
    change(&mut findings);
    let text = format!(
        "{:#}\n",
        json!({"format": FORMAT, "version": 1, "findings": findings})
    );
    file.rewind()?;
    file.write_all(text.as_bytes())?;
    file.set_len(text.len() as u64)
}
