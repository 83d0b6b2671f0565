//! Outputs: what other programs read from them, and that they appear whole or not at all.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use zerun_formats::{Encoding, Layout, Output, Scalar};

use crate::{python, read_bytes};

const SPACED: &[u8] =
    b"NRRD0004\ntype: uint8\ndimension: 3\nsizes: 2 2 2\nencoding: raw\nspace: LPS
space directions: (0.5,0,0) (0,-0.75,0) (0,0,3)\nspace origin: (1,2,3)\n\n01234567";

/// Writes `layout` in each format that can hold it, reads it back, and counts the files.
fn write_each_format(folder: &Path, name: &str, layout: &Layout) -> usize {
    let samples: Vec<u8> = (0..layout.count())
        .map(|index| (index % 100) as u8)
        .collect();
    let outputs = ["npy", "png", "tif", "ome.tif", "nrrd", "nii", "nii.gz"].map(|extension| {
        let name = format!("{}-{name}.{extension}", layout.sample_type());
        let compress = layout.channels().is_multiple_of(2) || layout.depth() > 1;
        let encoding = Encoding {
            compress,
            ..Encoding::default()
        };
        Output::new(&folder.join(name)).unwrap().encoding(encoding)
    });
    let able = outputs.iter().filter(|output| output.check(layout).is_ok());
    able.inspect(|output| {
        output.write(layout, &samples).unwrap();
        let array = zerun_formats::read(output.path()).unwrap();
        assert_eq!(array.layout().shape(), layout.shape(), "{output:?}");
        assert_eq!(array.layout().sample_type(), layout.sample_type());
        if output.path().extension().unwrap() != "npy" {
            let [found, given] = [array.layout(), layout].map(|it| it.geometry().spacing());
            assert_eq!(found, given, "{output:?}");
        }
        assert_eq!(array.into_vec::<u8>().unwrap(), samples);
    })
    .count()
}

#[test]
fn outputs_read_the_same_here_and_in_other_programs() {
    use Scalar::*;
    let folder = tempfile::tempdir().unwrap();
    let spaced = read_bytes(SPACED).unwrap();
    let mut files = write_each_format(folder.path(), "spaced", spaced.layout()) - 1;
    for sample_type in [U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64] {
        for channels in 1..=4 {
            let image = Layout::image(7, 5, channels, sample_type);
            files += write_each_format(folder.path(), &format!("{channels}"), &image) - 1;
            files += write_each_format(
                folder.path(),
                &format!("{channels}-stack"),
                &image.stacked(3),
            ) - 1;
        }
    }
    if let Some(checked) = python("check_outputs.py", &[folder.path()]) {
        assert_eq!(checked.lines().count(), files);
    }
}

#[test]
fn a_format_that_is_too_narrow_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let output = Output::new(&folder.path().join("labels.PNG")).unwrap();
    let error = output
        .write(&Layout::image(1, 1, 1, Scalar::U32), &[70_000_u32])
        .unwrap_err();
    assert!(error.to_string().contains("not uint32"), "{error}");
    let stack = Layout::image(1, 1, 1, Scalar::U8).stacked(2);
    assert!(
        output
            .check(&stack)
            .unwrap_err()
            .to_string()
            .contains("one slice, not 2")
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn a_path_that_cannot_be_written_is_refused_early() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("taken.png")).unwrap();
    for (name, cause) in [
        ("out.gif", "must end in .png"),
        ("missing/out.png", "there is no folder"),
        ("taken.png", "other than a file"),
    ] {
        let error = Output::new(&folder.path().join(name))
            .unwrap_err()
            .to_string();
        assert!(error.contains(name) && error.contains(cause), "{error}");
    }
}

#[test]
fn replacing_a_file_keeps_its_links_and_permissions() {
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (
        folder.path().join("file.npy"),
        folder.path().join("link.npy"),
    );
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, Permissions::from_mode(0o600)).unwrap();
    symlink(&file, &link).unwrap();
    let layout = Layout::image(1, 1, 1, Scalar::U8);
    Output::new(&link).unwrap().write(&layout, &[9_u8]).unwrap();
    assert!(link.is_symlink());
    assert_eq!(zerun_formats::read(&file).unwrap().bytes(), [9]);
    assert_eq!(
        fs::metadata(&file).unwrap().permissions().mode() & 0o777,
        0o600
    );
}
