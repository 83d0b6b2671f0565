//! The programs of `tests/openmp`, which offload to Level Zero, run unmodified under `zerun run`.

use std::path::Path;
use std::process::Command;

use zerun_test_support::{oneapi, output_of, root};

/// What the program prints, with its target regions on the default device or not at all.
fn output(name: &str) -> Option<String> {
    let oneapi = oneapi()?;
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("openmp-{name}"));
    let libgcc = output_of(Command::new("g++").arg("-print-libgcc-file-name"));
    let gcc = Path::new(&libgcc).parent().unwrap();
    output_of(
        Command::new(oneapi.join("bin/icpx"))
            .args(["-fiopenmp", "-fopenmp-targets=spir64", "-O2", "-Wall", "-o"])
            .arg(&program)
            .arg(format!("--gcc-install-dir={}", gcc.display()))
            .arg(root().join(format!("tests/openmp/{name}.cpp"))),
    );
    let mut run = super::zerun("run");
    run.args(["--", "timeout", "300"])
        .arg(program)
        .env("LD_LIBRARY_PATH", oneapi.join("lib"))
        .env("OMP_TARGET_OFFLOAD", "MANDATORY");
    Some(output_of(&mut run))
}

#[track_caller]
fn passes(name: &str) {
    if let Some(output) = output(name) {
        assert_eq!(output, "PASS\n");
    }
}

#[test]
fn loops() {
    passes("loops");
}

#[test]
fn reductions() {
    passes("reductions");
}

#[test]
fn nested() {
    passes("nested");
}

#[test]
fn mappers() {
    passes("mappers");
}

#[test]
fn nowait() {
    passes("nowait");
}

#[test]
fn printing() {
    let Some(output) = output("printing") else {
        return;
    };
    let mut lines: Vec<_> = output.lines().collect();
    lines.sort_unstable();
    assert_eq!(
        lines,
        [
            "PASS",
            "item 0 of three: 0.00",
            "item 1 of three: 0.25",
            "item 2 of three: 0.50"
        ]
    );
}
