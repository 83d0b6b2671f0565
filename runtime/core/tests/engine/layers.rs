//! The engine's modules import one way, in the order that the crate's documentation gives.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

#[test]
fn a_module_imports_only_from_those_below_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let library = fs::read_to_string(root.join("lib.rs")).unwrap();
    let between = |before, after| {
        let lines = library.lines();
        lines.filter_map(move |line| Some(line.strip_prefix(before)?.split_once(after)?.0))
    };
    let layers: Vec<_> = between("//! | `", '`').collect();
    for module in between("mod ", ';').filter(|&module| module != "model_tests") {
        assert!(layers.contains(&module), "`{module}` is in no layer");
    }
    for (index, layer) in layers.iter().enumerate() {
        for file in sources(&root.join(layer)) {
            let text = fs::read_to_string(&file).unwrap();
            for path in text.split("crate::").skip(1) {
                let mut words = path.split(|c: char| !c.is_alphanumeric() && c != '_');
                let module = words.next().unwrap();
                assert!(
                    layers[index..].contains(&module),
                    "{} imports `crate::{module}`",
                    file.display()
                );
            }
        }
    }
}
