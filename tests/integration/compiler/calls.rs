//! Recursion, and functions that a module imports from its device.

use super::{gives, kernel};
use crate::front_end::from_opencl;

#[test]
fn work_items_recurse_to_different_depths() {
    let source = "uint fibonacci(uint n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
        kernel void k(global uint* data) { data[get_global_id(0)] = fibonacci(get_global_id(0) % 13); }";
    let numbers = [0u32, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144];
    let expected: Vec<_> = numbers.into_iter().cycle().take(64).collect();
    for level in ["-O0", "-O2"] {
        gives(from_opencl(source, level), 64, &[0; 64], &expected);
    }
}

#[test]
fn each_call_has_its_own_private_variables() {
    let source = "uint odd(uint n, private uint* above);
        uint even(uint n, private uint* above) {
            uint own[2] = {n, *above};
            return n ? odd(n - 1, &own[n & 1]) + own[0] : *above;
        }
        uint odd(uint n, private uint* above) {
            uint own = *above + 100;
            return n ? even(n - 1, &own) + own : *above;
        }
        kernel void k(global uint* data) {
            uint top = 7;
            data[get_global_id(0)] = even(get_global_id(0) % 4, &top);
        }";
    let expected: Vec<_> = [7u32, 8, 206, 218].into_iter().cycle().take(32).collect();
    gives(from_opencl(source, "-O0"), 32, &[0; 32], &expected);
}

#[test]
fn a_recursive_function_may_hold_a_barrier() {
    let source = "void halve(local uint* sums, uint width) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (get_local_id(0) < width) sums[get_local_id(0)] += sums[get_local_id(0) + width];
            if (width > 1) halve(sums, width / 2);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        kernel void k(global uint* data) {
            local uint sums[32];
            sums[get_local_id(0)] = get_global_id(0);
            halve(sums, 16);
            data[get_global_id(0)] = sums[0];
        }";
    let expected = [[496u32; 32], [1520; 32]].concat();
    gives(from_opencl(source, "-O0"), 64, &[0; 64], &expected);
}

#[test]
fn built_in_functions_are_imported_by_their_mangled_names() {
    let spirv = kernel(
        "OpDecorate %local_id LinkageAttributes \"_Z12get_local_idj\" Import
        OpDecorate %min LinkageAttributes \"_Z3minjj\" Import",
        "%query = OpTypeFunction %ulong %uint
        %binary = OpTypeFunction %uint %uint %uint
        %local_id = OpFunction %ulong None %query
        %dimension = OpFunctionParameter %uint
        OpFunctionEnd
        %min = OpFunction %uint None %binary
        %left = OpFunctionParameter %uint
        %right = OpFunctionParameter %uint
        OpFunctionEnd",
        "%long = OpFunctionCall %ulong %local_id %zero
        %short = OpUConvert %uint %long
        %least = OpFunctionCall %uint %min %short %two
        OpStore %own %least",
    );
    let expected: Vec<_> = (0..64u32).map(|id| (id % 32).min(2)).collect();
    gives(spirv, 64, &[9; 64], &expected);
}

#[test]
fn exit_ends_one_work_item() {
    let source = "void __devicelib_exit(void);
        void leave_if_odd(uint id) { if (id & 1) __devicelib_exit(); }
        kernel void k(global uint* data) {
            data[get_global_id(0)] = 1;
            leave_if_odd(get_global_id(0));
            data[get_global_id(0)] = 2;
        }";
    gives(
        from_opencl(source, "-O0"),
        32,
        &[0; 32],
        &[2u32, 1].repeat(16),
    );
}
