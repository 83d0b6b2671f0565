//! `zerun remap`

use std::fs;
use std::process::Command;

use serde_json::json;
use tempfile::{TempDir, tempdir};
use zerun_formats::{Layout, Sample};
use zerun_test_support::{data, full, output_of, python, root};

use crate::{error_of, json_of, save, zerun};

/// A folder that commands run in.
struct Folder(TempDir);

impl Folder {
    /// It starts with `grey.png`, 2 x 2 pixels of 100, and `row.npy`, a map across its top row.
    fn new() -> Self {
        let folder = Self(tempdir().unwrap());
        folder.save("grey.png", [2, 2, 1], &[100u8; 4]);
        let row = [-1.0, -0.5, 0.0, 1.0, 1.5, 2.0].map(|x| [x, 0f32]);
        folder.save("row.npy", [6, 1, 2], row.as_flattened());
        folder
    }

    fn save<T: Sample>(&self, name: &str, [width, height, channels]: [usize; 3], samples: &[T]) {
        save(
            self.0.path(),
            name,
            &Layout::image(width, height, channels, T::TYPE),
            samples,
        );
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    /// Remaps `input` to `out.npy`.
    fn command(&self, input: &str, options: &str) -> Command {
        let mut command = zerun("remap");
        command
            .current_dir(&self.0)
            .args([input, "out.npy"])
            .args(options.split_whitespace());
        command
    }

    #[track_caller]
    fn result<T: Sample>(&self, input: &str, options: &str) -> Vec<T> {
        output_of(&mut self.command(input, options));
        let array = zerun_formats::read(&self.0.path().join("out.npy")).unwrap();
        array.samples().expect("the type of the input").to_vec()
    }

    #[track_caller]
    fn refuses(&self, input: &str, options: &str, status: i32, cause: &str) {
        let message = error_of(&mut self.command(input, options), status);
        assert!(message.contains(cause), "{message}");
        assert!(!self.0.path().join("out.npy").exists());
    }
}

#[test]
fn the_default_is_linear_with_a_black_border() {
    let folder = Folder::new();
    assert_eq!(
        folder.result::<u8>("grey.png", "--map row.npy"),
        [0, 50, 100, 100, 50, 0]
    );
    let report = json_of(&mut folder.command("grey.png", "--map row.npy"));
    assert_eq!(report, json!({"shape": [1, 6], "dtype": "uint8"}));
}

#[test]
fn maps_of_doubles_and_of_wide_integers_are_converted() {
    let folder = Folder::new();
    folder.save("ramp.tif", [2, 1, 1], &[0f32, 1.0]);
    folder.save("x.npy", [3, 1, 1], &[0.01f64, 0.3, 0.99]);
    folder.save("y.npy", [3, 1, 1], &[0i64; 3]);
    let planes = "--map-x x.npy --map-y y.npy";
    assert_eq!(folder.result::<f32>("ramp.tif", planes), [0.01, 0.3, 0.99]);
    let snapped = folder.result::<f32>("ramp.tif", &format!("{planes} --precision grid32"));
    assert_eq!(snapped, [0.0, 10.0 / 32.0, 1.0]);
}

#[test]
fn one_border_value_serves_every_channel() {
    let folder = Folder::new();
    folder.save("pair.npy", [1, 1, 2], &[1f32, 2.0]);
    folder.save("far.npy", [1, 1, 2], &[9i16, 9]);
    let border =
        |value| folder.result::<f32>("pair.npy", &format!("--map far.npy --border-value {value}"));
    assert_eq!(border("-7"), [-7.0, -7.0]);
    assert_eq!(border("-1.5,2e3"), [-1.5, 2000.0]);
    assert!(border("nan").iter().all(|value| value.is_nan()));
}

#[test]
fn every_repeat_starts_from_the_backdrop() {
    let folder = Folder::new();
    folder.save("back.png", [6, 1, 1], &[200u8; 6]);
    let onto = folder.result::<u8>("grey.png", "--map row.npy --onto back.png --repeat 3");
    assert_eq!(onto, [200, 150, 100, 100, 150, 200]);
    let bare = folder.result::<u8>("grey.png", "--map row.npy --border transparent --repeat 3");
    assert_eq!(bare, [0, 50, 100, 100, 50, 0]);
}

#[test]
fn a_palette_stays_only_while_pixels_are_copied_into_a_png() {
    let Some(python) = python() else { return };
    let folder = Folder::new();
    let draw = "from PIL import Image
picture = Image.frombytes('P', (2, 1), bytes([1, 2]))
picture.putpalette([0, 0, 0, 200, 0, 0, 0, 0, 100])
picture.save('mask.png')";
    output_of(
        Command::new(python)
            .args(["-c", draw])
            .current_dir(&folder.0),
    );
    folder.save("middle.npy", [1, 1, 2], &[0.75f32, 0.0]);
    assert_eq!(
        folder.result::<u8>("mask.png", "--map middle.npy"),
        [50, 0, 75]
    );

    let call = "mask.png out.png --map middle.npy --interpolation nearest";
    output_of(zerun("remap").args(call.split(' ')).current_dir(&folder.0));
    let copied = zerun_formats::read(&folder.0.path().join("out.png")).unwrap();
    assert!(copied.layout().has_palette() && copied.bytes() == [2]);
}

#[test]
fn wrong_calls_are_refused() {
    let folder = Folder::new();
    for (options, cause) in [
        ("", "--map"),
        ("--map-x row.npy", "--map-y"),
        ("--map row.npy --map-y row.npy", "--map-y"),
        ("--map row.npy --undistort c.json", "--undistort"),
        ("--undistort c.json --relative", "--relative"),
        ("--map row.npy --interpolation area", "lanczos4"),
        ("--map row.npy --border-value black", "black"),
        ("--map row.npy --border-value 1,2", "2 numbers"),
        (
            "--map row.npy --border wrap --onto grey.png",
            "--border transparent",
        ),
    ] {
        folder.refuses("grey.png", options, 2, cause);
    }
}

#[test]
fn unsuitable_files_are_named() {
    let folder = Folder::new();
    folder.save("line.npy", [3, 1, 1], &[0f64; 3]);
    for (options, cause) in [
        ("--map line.npy", "line.npy: its shape is [1, 3], but"),
        (
            "--map-x line.npy --map-y grey.png",
            "grey.png: it is 2 x 2 pixels, but line.npy is 3 x 1",
        ),
        (
            "--map row.npy --map-fraction line.npy",
            "row.npy: it holds float32, but",
        ),
        (
            "--map row.npy --onto grey.png",
            "grey.png: it is 2 x 2 pixels of 1 x uint8, but",
        ),
        (
            "--map row.npy --border-value nan",
            "the border value is NaN",
        ),
    ] {
        folder.refuses("grey.png", options, 1, cause);
    }
    folder.refuses(
        "line.npy",
        "--map row.npy",
        1,
        "line.npy: it holds float64, but",
    );
}

const CAMERA: &str = r#"{"width": 64, "height": 48, "fx": 50, "fy": 52.5, "cx": 30, "cy": 25,
"k1": -0.3, "k2": 0.1, "p1": 0.01, "p2": -2e-2, "k3": 0.02, "k4": 0.05, "k5": 0.01, "k6": 0.02}"#;

fn folder_with_photo() -> Folder {
    let folder = Folder::new();
    let pixels: Vec<u8> = (0..64 * 48 * 3u32).map(|at| (at * at / 7) as u8).collect();
    folder.save("photo.png", [64, 48, 3], &pixels);
    folder
}

fn opencv(task: &str) -> Option<Command> {
    let mut command = Command::new(python()?);
    command.arg(root().join("tests/oracles/compare_remap.py"));
    command.args([env!("CARGO_BIN_EXE_zerun"), task]);
    Some(command)
}

#[test]
fn a_seeded_sweep_agrees_with_opencv() {
    if let Some(mut oracle) = opencv("sweep") {
        output_of(oracle.arg(if full() { "480" } else { "24" }));
    }
}

#[test]
fn undistortion_agrees_with_opencv() {
    let Some(mut oracle) = opencv("undistort") else {
        return;
    };
    let folder = folder_with_photo();
    folder.write("camera.json", CAMERA);
    output_of(
        oracle
            .current_dir(&folder.0)
            .args(["photo.png", "camera.json"]),
    );
}

#[test]
fn a_real_photo_is_undistorted_as_by_opencv() {
    if let Some((photos, mut oracle)) = data("photos").zip(opencv("undistort")) {
        output_of(
            oracle
                .current_dir(photos)
                .args(["dashcam-chessboard.jpg", "dashcam.json"]),
        );
    }
}
