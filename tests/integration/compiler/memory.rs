//! What a variable's declaration asks for, and accesses by some of the lanes.

use super::{devices, gives, kernel, launch};
use crate::front_end::from_opencl;

#[test]
fn a_local_variable_starts_as_its_initializer() {
    let declarations = "%local = OpTypePointer Workgroup %uint
        %count = OpVariable %local Workgroup %two";
    let body = "%old = OpAtomicIAdd %uint %count %two %zero %one
        OpControlBarrier %two %two %zero
        %total = OpLoad %uint %count
        OpStore %own %total";
    gives(
        kernel("", declarations, body),
        8192,
        &[0u32; 8192],
        &[34; 8192],
    );
}

#[test]
fn a_constant_array_has_one_address_in_all_kernels() {
    let source = "static global const short primes[] = {2, 3, 5, 7, 11, 13};
        kernel void keep(global long *data) { data[0] = (long)&primes[data[1] + 1]; }
        kernel void follow(global long *data) {
            global const short *kept = (global const short *)data[0];
            data[2 + get_global_id(0)] = 100 * (kept - primes) + *kept + primes[data[1]];
        }";
    let Some(spirv) = from_opencl(source, "-O2") else {
        return;
    };
    for device in devices() {
        let module = device.module(&spirv).unwrap();
        let kept = launch(&device, &module, "keep", 32, &[3i64; 34]).unwrap();
        let found = launch(&device, &module, "follow", 32, &kept).unwrap();
        assert_eq!(found[2..], [418; 32]);
    }
}

#[test]
fn variables_are_aligned_beyond_their_block() {
    let annotations = "OpDecorate %shared Alignment 4096\nOpDecorate %private Alignment 1024";
    let declarations = "%local = OpTypePointer Workgroup %uint
        %function = OpTypePointer Function %uint
        %page = OpConstant %uint 4096
        %four = OpConstant %uint 4
        %other = OpVariable %local Workgroup
        %shared = OpVariable %local Workgroup";
    let body = "%private = OpVariable %function Function
        OpStore %other %one Volatile
        %first = OpConvertPtrToU %uint %shared
        %quarter = OpConvertPtrToU %uint %private
        %second = OpIMul %uint %quarter %four
        %both = OpBitwiseOr %uint %first %second
        OpStore %own %both Volatile
        %stored = OpLoad %uint %own Volatile
        %beyond = OpUMod %uint %stored %page
        OpStore %own %beyond";
    gives(
        kernel(annotations, declarations, body),
        64,
        &[1u32; 64],
        &[0; 64],
    );
}

#[test]
fn lanes_that_do_not_run_leave_their_records_alone() {
    const ITEMS: usize = 64;
    for (element, bytes) in [("uchar", 1), ("ushort", 2), ("uint", 4), ("ulong", 8)] {
        let kernel_for = |step: isize| {
            let first = if step < 0 {
                -step * (ITEMS as isize - 1)
            } else {
                0
            };
            let source = format!(
                "kernel void k(global {element} *data) {{
                    long id = get_global_id(0);
                    if (id * id % 5 < 2) data[{first} + id * {step}] += 1 + id;
                }}"
            );
            (first, from_opencl(&source, "-O2"))
        };
        for step in [-3, -1, 2, 4, 7, 20] {
            let (first, spirv) = kernel_for(step);
            let data = Vec::from_iter((0..20 * ITEMS * bytes).map(|index| (index % 101) as u8));
            let mut expected = data.clone();
            for id in (0..ITEMS as isize).filter(|id| id * id % 5 < 2) {
                expected[(first + id * step) as usize * bytes] += 1 + id as u8;
            }
            gives(spirv, ITEMS as u64, &data, &expected);
        }
    }
}

#[test]
fn a_load_by_some_lanes_stays_before_their_store() {
    let source = "kernel void k(global uint *data) {
        local uint shared[32];
        uint id = get_local_id(0), kept = data[id];
        shared[id] = 100 + id;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (kept % 3 != 0) {
            data[id] = 0;
        } else {
            uint taken = shared[id];
            shared[id] = kept;
            kept = taken;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        data[id] = 1000 * kept + shared[id];
    }";
    let data = Vec::from_iter(0..32u32);
    let result = |&id: &u32| match id % 3 {
        0 => 1000 * (100 + id) + id,
        _ => 1000 * id + 100 + id,
    };
    let expected = Vec::from_iter(data.iter().map(result));
    gives(from_opencl(source, "-O0"), 32, &data, &expected);
}
