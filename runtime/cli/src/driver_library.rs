//! The driver library that the command carries, and where it is unpacked.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zerun_core::{cache_folder, trusted_folder};

pub const FILE_NAME: &str = "libze_zerun.so";
pub static BYTES: &[u8] = zerun_driver_embed::driver_library!();

/// The path of this build's library, which is unpacked if it is missing or damaged.
///
/// It goes to the user's cache, or else to a private folder among the temporary files.
pub fn unpacked() -> Result<PathBuf> {
    let in_cache = cache_folder().and_then(|cache| unpack_in(&cache.join("driver")).ok());
    in_cache.map(Ok).unwrap_or_else(|| {
        // SAFETY: `geteuid` takes nothing and cannot fail.
        let folder = std::env::temp_dir().join(format!("zerun-{}", unsafe { libc::geteuid() }));
        unpack_in(&folder)
            .with_context(|| format!("cannot unpack the driver in {}", folder.display()))
    })
}

fn unpack_in(root: &Path) -> Result<PathBuf> {
    let root = trusted_folder(root)?;
    ensure!(
        !root.to_string_lossy().contains(','),
        "the loader splits paths at commas"
    );
    let path = root
        .join(&blake3::hash(BYTES).to_hex()[..16])
        .join(FILE_NAME);
    if fs::read(&path).ok().as_deref() != Some(BYTES) {
        replace(&path, BYTES)?;
        remove_all_but_newest(&root);
    }
    Ok(path)
}

/// Bounds the space that the libraries of other builds take. Programs that have one loaded go on.
fn remove_all_but_newest(root: &Path) {
    const KEPT: usize = 8;
    let entries = fs::read_dir(root).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries
        .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
        .collect();
    folders.sort();
    for (_, folder) in folders.iter().rev().skip(KEPT) {
        _ = fs::remove_dir_all(folder);
    }
}

/// Writes a file whole or not at all, and leaves the old one to those who have it open.
pub fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        let mut file = builder
            .permissions(Permissions::from_mode(0o644))
            .tempfile_in(folder)?;
        file.write_all(contents)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
