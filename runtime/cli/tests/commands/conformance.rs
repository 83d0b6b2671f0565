//! `zerun conformance` and `zerun bench`, and the suite in the settings that need their own process.

use std::process::Command;

use serde_json::Value;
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
