//! The small text files that people write for the command: scenes and cameras.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

const MOST_BYTES: u64 = 4 << 20;

/// Reads UTF-8, or what a byte-order mark announces.
pub fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let file = File::open(path)?;
    file.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    let fits = bytes.len() as u64 <= MOST_BYTES;
    ensure!(fits, "it exceeds the limit of 4 MiB for a text file");
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
