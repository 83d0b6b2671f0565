//! The imaging commands on files that other libraries write and read. The tests are in
//! `tests/imaging`, since those libraries are Python's.

use std::path::Path;
use std::process::Command;

use zerun_formats::{Layout, Scalar};
use zerun_test_support::{output_of, python};

use super::{save, zerun};

fn run(module: &str) {
    let Some(python) = python() else { return };
    output_of(
        Command::new(python)
            .args(["-B", "-m", "unittest", module])
            .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/imaging"))
            .env("ZERUN", env!("CARGO_BIN_EXE_zerun"))
            .env_remove("ZERUN_LOG"),
    );
}

#[test]
fn calibrations_are_read_and_kept() {
    run("calibration");
}

#[test]
fn channels_and_colours_keep_their_meaning() {
    run("colours");
}

#[test]
fn remap_recomputes_the_geometry_and_maps_stacks() {
    run("warping");
}

#[test]
fn masks_and_time_series_are_labelled() {
    run("labelling");
}

#[test]
fn volumes_are_drawn_in_world_space() {
    run("rendering");
}

#[test]
fn many_files_go_to_a_folder() {
    run("batches");
}

#[test]
fn cameras_are_read_as_people_have_them() {
    run("cameras");
}

#[test]
fn a_small_job_does_not_start_a_gpu() {
    let folder = tempfile::tempdir().unwrap();
    let layout = Layout::image(2, 2, 1, Scalar::U8);
    let input = save(folder.path(), "in.npy", &layout, &[1u8; 4]);
    let looks_for_gpus = |name: &str, options: &[&str]| {
        let mut command = zerun(name);
        command.env("ZERUN_LOG", "debug").env_remove("ZERUN_DEVICE");
        command.arg(&input).arg(folder.path().join("out.png"));
        let output = command.args(options).output().unwrap();
        assert!(output.status.success());
        String::from_utf8_lossy(&output.stderr).contains("family=\"cuda\"")
    };
    for name in ["label", "exclude-edges", "render"] {
        assert!(!looks_for_gpus(name, &[]), "{name}");
    }
    assert!(looks_for_gpus("label", &["--repeat", "1"]));
}
