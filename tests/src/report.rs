//! What a run of the suite found.

use std::fmt;

use serde::Serialize;
use zerun::Device;

use crate::Outcome;

/// What a run of the suite found. It displays as a table, followed by the reasons.
#[derive(Debug, Serialize)]
pub struct Report {
    pub device: String,
    pub name: String,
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
    pub(crate) fn new(device: &Device) -> Self {
        Self {
            device: device.id(),
            name: format!("{} ({})", device.name(), device.description()),
            counts: Counts::default(),
            groups: Vec::new(),
        }
    }

    /// The cases of a group come one after another.
    pub(crate) fn add(&mut self, group: &'static str, name: &'static str, outcome: Outcome) {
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
        writeln!(f, "{}: {}\n", self.device, self.name)?;
        writeln!(f, "group       passed  failed  skipped")?;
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
