//! Any bytes as an NRRD file.

#![no_main]

mod round_trip;

/// Detached data must stay within the scratch folder.
fn names_another_folder(file: &[u8]) -> bool {
    file.contains(&b'/')
}

libfuzzer_sys::fuzz_target!(|rest: &[u8]| {
    if names_another_folder(rest) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("volume.nrrd");
    std::fs::write(&path, [b"NRRD0005\n", rest].concat()).unwrap();
    round_trip::round_trip(&path);
});
