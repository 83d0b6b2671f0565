//! What a compiled kernel tells the runtime.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use zerun_spirv::{CpuTarget, Module, Target};
use zerun_types::Isa;

use crate::{cpu, from_opencl};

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
        checks: Some(Default::default()),
        ..CpuTarget::new(Isa::Avx2, 8, [64, 1, 1])
    });
    let module = Module::parse(&spirv).unwrap();
    let kernel = module.compile("k", &[], target).unwrap();
    assert_eq!(kernel.interface.unused_pointers, [2]);
}

#[test]
fn a_kernels_key_depends_only_on_what_it_reaches() {
    let key = |used: u32, unused: u32| {
        let spirv = from_opencl(&format!(
            "kernel void other(global uint* out) {{ out[{unused}] = {unused} * out[0]; }}
            kernel void k(global uint* out) {{ out[0] = {used}; }}"
        ))?;
        let module = Module::parse(&spirv).unwrap();
        let translated = module.translate(1, &[], cpu()).unwrap();
        Some(BuildHasherDefault::<DefaultHasher>::default().hash_one(translated))
    };
    if let Some(first) = key(1, 1) {
        assert_eq!(key(1, 2), Some(first));
        assert_ne!(key(2, 1), Some(first));
    }
}
