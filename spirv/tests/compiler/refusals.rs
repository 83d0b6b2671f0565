//! What is unsupported, unresolved or past a limit is named.

use crate::{compile, from_assembly};

fn is_refused(declarations: &str, body: &str, cause: &str) {
    if let Some(spirv) = from_assembly(declarations, body) {
        let message = compile(&spirv).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

fn function(name: &str, body: &str) -> String {
    format!(
        "%{name} = OpFunction %void None %plain\n%{name}_start = OpLabel\n{body}\nOpReturn\nOpFunctionEnd\n"
    )
}

#[test]
fn an_unsupported_instruction() {
    is_refused(
        "",
        "%x = OpDPdx %uint %one",
        "unsupported in SPIR-V: OpDPdx",
    );
}

#[test]
fn an_import_that_nothing_defines() {
    let import = "OpDecorate %f LinkageAttributes \"elsewhere\" Import
        %f = OpFunction %void None %plain\nOpFunctionEnd";
    is_refused(import, "%x = OpFunctionCall %void %f", "`elsewhere`");
}

#[test]
fn recursion() {
    is_refused("", "%x = OpFunctionCall %void %k", "may not be recursive");
}

#[test]
fn calls_that_double_at_every_level() {
    let level = |n: u32| {
        let call = |result| format!("%{result}{n} = OpFunctionCall %void %f{}\n", n - 1);
        function(&format!("f{n}"), &(call("a") + &call("b")))
    };
    let functions = function("f0", "") + &(1..=60).map(level).collect::<String>();
    is_refused(
        &functions,
        "%x = OpFunctionCall %void %f60",
        "calls inlined",
    );
}

#[test]
fn a_huge_private_array() {
    let array = "%many = OpConstant %uint 1000000\n%array = OpTypeArray %uint %many
        %pointer = OpTypePointer Function %array";
    is_refused(
        array,
        "%x = OpVariable %pointer Function",
        "private variable (4000000)",
    );
}

#[test]
fn operands_of_the_wrong_type() {
    is_refused(
        "",
        "%x = OpCompositeConstruct %uint %one %one",
        "is not of type",
    );
}

#[test]
fn a_value_that_is_not_defined() {
    is_refused("", "%x = OpIAdd %uint %one %nothing", "is not defined");
}
