//! Where to look for libLLVM, without starting a process.

use std::cmp::Reverse;
use std::env;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

/// The versions that zerun is tested with.
pub(super) const VERSIONS: RangeInclusive<u32> = 15..=23;
/// A system's library can only be asked for by name. These are ten years of releases.
const NEWER_VERSIONS: RangeInclusive<u32> = *VERSIONS.end() + 1..=*VERSIONS.end() + 20;

/// Paths and library names, best first: the Rust toolchains' copies, then the system's, then those
/// of both that are newer than zerun.
pub(super) fn candidates() -> impl Iterator<Item = PathBuf> {
    let mut bundled: Vec<_> = toolchains().flat_map(|root| libraries_in(&root)).collect();
    bundled.sort_by_key(|(version, path)| (Reverse(*version), Reverse(path.clone())));
    let bundled = bundled.into_iter();
    let (known, newer): (Vec<_>, Vec<_>) = bundled.partition(|(v, _)| v <= VERSIONS.end());
    let paths = |found: Vec<(u32, PathBuf)>| found.into_iter().map(|(_, path)| path);
    paths(known)
        .chain(VERSIONS.rev().flat_map(system_names))
        .chain(paths(newer).rev())
        .chain(NEWER_VERSIONS.flat_map(system_names))
        .chain(["libLLVM.so".into()])
}

/// A release has the minor version 1, and a snapshot before it 0.
fn system_names(version: u32) -> [PathBuf; 4] {
    let names = [
        format!("libLLVM.so.{version}.1"),
        format!("libLLVM.so.{version}.0"),
        format!("libLLVM-{version}.so.1"),
        format!("libLLVM-{version}.so"),
    ];
    names.map(PathBuf::from)
}

/// Those that rustup keeps, and those whose `rustc` is on the path.
fn toolchains() -> impl Iterator<Item = PathBuf> {
    let rustup = env::var_os("RUSTUP_HOME").map(PathBuf::from);
    let rustup = rustup.or_else(|| Some(env::home_dir()?.join(".rustup")));
    let kept = rustup
        .into_iter()
        .flat_map(|home| entries(&home.join("toolchains")));
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path).filter_map(|folder| {
        let rustc = folder.is_absolute().then(|| folder.join("rustc"))?;
        Some(rustc.canonicalize().ok()?.parent()?.parent()?.to_owned())
    });
    kept.chain(on_path.collect::<Vec<_>>())
}

fn libraries_in(toolchain: &Path) -> Vec<(u32, PathBuf)> {
    let files = entries(&toolchain.join("lib")).into_iter();
    let versioned = files.filter_map(|path| Some((bundled_version(&path)?, path)));
    versioned.collect()
}

/// Reads names such as `libLLVM.so.22.1-rust-1.95.0-stable` and `libLLVM-17-rust-1.75.0-stable.so`.
fn bundled_version(path: &Path) -> Option<u32> {
    let name = path.file_name()?.to_str()?;
    let rest = name
        .strip_prefix("libLLVM")
        .filter(|rest| rest.contains("-rust-"))?;
    let mut numbers = rest.split(|c: char| !c.is_ascii_digit());
    numbers.find_map(|number| number.parse().ok())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}
