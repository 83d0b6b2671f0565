//! Runs pytest on the package, with the library that cargo has just built.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use zerun_test_support::{output_of, python, root, skip};

#[test]
fn the_python_package_passes_its_tests() {
    let Some(python) = python() else { return };
    let site = tempfile::tempdir().unwrap();
    let package = site.path().join("zerun");
    fs::create_dir(&package).unwrap();
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("zerun");
    for entry in sources.read_dir().unwrap().map(Result::unwrap) {
        symlink(entry.path(), package.join(entry.file_name())).unwrap();
    }
    let library = env::current_exe().unwrap().with_file_name("lib_native.so");
    let link = package.join("_native.abi3.so");
    // `maturin develop` may have left an older one.
    _ = fs::remove_file(&link);
    symlink(library, link).unwrap();

    let mut pytest = Command::new(python);
    pytest.args(["-m", "pytest", "-rs"]).current_dir(root());
    let report = output_of(pytest.env("PYTHONPATH", site.path()));
    report
        .lines()
        .filter(|line| line.starts_with("SKIPPED"))
        .for_each(skip);
}
