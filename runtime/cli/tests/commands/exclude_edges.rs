//! `zerun exclude-edges`

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use tempfile::tempdir;
use zerun_formats::{Layout, Sample, Scalar};
use zerun_test_support::{data, output_of, python, root};

use crate::{error_of, json_of, save, zerun};

fn exclude(input: &Path, output: &Path) -> Command {
    let mut command = zerun("exclude-edges");
    command.args([input, output]);
    command
}

/// A picture of `width` and `height` that is 0 but for some ids, each given with its y and x.
fn picture<T: Sample>(
    folder: &Path,
    [width, height]: [usize; 2],
    ids: &[(T, usize, usize)],
) -> PathBuf {
    let mut samples = vec![T::zeroed(); width * height];
    for &(id, y, x) in ids {
        samples[y * width + x] = id;
    }
    save(
        folder,
        "in.npy",
        &Layout::image(width, height, 1, T::TYPE),
        &samples,
    )
}

/// The samples of a file that are not background, in order.
fn objects<T: Sample>(path: &Path) -> Vec<T> {
    let array = zerun_formats::read(path).unwrap();
    let samples = array.samples::<T>().expect("the type of the input").iter();
    samples.copied().filter(|&id| id != T::zeroed()).collect()
}

#[test]
fn survivors_are_renumbered_unless_ids_are_kept() {
    let folder = tempdir().unwrap();
    let input = picture::<u16>(folder.path(), [7, 5], &[(3, 0, 0), (9, 2, 2), (500, 2, 4)]);
    let output = folder.path().join("out.PNG");
    assert_eq!(
        output_of(&mut exclude(&input, &output)),
        "kept 2 objects, removed 1\n"
    );
    assert_eq!(objects::<u16>(&output), [1, 2]);

    let report = json_of(exclude(&input, &output).args(["--keep-ids", "--repeat", "3"]));
    assert_eq!(
        [&report["kept"], &report["removed"], &report["repeat"]],
        [2, 1, 3]
    );
    assert_eq!(objects::<u16>(&output), [9, 500]);
}

#[test]
fn axes_choose_the_edges() {
    let folder = tempdir().unwrap();
    let mut ids = [[[0u16; 5]; 5]; 3];
    (ids[0][2][2], ids[1][2][0], ids[1][2][2]) = (1, 2, 3);
    let layout = Layout::image(5, 5, 1, Scalar::U16).stacked(3);
    let input = save(
        folder.path(),
        "in.tif",
        &layout,
        ids.as_flattened().as_flattened(),
    );
    let output = folder.path().join("out.nrrd");
    for (axes, survivors) in [("xyz", &[3][..]), ("X,Y", &[1, 3]), ("none", &[1, 2, 3])] {
        output_of(exclude(&input, &output).args(["--keep-ids", "--axes", axes]));
        assert_eq!(objects::<u16>(&output), survivors);
    }
    let message = error_of(exclude(&input, &output).args(["--axes", "xt"]), 2);
    assert!(
        message.contains("'t' is not one of x, y and z"),
        "{message}"
    );
}

#[test]
fn many_ids_are_saved_whole_or_refused() {
    let folder = tempdir().unwrap();
    let ids: Vec<u32> = (1..=90_000).collect();
    let input = save(
        folder.path(),
        "in.npy",
        &Layout::image(300, 300, 1, Scalar::U32),
        &ids,
    );
    let [wide, narrow] = ["out.tif", "out.png"].map(|name| folder.path().join(name));
    assert_eq!(
        json_of(&mut exclude(&input, &wide)),
        json!({"kept": 88804, "removed": 1196})
    );
    assert_eq!(objects::<u32>(&wide), ids[..88804]);
    assert!(error_of(&mut exclude(&input, &narrow), 1).contains("uint32"));
    assert!(!narrow.exists());
}

#[test]
fn the_pieces_of_a_mask_are_its_objects_and_keep_its_value() {
    let folder = tempdir().unwrap();
    let pieces = [
        (200, 0, 0),
        (200, 1, 1),
        (200, 2, 3),
        (200, 2, 5),
        (-1, 2, 4),
    ];
    let input = picture::<i16>(folder.path(), [7, 5], &pieces);
    let output = folder.path().join("out.npy");
    for (options, counts, values) in [
        (&[][..], [2, 1], &[200, 200][..]),
        (&["--connectivity", "faces"], [3, 1], &[200, 200, 200]),
        (&["--one-object"], [0, 1], &[]),
    ] {
        let report = json_of(exclude(&input, &output).args(options));
        assert_eq!(report, json!({"kept": counts[0], "removed": counts[1]}));
        assert_eq!(objects::<i16>(&output), values);
    }
}

#[test]
fn wide_types_are_taken_while_their_ids_fit() {
    let folder = tempdir().unwrap();
    let output = folder.path().join("out.npy");
    let largest = i64::from(u32::MAX);
    let input = picture(
        folder.path(),
        [5, 3],
        &[(-7, 1, 1), (largest, 1, 2), (5, 1, 4)],
    );
    output_of(exclude(&input, &output).arg("--keep-ids"));
    assert_eq!(objects::<i64>(&output), [largest]);

    let input = picture(folder.path(), [5, 3], &[(largest + 1, 1, 1)]);
    assert!(error_of(&mut exclude(&input, &output), 1).contains("4294967296"));
    let input = picture(folder.path(), [5, 3], &[(0.5f32, 1, 1)]);
    assert!(error_of(&mut exclude(&input, &output), 1).contains("0.5"));
}

#[test]
fn the_indices_of_a_palette_are_the_ids() {
    let Some(python) = python() else { return };
    let folder = tempdir().unwrap();
    let [input, output] = ["in.png", "out.png"].map(|name| folder.path().join(name));
    let draw = "import sys; from PIL import Image
picture = Image.frombytes('P', (3, 3), bytes([2, 0, 0, 0, 1, 0, 0, 0, 0]))
picture.putpalette([0, 0, 0, 255, 0, 0, 255, 0, 0])
picture.save(sys.argv[1])";
    output_of(Command::new(python).args(["-c", draw]).arg(&input));
    assert_eq!(
        json_of(&mut exclude(&input, &output)),
        json!({"kept": 1, "removed": 1})
    );
    let result = zerun_formats::read(&output).unwrap();
    assert_eq!(result.bytes(), [0, 0, 0, 0, 1, 0, 0, 0, 0]);
}

fn scikit_image() -> Option<Command> {
    let mut command = Command::new(python()?);
    command.arg(root().join("tests/oracles/compare_labels.py"));
    command.arg(env!("CARGO_BIN_EXE_zerun"));
    Some(command)
}

#[test]
fn results_equal_those_of_scikit_image() {
    if let Some(mut oracle) = scikit_image() {
        output_of(&mut oracle);
    }
}

#[test]
fn real_segmentations_keep_their_inner_objects() {
    let Some(labels) = data("labels") else { return };
    let folder = tempdir().unwrap();
    for (name, axes, kept) in [
        ("nuclei-2d.tif", "xyz", 112),
        ("maize-cells-2d.tif", "xyz", 425),
        ("nuclei-3d.tif", "xyz", 10),
        ("nuclei-3d.tif", "xy", 11),
    ] {
        let mut command = exclude(&labels.join(name), &folder.path().join("out.npy"));
        assert_eq!(
            json_of(command.args(["--axes", axes]))["kept"],
            kept,
            "{name}"
        );
    }
    if let Some(mut oracle) = scikit_image() {
        output_of(oracle.arg(labels.join("nuclei-2d.tif")));
    }
}
