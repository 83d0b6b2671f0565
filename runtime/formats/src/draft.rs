//! Files that appear whole or not at all: each is written as a hidden draft, and then renamed.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::{Error, Problem, Result, unsuitable};

pub(crate) type Writer<'a> = BufWriter<&'a File>;

/// The drafts that exist. They are made, renamed and removed under this lock.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the drafts of all threads, and calls `exit` before any of them can make another.
pub fn remove_drafts_and<T>(exit: impl FnOnce() -> T) -> T {
    let drafts = drafts();
    for path in drafts.iter() {
        _ = fs::remove_file(path);
    }
    exit()
}

/// A place where a file can be written.
#[derive(Clone, Debug)]
pub struct Destination(PathBuf);

impl Destination {
    /// Checks that `path` can be written.
    pub fn new(path: &Path) -> Result<Self, Error> {
        check_writable(path).map_err(|problem| problem.of(path))?;
        Ok(Self(path.to_owned()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Whether writing would replace `file`, under whichever name or link.
    pub fn replaces(&self, file: &Path) -> bool {
        let identity = |path| fs::metadata(path).map(|it| (it.dev(), it.ino())).ok();
        identity(self.path()).is_some_and(|ours| identity(file) == Some(ours))
    }

    /// Refuses to replace one of the `inputs` of a command.
    pub fn spare(&self, inputs: &[impl AsRef<Path>]) -> Result<(), Error> {
        let mut inputs = inputs.iter().map(AsRef::as_ref);
        inputs.find(|it| self.replaces(it)).map_or(Ok(()), |input| {
            let input = input.display();
            Err(unsuitable!("it would replace the input {input}; choose another name").of(&self.0))
        })
    }

    pub fn write_text(&self, text: &str) -> Result<(), Error> {
        self.write_bytes(text.as_bytes())
    }

    pub fn write_bytes(&self, bytes: &[u8]) -> Result<(), Error> {
        self.write(|writer| Ok(writer.write_all(bytes)?))
    }

    pub(crate) fn write(
        &self,
        contents: impl FnOnce(&mut Writer<'_>) -> Result<()>,
    ) -> Result<(), Error> {
        // A link keeps pointing at the file, and the file keeps its permissions.
        let target = fs::canonicalize(&self.0).unwrap_or_else(|_| self.0.clone());
        let write = || {
            let draft = Draft::new(folder_of(&target))?;
            if let Ok(old) = fs::metadata(&target) {
                // Some file systems have no permissions to set.
                _ = draft.file.set_permissions(old.permissions());
            }
            let mut writer = BufWriter::with_capacity(1 << 16, &draft.file);
            contents(&mut writer)?;
            writer.flush()?;
            Ok(draft.rename(&target)?)
        };
        write().map_err(|problem: Problem| problem.of(&self.0))
    }
}

struct Draft {
    file: File,
    path: PathBuf,
}

impl Draft {
    fn new(folder: &Path) -> io::Result<Self> {
        let mut drafts = drafts();
        let (file, path) = tempfile::Builder::new()
            .prefix(".zerun-")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?
            .keep()?;
        drafts.push(path.clone());
        Ok(Self { file, path })
    }

    fn rename(&self, target: &Path) -> io::Result<()> {
        let mut drafts = drafts();
        fs::rename(&self.path, target)?;
        drafts.retain(|path| *path != self.path);
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        for path in drafts().extract_if(.., |path| *path == self.path) {
            _ = fs::remove_file(path);
        }
    }
}

fn check_writable(path: &Path) -> Result<()> {
    let folder = folder_of(path);
    if path.is_file() {
        File::options().append(true).open(path)?;
    } else if path.exists() {
        return Err(unsuitable!("something other than a file is there already"));
    } else if !folder.is_dir() {
        return Err(unsuitable!("there is no folder {}", folder.display()));
    }
    Draft::new(folder)?;
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}
