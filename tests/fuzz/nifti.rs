//! Any bytes as a NIfTI file.

#![no_main]

mod round_trip;

libfuzzer_sys::fuzz_target!(|rest: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("volume.nii");
    std::fs::write(&path, [&348_i32.to_le_bytes(), rest].concat()).unwrap();
    round_trip::round_trip(&path);
});
