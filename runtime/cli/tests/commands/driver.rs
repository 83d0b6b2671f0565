//! `zerun run` and `zerun driver`

use std::fs;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use serde_json::Value;
use zerun_test_support::intel::Gpu;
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

/// Prints the name of the first device, after a call into zerun's library.
const WHICH_DEVICE: &str = r#"
#include <stdio.h>
#include <zerun.h>

int main(void) {
    uint32_t count = 1;
    ze_driver_handle_t driver;
    ze_device_handle_t device;
    ze_device_properties_t found = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    if (zeInit(0) || zeDriverGet(&count, &driver) || zeDeviceGet(driver, &count, &device) ||
        zeDeviceGetProperties(device, &found)) {
        return 1;
    }
    printf("%s%s", found.name, zerunGetLastError());
}
"#;

const NEVER_FOUND: &str = "zerun: warning: the program never found zerun's devices\n";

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
    assert_eq!(output.stdout, b"input");
    let notes = String::from_utf8(output.stderr).unwrap();
    assert!(
        notes.starts_with(&format!("warning\n{NEVER_FOUND}")),
        "{notes}"
    );
    assert_eq!(output.status.code(), Some(7));
    assert_eq!(shell("kill -TERM $$").status().unwrap().signal(), Some(15));
}

#[test]
fn a_selector_that_hides_the_devices_is_named() {
    let output = shell("true")
        .env("ONEAPI_DEVICE_SELECTOR", "opencl:*")
        .output()
        .unwrap();
    let notes = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.success() && notes.contains("`opencl:*`, and must admit"),
        "{notes}"
    );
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
fn old_drivers_go_but_nothing_else_does() {
    let cache = tempfile::tempdir().unwrap();
    let write = |name: &str, age: u64| {
        let path = cache.path().join("driver").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let then = SystemTime::now() - Duration::from_secs(1000 + age);
        fs::File::create(&path).unwrap().set_modified(then).unwrap();
        fs::File::open(path.parent().unwrap())
            .unwrap()
            .set_modified(then)
            .unwrap();
        path
    };
    let drivers: Vec<_> = (0..10)
        .map(|age| write(&format!("{age:016x}/libze_zerun.so"), age))
        .collect();
    let others = [
        "src/main.c",
        "build/libze_zerun.so",
        "0123456789abcdef/object",
        "0000000000000009/notes.txt",
    ]
    .map(|name| write(name, 99));
    library_in(cache.path());
    assert!(others.iter().all(|path| path.exists()));
    let kept: Vec<_> = drivers.iter().map(|path| path.exists()).collect();
    assert_eq!(kept, [[true; 7].as_slice(), &[false; 3]].concat());
    assert!(!drivers[8].parent().unwrap().exists());
}

#[test]
fn an_interrupted_installation_leaves_no_hidden_file() {
    let prefix = tempfile::tempdir().unwrap();
    let hidden = || {
        let entries = fs::read_dir(prefix.path().join("lib"))
            .into_iter()
            .flatten()
            .flatten();
        entries
            .map(|it| it.file_name())
            .any(|name| name.as_encoded_bytes()[0] == b'.')
    };
    for _ in 0..5 {
        let mut install = zerun("driver");
        install
            .arg("install")
            .arg(prefix.path())
            .stdout(Stdio::null());
        let mut child = install.spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            if hidden() {
                // SAFETY: the child has not been waited for, so the id is its own.
                unsafe { libc::kill(child.id().cast_signed(), libc::SIGTERM) };
                break;
            }
        }
        child.wait().unwrap();
        assert!(!hidden());
    }
}

/// Installs into `prefix`, and builds `source` with the flags of pkg-config.
fn build_against_installation(prefix: &Path, source: &str) -> Option<(PathBuf, Value)> {
    let (cc, pkg_config) = program("cc", "gcc").zip(program("pkg-config", "pkgconf"))?;
    let files = json_of(zerun("driver").arg("install").arg(prefix));
    let package = files["pkg_config"].as_str().unwrap();
    let flags = output_of(Command::new(pkg_config).args(["--cflags", "--libs", package]));
    let (file, binary) = (prefix.join("main.c"), prefix.join("main"));
    fs::write(&file, source).unwrap();
    let mut build = Command::new(cc);
    build.arg(file).arg("-o").arg(&binary);
    output_of(build.args(flags.split_whitespace()));
    Some((binary, files))
}

#[test]
fn a_program_built_against_the_installation_keeps_its_intel_gpu() {
    let prefix = tempfile::tempdir().unwrap();
    let Some((binary, _)) = build_against_installation(prefix.path(), WHICH_DEVICE) else {
        return;
    };
    for gpu in Gpu::system().into_iter().chain(Gpu::current("bmg")) {
        let recent = gpu.clone().with_recent_loader();
        for gpu in recent.into_iter().chain([gpu.with_old_loader()]) {
            let name = output_of(&mut gpu.command(&binary));
            assert!(
                name.starts_with("Intel(R) ") && name.contains("Graphics"),
                "{gpu:?}: {name}"
            );
        }
    }
}

#[test]
fn a_program_built_against_the_installation_runs() {
    let prefix = tempfile::tempdir().unwrap();
    let Some((binary, files)) = build_against_installation(prefix.path(), PROGRAM) else {
        return;
    };
    let file = |key: &str| files[key].as_str().unwrap();
    let mut directly = Command::new(&binary);
    directly
        .env("ZE_ENABLE_ALT_DRIVERS", file("library"))
        .env("ZERUN_DEVICE", "cpu");
    assert_eq!(output_of(&mut directly), "1 0");
    let run = |options: &[&str]| output_of(zerun("run").args(options).arg("--").arg(&binary));
    assert_eq!(run(&["--device", "cpu"]), "1 0");
    assert_eq!(run(&["--cpus", "3"]), "3 0");
    assert_eq!(zerun("run").arg(&binary).output().unwrap().stderr, b"");
    assert_eq!(
        run(&["--device", "cpu", "--fail-allocation", "1"]),
        "1 70000002"
    );
}
