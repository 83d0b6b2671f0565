//! Any bytes as an NRRD file, read as a volume and written again.

#![no_main]

use zerun_formats::{Output, read_volume};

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
    let Ok(volume) = read_volume(&path) else {
        return;
    };
    let layout = volume.layout().clone();
    Output::new(&path)
        .unwrap()
        .write(&layout, &volume.into_vec::<f64>().unwrap())
        .ok();
    assert_eq!(read_volume(&path).unwrap().layout().shape(), layout.shape());
});
