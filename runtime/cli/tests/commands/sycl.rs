//! The programs of `tests/sycl`, built by DPC++ and run unmodified under `zerun run`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use zerun_test_support::{full, oneapi, output_of, root, skip};

/// The values of `SYCL_UR_USE_LEVEL_ZERO_V2`, which chooses DPC++'s adapter.
const ADAPTERS: [&str; 2] = ["0", "1"];

/// Checking these takes long, so only a full run does.
const SLOW_TO_CHECK: [&str; 2] = ["maths_double", "maths_float"];

/// `program` on the CPU device, with five minutes to finish.
fn on_zerun(oneapi: &Path, adapter: &str, options: &[&str], program: &Path) -> Command {
    let mut command = super::zerun("run");
    command
        .args(options)
        .args(["--device", "cpu", "--", "timeout", "300"])
        .arg(program)
        .env("LD_LIBRARY_PATH", oneapi.join("lib"))
        .env("SYCL_UR_USE_LEVEL_ZERO_V2", adapter);
    command
}

fn all_programs() -> Vec<String> {
    let files = fs::read_dir(root().join("tests/sycl")).unwrap();
    let names = files.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let stems = names.filter_map(|name| Some(name.strip_suffix(".cpp")?.to_owned()));
    let mut programs: Vec<_> = stems.collect();
    programs.sort();
    programs
}

fn build(flag_set: &str, programs: &[String]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("sycl-{flag_set}"));
    let mut script = Command::new(root().join("tests/sycl/build"));
    script.env("ZERUN", env!("CARGO_BIN_EXE_zerun"));
    output_of(script.arg(flag_set).arg(&folder).args(programs));
    folder
}

/// Runs the programs in `sample`, or all of them if it is empty or the run is a full one.
/// Gives the folder that holds them.
fn programs_pass(oneapi: &Path, flag_set: &str, sample: &[&str]) -> PathBuf {
    let mut programs = all_programs();
    programs.retain(|name| full() || sample.is_empty() || sample.contains(&name.as_str()));
    let folder = build(flag_set, &programs);
    let mut failures = String::new();
    for name in &programs {
        let is_checked = full() || flag_set == "precise" && !SLOW_TO_CHECK.contains(&name.as_str());
        let modes = [&[][..], &["--check"]]
            .into_iter()
            .take(1 + usize::from(is_checked));
        for (options, adapter) in modes.flat_map(|mode| ADAPTERS.map(|adapter| (mode, adapter))) {
            let mut command = on_zerun(oneapi, adapter, options, &folder.join(name));
            let output = command.output().unwrap();
            // In a hierarchical kernel, DPC++ itself has all work-items store one value.
            let is_warned = String::from_utf8_lossy(&output.stderr)
                .contains("zerun: warning: kernel")
                && name != "hierarchical";
            if is_warned || !(output.status.success() && output.stdout.ends_with(b"PASS\n")) {
                let text = [output.stdout, output.stderr].concat();
                let text = String::from_utf8_lossy(&text);
                failures += &format!("{command:?}: {}\n{text}\n", output.status);
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
    folder
}

#[test]
fn sycl_ls_lists_the_device() {
    let Some(oneapi) = oneapi() else { return };
    for adapter in ADAPTERS {
        let listed = output_of(&mut on_zerun(
            &oneapi,
            adapter,
            &[],
            &oneapi.join("bin/sycl-ls"),
        ));
        assert!(listed.contains("[level_zero:gpu]"), "{listed}");
    }
}

#[test]
fn programs_pass_when_optimised() {
    let Some(oneapi) = oneapi() else { return };
    let folder = programs_pass(&oneapi, "precise", &[]);
    profiling_outlasts_the_program(&oneapi, &folder.join("task_graph"));
    an_old_loader_is_named(&oneapi, &folder.join("usm_vector_add"));
}

fn an_old_loader_is_named(oneapi: &Path, program: &Path) {
    let mut command = on_zerun(oneapi, ADAPTERS[0], &[], program);
    // Debian 12 has version 1.8.
    let old = Path::new("/usr/lib/x86_64-linux-gnu/libze_loader.so.1");
    if !fs::canonicalize(old).is_ok_and(|path| path.to_string_lossy().contains(".so.1.8.")) {
        return skip("the system's loader is not 1.8");
    }
    let output = command.env("LD_PRELOAD", old).output().unwrap();
    let notes = String::from_utf8_lossy(&output.stderr);
    assert!(notes.contains("too old for SYCL"), "{notes}");
}

/// SYCL goes on calling the driver from exit handlers.
fn profiling_outlasts_the_program(oneapi: &Path, program: &Path) {
    let trace = tempfile::NamedTempFile::new().unwrap();
    let options = ["--summary", "--trace", trace.path().to_str().unwrap()];
    for adapter in ADAPTERS {
        let mut command = on_zerun(oneapi, adapter, &options, program);
        let output = command
            .env("ZERUN_LOG", "zerun::api=debug")
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !text.contains("panic"), "{text}");
        assert!(text.contains("\ntask_graph_program::"), "{text}");
        let trace = fs::read_to_string(trace.path()).unwrap();
        assert!(trace.contains("zeCommandListAppendLaunchKernel"));
    }
}

#[test]
fn programs_pass_when_lightly_optimised() {
    let Some(oneapi) = oneapi() else { return };
    programs_pass(
        &oneapi,
        "light",
        &["bit_fields", "control_flow", "lanes_in_step", "loop_hints"],
    );
}

#[test]
fn programs_pass_under_fast_maths() {
    let Some(oneapi) = oneapi() else { return };
    programs_pass(
        &oneapi,
        "fast",
        &[
            "geometry",
            "math_functions",
            "relaxed_maths",
            "standard_library",
        ],
    );
}

#[test]
fn programs_pass_when_built_for_debugging() {
    let Some(oneapi) = oneapi() else { return };
    programs_pass(
        &oneapi,
        "debug",
        &["control_flow", "subgroup_ops", "tiled_matmul"],
    );
}
