//! Lists the device library's modules, and fingerprints the compiler for the code cache.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        found.extend(if path.is_dir() {
            files(&path)?
        } else {
            vec![path]
        });
    }
    found.sort();
    Ok(found)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=library");
    let mut library = files(Path::new("library"))?;
    library.retain(|path| path.extension().is_some_and(|extension| extension == "spv"));

    let mut hasher = DefaultHasher::new();
    for path in files(Path::new("src"))?.iter().chain(&library) {
        fs::read(path)?.hash(&mut hasher);
    }
    println!(
        "cargo::rustc-env=COMPILER_FINGERPRINT={:x}",
        hasher.finish()
    );

    let root = "env!(\"CARGO_MANIFEST_DIR\")";
    let include = |path| format!("include_bytes!(concat!({root}, \"/\", {path:?})),");
    let list: String = library.iter().map(include).collect();
    let out = PathBuf::from(env::var("OUT_DIR")?);
    Ok(fs::write(out.join("library.rs"), format!("&[{list}]"))?)
}
