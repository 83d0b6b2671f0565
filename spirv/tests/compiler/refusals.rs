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
fn a_refusal_names_the_calls_that_lead_to_it() {
    let functions = "OpName %outer \"outer\"\nOpName %inner \"inner\"\n".to_owned()
        + &function("inner", "%x = OpDPdx %uint %one")
        + &function("outer", "%y = OpFunctionCall %void %inner");
    is_refused(
        &functions,
        "%z = OpFunctionCall %void %outer",
        "`inner`, called by `outer`, called by kernel `k`",
    );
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

#[test]
fn a_phi_that_an_edge_leaves_out() {
    let body = "OpBranch %next\n%next = OpLabel\n%x = OpPhi %uint %one %next";
    is_refused("", body, "leaves out");
    is_refused("", "%x = OpPhi %uint %one %start", "no branch leads to phi");
}

const FLOATS: &str = "%float = OpTypeFloat 32\n%x = OpConstant %float 1.5";
const WORD: &str =
    "%pointer = OpTypePointer CrossWorkgroup %uint\n%word = OpVariable %pointer CrossWorkgroup";

#[test]
fn execution_modes_that_would_change_results() {
    for (mode, name) in [
        ("RoundingModeRTZ 32", "RoundingModeRTZ"),
        ("DenormFlushToZero 32", "DenormFlushToZero"),
        ("!5620 !32", "RoundingModeRTPINTEL"),
        ("SubgroupsPerWorkgroup 2", "SubgroupsPerWorkgroup"),
        ("Initializer", "Initializer"),
        ("!32000", "32000"),
    ] {
        let cause = format!("the execution mode {name}, in kernel `k`");
        is_refused(&format!("OpExecutionMode %k {mode}"), "", &cause);
    }
}

#[test]
fn decorations_that_would_change_results() {
    let sum = "%sum = OpFAdd %float %x %x";
    for (decoration, cause) in [
        (
            "%sum FPRoundingMode RTZ",
            "FPRoundingMode RTZ on OpFAdd, in kernel `k`",
        ),
        ("%sum !32000", "the decoration 32000, in kernel `k`"),
        ("%x Coherent", "the decoration Coherent, in kernel `k`"),
        (
            "%x BuiltIn WorkgroupSize",
            "BuiltIn on OpConstant, in kernel `k`",
        ),
        (
            "%float ArrayStride 8",
            "the decoration ArrayStride, in kernel `k`",
        ),
        ("%k !5823 !32 !1", "FunctionDenormModeINTEL, in kernel `k`"),
    ] {
        is_refused(&format!("OpDecorate {decoration}\n{FLOATS}"), sum, cause);
    }
    let pair = "OpMemberDecorate %pair 1 Offset 16\n%pair = OpTypeStruct %uint %uint";
    is_refused(
        pair,
        "%x = OpUndef %pair",
        "Offset on a member, in kernel `k`",
    );
}

#[test]
fn more_accuracy_than_a_function_has() {
    let half_an_ulp = 0.5f32.to_bits();
    let declarations = format!(
        "%std = OpExtInstImport \"OpenCL.std\"\nOpDecorate %sine !6170 !{half_an_ulp}\n{FLOATS}"
    );
    is_refused(
        &declarations,
        "%sine = OpExtInst %float %std sin %x",
        "FPMaxErrorDecorationINTEL 0.5 on sin",
    );
}

#[test]
fn memory_operands_that_are_not_honoured() {
    is_refused(
        WORD,
        "OpStore %word %one NonPrivatePointer",
        "NON_PRIVATE_POINTER) on OpStore, in kernel `k`",
    );
    is_refused(WORD, "%x = OpLoad %uint %word !0x40000000", "0x40000000");
    is_refused(
        WORD,
        "OpCopyMemory %word %word None MakePointerVisible %one",
        "MAKE_POINTER_VISIBLE",
    );
}

#[test]
fn an_image_operand_that_is_not_honoured() {
    let image = "%image = OpTypeImage %void 1D 0 0 0 0 Unknown ReadOnly\n%picture = OpUndef %image";
    is_refused(
        image,
        "%x = OpImageRead %uint %picture %one ConstOffset %one",
        "CONST_OFFSET",
    );
}

#[test]
fn what_a_module_declares_and_nobody_knows() {
    is_refused("OpCapability !32000", "", "the capability 32000");
    is_refused(
        "OpMemoryModel Physical64 Vulkan",
        "",
        "the memory model Vulkan",
    );
    is_refused(
        "OpNop\n!0x00017d00",
        "",
        "the instruction with opcode 32000",
    );
    is_refused("", "OpKill", "OpKill, in kernel `k`");
}

/// Its size is not known, so neither is the place of what lies behind it.
#[test]
fn a_struct_that_holds_an_unsupported_type() {
    let declarations = "%wide = OpTypeInt 128 0\n%record = OpTypeStruct %wide %uint
        %records = OpTypePointer CrossWorkgroup %record\n%words = OpTypePointer CrossWorkgroup %uint
        %first = OpConstantNull %records";
    is_refused(
        declarations,
        "%x = OpAccessChain %words %first %one",
        "OpTypeInt [128, 0], in kernel `k`",
    );
}

#[test]
fn a_shuffle_across_the_group() {
    let body = "%x = OpGroupNonUniformShuffle %uint %group %one %one";
    is_refused(
        "%group = OpConstant %uint 2",
        body,
        "with the execution scope Workgroup",
    );
}
