use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use tracing_subscriber::fmt::format::FmtSpan;
use zerun_test_support::output_of;

use super::*;

/// Runs one kernel, and prints the span that says where its code came from.
fn child() {
    let subscriber =
        tracing_subscriber::fmt().with_env_filter("debug,zerun_spirv::translate=trace");
    subscriber
        .with_ansi(false)
        .with_span_events(FmtSpan::CLOSE)
        .init();
    fill_and_check(&cpu(), 10_000);
}

fn with_cache(folder: &Path) -> Command {
    let mut command = this_test_again();
    command.env("ZERUN_CACHE", folder);
    command
}

fn translates(folder: &Path) -> bool {
    output_of(&mut with_cache(folder)).contains("zerun_spirv::translate")
}

fn compiles(folder: &Path) -> bool {
    let output = output_of(&mut with_cache(folder));
    assert!(output.contains("cached="), "{output}");
    output.contains("cached=false")
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let within = |folder: PathBuf| {
        folder
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    within(folder.join("kernels")).flat_map(within).collect()
}

#[test]
fn a_warm_cache_compiles_nothing_and_a_damaged_one_heals() {
    if is_child() {
        return child();
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    assert!(compiles(folder));
    assert!(!compiles(folder));
    for entry in entries(folder) {
        assert_eq!(entry.metadata().unwrap().mode() & 0o077, 0);
        let mut bytes = fs::read(&entry).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(entry, bytes).unwrap();
    }
    assert!(compiles(folder));
    assert!(!compiles(folder));
}

#[test]
fn a_known_module_is_not_translated_again_and_its_kernel_outlives_the_shortcut() {
    if is_child() {
        return child();
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    assert!(translates(folder));
    assert!(!translates(folder));
    let by_size = || {
        let mut entries = entries(folder);
        entries.sort_by_key(|entry| entry.metadata().unwrap().len());
        <[_; 2]>::try_from(entries).unwrap()
    };
    let [shortcut, kernel] = by_size();
    fs::remove_file(&shortcut).unwrap();
    assert!(!compiles(folder));
    assert!(!translates(folder));
    fs::remove_file(&kernel).unwrap();
    assert!(compiles(folder));
    assert_eq!(by_size(), [shortcut, kernel]);
}

#[test]
fn a_cache_that_cannot_be_written_or_trusted_is_passed_over() {
    if is_child() {
        return child();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let unusable = file.path().join("below a file");
    assert!(compiles(&unusable));
    let warning = String::from_utf8(with_cache(&unusable).output().unwrap().stderr).unwrap();
    assert!(
        warning.contains("ZERUN_CACHE: kernels are not cached"),
        "{warning}"
    );

    let folder = tempfile::tempdir().unwrap();
    let set_mode = |mode| {
        fs::set_permissions(
            folder.path().join("kernels"),
            fs::Permissions::from_mode(mode),
        )
        .unwrap();
    };
    assert!(compiles(folder.path()));
    set_mode(0o500);
    assert!(!compiles(folder.path()), "a read-only cache still serves");
    set_mode(0o777);
    assert!(compiles(folder.path()), "others could have put code there");
}

#[test]
fn processes_can_fill_one_cache_at_once() {
    if is_child() {
        return child();
    }
    let folder = tempfile::tempdir().unwrap();
    let start = |()| {
        with_cache(folder.path())
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut process in [(); 3].map(start) {
        assert!(process.wait().unwrap().success());
    }
    assert_eq!(
        entries(folder.path()).len(),
        2,
        "the kernel and its shortcut"
    );
    assert!(!compiles(folder.path()));
}
