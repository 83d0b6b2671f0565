//! The files in the address space.

use std::fs;
use std::path::PathBuf;

/// The real path, whatever link or relative name it was opened by.
pub fn file_mapped_at(address: u64) -> Option<PathBuf> {
    let mappings = fs::read_to_string("/proc/self/maps").ok()?;
    mappings.lines().find_map(|line| {
        let (start, end) = line.split_once(' ')?.0.split_once('-')?;
        let [start, end] = [start, end].map(|hex| u64::from_str_radix(hex, 16).ok());
        (start?..end?)
            .contains(&address)
            .then_some(line[line.find('/')?..].into())
    })
}
