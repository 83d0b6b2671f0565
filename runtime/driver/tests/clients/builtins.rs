//! `zerun.h`: the cases of `tests/c/builtins`, and the example.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use zerun_test_support::{output_of, program, root};

use crate::{library, passes, prints, scratch, under_recent_loader, with, with_two_drivers};

fn build(compiler: &Path, name: &str, sources: impl Iterator<Item = PathBuf>) -> PathBuf {
    let built = scratch(name);
    output_of(
        Command::new(compiler)
            .current_dir(root().join("tests/c"))
            .args(["-Wall", "-Werror", "-pthread", "-I"])
            .arg(root().join("runtime/driver/include"))
            .args(sources)
            .arg(library())
            .args(["-lze_loader", "-lm", "-Xlinker", "-rpath", "-Xlinker"])
            .arg(library().parent().unwrap())
            .arg("-o")
            .arg(&built),
    );
    built
}

fn on_our_driver(built: &Path) -> Command {
    let mut command = Command::new("timeout");
    command.arg("120").arg(built).env_remove("LD_LIBRARY_PATH");
    command.env("ZE_ENABLE_ALT_DRIVERS", library());
    command
}

fn cases() -> Option<Command> {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    let compiler = program("cc", "gcc and libze-dev")?;
    Some(on_our_driver(BUILT.get_or_init(|| {
        let files = fs::read_dir(root().join("tests/c/builtins")).unwrap();
        let files = files.map(|entry| entry.unwrap().path());
        let sources = files.filter(|path| path.extension().is_some_and(|it| it == "c"));
        let shared = ["main.c", "scenarios.c", "support.c"].map(PathBuf::from);
        build(&compiler, "c-builtins", sources.chain(shared))
    })))
}

#[test]
fn cases_pass_with_the_loaders_validation() {
    let validated = with("ZE_ENABLE_VALIDATION_LAYER", "1", cases());
    passes(with("ZE_ENABLE_PARAMETER_VALIDATION", "1", validated));
}

/// The loader then wraps every handle, so only a client of the loader can use them.
#[test]
fn cases_pass_on_handles_that_are_not_the_drivers_own() {
    passes(with_two_drivers(cases()));
}

#[test]
fn cases_pass_under_a_recent_loader() {
    passes(under_recent_loader(cases()));
}

#[test]
fn the_example_mirrors_its_picture() {
    let source = root().join("runtime/driver/examples/mirror.c");
    let example = program("cc", "gcc and libze-dev")
        .map(|compiler| on_our_driver(&build(&compiler, "c-mirror", [source].into_iter())));
    prints(example, "desserts reviled\n");
}
