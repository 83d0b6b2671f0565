//! `zerun run` and `zerun driver`

use std::fs;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use zerun_test_support::{output_of, program};

use crate::{error_of, json_of, zerun};

/// Prints the number of devices, and the result of one allocation.
const PROGRAM: &str = r#"
#include <level_zero/ze_api.h>
#include <stdio.h>

int main(void) {
    uint32_t drivers = 1, devices = 0;
    ze_driver_handle_t driver;
    ze_context_handle_t context;
    ze_context_desc_t context_desc = {ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_host_mem_alloc_desc_t desc = {ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void* memory;
    if (zeInit(0) || zeDriverGet(&drivers, &driver) || zeDeviceGet(driver, &devices, NULL) ||
        zeContextCreate(driver, &context_desc, &context)) {
        return 1;
    }
    printf("%u %x", devices, zeMemAllocHost(context, &desc, 1, 0, &memory));
}
"#;

fn shell(script: &str) -> Command {
    let mut command = zerun("run");
    command.args(["--", "sh", "-c", script]);
    command
}

fn library_in(cache: &Path) -> String {
    let path = output_of(zerun("driver").arg("path").env("ZERUN_CACHE", cache));
    path.trim_end().to_owned()
}

#[test]
fn streams_status_and_signals_are_the_programs() {
    let mut command = shell("cat; echo warning >&2; exit 7");
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"input").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (&*output.stdout, &*output.stderr),
        (&b"input"[..], &b"warning\n"[..])
    );
    assert_eq!(output.status.code(), Some(7));
    assert_eq!(shell("kill -TERM $$").status().unwrap().signal(), Some(15));
}

#[test]
fn options_after_the_program_are_its_own() {
    let output = output_of(zerun("run").args(["echo", "--device", "x", "--json"]));
    assert_eq!(output, "--device x --json\n");
}

#[test]
fn what_cannot_run_is_named() {
    let message = error_of(zerun("run").args(["--", "./absent"]), 1);
    assert!(message.contains("cannot run ./absent"), "{message}");
    let message = error_of(zerun("run").args(["--device", "cuda:99", "--", "true"]), 1);
    assert!(message.contains("no device `cuda:99`"), "{message}");
    let message = error_of(zerun("run").args(["--device", "ze", "--", "true"]), 2);
    assert!(message.contains("not ze:0"), "{message}");
}

#[test]
fn a_damaged_library_is_unpacked_again() {
    let cache = tempfile::tempdir().unwrap();
    let path = library_in(cache.path());
    assert!(Path::new(&path).starts_with(cache.path()));
    let whole = fs::read(&path).unwrap();
    assert!(whole.starts_with(b"\x7fELF"));
    fs::write(&path, &whole[..1000]).unwrap();
    assert_eq!(library_in(cache.path()), path);
    assert!(fs::read(&path).unwrap() == whole);
}

#[test]
fn an_unusable_cache_is_passed_over() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(Path::new(&library_in(file.path())).is_file());
}

#[test]
fn a_program_built_against_the_installation_runs() {
    let Some((cc, pkg_config)) = program("cc", "gcc").zip(program("pkg-config", "pkgconf")) else {
        return;
    };
    let prefix = tempfile::tempdir().unwrap();
    let files = json_of(zerun("driver").arg("install").arg(prefix.path()));
    let file = |key: &str| files[key].as_str().unwrap();
    let flags =
        output_of(Command::new(pkg_config).args(["--cflags", "--libs", file("pkg_config")]));
    let (source, binary) = (prefix.path().join("main.c"), prefix.path().join("main"));
    fs::write(&source, PROGRAM).unwrap();
    let mut build = Command::new(cc);
    build
        .args(["-include", "zerun.h"])
        .arg(source)
        .arg("-o")
        .arg(&binary);
    output_of(build.args(flags.split_whitespace()));

    let mut directly = Command::new(&binary);
    directly
        .env("ZE_ENABLE_ALT_DRIVERS", file("library"))
        .env("ZERUN_DEVICE", "cpu");
    assert_eq!(output_of(&mut directly), "1 0");
    let run = |options: &[&str]| output_of(zerun("run").args(options).arg("--").arg(&binary));
    assert_eq!(run(&["--device", "cpu"]), "1 0");
    assert_eq!(
        run(&["--device", "cpu", "--fail-allocation", "1"]),
        "1 70000002"
    );
}
