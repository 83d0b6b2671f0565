//! Any bytes as a scene file. The volumes that it names are not opened.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, bytes).unwrap();
    if let Ok(scene) = zerun_imaging::Scene::read(&path) {
        _ = (scene.frame(), scene.styles());
    }
});
