//! Where in the source an instruction comes from.

use super::Function;

/// A line in these says less than the line that called it.
const LIBRARY_FOLDERS: [&str; 2] = ["include/sycl/", "include/c++/"];

/// Places are numbered from 1, and 0 is an unknown one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub function: String,
    /// The place of the call that was inlined.
    pub caller: u32,
}

impl Function {
    pub fn place_numbered(&self, number: u32) -> Option<&Place> {
        self.places.get((number as usize).checked_sub(1)?)
    }

    /// The line that a report names, as `file:line`.
    pub fn own_line(&self, number: u32) -> Option<String> {
        let callers = || {
            std::iter::successors(self.place_numbered(number), |place| {
                self.place_numbered(place.caller)
            })
        };
        let is_own = |place: &&Place| {
            !LIBRARY_FOLDERS
                .iter()
                .any(|folder| place.file.contains(folder))
        };
        let place = callers().find(is_own).or_else(|| callers().last())?;
        Some(format!("{}:{}", place.file, place.line))
    }
}
