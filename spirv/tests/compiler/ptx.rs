//! What NVIDIA's code takes from a launch's promises, and which of its loops are unrolled.

use zerun_spirv::{Compiled, Module, PtxTarget, Target};

use crate::from_opencl;

fn hopper() -> PtxTarget {
    PtxTarget {
        may_start_early: true,
        ..PtxTarget::new(32, [32, 1, 1])
    }
}

fn compile(body: &str, target: PtxTarget) -> Option<Compiled> {
    let spirv = from_opencl(&format!(
        "#define EACH for (int i = get_global_id(0); i < count; i += (int)get_global_size(0))
        kernel void k(global int *restrict in, global int *out, global ulong *far, int count) {{
            {body}
        }}"
    ))?;
    let compiled = Module::parse(&spirv)
        .unwrap()
        .compile("k", &[], Target::Ptx(target));
    Some(compiled.unwrap())
}

#[test]
fn only_memory_that_cannot_change_is_read_past_stores_and_such_a_kernel_starts_late() {
    for (body, is_read_past_stores) in [
        ("EACH out[i] = in[i];", true),
        ("EACH atomic_add(out, in[i]);", true),
        ("out[count] = in[count];", false),
        ("EACH out[i] = in[i]++;", false),
        ("EACH out[i] = out[i + 1];", false),
        ("EACH { out[i] = in[i]; *(global int *)far[i] = 0; }", false),
        (
            "EACH { out[i] = in[i]; (i & 1 ? in : out)[count] = 0; }",
            false,
        ),
        ("EACH out[i] = in[atomic_inc(out)];", false),
        ("EACH out[i] = in[*(volatile global int *)out];", false),
    ] {
        let Some(Compiled {
            llvm_ir, interface, ..
        }) = compile(body, hopper())
        else {
            return;
        };
        assert_eq!(interface.restricted, [0].into(), "{body}");
        assert_eq!(
            llvm_ir.contains("!invariant.load !{}"),
            is_read_past_stores,
            "{body}"
        );
        assert_eq!(interface.starts_early, !is_read_past_stores, "{body}");
        assert_eq!(
            llvm_ir.contains("griddepcontrol.wait"),
            interface.starts_early,
            "{body}"
        );
    }
}

#[test]
fn restrict_counts_only_if_the_launch_keeps_the_pointers_apart() {
    for keeps_restricted_apart in [true, false] {
        let target = PtxTarget {
            keeps_restricted_apart,
            ..hopper()
        };
        let Some(compiled) = compile("EACH out[i] = in[i]++;", target) else {
            return;
        };
        for metadata in ["!alias.scope", "!noalias"] {
            assert_eq!(compiled.llvm_ir.contains(metadata), keeps_restricted_apart);
        }
    }
}

#[test]
fn loops_that_count_and_load_are_unrolled() {
    for (body, copies) in [
        ("EACH out[i] = in[i];", Some(4)),
        (
            "int sum = 0; for (int i = 0; i < 999; i++) sum += in[i]; *out = sum;",
            Some(16),
        ),
        ("EACH out[i] = i;", None),
        ("int i = 0; while (in[i] != 0) i++; *out = i;", None),
        (
            "EACH { out[i] = in[i]; barrier(CLK_GLOBAL_MEM_FENCE); }",
            None,
        ),
        ("EACH out[i] = ((volatile global int *)in)[i];", None),
    ] {
        let Some(Compiled { llvm_ir, .. }) = compile(body, hopper()) else {
            return;
        };
        let after_hint = llvm_ir.split_once(r#"unroll.count", i32 "#);
        let found = after_hint.map(|(_, rest)| rest.split_once('}').unwrap().0.parse().unwrap());
        assert_eq!(found, copies, "{body}");
    }
}
