//! `zerun.h`: the cases of `tests/c/builtins`, and the example.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use zerun_test_support::{c, output_of, program, root};

use crate::{checked, library, passes, prints, under_recent_loader, with, with_two_drivers};

fn on_our_driver(built: &Path) -> Command {
    let mut command = Command::new("timeout");
    command.arg("120").arg(built).env_remove("LD_LIBRARY_PATH");
    command.env("ZE_ENABLE_ALT_DRIVERS", library());
    command
}

fn cases() -> Option<Command> {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    let compiler = c::compiler()?;
    Some(on_our_driver(
        BUILT.get_or_init(|| c::build_cases(&compiler, "builtins")),
    ))
}

fn validated(client: Option<Command>) -> Option<Command> {
    let client = with("ZE_ENABLE_VALIDATION_LAYER", "1", client);
    with("ZE_ENABLE_PARAMETER_VALIDATION", "1", client)
}

/// The loader finds a driver's tables by name, so one `ze*` name would replace the caller's driver.
#[test]
fn the_library_exports_what_the_header_declares_and_has_no_compiler() {
    let Some(nm) = program("nm", "binutils") else {
        return;
    };
    let symbols = |options: &[&str]| {
        output_of(
            Command::new(&nm)
                .args(["--just-symbols", "--defined-only"])
                .args(options)
                .arg(c::builtins_library()),
        )
    };
    let header = std::fs::read_to_string(root().join("runtime/c-api/include/zerun.h")).unwrap();
    let words = header.split_inclusive(|it: char| !it.is_alphanumeric());
    let functions = words.filter_map(|word| word.strip_suffix('('));
    let mut declared: Vec<_> = functions.filter(|it| it.starts_with("zerun")).collect();
    declared.sort_unstable();
    let exported = symbols(&["--dynamic"]);
    let mut exported: Vec<_> = exported.lines().collect();
    exported.sort_unstable();
    assert_eq!(exported, declared);
    let all = symbols(&[]);
    assert!(all.contains("zerun_builtins"));
    assert!(!all.contains("zerun_spirv") && !all.contains("zerun_core"));
}

#[test]
fn cases_pass_with_the_loaders_validation() {
    passes(validated(cases()));
    passes(validated(under_recent_loader(cases())));
}

/// That holds the library to the barriers and the residency that an Intel GPU needs.
#[test]
fn cases_pass_under_checking() {
    passes(checked(under_recent_loader(cases())));
}

/// The case makes the library pass on a bad descriptor. Only the driver logs its refusal.
#[test]
fn the_validation_layer_sees_the_librarys_own_calls() {
    let reaches_the_driver = |client: Option<Command>| {
        let mut client = with("ZERUN_LOG", "warn", client)?;
        let output = client
            .arg("the_drivers_code_reaches_the_caller")
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        Some(String::from_utf8_lossy(&output.stderr).contains("zeImageViewCreate"))
    };
    for loader in [|client| client, under_recent_loader] {
        assert_ne!(reaches_the_driver(loader(cases())), Some(false));
        assert_ne!(reaches_the_driver(validated(loader(cases()))), Some(true));
    }
}

/// The loader then wraps every handle, so only a client of the loader can use them.
#[test]
fn cases_pass_on_handles_that_are_not_the_drivers_own() {
    let describe = cases().map(|mut client| {
        client.arg("--describe");
        client
    });
    prints(with_two_drivers(describe), "drivers=2 ");
    passes(with_two_drivers(cases()));
}

#[test]
fn the_example_mirrors_its_picture() {
    let source = root().join("runtime/c-api/examples/mirror.c");
    let example = c::compiler().map(|it| on_our_driver(&c::build(&it, "mirror", [source])));
    prints(example, "desserts reviled\n");
}
