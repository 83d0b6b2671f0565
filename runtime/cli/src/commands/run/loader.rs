//! The Level Zero loader that a program will find.

use std::ffi::{OsString, c_void};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use libloading::Library;
use zerun_core::file_mapped_at;

/// The name that programs link to, and that SYCL opens.
pub const VERSIONED: &str = "libze_loader.so.1";
/// The name that OpenMP opens, though only a package for developers has it.
pub const UNVERSIONED: &str = "libze_loader.so";

pub struct Loader {
    pub path: PathBuf,
    /// Whether it is new enough for SYCL and OpenMP.
    pub is_recent: bool,
}

impl Loader {
    /// What the dynamic linker finds under this name.
    pub fn find(name: &str) -> Option<Self> {
        // SAFETY: the loader's initialisers have no preconditions, and its functions are not called.
        let (address, is_recent) = unsafe {
            let library = Box::leak(Box::new(Library::new(name).ok()?));
            let address = |name: &str| Some(*library.get::<*const c_void>(name).ok()? as u64);
            (address("zeInit")?, address("zeInitDrivers").is_some())
        };
        let path = file_mapped_at(address)?;
        Some(Self { path, is_recent })
    }
}

/// An `LD_LIBRARY_PATH` under which both names lead to a recent loader, if only one does now. The
/// link for that lies near the unpacked `driver`.
pub fn library_path_with_alias(driver: &Path) -> Option<OsString> {
    let loader = Loader::find(VERSIONED)
        .filter(|loader| loader.is_recent)?
        .path;
    if Loader::find(UNVERSIONED).is_some_and(|other| other.is_recent) {
        return None;
    }
    let hash = blake3::hash(loader.as_os_str().as_encoded_bytes()).to_hex();
    let folder = driver
        .parent()?
        .with_file_name(format!("loader-{}", &hash[..16]));
    fs::create_dir_all(&folder).ok()?;
    match std::os::unix::fs::symlink(&loader, folder.join(UNVERSIONED)) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return None,
        _ => {}
    }
    let others = env::var_os("LD_LIBRARY_PATH").filter(|path| !path.is_empty());
    env::join_paths(
        [folder]
            .into_iter()
            .chain(others.iter().flat_map(env::split_paths)),
    )
    .ok()
}
