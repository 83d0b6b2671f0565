//! Builds C programs against `zerun.h`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::{output_of, program, root};

#[track_caller]
pub fn compiler() -> Option<PathBuf> {
    program("cc", "gcc and libze-dev")
}

/// The library of `zerun.h`, which cargo builds beside a test that depends on `zerun-c-api`.
pub fn builtins_library() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libzerun_c.so")
}

/// Builds a program, linked as its pkg-config file would have it, in a folder of its own.
pub fn build(compiler: &Path, name: &str, sources: impl IntoIterator<Item = PathBuf>) -> PathBuf {
    let folder = builtins_library().with_file_name(format!("c-{name}"));
    fs::create_dir_all(&folder).unwrap();
    // It is there already after the first build.
    _ = std::os::unix::fs::symlink("../libzerun_c.so", folder.join("libzerun.so"));
    output_of(
        Command::new(compiler)
            .current_dir(root().join("tests/c"))
            .args(["-Wall", "-Werror", "-pthread", "-I"])
            .arg(root().join("runtime/c-api/include"))
            .args(sources)
            .arg("-L")
            .arg(&folder)
            .args(["-Wl,-rpath,$ORIGIN", "-lzerun", "-lze_loader", "-lm", "-o"])
            .arg(folder.join(name)),
    );
    folder.join(name)
}

/// Builds the cases in a folder of `tests/c`, with the `main` that runs them.
pub fn build_cases(compiler: &Path, folder: &str) -> PathBuf {
    let files = fs::read_dir(root().join("tests/c").join(folder)).unwrap();
    let files = files.map(|entry| entry.unwrap().path());
    let cases = files.filter(|path| path.extension().is_some_and(|it| it == "c"));
    let shared = ["main.c", "scenarios.c", "support.c"].map(PathBuf::from);
    build(compiler, folder, cases.chain(shared))
}
