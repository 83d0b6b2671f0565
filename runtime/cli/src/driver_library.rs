//! The shared libraries that the command carries, and where the driver is unpacked.

use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use zerun_core::{Settings, trusted_folder};
use zerun_embed::shared_library;
use zerun_formats::Destination;

use crate::commands::interrupt;

/// A build's driver lies in a folder that is named by this many digits of its hash.
const HASH_DIGITS: usize = 16;

pub struct Library {
    pub file_name: &'static str,
    pub bytes: &'static [u8],
}

pub static DRIVER: Library = Library {
    file_name: "libze_zerun.so",
    bytes: shared_library!(ze_zerun),
};

/// The functions of `zerun.h`.
pub static BUILTINS: Library = Library {
    file_name: "libzerun.so",
    bytes: shared_library!(zerun_c),
};

/// The path of this build's driver, which is unpacked if it is missing or damaged.
///
/// It goes to the user's cache, or else to a private folder among the temporary files.
pub fn unpacked() -> Result<PathBuf> {
    let bytes = DRIVER.bytes;
    if let Some(cache) = &Settings::get().cache_folder
        && let Ok(path) = unpack_in(&cache.join("driver"), bytes)
    {
        return Ok(path);
    }
    let user = rustix::process::geteuid().as_raw();
    let folder = std::env::temp_dir().join(format!("zerun-{user}"));
    unpack_in(&folder, bytes)
        .with_context(|| format!("cannot unpack the driver in {}", folder.display()))
}

fn unpack_in(root: &Path, bytes: &[u8]) -> Result<PathBuf> {
    let root = trusted_folder(root)?;
    ensure!(
        !root.to_string_lossy().contains(','),
        "the loader splits paths at commas"
    );
    let path = root
        .join(&blake3::hash(bytes).to_hex()[..HASH_DIGITS])
        .join(DRIVER.file_name);
    if fs::read(&path).ok().as_deref() != Some(bytes) {
        replace(&path, bytes)?;
        remove_all_but_newest(&root);
    }
    Ok(path)
}

/// Bounds the space that the libraries of other builds take. Programs that have one loaded go on.
fn remove_all_but_newest(root: &Path) {
    const KEPT: usize = 8;
    let entries = fs::read_dir(root).into_iter().flatten().flatten();
    let mut drivers: Vec<_> = entries.filter_map(|entry| driver_in(&entry)).collect();
    drivers.sort();
    for (_, folder) in drivers.iter().rev().skip(KEPT) {
        // A folder that holds anything else stays.
        _ = fs::remove_file(folder.join(DRIVER.file_name)).and_then(|()| fs::remove_dir(folder));
    }
}

/// When a driver was unpacked in this folder, if zerun made it for one.
fn driver_in(entry: &DirEntry) -> Option<(SystemTime, PathBuf)> {
    let name = entry.file_name().into_string().ok()?;
    let is_hash = name.len() == HASH_DIGITS
        && name
            .bytes()
            .all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
    if !is_hash || !entry.file_type().ok()?.is_dir() {
        return None;
    }
    let driver = fs::symlink_metadata(entry.path().join(DRIVER.file_name)).ok()?;
    driver
        .is_file()
        .then_some((driver.modified().ok()?, entry.path()))
}

/// Writes a file whole or not at all, and leaves the old one to those who have it open.
pub fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    static HANDLING_SIGNALS: Once = Once::new();
    let mut handled = Ok(());
    HANDLING_SIGNALS.call_once(|| handled = interrupt::remove_drafts_on_signals());
    handled?;
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(Destination::new(path)?.write_bytes(contents)?)
}
