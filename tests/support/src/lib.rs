//! Finds the outside tools and data that zerun's tests use.
//!
//! A look-up that finds nothing reports the test as skipped and gives `None`, upon which the test
//! returns. When `CI` is set, a missing tool fails the test instead. `tests/run` installs the
//! tools and sets the variables.

#![forbid(unsafe_code)]

pub mod c;
pub mod intel;

use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The root of the checkout.
pub fn root() -> &'static Path {
    let support = Path::new(env!("CARGO_MANIFEST_DIR"));
    support.ancestors().nth(2).expect("inside the checkout")
}

/// Whether `ZERUN_TEST_FULL` asks for the long sweeps.
pub fn full() -> bool {
    variable("ZERUN_TEST_FULL").is_some_and(|value| value != Path::new("0"))
}

/// Reports this test as skipped for want of a tool, or fails it when `CI` is set.
#[track_caller]
pub fn skip_or_fail(reason: &str) {
    assert!(variable("CI").is_none(), "CI may not skip: {reason}");
    skip(reason);
}

/// Reports this test as skipped, for want of something that CI need not have, such as a GPU.
pub fn skip(reason: &str) {
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    // The harness would swallow `eprintln!` in a test that passes.
    writeln!(std::io::stderr(), "skipped {test}: {reason}").expect("standard error is open");
}

/// A program on the `PATH`, which Debian's `package` provides.
#[track_caller]
pub fn program(name: &str, package: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&path).map(|folder| folder.join(name));
    let found = candidates.find(|candidate| candidate.is_file());
    required(found, &format!("{name} is missing; install {package}"))
}

/// A Python that has NumPy, OpenCV, scikit-image and the readers of image files.
#[track_caller]
pub fn python() -> Option<PathBuf> {
    installed("ZERUN_TEST_PYTHON")
}

/// The conda prefix that holds DPC++, a recent loader and Intel's OpenCL CPU runtime.
#[track_caller]
pub fn oneapi() -> Option<PathBuf> {
    installed("ZERUN_TEST_ONEAPI")
}

/// A real file or folder under `ZERUN_TEST_DATA`. Its absence never fails a test.
pub fn data(relative: &str) -> Option<PathBuf> {
    let path = variable("ZERUN_TEST_DATA").map(|folder| folder.join(relative));
    let found = path.filter(|path| path.exists());
    if found.is_none() {
        skip(&format!("ZERUN_TEST_DATA does not hold {relative}"));
    }
    found
}

/// Runs `command` and gives its standard output. Unless it succeeds, the test fails and shows
/// both of its streams.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = match command.output() {
        Ok(output) => output,
        Err(error) => panic!("cannot run {command:?}: {error}"),
    };
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    let status = output.status;
    assert!(status.success(), "{command:?}: {status}\n{stdout}{stderr}");
    stdout.into_owned()
}

#[track_caller]
fn installed(name: &str) -> Option<PathBuf> {
    required(variable(name), &format!("{name} is not set; use tests/run"))
}

#[track_caller]
fn required(found: Option<PathBuf>, reason: &str) -> Option<PathBuf> {
    if found.is_none() {
        skip_or_fail(reason);
    }
    found
}

fn variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name)?;
    (!value.is_empty()).then(|| value.into())
}
