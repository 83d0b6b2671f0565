//! Compiled kernels on disk.
//!
//! The cache only ever saves time: an entry that is missing, damaged or unwritable is compiled
//! again. Entries appear whole or not at all, so processes can share it.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use blake3::Hash;

use crate::settings::Settings;

/// Each of the 16 shards is trimmed on its own, so that a write never looks at every entry.
const SHARD_BYTES: u64 = 16 << 20;
/// An entry counts as at least this share of a shard, as it takes a block of the disk and some time.
const MOST_ENTRIES: u64 = 4096;
/// What the name of an entry starts with while it is being written.
const DRAFT_PREFIX: &str = ".zerun-draft-";

pub(crate) struct Cache {
    folder: PathBuf,
    shard_bytes: u64,
}

impl Cache {
    /// The user's cache, unless it is switched off or cannot be trusted.
    pub fn get() -> Option<&'static Self> {
        static CACHE: OnceLock<Option<Cache>> = OnceLock::new();
        let cache = CACHE.get_or_init(|| {
            let folder = Settings::get().cache_folder.as_ref()?.join("kernels");
            let opened = Self::open(&folder, SHARD_BYTES);
            opened
                .inspect_err(|error| note_unusable(&folder, error))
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
        read_entry(&self.path(key), key)
    }

    pub fn write(&self, key: &Hash, contents: &[u8]) {
        if let Err(error) = self.try_write(key, contents) {
            tracing::debug!(%error, "cannot write to the kernel cache");
        }
    }

    fn try_write(&self, key: &Hash, contents: &[u8]) -> io::Result<()> {
        let shard = self.shard(key);
        create_private(&shard)?;
        let room = self.shard_bytes.saturating_sub(contents.len() as u64);
        trim(&shard, room, self.shard_bytes / MOST_ENTRIES)?;
        let mut file = tempfile::NamedTempFile::with_prefix_in(DRAFT_PREFIX, &shard)?;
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
    if status.uid() != rustix::process::geteuid().as_raw() || status.mode() & 0o022 != 0 {
        return Err(io::Error::other("other users could put code in it"));
    }
    std::path::absolute(folder)
}

/// Kernels still run without a cache, but a user who has named its folder should know.
fn note_unusable(folder: &Path, error: &io::Error) {
    tracing::debug!(?folder, %error, "no kernel cache");
    if Settings::get().is_cache_named {
        let folder = folder.display();
        let warning = format!("ZERUN_CACHE: kernels are not cached in {folder}: {error}");
        _ = writeln!(io::stderr(), "zerun: warning: {warning}");
    }
}

fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

fn checksum(key: &Hash, contents: &[u8]) -> Hash {
    blake3::keyed_hash(key.as_bytes(), contents)
}

fn read_entry(path: &Path, key: &Hash) -> Option<Vec<u8>> {
    let file = fs::read(path).ok()?;
    let (stored, contents) = file.split_first_chunk()?;
    (checksum(key, contents) == *stored).then(|| contents.to_vec())
}

/// A file in a shard that is named as ours are. The folder may be one that holds others too.
struct Candidate {
    path: PathBuf,
    status: fs::Metadata,
    /// None for a draft.
    key: Option<Hash>,
}

impl Candidate {
    fn new(entry: fs::DirEntry) -> Option<Self> {
        let name = entry.file_name().into_string().ok()?;
        let key = Hash::from_hex(&name).ok();
        let (path, status) = (entry.path(), entry.metadata().ok()?);
        let is_named_as_ours = key.is_some() || name.starts_with(DRAFT_PREFIX);
        (is_named_as_ours && status.is_file()).then_some(Self { path, status, key })
    }

    /// Other programs name files by hashes too, so an entry must prove itself by its checksum.
    fn is_ours(&self) -> bool {
        self.key
            .is_none_or(|key| read_entry(&self.path, &key).is_some())
    }
}

/// Removes the entries that were used longest ago, until the rest take at most `room` bytes.
fn trim(shard: &Path, mut room: u64, least_bytes: u64) -> io::Result<()> {
    let entries = shard.read_dir()?.flatten();
    let mut files: Vec<_> = entries.filter_map(Candidate::new).collect();
    files.sort_by_key(|file| file.status.accessed().ok().max(file.status.modified().ok()));
    for file in files.iter().rev() {
        match room.checked_sub(file.status.len().max(least_bytes)) {
            Some(left) => room = left,
            // Another process may have been quicker.
            None if file.is_ours() => _ = fs::remove_file(&file.path),
            None => {}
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
    fn trimming_removes_only_what_the_cache_wrote() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(&folder.path().join("kernels"), 1500).unwrap();
        let shard = cache.shard(&key(0));
        create_private(&shard).unwrap();
        let foreign = ["notes.txt", ".tmpAbC123", &key(1000).to_hex()].map(|n| shard.join(n));
        let draft = shard.join(format!("{DRAFT_PREFIX}left"));
        for path in foreign.iter().chain([&draft]) {
            fs::write(path, [1; 2000]).unwrap();
        }
        (0..200).for_each(|number| cache.write(&key(number), &[7; 1000]));
        assert!(foreign.iter().all(|path| path.exists()));
        assert_eq!(shard.read_dir().unwrap().count(), foreign.len() + 1);
    }

    #[test]
    fn a_folder_that_others_can_write_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
        assert!(Cache::open(folder.path(), SHARD_BYTES).is_err());
    }
}
