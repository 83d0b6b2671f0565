//! The cases of `make_files.py`, and the edge cases that need no other program.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use zerun_formats::{Array, Axis, Error, Number, Role, read_as};

use crate::{npy, python, read_bytes};

fn read(path: &Path, case: &Value) -> Result<Array, Error> {
    let names = case["names"].as_str().map(|names| names.parse().unwrap());
    let read_as = |role| read_as(path, role, names.as_ref());
    match case["role"].as_str() {
        Some("image") => read_as(Role::Image)?.expand_palette(),
        Some("labels") => read_as(Role::Labels),
        Some("volume") => read_as(Role::Volume),
        _ => zerun_formats::read(path),
    }
}

fn difference(folder: &Path, case: &Value, array: &Array) -> Option<String> {
    let layout = array.layout();
    let axes: String = layout.axes().into_iter().map(Axis::letter).collect();
    let found = json!([layout.shape(), layout.sample_type().to_string(), axes]);
    let has_axes = case["axes"].is_string();
    if found
        != json!([
            case["shape"],
            case["dtype"],
            case["axes"].as_str().unwrap_or(&axes)
        ])
    {
        return Some(format!("read as {found}"));
    }
    let spacing: Option<[Option<f32>; 3]> =
        serde_json::from_value(case["spacing"].clone()).unwrap();
    let found = layout.geometry().spacing().map(|size| Some(size? as f32));
    if has_axes && spacing.unwrap_or_default() != found {
        return Some(format!("spacing {found:?}"));
    }
    let expected = fs::read(folder.join(case["raw"].as_str().unwrap())).unwrap();
    if expected == array.bytes() {
        return None;
    }
    let worst = expected
        .iter()
        .zip(array.bytes())
        .map(|(a, &b)| a.abs_diff(b))
        .max()?;
    (u64::from(worst) > case["tolerance"].as_u64().unwrap_or(0)).then(|| format!("off by {worst}"))
}

fn check(folder: &Path, case: &Value) -> Option<String> {
    let path = folder.join(case["file"].as_str().unwrap());
    match (read(&path, case), case["error"].as_str()) {
        (Ok(array), None) => difference(folder, case, &array),
        (Ok(_), Some(_)) => Some("was accepted".into()),
        (Err(error), Some(cause)) if error.problem.to_string().contains(cause) => None,
        (Err(error), _) => Some(error.to_string()),
    }
}

/// A file that is cut off is refused, unless all that it lost came after its samples.
fn check_cut_off(folder: &Path, case: &Value) -> Option<String> {
    let name = case["file"].as_str().unwrap();
    let path = folder.join(name);
    let whole = zerun_formats::read(&path)
        .ok()
        .filter(|_| path.extension().unwrap() != "img")?;
    let (file, cut) = (fs::read(&path).unwrap(), folder.join("cut"));
    // Nothing tells a text's last number from its first digits, or where `byte skip: -1` starts.
    let open_ended = ["ascii", "-1.nrrd", "-3.nrrd"]
        .iter()
        .any(|part| name.contains(part));
    let tail = [1, 5, 30].into_iter().filter(|_| !open_ended);
    let lengths = (1..8).map(|eighths| file.len() * eighths / 8);
    lengths
        .chain(tail.map(|lost| file.len() - lost))
        .find_map(|length| {
            fs::write(&cut, &file[..length]).unwrap();
            let rest = zerun_formats::read(&cut).ok()?;
            let same =
                rest.layout().shape() == whole.layout().shape() && rest.bytes() == whole.bytes();
            (!same).then(|| format!("differs when cut to {length} of {} bytes", file.len()))
        })
}

fn check_all(folder: &Path, least: usize, check: impl Fn(&Path, &Value) -> Option<String>) {
    let cases: Vec<Value> =
        serde_json::from_slice(&fs::read(folder.join("cases.json")).unwrap()).unwrap();
    assert!(cases.len() >= least, "only {} cases", cases.len());
    let failure = |case| check(folder, case).map(|fault| format!("{case}\n    {fault}"));
    let failures: Vec<String> = cases.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn files_of_other_programs_read_rightly_and_never_in_part() {
    let folder = tempfile::tempdir().unwrap();
    if python("make_files.py", &[folder.path()]).is_some() {
        check_all(folder.path(), 200, |folder, case| {
            check(folder, case).or_else(|| check_cut_off(folder, case))
        });
    }
}

#[test]
fn real_files_read_as_in_python() {
    let Some(data) = zerun_test_support::data("") else {
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    if python("make_files.py", &[folder.path(), &data]).is_some() {
        check_all(folder.path(), 1, check);
    }
}

#[test]
fn fortran_order_and_big_endian_give_the_same_array() {
    let fortran = npy("<u2", true, "(2, 3)", &[0, 0, 3, 0, 1, 0, 4, 0, 2, 0, 5, 0]);
    let big = npy(
        ">u2",
        false,
        "(2, 3)",
        &[0, 0, 0, 1, 0, 2, 0, 3, 0, 4, 0, 5],
    );
    for file in [fortran, big] {
        let array = read_bytes(&file).unwrap();
        assert_eq!(array.layout().shape(), [2, 3]);
        assert_eq!(array.samples::<u16>().unwrap(), [0, 1, 2, 3, 4, 5]);
    }
}

#[test]
fn conversion_is_exact_or_names_the_value() {
    let ids: Vec<i64> = (0..600_001).map(|index| index * 7000).collect();
    let file = npy("<i8", false, "(600001,)", bytemuck::cast_slice(&ids));
    let narrow: Vec<u32> = read_bytes(&file).unwrap().into_vec().unwrap();
    assert!(narrow.into_iter().map(i64::from).eq(ids));
    let error = read_bytes(&file).unwrap().into_vec::<i32>().unwrap_err();
    assert!(
        error.to_string().ends_with("000 does not fit int32"),
        "{error}"
    );

    let file = npy("<f8", false, "(2,)", bytemuck::cast_slice(&[3.0, 0.1]));
    assert_eq!(
        read_bytes(&file).unwrap().into_vec::<f32>().unwrap(),
        [3.0, 0.1]
    );
    let error = read_bytes(&file).unwrap().into_vec::<u32>().unwrap_err();
    assert!(
        error.to_string().ends_with("0.1 does not fit uint32"),
        "{error}"
    );
}

#[test]
fn statistics_are_exact_and_leave_out_what_is_not_finite() {
    let file = npy(
        "<u8",
        false,
        "(2,)",
        bytemuck::cast_slice(&[u64::MAX - 1, u64::MAX]),
    );
    let min = read_bytes(&file).unwrap().statistics().min;
    assert_eq!(min, Some(Number::Integer((u64::MAX - 1).into())));

    let values = [f32::NAN, 1.0, f32::INFINITY, -2.0];
    let file = npy("<f4", false, "(4,)", bytemuck::cast_slice(&values));
    let statistics = read_bytes(&file).unwrap().statistics();
    assert_eq!(statistics.max, Some(Number::Real(1.0)));
    assert_eq!((statistics.mean, statistics.not_finite), (Some(-0.5), 2));
}
