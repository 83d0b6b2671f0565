//! `zerun devices`, `zerun builtins` and `zerun demo`

use std::collections::BTreeSet;

use zerun_test_support::output_of;

use crate::{error_of, json_of, zerun};

#[test]
fn every_listed_device_opens_and_one_is_the_default() {
    let devices = json_of(&mut zerun("devices"));
    let devices = devices.as_array().unwrap();
    assert!(devices.iter().any(|device| device["id"] == "cpu"));
    assert_eq!(
        devices
            .iter()
            .filter(|device| device["default"] == true)
            .count(),
        1
    );
    for device in devices {
        let opened = zerun::Device::open(device["id"].as_str().unwrap()).unwrap();
        assert_eq!(device["name"], opened.name());
    }
}

#[test]
fn a_missing_llvm_is_explained() {
    let text = output_of(zerun("devices").env("ZERUN_LLVM", "/no/such/libLLVM.so"));
    let line = text.lines().find(|line| line.starts_with("cpu ")).unwrap();
    assert!(
        line.contains("none: ") && line.contains("/no/such/libLLVM.so"),
        "{text}"
    );
}

#[test]
fn a_device_that_cannot_be_had_is_named() {
    assert!(error_of(zerun("demo").args(["--device", "gpu"]), 2).contains("`gpu`"));
    assert!(error_of(zerun("demo").args(["--device", "cuda:99"]), 1).contains("cuda:99"));
}

#[test]
fn the_demo_runs_every_family_and_its_summary_blames_the_misaligned_copy() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = zerun("demo");
    command
        .arg(folder.path().join("new folder"))
        .args(["--summary", "--json"]);
    let output = command.output().unwrap();
    let summary = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{summary}");
    let demo: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let mut jobs = demo["jobs"].as_array().unwrap().iter();
    let aligned = jobs.find(|job| job["job"] == "Copy 16 MiB").unwrap();
    let aligned = aligned["variants"][0].as_str().unwrap();
    let (tables, copies) = summary.split_once("byte-wise or misaligned:").unwrap();
    assert!(
        tables.contains(aligned) && tables.contains("\ncompile "),
        "{tables}"
    );
    assert!(
        copies.contains("the address of the") && !copies.contains(aligned),
        "{copies}"
    );

    let jobs = demo["jobs"].as_array().unwrap().iter();
    let used: Vec<_> = jobs
        .flat_map(|job| job["variants"].as_array().unwrap())
        .collect();

    let registry = json_of(&mut zerun("builtins"));
    let entries = registry.as_array().unwrap().iter();
    let shown = entries.filter(|entry| used.contains(&&entry["variant"]));
    let operations: BTreeSet<_> = shown
        .map(|entry| entry["operation"].as_str().unwrap())
        .collect();
    for family in [
        "copy",
        "box copy",
        "fill",
        "sequence",
        "tasks",
        "remap",
        "exclude-edges",
        "raycast",
    ] {
        assert!(
            operations.contains(family),
            "{family} is not in {operations:?}"
        );
    }
    for picture in demo["pictures"].as_array().unwrap() {
        let statistics = zerun_formats::read(picture.as_str().unwrap().as_ref())
            .unwrap()
            .statistics();
        assert_ne!(statistics.min, statistics.max, "{picture} is blank");
    }
}
