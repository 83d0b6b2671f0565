//! Files as other programs save them, broken files, and the files that zerun writes.

mod broken;
mod reading;
mod writing;

use std::path::Path;
use std::process::Command;

/// Runs one of the Python scripts beside this file, or skips the test if there is no Python.
fn python(script: &str, arguments: &[&Path]) -> Option<String> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/files")
        .join(script);
    let mut command = Command::new(zerun_test_support::python()?);
    Some(zerun_test_support::output_of(
        command.arg(script).args(arguments),
    ))
}

/// An NPY file with any header.
fn npy(descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}}}\n");
    let length = (header.len() as u16).to_le_bytes();
    [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), data].concat()
}

fn read_bytes(file: &[u8]) -> Result<zerun_formats::Array, zerun_formats::Error> {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, file).unwrap();
    zerun_formats::read(&path)
}
