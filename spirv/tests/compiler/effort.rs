//! How many lanes a kernel gets, and which of LLVM's passes.

use zerun_spirv::{Compiled, CpuTarget, Module, Target};
use zerun_types::Isa;

use crate::from_opencl;

fn compiled(body: &str) -> Option<Compiled> {
    let spirv = from_opencl(&format!(
        "kernel void k(global float *out, global const float *in, int n) {{
            int x = get_global_id(0), y = get_global_id(1);
            {body}
        }}"
    ))?;
    let target = Target::Cpu(CpuTarget::with_free_lanes(Isa::Avx512, [64, 1, 1]));
    let module = Module::parse(&spirv).unwrap();
    Some(module.compile("k", &[], target).unwrap())
}

#[test]
fn a_loop_gets_twice_the_lanes_unless_data_decide_who_enters() {
    for (guard, lanes) in [
        ("x < n", 32),
        ("x < n && y < n && x > 0", 32),
        ("x < n && in[x] > 0", 16),
    ] {
        let body = format!(
            "if (!({guard})) return;
            float sum = 0;
            for (int k = 0; k < n; k++) sum = sum * 3 + in[k * n + x];
            out[y * n + x] = sum;"
        );
        let Some(kernel) = compiled(&body) else {
            return;
        };
        let expected = format!("vectorised over {lanes} work-items");
        assert_eq!(kernel.remarks[0], expected, "{guard}");
    }
}

#[test]
fn only_a_kernel_of_very_many_blocks_misses_the_usual_passes() {
    for (branches, is_usual) in [(10, true), (600, false)] {
        let branch = |k| format!("if (in[x + {k}] > 0) out[x * {k} + y] = {k};");
        let Some(kernel) = compiled(&String::from_iter((0..branches).map(branch))) else {
            return;
        };
        assert_eq!(kernel.llvm_passes == "default<O2>", is_usual);
        assert_eq!(kernel.llvm_passes.contains("default"), is_usual);
    }
}
