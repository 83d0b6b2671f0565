//! The C client of `tests/c`, run on the driver through real loaders.

mod builtins;
mod process;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use zerun_test_support::{oneapi, output_of, program, root};

/// The library, which cargo builds beside this test.
fn library() -> PathBuf {
    std::env::current_exe()
        .unwrap()
        .with_file_name("libze_zerun.so")
}

fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

fn build_client(compiler: &Path) -> PathBuf {
    let (folder, client) = (root().join("tests/c"), scratch("c-client"));
    let files = fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    output_of(
        Command::new(compiler)
            .current_dir(&folder)
            .args(["-Wall", "-Werror", "-pthread", "-o"])
            .arg(&client)
            .args(files.filter(|path| path.extension().is_some_and(|extension| extension == "c")))
            .args(["-lze_loader", "-lm"]),
    );
    client
}

/// The client under the system's loader, with our driver alone and a minute to finish.
fn client(arguments: &[&str]) -> Option<Command> {
    static CLIENT: OnceLock<PathBuf> = OnceLock::new();
    let compiler = program("cc", "gcc and libze-dev")?;
    let mut command = Command::new("timeout");
    command
        .arg("60")
        .arg(CLIENT.get_or_init(|| build_client(&compiler)))
        .args(arguments);
    command
        .env("ZE_ENABLE_ALT_DRIVERS", library())
        .env_remove("LD_LIBRARY_PATH");
    Some(command)
}

fn under_recent_loader(client: Option<Command>) -> Option<Command> {
    let mut client = client?;
    client.env("LD_LIBRARY_PATH", oneapi()?.join("lib"));
    Some(client)
}

/// To the loader, a copy of the library is another driver. The client uses the last.
fn with_two_drivers(client: Option<Command>) -> Option<Command> {
    static DRIVERS: OnceLock<String> = OnceLock::new();
    let drivers = DRIVERS.get_or_init(|| {
        let other = scratch("libze_other.so");
        fs::copy(library(), &other).unwrap();
        format!("{},{}", other.display(), library().display())
    });
    let mut client = client?;
    client.env("ZE_ENABLE_ALT_DRIVERS", drivers);
    Some(client)
}

fn with(name: &str, value: &str, client: Option<Command>) -> Option<Command> {
    let mut client = client?;
    client.env(name, value);
    Some(client)
}

fn checked(client: Option<Command>) -> Option<Command> {
    with("ZERUN_CHECK", "1", with("ZERUN_DEVICE", "cpu", client))
}

#[track_caller]
fn prints(client: Option<Command>, expected: &str) {
    if let Some(mut client) = client {
        let output = output_of(&mut client);
        assert!(output.contains(expected), "{output}");
    }
}

#[track_caller]
fn passes(client: Option<Command>) {
    prints(client, " cases passed");
}

#[test]
fn cases_pass_under_the_systems_loader() {
    passes(client(&[]));
}

#[test]
fn cases_pass_under_a_recent_loader() {
    passes(under_recent_loader(client(&[])));
}

#[test]
fn cases_pass_beside_another_driver() {
    prints(with_two_drivers(client(&["--describe"])), "drivers=2 ");
    passes(with_two_drivers(client(&[])));
}

#[test]
fn cases_pass_beside_another_driver_under_a_recent_loader() {
    let client = |arguments| under_recent_loader(with_two_drivers(client(arguments)));
    prints(client(&["--describe"]), "loader=recent drivers=2 ");
    passes(client(&[]));
    passes(with("ZE_ENABLE_LOADER_DDI_PATH", "0", client(&[])));
}

#[test]
fn large_cases_pass() {
    passes(client(&["large"]));
}

#[test]
fn a_program_may_end_in_any_state() {
    let scenarios = [
        ("--exit-with-work-in-flight", 100),
        ("--destroy-in-exit-handler", 100),
        ("--exit-with-work-that-cannot-start", 4),
    ];
    for (scenario, runs) in scenarios {
        for run in 0..runs {
            let plain = client(&[scenario]);
            let client = if run % 2 == 0 {
                plain
            } else {
                under_recent_loader(plain)
            };
            prints(client, "");
        }
    }
}

#[test]
fn processes_share_memory_and_events() {
    let client = || client(&["--share-memory-and-events"]);
    prints(client(), "");
    prints(checked(under_recent_loader(client())), "");
}

#[test]
fn cpu_devices_are_peers() {
    let client = || with("ZERUN_CPUS", "2", client(&["--use-two-devices"]));
    prints(client(), "written by a peer");
    prints(checked(client()), "written by a peer");
}

#[test]
fn reading_a_little_past_an_allocation_faults_only_under_checking() {
    let client = || client(&["--read-past-allocations"]);
    prints(client(), "no fault");
    if let Some(mut client) = checked(client()) {
        assert!(!client.output().unwrap().status.success());
    }
}

#[test]
fn a_missing_barrier_and_an_undeclared_pointer_are_found() {
    for (scenario, expected) in [
        ("--list-without-barrier", "a copy has a race with a fill"),
        ("--list-with-barrier", ""),
        (
            "--stored-pointer-is-undeclared",
            "without indirect access or residency",
        ),
        ("--stored-pointer-is-declared", ""),
        ("--stored-pointer-is-resident", ""),
    ] {
        let Some(mut client) = checked(client(&[scenario])) else {
            return;
        };
        let output = client.output().unwrap();
        let (report, is_right) = (String::from_utf8_lossy(&output.stderr), expected.is_empty());
        assert!(
            report.contains(expected)
                && report.is_empty() == is_right
                && output.status.success() == is_right,
            "{scenario}: {report}"
        );
    }
}

#[test]
fn virtual_memory_works_under_checking() {
    passes(checked(client(&["physical_memory"])));
}

#[test]
fn features_can_be_hidden() {
    let without = |features| with("ZERUN_WITHOUT", features, client(&["--describe"]));
    prints(without(""), "fp64=1 images=1");
    prints(without("fp64"), "fp64=0 images=1");
    prints(without("images, fp64"), "fp64=0 images=0");
    let log = with("ZERUN_WITHOUT", "images", client(&["--build-log"]));
    prints(log, "70000004 the module needs the capability ImageBasic");
}

#[test]
fn a_bad_setting_is_named() {
    let Some(mut client) = with("ZERUN_WITHOUT", "doubles", client(&["--describe"])) else {
        return;
    };
    let output = client.output().unwrap();
    assert!(!output.status.success());
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("ZERUN_WITHOUT=doubles"), "{message}");
}

#[test]
fn the_nth_allocation_fails() {
    let client = client(&["--three-allocations"]);
    prints(
        with("ZERUN_FAIL_ALLOCATION", "2", client),
        "0\n70000003\n0\n",
    );
}

#[test]
fn the_device_is_lost_from_the_nth_submission_on() {
    let lost = "70000001 70000001 70000001\n";
    let client = with("ZERUN_LOSE_DEVICE", "2", client(&["--three-submissions"]));
    prints(client, &format!("0 0 0\n{lost}{lost}"));
}

#[test]
fn the_log_names_each_call() {
    let Some(mut client) = with("ZERUN_LOG", "debug", client(&["--describe"])) else {
        return;
    };
    let log = String::from_utf8(client.output().unwrap().stderr).unwrap();
    assert!(log.contains("zeDeviceGetImageProperties"), "{log}");
}
