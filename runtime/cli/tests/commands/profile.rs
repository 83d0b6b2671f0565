//! `--trace` and `--summary`

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use zerun_formats::{Layout, Scalar};
use zerun_test_support::output_of;

use crate::{error_of, save, zerun};

/// Times are microseconds in floating point, so sums are not exact.
const SLACK: f64 = 0.01;

struct Trace(Vec<Value>);

impl Trace {
    fn read(path: &Path) -> Self {
        let mut trace: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        Self(serde_json::from_value(trace["traceEvents"].take()).unwrap())
    }

    fn all(&self, key: &str, value: &str) -> Vec<&Value> {
        self.0.iter().filter(|event| event[key] == value).collect()
    }

    /// The one event called `name` that has the same `argument` as `command`.
    #[track_caller]
    fn related(&self, name: &str, argument: &str, command: &Value) -> &Value {
        let mut found = self.all("name", name);
        found.retain(|event| event["pid"] == command["pid"]);
        found.retain(|event| event["args"][argument] == command["args"][argument]);
        assert_eq!(found.len(), 1, "{name} of {command}");
        found[0]
    }

    /// Checks that each command lies inside its submission, on a queue's track, and that an arrow
    /// leads to it from where it was appended. Returns the commands.
    fn check_commands(&self) -> Vec<&Value> {
        let commands = self.all("cat", "zerun::device");
        for &command in &commands {
            let submission = self.related("submission", "submission", command);
            assert!(
                holds(submission, command),
                "{command} is outside {submission}"
            );
            assert!(start(self.related("submit", "submission", command)) <= start(submission));

            let names = self.all("name", "thread_name");
            let track = names.iter().find(|name| same_track(name, command)).unwrap();
            assert!(track["args"]["name"].as_str().unwrap().contains(" queue "));

            let append = self.related("append", "command", command);
            let tail = *self
                .all("ph", "s")
                .iter()
                .find(|tail| holds(append, tail))
                .unwrap();
            let mut heads = self.all("ph", "f").into_iter();
            assert!(heads.any(|head| head["id"] == tail["id"] && holds(submission, head)));
        }
        commands
    }
}

fn start(event: &Value) -> f64 {
    event["ts"].as_f64().unwrap()
}

fn end(event: &Value) -> f64 {
    start(event) + event["dur"].as_f64().unwrap_or(0.0)
}

fn same_track(a: &Value, b: &Value) -> bool {
    (&a["pid"], &a["tid"]) == (&b["pid"], &b["tid"])
}

fn holds(outer: &Value, inner: &Value) -> bool {
    same_track(outer, inner) && start(outer) <= start(inner) && end(inner) <= end(outer) + SLACK
}

/// The arguments of a job of several kernels, with quotes in its input's name.
fn labels_job<'a>(command: &'a mut Command, folder: &Path) -> &'a mut Command {
    let ids: Vec<u16> = (0..64 * 64).collect();
    let input = save(
        folder,
        "\"ids\".npy",
        &Layout::image(64, 64, 1, Scalar::U16),
        &ids,
    );
    command
        .arg(input)
        .arg(folder.join("out.npy"))
        .args(["--repeat", "3"])
}

#[test]
fn each_command_is_inside_its_submission() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.json");
    output_of(labels_job(
        zerun("exclude-edges").arg("--trace").arg(&path),
        folder.path(),
    ));
    output_of(
        labels_job(&mut zerun("exclude-edges"), folder.path())
            .arg("--trace")
            .arg(&path),
    );

    let trace = Trace::read(&path);
    let commands = trace.check_commands();
    assert_eq!(trace.all("name", "submission").len(), 3);
    assert!(!trace.all("name", "compile").is_empty());
    assert!(
        commands
            .iter()
            .any(|command| command["args"]["GB/s"].is_f64())
    );
    for command in commands {
        let mut variants = zerun_builtins::variants();
        let variant = variants
            .find(|variant| command["args"]["variant"] == variant.name)
            .unwrap();
        assert_eq!(command["name"], variant.entry_point);
        assert!(command["args"]["reason"].is_string());
    }
}

#[test]
fn the_log_and_the_trace_work_together() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.json");
    let mut command = zerun("exclude-edges");
    labels_job(&mut command, folder.path())
        .arg("--trace")
        .arg(&path);
    let output = command
        .env("ZERUN_LOG", "zerun_core=debug")
        .output()
        .unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert_eq!(
        log.lines().filter(|line| line.contains("submit{")).count(),
        3,
        "{log}"
    );
    assert!(!Trace::read(&path).check_commands().is_empty());
}

#[test]
fn a_failed_command_leaves_a_whole_trace() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.json");
    error_of(
        zerun("info").arg("missing.png").arg("--trace").arg(&path),
        1,
    );
    assert_eq!(Trace::read(&path).all("name", "process_name").len(), 1);

    let nowhere = folder.path().join("missing/trace.json");
    let message = error_of(zerun("builtins").arg("--trace").arg(nowhere), 1);
    assert!(message.contains("missing/trace.json"), "{message}");
}

/// The command's own `ze` back end serves as the unmodified Level Zero program, twice over.
#[test]
fn the_programs_of_a_script_share_one_trace_of_their_calls() {
    if let Err(absent) = level_zero_sys::Loader::open() {
        return zerun_test_support::skip_or_fail(&absent.to_string());
    }
    let folder = tempfile::tempdir().unwrap();
    let mut command = zerun("run");
    command
        .current_dir(folder.path())
        .args(["--trace", "trace.json", "--summary", "--"]);
    command.args([
        "sh",
        "-c",
        "cd / && \"$@\" && \"$@\"",
        "sh",
        env!("CARGO_BIN_EXE_zerun"),
    ]);
    command.args(["exclude-edges", "--device", "ze"]);
    let output = labels_job(&mut command, folder.path()).output().unwrap();
    let summaries = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{summaries}");
    assert_eq!(
        summaries.matches("\nzeModuleCreate ").count(),
        2,
        "{summaries}"
    );

    let trace = Trace::read(&folder.path().join("trace.json"));
    let commands = trace.check_commands();
    assert_ne!(commands[0]["pid"], commands[commands.len() - 1]["pid"]);
    let calls = trace.all("cat", "zerun::api");
    for command in commands {
        let append = trace.related("append", "command", command);
        let call = calls.iter().find(|call| holds(call, append)).unwrap();
        assert!(
            call["name"]
                .as_str()
                .unwrap()
                .starts_with("zeCommandListAppend")
        );
    }
}

#[test]
fn a_file_of_another_kind_is_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("precious.json");
    // The second ends as a trace does.
    for contents in ["#!/bin/sh\n", "{\"frames\":[\n1\n]}\n"] {
        fs::write(&path, contents).unwrap();
        for arguments in [&["builtins"][..], &["run", "--", "true"]] {
            let mut command = zerun(arguments[0]);
            let message = error_of(command.arg("--trace").arg(&path).args(&arguments[1..]), 1);
            assert!(message.contains("other than a trace"), "{message}");
        }
        assert!(zerun::Profiler::with_trace(&path).is_err());
        let mut client = zerun("run");
        client.args(["--", env!("CARGO_BIN_EXE_zerun"), "devices"]);
        output_of(client.env("ZERUN_TRACE", &path));
        assert_eq!(fs::read_to_string(&path).unwrap(), contents);
    }
}
