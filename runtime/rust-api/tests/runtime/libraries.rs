//! Which libraries are opened, with stand-ins for those that this machine lacks.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use zerun_test_support::{output_of, program};

use super::*;

/// A CUDA driver whose `cuInit` returns `code`.
fn build_cuda(compiler: &Path, library: &Path, code: u32) {
    let mut command = Command::new(compiler);
    command
        .args(["-shared", "-fPIC", "-xc", "-", "-o"])
        .arg(library);
    let mut compiling = command.stdin(Stdio::piped()).spawn().unwrap();
    let source = format!(
        "int cuDriverGetVersion(int* version) {{ *version = 99000; return 0; }}
         int cuInit(unsigned flags) {{ return {code}; }}"
    );
    compiling
        .stdin
        .take()
        .unwrap()
        .write_all(source.as_bytes())
        .unwrap();
    assert!(compiling.wait().unwrap().success());
}

#[test]
fn the_cuda_driver_is_opened_beside_a_stub_and_may_return_any_code() {
    if is_child() {
        return assert_refused(Device::open("cuda"), "CUDA error 12345");
    }
    let Some(compiler) = program("cc", "gcc") else {
        return;
    };
    const STUB_LIBRARY: u32 = 34;
    let folder = tempfile::tempdir().unwrap();
    build_cuda(&compiler, &folder.path().join("libcuda.so"), STUB_LIBRARY);
    build_cuda(&compiler, &folder.path().join("libcuda.so.1"), 12345);
    output_of(this_test_again().env("LD_LIBRARY_PATH", folder.path()));
}

/// The library in use stands in for version 23, under that one's name.
#[test]
fn a_systems_llvm_23_is_found() {
    fill_and_check(&cpu(), 1000);
    if is_child() {
        return;
    }
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let mut words = maps.split_whitespace();
    let llvm = words.find(|word| word.contains("/libLLVM")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(llvm, folder.path().join("libLLVM.so.23.1")).unwrap();
    let mut command = this_test_again();
    command
        .env("LD_LIBRARY_PATH", folder.path())
        .env("LD_DEBUG", "libs");
    command
        .env("RUSTUP_HOME", folder.path())
        .env("PATH", "")
        .env_remove("ZERUN_LLVM");
    let output = command.output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    let initialised = format!("calling init: {}/libLLVM.so.23.1", folder.path().display());
    assert!(
        output.status.success() && log.contains(&initialised),
        "{log}"
    );
}
