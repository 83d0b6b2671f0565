//! Compiled kernels on disk.
//!
//! The cache only ever saves time: an entry that is missing, damaged or unwritable is compiled
//! again. Entries appear whole or not at all, so processes can share it.

use std::env;
use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use blake3::Hash;

/// Each of the 16 shards is trimmed on its own, so that a write never looks at every entry.
const SHARD_BYTES: u64 = 16 << 20;

pub(crate) struct Cache {
    folder: PathBuf,
    shard_bytes: u64,
}

impl Cache {
    /// The user's cache, unless it is switched off or cannot be trusted.
    pub fn get() -> Option<&'static Self> {
        static CACHE: OnceLock<Option<Cache>> = OnceLock::new();
        let cache = CACHE.get_or_init(|| {
            let folder = cache_folder()?.join("kernels");
            let opened = Self::open(&folder, SHARD_BYTES);
            opened
                .inspect_err(|error| tracing::debug!(?folder, %error, "no kernel cache"))
                .ok()
        });
        cache.as_ref()
    }

    fn open(folder: &Path, shard_bytes: u64) -> io::Result<Self> {
        let folder = trusted_folder(folder)?;
        Ok(Self {
            folder,
            shard_bytes,
        })
    }

    pub fn read(&self, key: &Hash) -> Option<Vec<u8>> {
        let file = fs::read(self.path(key)).ok()?;
        let (stored, contents) = file.split_first_chunk()?;
        (checksum(key, contents) == *stored).then(|| contents.to_vec())
    }

    pub fn write(&self, key: &Hash, contents: &[u8]) {
        if let Err(error) = self.try_write(key, contents) {
            tracing::debug!(%error, "cannot write to the kernel cache");
        }
    }

    fn try_write(&self, key: &Hash, contents: &[u8]) -> io::Result<()> {
        let shard = self.shard(key);
        create_private(&shard)?;
        trim(
            &shard,
            self.shard_bytes.saturating_sub(contents.len() as u64),
        )?;
        let mut file = tempfile::NamedTempFile::new_in(&shard)?;
        file.write_all(checksum(key, contents).as_bytes())?;
        file.write_all(contents)?;
        file.persist(self.path(key))?;
        Ok(())
    }

    fn shard(&self, key: &Hash) -> PathBuf {
        self.folder.join(&key.to_hex()[..1])
    }

    fn path(&self, key: &Hash) -> PathBuf {
        self.shard(key).join(&*key.to_hex())
    }
}

/// Creates a folder that may hold code, and gives its absolute path.
pub fn trusted_folder(folder: &Path) -> io::Result<PathBuf> {
    create_private(folder)?;
    let status = folder.symlink_metadata()?;
    // SAFETY: `geteuid` takes nothing and cannot fail.
    if status.uid() != unsafe { libc::geteuid() } || status.mode() & 0o022 != 0 {
        return Err(io::Error::other("other users could put code in it"));
    }
    std::path::absolute(folder)
}

/// Where zerun keeps what it can make again, unless that is switched off.
pub fn cache_folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    match variable("ZERUN_CACHE") {
        Some(value) if value == "off" || value == "0" => None,
        Some(folder) => Some(folder.into()),
        None => {
            let base = variable("XDG_CACHE_HOME").map(PathBuf::from);
            Some(
                base.or_else(|| Some(env::home_dir()?.join(".cache")))?
                    .join("zerun"),
            )
        }
    }
}

fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

fn checksum(key: &Hash, contents: &[u8]) -> Hash {
    blake3::keyed_hash(key.as_bytes(), contents)
}

/// Removes the files that were used longest ago, until the rest take at most `room` bytes.
fn trim(shard: &Path, mut room: u64) -> io::Result<()> {
    let entries = shard.read_dir()?.flatten();
    let files = entries.filter_map(|entry| Some((entry.metadata().ok()?, entry.path())));
    let mut files: Vec<_> = files.collect();
    files.sort_by_key(|(status, _)| status.accessed().ok().max(status.modified().ok()));
    for (status, path) in files.iter().rev() {
        match room.checked_sub(status.len()) {
            Some(left) => room = left,
            // Another process may have been quicker.
            None => _ = fs::remove_file(path),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn key(number: u32) -> Hash {
        blake3::hash(&number.to_le_bytes())
    }

    #[test]
    fn damaged_and_misplaced_entries_are_misses() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(&folder.path().join("kernels"), SHARD_BYTES).unwrap();
        cache.write(&key(1), b"first");
        cache.write(&key(2), b"second");
        assert_eq!(cache.read(&key(1)).unwrap(), b"first");

        let whole = fs::read(cache.path(&key(1))).unwrap();
        for damaged in [&whole[..0], &whole[..whole.len() - 1], &[0; 37]] {
            fs::write(cache.path(&key(1)), damaged).unwrap();
            assert_eq!(cache.read(&key(1)), None);
        }
        fs::write(cache.path(&key(2)), whole).unwrap();
        assert_eq!(cache.read(&key(2)), None);
    }

    #[test]
    fn stays_within_its_size_and_keeps_the_newest() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(&folder.path().join("kernels"), 3500).unwrap();
        for number in 0..200 {
            cache.write(&key(number), &[7; 1000]);
            assert!(cache.read(&key(number)).is_some());
        }
        let kept = (0..200).filter_map(|number| cache.read(&key(number)));
        assert_eq!(kept.count(), 16 * 3);
    }

    #[test]
    fn a_folder_that_others_can_write_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
        assert!(Cache::open(folder.path(), SHARD_BYTES).is_err());
    }
}
