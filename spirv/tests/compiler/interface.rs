//! What a compiled kernel tells the runtime.

use zerun_spirv::{CpuTarget, Module, Target};
use zerun_types::Isa;

use crate::from_opencl;

#[test]
fn a_checked_kernel_names_the_pointers_that_it_never_uses() {
    let Some(spirv) = from_opencl(
        "static int first(global int *used, global int *spare) { return *used; }
        kernel void k(global int *out, int n, global int *spare, global int *rare, global int *kept) {
            out[0] = n > 7 ? first(rare, spare) : 0;
            out[1] = (size_t)kept;
        }",
    ) else {
        return;
    };
    let target = Target::Cpu(CpuTarget {
        checked: true,
        ..CpuTarget::new(Isa::Avx2, 8, [64, 1, 1])
    });
    let module = Module::parse(&spirv).unwrap();
    let kernel = module.compile("k", &[], target).unwrap();
    assert_eq!(kernel.interface.unused_pointers, [2]);
}
