//! An output file appears whole or not at all, and replaces nothing that would be lost.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use zerun_formats::{Layout, Scalar};

use zerun_test_support::output_of;

use crate::{error_of, save, zerun};

/// A job whose output outgrows the limit on the size of files. That kills it in the middle of the
/// write, or fails the write as a full disk does if `prelude` ignores the signal.
fn job_past_size_limit(folder: &Path, output: &str, prelude: &str) -> Command {
    let noise = |index: u32| (index.wrapping_mul(index).wrapping_mul(0x9E37_79B9) >> 24) as u8;
    let ids: Vec<u8> = (0..1 << 20).map(noise).collect();
    let input = save(
        folder,
        "in.npy",
        &Layout::image(1024, 1024, 1, Scalar::U8),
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
    for name in ["out.png", "out.tif", "out.npy", "out.nrrd", "out.nii.gz"] {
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

/// Sends `signal` to a job as soon as it has begun to write, and gives the signal that it died of.
fn interrupt_a_write(folder: &Path, signal: &str, prelude: &str) -> Option<i32> {
    fs::write(folder.join("out.png"), "old").unwrap();
    let script = format!("{prelude} exec \"$0\" exclude-edges in.npy out.png --axes none");
    // A test that runs in the background may inherit an ignored SIGINT.
    let mut job = Command::new("env")
        .args([
            "--default-signal",
            "bash",
            "-c",
            &script,
            env!("CARGO_BIN_EXE_zerun"),
        ])
        .current_dir(folder)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let is_draft = |entry: fs::DirEntry| {
        entry.file_name().to_string_lossy().starts_with('.')
            && entry.metadata().is_ok_and(|file| file.len() > 0)
    };
    while job.try_wait().unwrap().is_none() {
        if fs::read_dir(folder).unwrap().flatten().any(is_draft) {
            let kill = format!("kill -s {signal} {}", job.id());
            output_of(Command::new("bash").args(["-c", &kill]));
            break;
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    job.wait().unwrap().signal()
}

#[test]
fn an_interrupt_leaves_the_old_output_and_no_draft() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let ids: Vec<u16> = (0..1_u64 << 22).map(|at| (at * at / 7) as u16).collect();
    let layout = Layout::image(2048, 2048, 1, Scalar::U16);
    save(folder, "in.npy", &layout, &ids);
    for (name, number) in [("INT", 2), ("TERM", 15)] {
        // On a busy machine the write may end before the signal comes.
        let died_of = (0..20).find_map(|_| interrupt_a_write(folder, name, ""));
        assert_eq!(died_of, Some(number));
        assert_eq!(fs::read_dir(folder).unwrap().count(), 2);
        let path = folder.join("out.png");
        assert!(fs::read(&path).unwrap() == b"old" || zerun_formats::read(&path).is_ok());
    }
    assert_eq!(interrupt_a_write(folder, "HUP", "trap '' HUP;"), None);
}

#[test]
fn inputs_and_files_of_another_kind_are_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let cube = Layout::image(2, 2, 1, Scalar::U8).stacked(2);
    save(folder, "cube.npy", &cube, &[0_u8, 1, 2, 3, 4, 5, 6, 7]);
    save(
        folder,
        "photo.jpg",
        &Layout::image(2, 2, 1, Scalar::U8),
        &[9_u8; 4],
    );
    let pairs = Layout::image(2, 2, 2, Scalar::F32);
    save(folder, "map.npy", &pairs, &[0_f32; 8]);
    save(folder, "in.tif", &pairs, &[0_f32; 8]);
    std::os::unix::fs::symlink("cube.npy", folder.join("link.npy")).unwrap();
    let header = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: raw\nbyte skip: -1";
    for (name, text) in [
        ("cube.nhdr", &*format!("{header}\ndata file: cube.npy\n")),
        ("scene.toml", "[[source]]\nfile = 'cube.npy'"),
        ("Cargo.toml", "[package]\nname = 'mine'"),
    ] {
        fs::write(folder.join(name), text).unwrap();
    }
    let command = |call: &str| {
        let (subcommand, arguments) = call.split_once(' ').unwrap();
        let mut command = zerun(subcommand);
        command.args(arguments.split(' ')).current_dir(folder);
        command
    };
    for (call, spared) in [
        ("render cube.npy ./cube.npy", "cube.npy"),
        ("render cube.npy link.npy", "cube.npy"),
        ("render cube.nhdr cube.npy", "cube.npy"),
        ("render scene.toml cube.npy", "cube.npy"),
        (
            "render cube.npy o.png --save-scene Cargo.toml",
            "Cargo.toml",
        ),
        ("remap in.tif map.npy --map map.npy", "map.npy"),
        ("exclude-edges cube.nhdr cube.npy", "cube.npy"),
        ("exclude-edges cube.npy ./", "cube.npy"),
        ("label cube.npy cube.npy", "cube.npy"),
        ("remap photo.jpg photo.jpg --map map.npy", "photo.jpg"),
    ] {
        let before = fs::read(folder.join(spared)).unwrap();
        assert!(error_of(&mut command(call), 1).contains(spared), "{call}");
        assert_eq!(fs::read(folder.join(spared)).unwrap(), before, "{call}");
    }
    output_of(&mut command(
        "render cube.npy o.png --size 8x8 --save-scene scene.toml",
    ));
    assert!(
        fs::read_to_string(folder.join("scene.toml"))
            .unwrap()
            .contains("[camera]")
    );
}
