//! Which conditions are frozen. LLVM cannot count a loop whose condition is.

use zerun_spirv::{CpuTarget, Module, Target};
use zerun_types::Isa;

use crate::from_opencl;

#[test]
fn one_lane_freezes_only_what_may_be_undefined() {
    let target = Target::Cpu(CpuTarget::new(Isa::Avx2, 1, [1; 3]));
    for (bound, term, is_frozen) in [
        ("count", "i", false),
        ("words[0]", "i", false),
        ("words[0]", "(uint)as_float(i)", true),
        ("(uint)as_float(count)", "i", true),
        // OpenCL C masks the count of a shift.
        ("1u << count", "i", false),
    ] {
        let Some(spirv) = from_opencl(&format!(
            "kernel void k(global uint *words, uint count) {{
                for (uint i = 1; i < ({bound}); i++) words[i] += {term};
            }}"
        )) else {
            return;
        };
        let compiled = Module::parse(&spirv).unwrap().compile("k", &[], target);
        let text = compiled.unwrap().llvm_ir;
        assert_eq!(text.contains("freeze i1"), is_frozen, "{bound}, {term}");
    }
}
