//! An output file appears whole or not at all.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use zerun_formats::{Layout, SampleType};

use crate::{error_of, save};

/// A job whose output outgrows the limit on the size of files. That kills it in the middle of the
/// write, or fails the write as a full disk does if `prelude` ignores the signal.
fn job_past_size_limit(folder: &Path, output: &str, prelude: &str) -> Command {
    let noise = |index: u32| (index.wrapping_mul(0x9E37_79B9) >> 24) as u8;
    let ids: Vec<u8> = (0..1 << 20).map(noise).collect();
    let input = save(
        folder,
        "in.npy",
        &Layout::image(1024, 1024, 1, SampleType::U8),
        &ids,
    );
    fs::write(folder.join(output), "old").unwrap();
    let mut command = Command::new("bash");
    command.args([
        "-c",
        &format!("{prelude} ulimit -c 0 -f 256; exec \"$@\""),
        "bash",
    ]);
    command.args([env!("CARGO_BIN_EXE_zerun"), "exclude-edges", "--axes", "z"]);
    command.arg(input).arg(folder.join(output));
    command
}

#[test]
fn a_full_disk_leaves_the_old_output_and_no_draft() {
    for name in ["out.png", "out.tif", "out.npy", "out.nrrd"] {
        let folder = tempfile::tempdir().unwrap();
        let message = error_of(
            &mut job_past_size_limit(folder.path(), name, "trap '' XFSZ;"),
            1,
        );
        assert!(
            message.contains(name) && message.contains("too large"),
            "{message}"
        );
        assert_eq!(fs::read(folder.path().join(name)).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}

#[test]
fn a_kill_during_the_write_leaves_the_old_output() {
    let folder = tempfile::tempdir().unwrap();
    let output = job_past_size_limit(folder.path(), "out.tif", "")
        .output()
        .unwrap();
    assert!(output.status.signal().is_some(), "{output:?}");
    assert_eq!(fs::read(folder.path().join("out.tif")).unwrap(), b"old");
}
