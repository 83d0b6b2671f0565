//! What a run of the suite found.

use std::fmt;

use serde::{Deserialize, Serialize};
use zerun::Device;

use crate::{Entry, Outcome};

/// What is tested. The name ends with the versions of the libraries that drive the device.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Subject {
    /// Of zerun.
    pub version: String,
    pub device: String,
    pub name: String,
}

impl Subject {
    pub fn of(device: &Device) -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION").into(),
            device: device.id(),
            name: format!("{} ({})", device.name(), device.description()),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "zerun {} on {}: {}",
            self.version, self.device, self.name
        )
    }
}

/// What a run of the suite found. It displays as a table, followed by the reasons.
#[derive(Debug, Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub subject: Subject,
    #[serde(flatten)]
    pub counts: Counts,
    pub groups: Vec<GroupReport>,
}

#[derive(Debug, Serialize)]
pub struct GroupReport {
    pub name: &'static str,
    #[serde(flatten)]
    pub counts: Counts,
    pub cases: Vec<CaseReport>,
}

#[derive(Debug, Serialize)]
pub struct CaseReport {
    pub name: &'static str,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

impl Counts {
    fn add(&mut self, outcome: &Outcome) {
        match outcome {
            Outcome::Passed => self.passed += 1,
            Outcome::Failed(_) => self.failed += 1,
            Outcome::Skipped(_) => self.skipped += 1,
        }
    }
}

impl Report {
    pub fn new(subject: Subject) -> Self {
        Self {
            subject,
            counts: Counts::default(),
            groups: Vec::new(),
        }
    }

    /// The cases of a group come one after another.
    pub fn add(&mut self, entry: Entry, outcome: Outcome) {
        let (group, name) = (entry.group, entry.case.name);
        let current = self.groups.pop_if(|last| last.name == group);
        let mut current = current.unwrap_or(GroupReport {
            name: group,
            counts: Counts::default(),
            cases: Vec::new(),
        });
        self.counts.add(&outcome);
        current.counts.add(&outcome);
        current.cases.push(CaseReport { name, outcome });
        self.groups.push(current);
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "\ngroup       passed  failed  skipped")?;
        let groups = self.groups.iter().map(|group| (group.name, group.counts));
        for (name, counts) in groups.chain([("all", self.counts)]) {
            let (passed, failed, skipped) = (counts.passed, counts.failed, counts.skipped);
            writeln!(f, "{name:10}{passed:8}{failed:8}{skipped:9}")?;
        }
        for group in &self.groups {
            for case in &group.cases {
                let (word, reason) = match &case.outcome {
                    Outcome::Passed => continue,
                    Outcome::Failed(reason) => ("FAILED", reason),
                    Outcome::Skipped(reason) => ("skipped", reason),
                };
                write!(f, "\n{word} {}/{}: {reason}", group.name, case.name)?;
            }
        }
        Ok(())
    }
}
