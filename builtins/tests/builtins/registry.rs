use std::collections::HashSet;
use std::process::Command;

use zerun_test_support::{output_of, program, root};

#[test]
fn checked_in_spirv_is_fresh() {
    let tools = [
        ("clang-15", "clang-15"),
        ("opt-15", "llvm-15"),
        ("llvm-spirv-15", "llvm-spirv-15"),
        ("spirv-val", "spirv-tools"),
    ];
    let installed = |&(name, package)| program(name, package).is_some();
    if tools.iter().all(installed) {
        output_of(Command::new(root().join("builtins/regenerate")).arg("--check"));
    }
}

#[test]
fn variant_names_are_unique() {
    let mut names = HashSet::new();
    for variant in zerun_builtins::variants() {
        assert!(names.insert(variant.name), "{} twice", variant.name);
    }
}
