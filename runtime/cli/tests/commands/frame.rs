//! What all commands share: exit statuses, errors and streams.

use std::fs::File;
use std::process::Stdio;

use zerun_test_support::output_of;

use crate::{error_of, zerun};

#[test]
fn a_wrong_call_exits_with_2() {
    assert!(error_of(&mut zerun("inf"), 2).contains("'info'"));
    assert!(error_of(&mut zerun("info"), 2).contains("<FILE>"));
    let mut logged = zerun("info");
    logged.arg("a.png").env("ZERUN_LOG", "zerun=loud");
    assert!(error_of(&mut logged, 2).contains("ZERUN_LOG=zerun=loud"));
}

#[test]
fn a_failure_is_one_line_and_exits_with_1() {
    let message = error_of(zerun("info").arg("no such.png").arg("--json"), 1);
    assert!(message.starts_with("error: no such.png: No such file"));
    assert_eq!(message.lines().count(), 1);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = zerun("completions")
        .arg("bash")
        .stdout(writer)
        .output()
        .unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
}

#[test]
fn output_that_cannot_be_written_is_an_error() {
    let full = Stdio::from(File::options().write(true).open("/dev/full").unwrap());
    let message = error_of(zerun("completions").arg("bash").stdout(full), 1);
    assert!(
        message.contains("standard output: No space left"),
        "{message}"
    );
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(output_of(zerun("completions").arg(shell)).contains("device"));
    }
}
