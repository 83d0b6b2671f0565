//! `zerun conformance` and `zerun bench`, and the suite in the settings that need their own process.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use serde_json::Value;
use zerun_test_support::intel::Gpu;
use zerun_test_support::{full, oneapi, output_of, program, root, skip_or_fail};

use crate::{error_of, json_of, zerun};

/// Runs the suite, in which every group must pass a case or be among those `skipped`.
fn passes(command: &mut Command, skipped: &[&str]) -> Value {
    if !full() {
        command.args(["--skip", "large/"]);
    }
    let report = json_of(command);
    for group in report["groups"].as_array().unwrap() {
        let name = group["name"].as_str().unwrap();
        assert_eq!(group["passed"] == 0, skipped.contains(&name), "{group}");
    }
    report
}

/// The suite on `ze`: through the loader and its validation layer, into zerun's driver.
fn through_the_loader(run_options: &[&str]) -> Option<Command> {
    let devices = output_of(&mut zerun("devices"));
    if devices.contains("install libze1") {
        skip_or_fail("the Level Zero loader is missing; install libze1");
        return None;
    }
    let mut command = zerun("run");
    command.args(["--device", "cpu"]).args(run_options);
    command.args([
        "--",
        env!("CARGO_BIN_EXE_zerun"),
        "conformance",
        "--device",
        "ze",
    ]);
    command.env("ZE_ENABLE_VALIDATION_LAYER", "1");
    command.env("ZE_ENABLE_PARAMETER_VALIDATION", "1");
    Some(command)
}

#[test]
fn the_suite_passes_on_llvm_15() {
    if program("opt-15", "llvm-15").is_none() {
        return;
    }
    // No value means the widest.
    let narrowest = if cfg!(target_arch = "x86_64") {
        "sse"
    } else {
        "neon"
    };
    for isa in [narrowest].into_iter().chain(full().then_some("")) {
        let mut command = zerun("conformance");
        command.args(["--device", "cpu"]).env("ZERUN_CPU_ISA", isa);
        let report = passes(command.env("ZERUN_LLVM", "libLLVM-15.so.1"), &[]);
        let name = report["name"].as_str().unwrap();
        assert!(name.contains("LLVM 15"), "{name}");
    }
}

/// One test, so that the second run finds the first one's kernels in the cache.
#[test]
fn the_suite_passes_on_ze_also_without_images_and_fp64() {
    if let Some(mut command) = through_the_loader(&[]) {
        assert_eq!(passes(&mut command, &[])["device"], "ze:0");
    }
    let command = through_the_loader(&["--without", "images,fp64"]);
    if let Some((mut command, oneapi)) = command.zip(oneapi()) {
        command.env("LD_LIBRARY_PATH", oneapi.join("lib"));
        passes(&mut command, &["image"]);
    }
}

#[test]
fn a_crash_fails_one_case_and_the_rest_run() {
    let mut command = zerun("conformance");
    command.args(["copy/", "box/", "--device", "cpu"]);
    let mut parent = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let (mut output, mut text) = (BufReader::new(parent.stdout.take().unwrap()), String::new());
    // Each line comes as its case ends, so the next one is under way.
    output.read_line(&mut text).unwrap();
    output.read_line(&mut text).unwrap();
    let children = format!("/proc/{0}/task/{0}/children", parent.id());
    let child = fs::read_to_string(children)
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    // SAFETY: this only sends a signal.
    unsafe { libc::kill(child, libc::SIGKILL) };
    output.read_to_string(&mut text).unwrap();
    assert_eq!(parent.wait().unwrap().code(), Some(1));
    let start = concat!("zerun ", env!("CARGO_PKG_VERSION"), " on cpu: ");
    assert!(text.starts_with(start), "{text}");
    let (_, after) = text
        .split_once(": the process ended (signal: 9")
        .expect(&text);
    assert!(after.contains("\npassed  box/"), "{text}");
    let all = text.lines().find(|line| line.starts_with("all ")).unwrap();
    assert_eq!(all.split_whitespace().nth(2), Some("1"), "{text}");
}

#[test]
fn the_report_starts_with_the_versions_of_the_loader_and_the_driver() {
    let Some(gpu) = Gpu::system() else {
        return;
    };
    let mut command = gpu.command(env!("CARGO_BIN_EXE_zerun"));
    // Nothing is executed there, so the case's outcome means nothing.
    let output = command
        .args(["conformance", "copy/refusals", "--device", "ze"])
        .output();
    let text = String::from_utf8(output.unwrap().stdout).unwrap();
    let first = text.lines().next().unwrap();
    assert!(
        first.contains("loader 1.8.") && first.contains(", driver 1.3.24595"),
        "{text}"
    );
}

#[test]
fn filters_choose_cases() {
    let text =
        output_of(zerun("conformance").args(["/refusals", "--skip", "box/", "--device", "cpu"]));
    assert!(
        text.contains("\ncopy             1       0        0\n"),
        "{text}"
    );
    assert!(!text.contains("box"), "{text}");
    for command in ["conformance", "bench"] {
        let message = error_of(zerun(command).args(["nonesuch", "--device", "cpu"]), 2);
        assert!(
            message.contains("nonesuch") && message.contains("copy, "),
            "{message}"
        );
    }
}

#[test]
fn bench_compares_with_the_copy_rate_and_with_peers() {
    if oneapi().and(program("c++", "g++")).is_none() {
        return;
    }
    let mut command = zerun("bench");
    command.args(["box/4096x1042", "launch/", "--device", "cpu", "--peers"]);
    let report = json_of(command.arg(root().join("benches/peers")));
    let (rows, is_positive) = (&report["rows"], |value: &Value| {
        value.as_f64().unwrap() > 0.0
    });
    assert_eq!(rows[0]["variant"], "box.serial");
    assert_eq!(rows[0]["bytes"], 2 * 4096 * 1042);
    assert!(is_positive(&rows[0]["share_of_copy"]));
    assert_eq!(rows[1]["notes"], serde_json::json!([]));
    assert!(is_positive(&rows[1]["peers"][0]["ratio"]));
}

/// Through `ze`, the checker also judges the barriers and the residency of that back end.
#[test]
fn the_builtins_are_clean_under_checking() {
    let report = tempfile::NamedTempFile::new().unwrap();
    let sample = if full() {
        &[][..]
    } else {
        &["lists/", "kernels/"]
    };
    for device in ["cpu", "ze"] {
        let mut command = zerun("run");
        command
            .args(["--checks", "no-leaks", "--report"])
            .arg(report.path());
        command.args([
            env!("CARGO_BIN_EXE_zerun"),
            "conformance",
            "--skip",
            "large",
            "--device",
            device,
        ]);
        output_of(command.args(sample));
        let report: Value = serde_json::from_reader(report.reopen().unwrap()).unwrap();
        let is_of_memory =
            |finding: &Value| finding["summary"].to_string().contains("not looked for");
        assert!(
            report["findings"]
                .as_array()
                .unwrap()
                .iter()
                .all(is_of_memory),
            "{report:#}"
        );
    }
}
