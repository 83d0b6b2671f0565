//! One finding, as text and as JSON.

use std::fmt::{self, Display};

use serde_json::{Map, Value, json};

use crate::settings::Check;

#[derive(Clone, Debug)]
pub(crate) struct Report {
    pub check: Check,
    pub is_error: bool,
    pub summary: String,
    /// The access that was found, and then the earlier one that it has to do with.
    pub accesses: Vec<Access>,
    pub details: Vec<(&'static str, String)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Access {
    /// Demangled. None for a command that is no kernel of the program's.
    pub kernel: Option<String>,
    /// What it does, and in which command if that differs from the first's.
    pub action: String,
    pub source: Option<String>,
    pub item: Option<WorkItem>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct WorkItem {
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub group: [u64; 3],
}

impl Report {
    pub fn error(check: Check, summary: impl Display) -> Self {
        Self {
            check,
            is_error: true,
            summary: summary.to_string(),
            accesses: Vec::new(),
            details: Vec::new(),
        }
    }

    #[must_use]
    pub fn with(mut self, name: &'static str, detail: impl Display) -> Self {
        self.details.push((name, detail.to_string()));
        self
    }

    /// Reports with the same key are one finding.
    pub fn key(&self) -> String {
        let mut sources: Vec<_> = self
            .accesses
            .iter()
            .map(|access| (&access.kernel, &access.source))
            .collect();
        sources.sort();
        // How many work-items reach a barrier differs from group to group.
        let summary = self.summary.split(" that only ").next().unwrap_or_default();
        format!("{summary} {} {sources:?}", self.is_error)
    }

    pub fn to_json(&self, count: u64) -> Value {
        let access = |Access {
                          kernel,
                          action,
                          source,
                          item,
                      }: &Access| {
            let item = item.map(
                |WorkItem {
                     global,
                     local,
                     group,
                 }| json!({"global": global, "local": local, "group": group}),
            );
            json!({"kernel": kernel, "action": action, "source": source, "work_item": item})
        };
        let details = self
            .details
            .iter()
            .map(|(name, text)| (name.to_string(), json!(text)));
        json!({
            "severity": if self.is_error { "error" } else { "warning" },
            "check": self.check.to_string(),
            "summary": self.summary,
            "count": count,
            "accesses": Value::from_iter(self.accesses.iter().map(access)),
            "details": Map::from_iter(details),
        })
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)?;
        for (index, access) in self.accesses.iter().enumerate() {
            let indent = if index == 0 { "  " } else { "    " };
            if index > 0 {
                write!(f, "\n  earlier: {}", access.action)?;
            }
            if let Some(source) = &access.source {
                write!(f, "\n{indent}source: {source}")?;
            }
            if let Some(WorkItem {
                global,
                local,
                group,
            }) = access.item
            {
                write!(
                    f,
                    "\n{indent}work-item: {global:?}, which is {local:?} in group {group:?}"
                )?;
            }
        }
        self.details
            .iter()
            .try_for_each(|(name, text)| write!(f, "\n  {name}: {text}"))
    }
}
