//! `zerun run --check`, on the programs of `tests/checking/planted.cpp`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use zerun_test_support::{full, oneapi, output_of, root};

use crate::{error_of, zerun};

const SOURCE: &str = "tests/checking/planted.cpp";

/// A program, its exit status, and what its report says.
const EXPECTED: &[(&str, i32, &[&str])] = &[
    (
        "device_overrun",
        1,
        &[
            "write_all` writes 4 bytes outside its",
            "work-item: [100, 0, 0]",
        ],
    ),
    (
        "shared_underrun",
        1,
        &["reads 4 bytes outside", "offset: -4", "400 bytes of shared"],
    ),
    (
        "buffer_overrun",
        1,
        &["writes 2 bytes outside its allocation", "offset: 200"],
    ),
    (
        "atomic_overrun",
        1,
        &["outside its allocation", "400 bytes of device memory at 0x"],
    ),
    (
        "local_overrun",
        1,
        &["outside its local memory", "256 of 256 bytes"],
    ),
    (
        "private_overrun",
        1,
        &["outside a private variable", "40 of 40 bytes"],
    ),
    (
        "constant_overrun",
        1,
        &["reads 4 bytes outside a", "20 of 20 bytes"],
    ),
    ("use_after_free", 1, &["reads 4 bytes of freed memory"]),
    (
        "host_pointer",
        1,
        &["reads 4 bytes of ordinary host memory", "address: 0x"],
    ),
    (
        "partial_barrier",
        1,
        &["a barrier that only 50 of 64 work-items reach"],
    ),
    (
        "host_reads_device",
        1,
        &["the host touches device memory", "at offset 28"],
    ),
    ("host_reads_freed", 1, &["the host touches freed memory"]),
    (
        "early_free",
        1,
        &["freed while a submitted command needs it", "::slow`"],
    ),
    (
        "leak",
        0,
        &["warning:", "123 bytes of device memory", "never freed"],
    ),
    ("biased_pointers", 0, &[]),
];

fn build(oneapi: &Path, flags: &[&str]) -> PathBuf {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("planted{}", flags[0]));
    let libgcc = output_of(Command::new("g++").arg("-print-libgcc-file-name"));
    let gcc = Path::new(&libgcc).parent().unwrap().display();
    let mut command = Command::new(oneapi.join("bin/icpx"));
    command.arg("-fsycl").args(flags).arg(root().join(SOURCE));
    command.args(["-Xarch_host", "-O0", "-Xarch_host", "-g0"]);
    command.arg(format!("--gcc-install-dir={gcc}"));
    output_of(command.arg("-o").arg(&program));
    program
}

/// The line that is marked with the bug's name, as a report gives it.
fn marked_line(name: &str) -> Option<String> {
    let source = fs::read_to_string(root().join(SOURCE)).unwrap();
    let index = source
        .lines()
        .position(|line| line.ends_with(&format!("// {name}")))?;
    Some(format!("planted.cpp:{}\n", index + 1))
}

fn each_bug_is_named(oneapi: &Path, flags: &[&str]) -> PathBuf {
    let program = build(oneapi, flags);
    for adapter in ["0", "1"] {
        for &(name, status, parts) in EXPECTED {
            // The second adapter asks the driver to put off each free until that is safe.
            if (name, adapter) == ("early_free", "1") {
                continue;
            }
            let mut command = zerun("run");
            command
                .args(["--check", "--", "timeout", "120"])
                .arg(&program)
                .arg(name);
            command.env("LD_LIBRARY_PATH", oneapi.join("lib"));
            let output = command
                .env("SYCL_UR_USE_LEVEL_ZERO_V2", adapter)
                .output()
                .unwrap();
            let report = String::from_utf8_lossy(&output.stderr);
            let line = marked_line(name).filter(|_| flags.contains(&"-g"));
            let mut parts = parts.iter().copied().chain(line.as_deref());
            assert!(
                output.status.code() == Some(status) && parts.all(|part| report.contains(part)),
                "{command:?}: {}\n{report}",
                output.status
            );
            assert_eq!(
                report.matches("zerun:").count(),
                usize::from(name != "biased_pointers")
            );
        }
    }
    program
}

#[test]
fn each_bug_is_named_with_its_line() {
    let Some(oneapi) = oneapi() else { return };
    let program = each_bug_is_named(&oneapi, &["-O0", "-g"]);
    an_error_completes_the_profile(&oneapi, &program);
    the_variable_alone_checks_or_says_why_not(&oneapi, &program);
    if full() {
        each_bug_is_named(&oneapi, &["-O2"]);
    }
}

fn the_variable_alone_checks_or_says_why_not(oneapi: &Path, program: &Path) {
    let driver = output_of(zerun("driver").arg("path"));
    let mut direct = Command::new(program);
    direct.env("ZE_ENABLE_ALT_DRIVERS", driver.trim());
    direct.env("SYCL_DEVICE_ALLOWLIST", "BackendName:level_zero");
    let mut through_zerun = zerun("run");
    through_zerun.arg("--").arg(program);
    let found = "writes 4 bytes outside its allocation";
    let too_late = "set UR_L0_DISABLE_USM_ALLOCATOR=1 too";
    for (mut command, with_first_adapter) in [(direct, too_late), (through_zerun, found)] {
        command.arg("device_overrun").env("ZERUN_CHECK", "1");
        command.env("LD_LIBRARY_PATH", oneapi.join("lib"));
        for (adapter, expected) in [
            (None, found),
            (Some("1"), found),
            (Some("0"), with_first_adapter),
        ] {
            command.envs(adapter.map(|adapter| ("SYCL_UR_USE_LEVEL_ZERO_V2", adapter)));
            let output = command.output().unwrap();
            let report = String::from_utf8_lossy(&output.stderr);
            assert!(
                !output.status.success() && report.contains(expected),
                "{command:?}\n{report}"
            );
        }
    }
}

fn an_error_completes_the_profile(oneapi: &Path, program: &Path) {
    let trace = tempfile::NamedTempFile::new().unwrap();
    let mut command = zerun("run");
    command.args(["--check", "--summary", "--trace"]);
    command.arg(trace.path()).arg("--").arg(program);
    command.env("LD_LIBRARY_PATH", oneapi.join("lib"));
    let output = command.arg("host_reads_freed").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    for profile in [output.stderr, fs::read(trace.path()).unwrap()] {
        let profile = String::from_utf8(profile).unwrap();
        assert!(profile.contains("zeMemFree"), "{profile}");
    }
}

#[test]
fn only_the_cpu_checks() {
    let mut command = zerun("run");
    command.args(["--check", "--device", "cuda", "--", "true"]);
    assert!(error_of(&mut command, 2).contains("cpu only"));
}
