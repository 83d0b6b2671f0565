//! The libLLVM that a wheel or a release archive brings, in `lib/zerun` of its prefix.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::process::file_mapped_at;

/// As many folders as there are in `PREFIX/lib/python3.11/site-packages/zerun`.
const MOST_STEPS_UP: usize = 5;

static INSTALLED_AT: OnceLock<PathBuf> = OnceLock::new();

/// Says where this library is installed, before a device is opened. A copy cannot tell by itself.
pub fn installed_at(path: &Path) {
    _ = INSTALLED_AT.set(path.into());
}

/// The libLLVM that was installed together with this program or library.
pub fn shipped_llvm() -> Option<PathBuf> {
    let own = INSTALLED_AT.get().cloned();
    near(&own.or_else(|| file_mapped_at(near as *const () as u64))?)
}

fn near(own: &Path) -> Option<PathBuf> {
    let owner = own.metadata().ok()?.uid();
    // Anyone may write to /tmp, so another user's files are never taken.
    let is_owners = |path: &Path| path.symlink_metadata().is_ok_and(|it| it.uid() == owner);
    own.ancestors()
        .skip(1)
        .take(MOST_STEPS_UP)
        .find_map(|prefix| {
            let library = prefix.join("lib/zerun/libLLVM.so");
            let is_shipped = library.ancestors().take(3).all(is_owners);
            is_shipped.then_some(library)
        })
}

#[test]
fn the_library_is_found_from_each_place_in_its_prefix() {
    let prefix = tempfile::tempdir().unwrap();
    let create = |name: &str| {
        let path = prefix.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, "").unwrap();
        path
    };
    assert_eq!(near(&create("bin/zerun")), None);
    let library = Some(create("lib/zerun/libLLVM.so"));
    for own in [
        "bin/zerun",
        "lib/libze_zerun.so",
        "lib/python3.11/site-packages/zerun/_native.so",
    ] {
        assert_eq!(near(&create(own)), library, "{own}");
    }
}
