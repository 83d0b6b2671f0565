//! The programs of `tests/sycl`, built by DPC++ and run unmodified under `zerun run`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use zerun_test_support::{full, oneapi, output_of, root};

/// The values of `SYCL_UR_USE_LEVEL_ZERO_V2`, which chooses DPC++'s adapter.
const ADAPTERS: [&str; 2] = ["0", "1"];

/// The programs that also run under `--check`, unless the run is a full one and all do.
const CHECKED: [&str; 4] = [
    "buffer_diamond",
    "generic_pointers",
    "reductions",
    "tiled_matmul",
];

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
fn programs_pass(flag_set: &str, sample: &[&str]) {
    let Some(oneapi) = oneapi() else { return };
    let mut programs = all_programs();
    programs.retain(|name| full() || sample.is_empty() || sample.contains(&name.as_str()));
    let folder = build(flag_set, &programs);
    let mut failures = String::new();
    for name in &programs {
        let is_checked = full() || CHECKED.contains(&name.as_str());
        let modes = [&[][..], &["--check"]]
            .into_iter()
            .take(1 + usize::from(is_checked));
        for (options, adapter) in modes.flat_map(|mode| ADAPTERS.map(|adapter| (mode, adapter))) {
            let mut command = on_zerun(&oneapi, adapter, options, &folder.join(name));
            let output = command.output().unwrap();
            if !(output.status.success() && output.stdout.ends_with(b"PASS\n")) {
                let text = [output.stdout, output.stderr].concat();
                let text = String::from_utf8_lossy(&text);
                failures += &format!("{command:?}: {}\n{text}\n", output.status);
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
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
    programs_pass("precise", &[]);
}

#[test]
fn programs_pass_under_fast_maths() {
    programs_pass("fast", &["geometry", "math_functions", "standard_library"]);
}

#[test]
fn programs_pass_when_built_for_debugging() {
    programs_pass("debug", &["control_flow", "subgroup_ops", "tiled_matmul"]);
}
