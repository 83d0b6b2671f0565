//! Groups of many sub-groups, which a CPU runs one after the other between barriers.

use super::devices;
use crate::front_end::from_opencl;

const GROUPS: u32 = 3;

/// `body` sets `result` from `id`, the work-item's index in its group of `size`.
#[track_caller]
fn each_item_gives(body: &str, sizes: &[u32], expected: impl Fn(u32, u32) -> u32) {
    let source = format!(
        "kernel void k(global uint *data) {{
            local uint shared[256];
            uint id = get_local_id(0), size = get_local_size(0), result = 0;
            {body}
            data[get_global_id(0)] = result;
        }}"
    );
    for level in ["-O0", "-O2"] {
        let Some(spirv) = from_opencl(&source, level) else {
            return;
        };
        for device in devices() {
            let kernel = device.module(&spirv).unwrap().kernel("k").unwrap();
            for &size in sizes {
                let items = GROUPS * size;
                let data = device.buffer_from(&vec![0u32; items as usize]).unwrap();
                let launch = kernel.over([items.into(), 1, 1]).group_size([size, 1, 1]);
                let mut list = device.immediate_list().unwrap();
                // SAFETY: each work-item writes its own word, and no group outgrows `shared`.
                unsafe { list.launch(&launch.output(&data)) }.unwrap();
                let expected = Vec::from_iter((0..items).map(|item| expected(item % size, size)));
                let found = data.to_vec::<u32>().unwrap();
                assert_eq!(found, expected, "{level}, {size}, {}", device.description());
            }
        }
    }
}

#[test]
fn a_tree_of_sums_counts_its_steps_once_for_the_group() {
    let body = "shared[id] = id;
        uint steps = 0;
        for (uint reach = size / 2; reach > 0; reach /= 2, steps++) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (id < reach) shared[id] += shared[id + reach];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        result = shared[0] + steps;";
    each_item_gives(body, &[8, 64, 256], |_, size| {
        size * (size - 1) / 2 + size.ilog2()
    });
}

#[test]
fn sub_groups_that_have_ended_stay_so_while_others_go_round() {
    let body = "for (uint trip = 0; ; trip++) {
            data[get_global_id(0)] += 1;
            if (trip == id / 32) return;
            barrier(CLK_GLOBAL_MEM_FENCE);
            data[get_global_id(0)] += 100;
            barrier(CLK_GLOBAL_MEM_FENCE);
        }";
    each_item_gives(body, &[256, 200], |id, _| 1 + 101 * (id / 32));
}

#[test]
fn what_a_sub_group_has_loaded_is_its_own() {
    let body = "if (id == 0) shared[0] = 7;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint seen = shared[0];
        if (id == 0) shared[0] = 8;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id == 0) result = seen;";
    each_item_gives(body, &[128], |id, _| if id == 0 { 7 } else { 0 });
}

#[test]
fn collectives_follow_each_other_at_once() {
    let body = "uint sum = work_group_reduce_add(id);
        uint last = work_group_broadcast(id, size - 1);
        uint before = work_group_scan_exclusive_add(id);
        uint most = work_group_scan_inclusive_max(id ^ 1);
        result = sum + 3 * last + 5 * before + 7 * most + work_group_reduce_min(id + 11);";
    each_item_gives(body, &[1, 16, 100, 256], |id, size| {
        let sum_below = |end: u32| (0..end).sum::<u32>();
        sum_below(size) + 3 * (size - 1) + 5 * sum_below(id) + 7 * (id | 1) + 11
    });
}
