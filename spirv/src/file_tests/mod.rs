//! Runs each pass and analysis on the cases in its file in `spirv/tests/files`.
//!
//! A case is a line `== what it shows`, a function, a line `-- gives` with what its work-items store,
//! and a line `-- after STAGE` with a snapshot below. `ZERUN_TEST_REWRITE=1` rewrites the
//! snapshots, but never what a case gives: the [`interpreter`] runs what the stage leaves.

mod interpreter;
mod random_graphs;
mod stages;

use std::path::{Path, PathBuf};
use std::{env, fs};

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::ir::parse::parse;
use crate::ir::{verify, verify_edges};

fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

struct Case<'a> {
    /// Everything up to the snapshot.
    head: &'a str,
    title: &'a str,
    input: &'a str,
    gives: &'a str,
    stage: &'a str,
}

fn cases(text: &str) -> impl Iterator<Item = Case<'_>> {
    text.strip_prefix("== ")
        .unwrap()
        .split("\n== ")
        .map(|case| {
            let (title, rest) = case.split_once('\n').unwrap();
            let (input, rest) = rest.split_once("-- gives ").expect(title);
            let (gives, rest) = rest.split_once("\n-- after ").expect(title);
            let (stage, snapshot) = rest.split_once('\n').unwrap_or((rest, ""));
            let head = case[..case.len() - snapshot.len()].trim_end();
            Case {
                head,
                title,
                input,
                gives,
                stage,
            }
        })
}

/// The case as it should stand in its file.
fn run(case: &Case<'_>) -> Result<String, String> {
    let mut parsed = parse(case.input)?;
    verify(&parsed.f)?;
    let snapshot = stages::run(case.stage, &mut parsed);
    verify(&parsed.f).map_err(|fault| format!("{fault}, in\n{snapshot}"))?;
    let text = parsed.f.to_string();
    if parse(&text)?.f.to_string() != text {
        return Err(format!("this is not read back as it was written:\n{text}"));
    }
    match interpreter::run(&parsed.f) {
        Ok(given) if given == case.gives => Ok(format!("== {}\n{snapshot}", case.head)),
        other => Err(format!("it gives {other:?}:\n{text}")),
    }
}

#[test]
fn each_case_gives_its_values_and_matches_its_snapshot() {
    let mut failures = String::new();
    for file in files_in("tests/files") {
        let text = fs::read_to_string(&file).unwrap();
        let titled =
            |case: Case<'_>| run(&case).map_err(|fault| format!("{}: {fault}", case.title));
        match cases(&text)
            .map(titled)
            .collect::<Result<Vec<_>, _>>()
            .map(|all| all.join("\n"))
        {
            Ok(found) if found == text => {}
            Ok(found) if env::var_os("ZERUN_TEST_REWRITE").is_some() => {
                fs::write(&file, found).unwrap()
            }
            Ok(found) => failures += &format!("{} differs from:\n{found}\n", file.display()),
            Err(fault) => failures += &format!("{}: {fault}\n", file.display()),
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn each_pass_and_analysis_has_a_file() {
    let stem = |path: &PathBuf| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let tested: Vec<_> = files_in("tests/files").iter().map(stem).collect();
    let helpers = ["mod", "rewrite", "router"];
    for name in [files_in("src/passes"), files_in("src/analysis")]
        .concat()
        .iter()
        .map(stem)
    {
        assert!(
            tested.contains(&name) || helpers.contains(&name.as_str()),
            "{name}"
        );
    }
}

#[test]
fn the_verifier_refuses_broken_functions() {
    let refusal = |text: &str| verify(&parse(text).unwrap().f).unwrap_err();
    let unset = "start:\nbranch true, end(i32 1), end\nend(x: i32):\nreturn";
    assert_eq!(refusal(unset), "an edge sets [] for the phis [I32]");
    assert_eq!(verify_edges(&parse(unset).unwrap().f), Err(refusal(unset)));
    assert!(refusal("start:\njump end(i64 1)\nend(x: i32):").contains("[I64] for the phis [I32]"));
    assert!(refusal("start:\nx: i32 = add lane, i64 1").contains("cannot make"));
    let one_sided =
        "start:\nbranch true, side, end\nside:\nx: i32 = add lane, lane\njump end\nend:\nsave.0 x";
    assert!(refusal(one_sided).contains("may not be defined"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: if zerun_test_support::full() { 200_000 } else { 2000 },
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_text_is_refused_or_read_back(file: Index, at: Index, from: Index, lengths in (0..9usize, 0..9usize)) {
        let text = fs::read_to_string(file.get(&files_in("tests/files"))).unwrap();
        let input = cases(&text).next().unwrap().input;
        let span = |start: Index, length: usize| {
            let start = start.index(input.len());
            start..input.len().min(start + length)
        };
        let mut damaged = input.to_owned();
        damaged.replace_range(span(at, lengths.0), &input[span(from, lengths.1)]);
        if let Ok(parsed) = parse(&damaged) && verify(&parsed.f).is_ok() {
            let written = parsed.f.to_string();
            prop_assert_eq!(parse(&written).map(|again| again.f.to_string()), Ok(written));
        }
    }
}
