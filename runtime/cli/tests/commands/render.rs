use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::{TempDir, tempdir};
use zerun_formats::{Layout, Scalar, read};
use zerun_test_support::{data, output_of, python, root};

use crate::{error_of, json_of, save, zerun};

const SIDE: usize = 24;
const BALL: &str = "size = [40, 30]\n[[source]]\nfile = \"ball.npy\"\n";

fn render(input: &Path, output: &Path) -> Command {
    let mut command = zerun("render");
    command.args([input, output]);
    command
}

fn pixels_of(input: &Path, folder: &TempDir) -> Vec<[u8; 4]> {
    let output = folder.path().join("out.png");
    output_of(&mut render(input, &output));
    let picture = read(&output).unwrap();
    picture.bytes().as_chunks().0.to_vec()
}

/// A volume whose values depend on the distance from its centre, which is 1 at its faces.
fn radial(folder: &TempDir, name: &str, value: impl Fn(usize, f32) -> f32) -> PathBuf {
    let voxel = |index: usize| {
        let at = [index % SIDE, index / SIDE % SIDE, index / SIDE / SIDE];
        let centred = at.map(|at| (2 * at + 1) as f32 / SIDE as f32 - 1.0);
        value(index, centred.into_iter().fold(0.0, f32::hypot))
    };
    let values: Vec<f32> = (0..SIDE.pow(3)).map(voxel).collect();
    let layout = Layout::image(SIDE, SIDE, 1, Scalar::F32).stacked(SIDE);
    save(folder.path(), name, &layout, &values)
}

fn folder_with_ball() -> TempDir {
    let folder = tempdir().unwrap();
    radial(&folder, "ball.npy", |_, radius| (1.0 - radius).max(0.0));
    folder
}

fn scene(folder: &TempDir, text: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.path().join("scene.toml");
    fs::write(&path, text).unwrap();
    path
}

#[test]
fn scenes_pass_the_check_of_the_reference_renderer() {
    let Some(python) = python() else { return };
    let oracle = |name: &str| {
        let mut command = Command::new(&python);
        command.arg(root().join("tests/oracles").join(name));
        command
    };
    let folder = tempdir().unwrap();
    output_of(oracle("raycast_scenes.py").arg(folder.path()));
    let names = [
        "blobs",
        "rings",
        "swirl",
        "blocks",
        "defaults",
        "slice",
        "telescope",
    ];
    for name in names {
        let scene = folder.path().join(name).with_extension("toml");
        let picture = scene.with_extension("png");
        output_of(&mut render(&scene, &picture));
        output_of(oracle("raycast.py").args([scene, picture]).arg("--check"));
    }
}

#[test]
fn a_scene_reads_the_same_however_it_was_saved() {
    let folder = folder_with_ball();
    let clean = pixels_of(&scene(&folder, BALL), &folder);
    assert!(clean.iter().any(|pixel| pixel[0] > 100));
    let windows = format!("\u{feff}{}", BALL.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [b"# 1 \xb5m\n", BALL.as_bytes()].concat();
    let typed = "step=5e-1\nsize = [ 40,\n30, ]\t\nsource=[{ file = './ball.npy', weight = 2 }]";
    for bytes in [windows.into_bytes(), utf16, latin1, typed.into()] {
        assert_eq!(pixels_of(&scene(&folder, bytes), &folder), clean);
    }
}

#[test]
fn a_mistake_in_a_scene_names_its_key() {
    let folder = folder_with_ball();
    let flat = Layout::image(2, 2, 1, Scalar::U8);
    save(folder.path(), "flat.npy", &flat, &[0_u8; 4]);
    let source = "[[source]]\nfile = \"ball.npy\"";
    let before = |lines: &str| format!("{lines}\n{source}");
    let after = |lines: &str| format!("{source}\n{lines}");
    let cases = [
        (before("sise = 1"), "line 1: sise: unknown key"),
        (
            before("size = [1, 2, 3]"),
            "size: expected 2 numbers, found 3",
        ),
        (
            before("size = [8.5, 8]"),
            "size: invalid type: floating point `8.5`",
        ),
        (before("size = [0, 8]"), "size is [0, 8]"),
        (
            before("size = [100000, 100000]"),
            "exceeds the limit of 268435456 pixels",
        ),
        (
            before("size = [16000, 16000]\nstep = 0.01"),
            "exceeds the limit of 1e12",
        ),
        (
            before("viewport = [500, 0, 20, 20]"),
            "viewport is [500, 0, 20, 20]",
        ),
        (
            before("mode = \"surface\""),
            "mode: unknown value `surface`",
        ),
        (before("mode = iso"), "line 1, `mode = iso`"),
        (before("step = nan"), "step is NaN"),
        (before("background = [255, 0, 0]"), "background is [255.0"),
        (before("spacing = [1, -1, 1]"), "spacing is"),
        (before("bricks = [25, 1, 1]"), "bricks is [25, 1, 1]"),
        (before("[camera]\nup = [0, 0, 1]"), "up is"),
        (before("[camera]\nfov = inf"), "fov is inf"),
        (before("[[clip]]"), "clip: missing key `normal`"),
        (
            before(&"[[clip]]\nnormal = [1, 0, 0]\n".repeat(17)),
            "clip planes is 17",
        ),
        (after("step = 1"), "line 3: source.step: unknown key"),
        (after("weight = -1"), "source 1: weight is -1"),
        (after("range = [1, 1]"), "source 1: range is"),
        (
            after("chain = \"sum | mul\""),
            "source 1: stage 2 of the chain is \"mul\"",
        ),
        (
            after("transfer = [[1, 0, 0, 0, 0], [0, 1, 1, 1, 1]]"),
            "row 2 of transfer",
        ),
        (after("[[source]]"), "source 2: file is missing"),
        (after("[[source]]\nfile = \"absent.npy\""), "absent.npy"),
        (
            after("[[source]]\nfile = \"flat.npy\""),
            "has [2, 2, 1] voxels",
        ),
        (
            "[source]\nfile = \"ball.npy\"".into(),
            "written as [[source]]",
        ),
        (String::new(), "there are 0 [[source]] tables"),
    ];
    let output = folder.path().join("out.png");
    for (text, words) in cases {
        let message = error_of(&mut render(&scene(&folder, text), &output), 1);
        assert!(
            message.contains("scene.toml: ") && message.contains(words),
            "{message}"
        );
        assert!(!output.exists());
    }
}

#[test]
fn a_scene_may_give_another_spacing_than_its_file() {
    let folder = tempdir().unwrap();
    let header = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nspacings: 1 3 2\n";
    let nrrd = format!("{header}encoding: ascii\n\n0 1 2 3 4 5 6 7\n");
    fs::write(folder.path().join("cube.nrrd"), nrrd).unwrap();
    let with = |spacing: &str| {
        let text = format!("size = [40, 30]\n{spacing}\n[[source]]\nfile = \"cube.nrrd\"");
        pixels_of(&scene(&folder, text), &folder)
    };
    let from_the_file = with("");
    assert_eq!(from_the_file, with("spacing = [1, 3, 2]"));
    assert_ne!(from_the_file, with("spacing = [1, 1, 1]"));
}

#[test]
fn repeating_reports_a_median_and_draws_the_same() {
    let folder = folder_with_ball();
    let (scene, output) = (scene(&folder, BALL), folder.path().join("repeated.png"));
    let report = json_of(render(&scene, &output).args(["--repeat", "3"]));
    assert_eq!(
        [&report["width"], &report["height"], &report["repeat"]],
        [40, 30, 3]
    );
    assert!(report["median_ms"].is_f64());
    let once = pixels_of(&scene, &folder);
    assert_eq!(read(&output).unwrap().bytes(), once.as_flattened());
}

/// The share of a default picture that is clearly brighter than its corner, which must be dark.
fn lit_share(pixels: &[[u8; 4]]) -> f64 {
    let is_lit = |pixel: &&[u8; 4]| pixel[..3].iter().any(|&level| level > 60);
    assert!(!is_lit(&&pixels[0]), "the corner is {:?}", pixels[0]);
    pixels.iter().filter(is_lit).count() as f64 / pixels.len() as f64
}

/// The scene that is chosen for `volume`, and a small picture of it.
fn overview_of(volume: &Path, folder: &TempDir) -> (String, Vec<[u8; 4]>) {
    let (saved, output) = (
        folder.path().join("saved.toml"),
        folder.path().join("first.png"),
    );
    output_of(
        render(volume, &output)
            .args(["--size", "48x48", "--save-scene"])
            .arg(&saved),
    );
    let again = pixels_of(&saved, folder);
    assert_eq!(read(&output).unwrap().bytes(), again.as_flattened());
    (fs::read_to_string(saved).unwrap(), again)
}

#[test]
fn a_ball_fills_its_default_picture_whatever_surrounds_it() {
    fn noisy(index: usize, radius: f32) -> f32 {
        (index * index % 61) as f32 + if radius < 0.6 { 1000.0 } else { 0.0 }
    }
    let volumes: [fn(usize, f32) -> f32; 5] = [
        noisy,
        |index, radius| -noisy(index, radius),
        |index, radius| {
            if radius > 1.0 {
                -3024.0
            } else {
                noisy(index, radius)
            }
        },
        |index, radius| {
            if radius > 1.0 {
                f32::NAN
            } else {
                1e-20 * noisy(index, radius)
            }
        },
        |index, radius| {
            if index % 5000 == 7 {
                1e9
            } else {
                noisy(index, radius)
            }
        },
    ];
    let folder = tempdir().unwrap();
    for (index, value) in volumes.into_iter().enumerate() {
        let (_, pixels) = overview_of(&radial(&folder, "in.npy", value), &folder);
        let share = lit_share(&pixels);
        assert!(
            (0.35..0.7).contains(&share),
            "volume {index} lights {share}"
        );
    }
}

#[test]
fn labels_become_surfaces_of_different_colours() {
    let folder = tempdir().unwrap();
    let halves = |index, radius| match (radius < 0.7, index % SIDE < SIDE / 2) {
        (false, _) => 0.0,
        (true, true) => 1.0,
        (true, false) => 70000.0,
    };
    let (scene, pixels) = overview_of(&radial(&folder, "in.npy", halves), &folder);
    assert!(scene.contains("mode = \"iso\""), "{scene}");
    let strongest = |pixel: [u8; 4]| (0..3).max_by_key(|&channel| pixel[channel]);
    assert_ne!(
        strongest(pixels[24 * 48 + 12]),
        strongest(pixels[24 * 48 + 32])
    );
    assert!(lit_share(&pixels) > 0.3);
}

#[test]
fn a_volume_with_nothing_in_it_still_has_a_picture() {
    let folder = tempdir().unwrap();
    for (value, shows) in [(7.5, true), (0.0, false), (f32::NAN, false)] {
        let (_, pixels) = overview_of(&radial(&folder, "in.npy", |_, _| value), &folder);
        assert_eq!(lit_share(&pixels) > 0.0, shows, "{value}");
    }
}

#[test]
fn real_scans_fill_their_default_pictures() {
    let folder = tempdir().unwrap();
    for name in [
        "volumes/tooth.nhdr",
        "volumes/breast-mri.nrrd",
        "volumes/chest-ct.nrrd",
    ] {
        let Some(volume) = data(name) else { return };
        let share = lit_share(&overview_of(&volume, &folder).1);
        assert!((0.08..0.7).contains(&share), "{name} lights {share}");
    }
}
