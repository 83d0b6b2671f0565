//! Any bytes as a camera file, and as the only array of an NPZ.

#![no_main]

use std::io::Write;

#[path = "../../runtime/cli/src/commands/remap/camera/mod.rs"]
mod camera;

mod terminal {
    pub fn note(_: impl std::fmt::Display) {}
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let is_array = bytes.starts_with(b"\x93NUMPY");
    let suffix = if is_array { ".npz" } else { ".txt" };
    let mut file = tempfile::NamedTempFile::with_suffix(suffix).unwrap();
    if is_array {
        let mut archive = zip::ZipWriter::new(&mut file);
        archive
            .start_file("K.npy", zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(bytes).unwrap();
        archive.finish().unwrap();
    } else {
        file.write_all(bytes).unwrap();
    }
    if let Ok(camera) = camera::CameraArguments::default().read(file.path(), [4, 3]) {
        camera.fill_map(&mut [[0.0; 2]; 12], 4);
    }
});
