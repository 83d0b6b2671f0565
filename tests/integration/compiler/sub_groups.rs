//! The size of a sub-group where the kernel requires none.

use zerun::{CpuOptions, Device};

use super::{gives, launch};
use crate::front_end::from_opencl;

#[test]
fn a_kernel_that_uses_sub_groups_runs_at_32() {
    for size in [
        "get_max_sub_group_size()",
        "32 / get_num_sub_groups()",
        "32 + get_sub_group_id()",
        "32 + get_local_id(0) - get_sub_group_local_id()",
        "sub_group_reduce_add(1)",
        "1 + sub_group_broadcast((uint)get_local_id(0), 31)",
        "32 * sub_group_any(get_local_id(0) == 31)",
    ] {
        let source = format!(
            "__attribute__((noinline)) uint inner(void) {{ return {size}; }}
            __attribute__((noinline)) uint outer(void) {{ return inner(); }}
            kernel void k(global uint *data) {{ data[get_global_id(0)] = outer(); }}"
        );
        gives(from_opencl(&source, "-O1"), 32, &[0u32; 32], &[32; 32]);
    }
}

#[test]
fn its_neighbour_that_uses_only_groups_is_left_to_the_device() {
    let source = "
        kernel void lanes(global uint *data) { *data = get_sub_group_size(); }
        kernel void groups(global uint *data) {
            barrier(CLK_GLOBAL_MEM_FENCE);
            *data = work_group_reduce_add(1);
        }";
    let Some(spirv) = from_opencl(source, "-O0") else {
        return;
    };
    let module = zerun_spirv::Module::parse(&spirv).unwrap();
    let sizes: Vec<_> = module
        .kernels()
        .iter()
        .map(|k| k.sub_group_size(None))
        .collect();
    assert_eq!(sizes, [Some(32), None]);
}

#[test]
fn a_chosen_width_holds() {
    let source = "kernel void k(global uint *data) { *data = get_max_sub_group_size(); }";
    let Some(spirv) = from_opencl(source, "-O1") else {
        return;
    };
    let device = Device::open_cpu(CpuOptions::default().lanes(8)).unwrap();
    let module = device.module(&spirv).unwrap();
    assert_eq!(launch(&device, &module, "k", 32, &[0u32]).unwrap(), [8]);
}

#[test]
fn lanes_that_take_turns_lose_no_update() {
    let source = "kernel void k(global uint* data) {
            if (get_global_id(0) % 5 != 0)
                for (uint turn = 0; turn < get_sub_group_size(); turn++)
                    if (turn == get_sub_group_local_id()) data[get_group_id(0)] += 1;
        }";
    super::gives(
        crate::front_end::from_opencl(source, "-O0"),
        64,
        &[0u32; 2],
        &[25, 26],
    );
}
