//! `zerun compile`

use std::process::Command;

use zerun_test_support::{output_of, root};

use crate::{error_of, json_of, zerun};

fn compile(module: &str, arguments: &[&str]) -> Command {
    let mut command = zerun("compile");
    command
        .arg(root().join("builtins/kernels").join(module))
        .args(arguments);
    command
}

#[test]
fn emits_each_form_of_code() {
    for (emit, sign) in [
        ("ir", "\ndefine "),
        ("optimised-ir", "target triple"),
        ("asm", "\tret"),
        ("ptx", ".entry"),
    ] {
        let code = output_of(&mut compile(
            "copy.spv",
            &["--kernel", "copy_bytes", "--emit", emit],
        ));
        assert!(
            code.contains(" kernel \"copy_bytes\": ") && code.contains(sign),
            "{code}"
        );
    }
}

#[test]
fn tells_of_gathers() {
    let kernels = json_of(&mut compile("remap.spv", &["--lanes", "8"]));
    assert_eq!(kernels[0]["sub_group_size"], 8);
    assert!(
        kernels[0]["remarks"].to_string().contains("gather"),
        "{kernels}"
    );
}

#[test]
fn constants_change_the_code() {
    let code = |constant| {
        output_of(&mut compile(
            "remap.spv",
            &["--emit", "ir", "--constant", constant],
        ))
    };
    assert_ne!(code("0=0"), code("0=1"));
}

#[test]
fn mistakes_are_named() {
    let message = error_of(&mut compile("copy.spv", &["--kernel", "paste"]), 1);
    assert!(
        message.contains("\"paste\"") && message.contains("copy_bytes"),
        "{message}"
    );
    assert!(error_of(&mut compile("copy.cl", &[]), 1).contains("copy.cl: malformed SPIR-V"));
    assert!(error_of(&mut compile("remap.spv", &["--constant", "999=1"]), 2).contains("999=1"));
    assert!(error_of(&mut compile("remap.spv", &["--constant", "0=one"]), 2).contains("0=one"));
}

#[test]
fn shows_the_variant_for_a_shape_of_group() {
    let remarks = |size| {
        let mut command = zerun("compile");
        command.arg(root().join("tests/c/kernels.spv"));
        json_of(command.args(["--kernel", "ramp", "--lanes", "16", "--group-size", size]))[0]["remarks"].to_string()
    };
    assert!(remarks("32,2").contains("wide store") && !remarks("32,2").contains("scatter"));
    assert!(remarks("6x6").contains("scatter"));
    assert!(error_of(&mut compile("copy.spv", &["--group-size", "64,64"]), 2).contains("1024"));
}
