//! The profiler as a layer, fed with events like those of the engine.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tracing_subscriber::prelude::*;
use zerun_profile::Profiler;

fn with(profiler: &Profiler, body: impl FnOnce()) {
    let subscriber = tracing_subscriber::registry().with(profiler.clone());
    tracing::subscriber::with_default(subscriber, body);
}

/// A run of 2 µs that moves 6000 bytes.
fn run(kernel: &str, variant: Option<&str>, queue: u64, number: u64) {
    tracing::debug!(
        target: "zerun::device",
        device = "cpu",
        queue,
        submission = number,
        command = number,
        kernel,
        variant,
        reason = "the row pitch, 7, is odd",
        bytes = 6000_u64,
        start_ns = 5000 * number,
        end_ns = 5000 * number + 2000,
    );
}

fn count_named(path: &Path, name: &str) -> usize {
    let trace: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    events.iter().filter(|event| event["name"] == name).count()
}

#[test]
fn a_long_trace_is_written_as_it_goes_and_is_always_whole() {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let profiler = Profiler::with_trace(&path).unwrap();
    with(&profiler, || {
        (0..3000).for_each(|number| run("step", None, number, number))
    });
    assert!(count_named(&path, "step") > 2700);
    assert!(count_named(&path, "submission") > 1700);
    drop(profiler);
    assert_eq!(count_named(&path, "step"), 3000);
    assert_eq!(count_named(&path, "submission"), 3000);
}

#[test]
fn a_kernels_name_stays_text() {
    let name = "a\"},\n]}\n\\\u{1b}[2J";
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let profiler = Profiler::with_trace(&path).unwrap();
    with(&profiler, || run(name, None, 1, 1));
    profiler.finish().unwrap();
    assert_eq!(count_named(&path, name), 1);
    assert_eq!(profiler.summary().lines().count(), 2);
    assert!(!profiler.summary().contains('\u{1b}'));
}

#[test]
fn the_summary_adds_up_runs_and_blames_the_pitch() {
    let profiler = Profiler::new();
    with(&profiler, || {
        (0..3).for_each(|n| run("texels", Some("to_image.bytewise"), 1, n))
    });
    let expected = "\
kernel  variant            runs  total ms  mean µs  max µs  GB/s
texels  to_image.bytewise     3     0.006      2.0     2.0   3.0

Copies that went byte-wise or misaligned:
  3 × to_image.bytewise; in the largest, the row pitch, 7, is odd";
    assert_eq!(profiler.summary(), expected);
}
