//! What a module asks for reaches the code, where no run could show it.

use zerun_spirv::{Module, Target};

use crate::{cpu, from_assembly};

const WORDS: &str = "%pointer = OpTypePointer CrossWorkgroup %uint
    %first = OpVariable %pointer CrossWorkgroup
    %second = OpVariable %pointer CrossWorkgroup
    %zero = OpConstant %uint 0
    %many = OpConstant %uint 4096";

/// The text of the kernel for the CPU and for PTX.
fn code(annotations: &str, body: &str) -> Option<[String; 2]> {
    let module = Module::parse(&from_assembly(&format!("{annotations}\n{WORDS}"), body)?).unwrap();
    Some(
        [cpu(), Target::ptx(32, [1; 3])]
            .map(|target| module.compile("k", &[], target).unwrap().llvm_ir),
    )
}

#[test]
fn volatile_copies_and_objects() {
    let derived = "%next = OpPtrAccessChain %pointer %first %one
        %x = OpLoad %uint %next\nOpStore %first %x Aligned 4";
    for (annotations, body, is_volatile) in [
        ("", "OpCopyMemory %first %second", false),
        ("", "OpCopyMemory %first %second Volatile", true),
        ("", "OpCopyMemory %first %second None Volatile", true),
        (
            "",
            "OpCopyMemorySized %first %second %many Volatile|Aligned 4",
            true,
        ),
        ("", derived, false),
        ("OpDecorate %first Volatile", derived, true),
    ] {
        for text in code(annotations, body).into_iter().flatten() {
            assert_eq!(text.contains("load volatile"), is_volatile, "{body}");
            assert_eq!(text.contains("store volatile"), is_volatile, "{body}");
        }
    }
}

#[test]
fn an_atomic_keeps_its_scope_in_ptx() {
    for (scope, word) in [("%zero", "sys"), ("%one", "gpu")] {
        let body = format!(
            "%a = OpAtomicIAdd %uint %first {scope} %zero %one
            %b = OpAtomicExchange %uint %first {scope} %zero %a
            %c = OpAtomicCompareExchange %uint %first {scope} %zero %zero %a %b"
        );
        let Some([_, ptx]) = code("", &body) else {
            return;
        };
        for operation in ["add.u32", "exch.b32", "cas.b32"] {
            assert!(
                ptx.contains(&format!("atom.{word}.global.{operation}")),
                "{ptx}"
            );
        }
    }
}

#[test]
fn a_product_is_fused_only_where_it_may_be() {
    let body =
        "%word = OpLoad %uint %first\n%x = OpBitcast %float %word\n%product = OpFMul %float %x %x
        %sum = OpFAdd %float %product %x\n%bits = OpBitcast %uint %sum\nOpStore %first %bits";
    let fast = "OpDecorate %product FPFastMathMode Fast\nOpDecorate %sum FPFastMathMode Fast\n";
    for (more, is_fused) in [("", true), ("OpDecorate %sum NoContraction", false)] {
        let annotations = format!("{fast}{more}\n%float = OpTypeFloat 32");
        for text in code(&annotations, body).into_iter().flatten() {
            assert_eq!(text.contains("fmuladd"), is_fused);
        }
    }
}

#[test]
fn hints_and_what_a_kernel_does_not_use_change_nothing() {
    let body = "%x = OpLoad %uint %first\nOpStore %second %x";
    let harmless = "OpCapability Pipes\nOpExtension \"SPV_UNHEARD_of\"
        OpExecutionMode %k DenormPreserve 32\nOpExecutionMode %k VecTypeHint 1
        OpDecorate %first Restrict\nOpDecorate %x UserSemantic \"note\"
        OpDecorate %unused !32000\n%unused = OpConstant %uint 7\n%wide = OpTypeInt 128 0";
    assert_eq!(code(harmless, body), code("", body));
}

#[test]
fn a_cpu_kernel_probes_its_stack() {
    if let Some([cpu, _]) = code("", "") {
        assert!(cpu.contains("probe-stack"));
    }
}
