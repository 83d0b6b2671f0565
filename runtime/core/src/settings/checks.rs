//! What the checking mode looks for, and what it does then.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use glob::Pattern;

use super::{parsed, path, switch};
use crate::error::Result;

/// A kind of bug.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Check {
    /// Cannot be switched off, as such an access must not go ahead.
    Memory,
    Races,
    Order,
    Uninitialised,
    Alignment,
    Division,
    Barriers,
    Progress,
    Residency,
    Leaks,
}

impl Check {
    pub const ALL: [Self; 10] = [
        Self::Memory,
        Self::Races,
        Self::Order,
        Self::Uninitialised,
        Self::Alignment,
        Self::Division,
        Self::Barriers,
        Self::Progress,
        Self::Residency,
        Self::Leaks,
    ];
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A list such as `races,order`, or `no-races` for all but those.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CheckList(u16);

impl CheckList {
    pub fn has(self, check: Check) -> bool {
        check == Check::Memory || self.0 >> check as u16 & 1 == 1
    }
}

impl Default for CheckList {
    fn default() -> Self {
        Self(u16::MAX)
    }
}

impl FromStr for CheckList {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let [mut chosen, mut left_out] = [0; 2];
        for word in text
            .to_lowercase()
            .replace("ized", "ised")
            .split(',')
            .map(str::trim)
        {
            let (name, set) = match word.strip_prefix("no-") {
                Some("memory") => return Err("memory is always checked".into()),
                Some(name) => (name, &mut left_out),
                None => (word, &mut chosen),
            };
            let names = Check::ALL.map(|check| check.to_string());
            *set |= match names.iter().position(|known| known == name) {
                Some(index) => 1 << index,
                None if name == "all" => u16::MAX,
                None => return Err(format!("`{name}` is none of {}", names.join(", "))),
            };
        }
        Ok(Self(
            if chosen == 0 { u16::MAX } else { chosen } & !left_out,
        ))
    }
}

#[derive(Clone, Debug, Default)]
pub struct CheckSettings {
    /// `ZERUN_CHECKS`.
    pub list: CheckList,
    /// `ZERUN_KEEP_GOING`.
    pub keeps_going: bool,
    /// `ZERUN_SUPPRESS`.
    pub suppressed: Vec<Pattern>,
    /// `ZERUN_FAIL_ON_LEAKS`.
    pub fails_on_leaks: bool,
    /// `ZERUN_REPORT`.
    pub report: Option<PathBuf>,
}

impl CheckSettings {
    pub(super) fn read() -> Result<Self> {
        Ok(Self {
            list: parsed("ZERUN_CHECKS", str::parse)?.unwrap_or_default(),
            keeps_going: switch("ZERUN_KEEP_GOING")?,
            suppressed: parsed("ZERUN_SUPPRESS", parse_names)?.unwrap_or_default(),
            fails_on_leaks: switch("ZERUN_FAIL_ON_LEAKS")?,
            report: path("ZERUN_REPORT"),
        })
    }
}

/// Parts of names between semicolons, which no C++ name holds. Only `*` is special in them.
fn parse_names(text: &str) -> std::result::Result<Vec<Pattern>, glob::PatternError> {
    let pattern = |name: &str| {
        let parts: Vec<_> = name
            .split('*')
            .filter(|part| !part.is_empty())
            .map(|part| Pattern::escape(part) + "*")
            .collect();
        Pattern::new(&format!("*{}", parts.concat()))
    };
    text.split(';')
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(pattern)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_chooses_or_leaves_out() {
        let count = |text: &str| {
            text.parse()
                .map(|list: CheckList| Check::ALL.into_iter().filter(|&it| list.has(it)).count())
        };
        assert_eq!(
            ["Races, uninitialized", "no-races", "all,no-leaks", "memory"].map(count),
            [3, 9, 9, 1].map(Ok)
        );
        assert!(count("race").unwrap_err().contains("races"));
    }

    #[test]
    fn a_name_matches_in_part_and_as_text() {
        let names = parse_names("sum<int[4], 2>; scan**up;").unwrap();
        let matches = |name| names.iter().any(|pattern| pattern.matches(name));
        assert_eq!(
            ["ns::sum<int[4], 2>", "scan_then_up_2", "sum<int4, 2>"].map(matches),
            [true, true, false]
        );
    }
}
