//! `zerun run --check`, on the programs of `tests/checking/planted.cpp`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use zerun_test_support::{full, oneapi, output_of, program, root};

use crate::{error_of, zerun};

const FOLDER: &str = "tests/checking";

fn build(oneapi: &Path, flags: &[&str]) -> PathBuf {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("planted{}", flags[0]));
    let libgcc = output_of(Command::new("g++").arg("-print-libgcc-file-name"));
    let gcc = Path::new(&libgcc).parent().unwrap().display();
    let mut command = Command::new(oneapi.join("bin/icpx"));
    command
        .arg("-fsycl")
        .args(flags)
        .arg(root().join(FOLDER).join("planted.cpp"));
    command.args(["-Xarch_host", "-O0", "-Xarch_host", "-g0"]);
    command.arg(format!("--gcc-install-dir={gcc}"));
    output_of(command.arg("-o").arg(&program));
    program
}

/// Each line of the programs, with its place as a report gives it.
fn source_lines() -> Vec<(String, String)> {
    let mut lines = Vec::new();
    for file in fs::read_dir(root().join(FOLDER))
        .unwrap()
        .map(Result::unwrap)
    {
        let (name, text) = (file.file_name(), fs::read_to_string(file.path()).unwrap());
        let place = |number| format!("{}:{number}\n", name.display());
        lines.extend(
            text.lines()
                .zip(1..)
                .map(|(line, number)| (line.to_owned(), place(number))),
        );
    }
    lines
}

/// `zerun run` with these options, on the programs of these names.
fn run(oneapi: &Path, program: &Path, options: &[&str], names: &[&str]) -> Command {
    let mut command = zerun("run");
    command
        .args(options)
        .args(["--", "timeout", "120"])
        .arg(program)
        .args(names);
    command.env("LD_LIBRARY_PATH", oneapi.join("lib"));
    command
}

fn outcome(command: &mut Command) -> (Option<i32>, String) {
    let output = command.output().unwrap();
    (
        output.status.code(),
        String::from_utf8_lossy(&output.stderr).into_owned(),
    )
}

fn each_bug_is_named(oneapi: &Path, flags: &[&str]) -> PathBuf {
    let (program, lines) = (build(oneapi, flags), source_lines());
    let table = fs::read_to_string(root().join(FOLDER).join("expected.txt")).unwrap();
    let names = lines
        .iter()
        .filter_map(|(line, _)| Some(line.strip_prefix("PROGRAM(")?.split_once(')')?.0));
    let mut settings = vec![("0", "1"), ("1", "4")];
    if full() {
        settings = [settings, vec![("0", "4"), ("1", "1")]].concat().repeat(5);
    }
    for name in names {
        let row = table
            .lines()
            .find_map(|row| row.strip_prefix(&format!("{name} | ")));
        let mut parts: Vec<_> = row.into_iter().flat_map(|row| row.split(" | ")).collect();
        let is_error = parts.first() == Some(&"error");
        let is_marked = |line: &str| {
            ["// ", "// earlier "]
                .iter()
                .any(|mark| line.ends_with(&format!("{mark}{name}")))
        };
        parts.extend(
            lines
                .iter()
                .filter(|(line, _)| is_marked(line))
                .map(|(_, place)| place.as_str()),
        );
        for &(adapter, threads) in &settings {
            // The second adapter puts off each free until that is safe, and its barriers hold only one of its lists.
            if adapter == "1" && ["early_free", "right_queue_barrier"].contains(&name) {
                continue;
            }
            let mut command = run(oneapi, &program, &["--check"], &[name]);
            command
                .env("SYCL_UR_USE_LEVEL_ZERO_V2", adapter)
                .env("ZERUN_THREADS", threads);
            let (status, report) = outcome(&mut command);
            let is_named = parts.iter().all(|part| report.contains(part))
                && report.is_empty() == row.is_none();
            assert!(
                status == Some(is_error.into()) && is_named,
                "{command:?}: {status:?}, not with {parts:?}\n{report}"
            );
            assert_eq!(
                report.matches("zerun: error").count(),
                usize::from(is_error)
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
    options_choose_what_fails(&oneapi, &program);
    going_on_merges_repeats_in_a_report(&oneapi, &program);
    tools_know_the_kernel(&oneapi, &program);
}

#[test]
fn each_bug_is_named_with_its_line_when_optimised() {
    if let Some(oneapi) = oneapi() {
        each_bug_is_named(&oneapi, &["-O2", "-g"]);
    }
}

fn options_choose_what_fails(oneapi: &Path, program: &Path) {
    for (options, name, expected) in [
        (["--checks", "division"], "division_by_zero", 1),
        (["--checks", "races"], "division_by_zero", 0),
        (["--checks", "no-races"], "bytes_race", 0),
        (["--checks", "races"], "device_overrun", 1),
        (["--suppress", "overrun*write_all"], "device_overrun", 0),
        (["--suppress", "producer"], "two_queues", 0),
        (["--suppress", "producer"], "bytes_race", 1),
        (["--check", "--fail-on-leaks"], "leak", 1),
    ] {
        let (status, report) = outcome(&mut run(oneapi, program, &options, &[name]));
        assert!(
            status == Some(expected) && report.is_empty() == (expected == 0),
            "{options:?} {name}: {report}"
        );
    }
}

fn going_on_merges_repeats_in_a_report(oneapi: &Path, program: &Path) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let options = ["--keep-going", "--report", file.path().to_str().unwrap()];
    let names = [
        "crash",
        "division_by_zero",
        "crash",
        "one_value",
        "division_by_zero",
    ];
    let (status, text) = outcome(&mut run(oneapi, program, &options, &names));
    assert!(
        status == Some(1) && text.ends_with("errors: 2, with repeats: 4\n"),
        "{text}"
    );
    let report: Value = serde_json::from_reader(file.reopen().unwrap()).unwrap();
    let findings = report["findings"].as_array().unwrap();
    let brief = |finding: &Value| {
        json!([
            finding["severity"],
            finding["check"],
            finding["accesses"].as_array().map(Vec::len)
        ])
    };
    assert_eq!(
        Value::from_iter(findings.iter().map(brief)),
        json!([
            ["error", "memory", 1],
            ["error", "division", 1],
            ["warning", "races", 2]
        ])
    );
    assert_eq!(findings[1]["count"], 2);
    assert_eq!(
        findings[1]["accesses"][0]["work_item"]["global"],
        json!([7, 0, 0])
    );

    fs::write(file.path(), "notes").unwrap();
    assert!(error_of(&mut run(oneapi, program, &options, &[]), 1).contains("remove it first"));
    assert_eq!(fs::read(file.path()).unwrap(), b"notes");
}

fn tools_know_the_kernel(oneapi: &Path, planted: &Path) {
    let (_, text) = outcome(&mut run(oneapi, planted, &["--device", "cpu"], &["crash"]));
    assert!(
        text.contains("::wild` has crashed") && text.contains("--check"),
        "{text}"
    );

    let on_cpu = || {
        let mut command = zerun("run");
        command
            .args(["--device", "cpu", "--"])
            .env("LD_LIBRARY_PATH", oneapi.join("lib"));
        command
    };
    let mut child = on_cpu()
        .arg(planted)
        .arg("out_of_order_queue")
        .env("ZERUN_PERF_MAP", "1")
        .spawn()
        .unwrap();
    let map = format!("/tmp/perf-{}.map", child.id());
    assert!(
        child.wait().unwrap().success()
            && fs::read_to_string(&map).unwrap().contains("::producer\n")
    );
    fs::remove_file(map).unwrap();

    let Some(gdb) = program("gdb", "gdb") else {
        return;
    };
    let (_, place) = source_lines()
        .into_iter()
        .find(|(line, _)| line.ends_with("// two_queues"))
        .unwrap();
    let steps = [
        "set breakpoint pending on",
        &format!("break {}", place.trim()),
        "run",
        "backtrace",
    ];
    let mut command = on_cpu();
    command
        .arg(gdb)
        .args(["-batch", "-nx"])
        .args(steps.iter().flat_map(|step| ["-ex", step]));
    let text = output_of(command.arg("--args").arg(planted).arg("two_queues"));
    let frame = |number| {
        text.lines()
            .find(|line| line.starts_with(number))
            .unwrap_or_default()
    };
    assert!(
        frame("#0").ends_with(place.trim()) && text.contains("::consumer"),
        "{text}"
    );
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
