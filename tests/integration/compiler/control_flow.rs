//! Phis are set, and collectives see the lanes that the source says.

use super::{gives, kernel};
use crate::front_end::from_opencl;

const LEVELS: [&str; 3] = ["-O0", "-O1", "-O2"];
const HEAD: &str =
    "__attribute__((intel_reqd_sub_group_size(16))) kernel void k(global uint *data)";

/// DPC++ puts the hint of `#pragma unroll` at the start of a loop of one trip.
#[test]
fn hints_may_stand_before_and_between_phis() {
    let body = "OpBranch %head
        %head = OpLabel
        OpLoopControlINTEL !1
        %first = OpPhi %uint %id %start
        OpNop
        %second = OpPhi %uint %two %start
        %product = OpIMul %uint %first %second
        OpStore %own %product";
    let doubled: Vec<u32> = (0..32).map(|id| 2 * id).collect();
    gives(kernel("", "", body), 32, &[0; 32], &doubled);
}

#[test]
fn a_conditional_barrier_keeps_lanes_in_step() {
    let source = format!(
        "{HEAD} {{
            uint id = get_global_id(0), trips = data[64], flush = data[65], sum = 0;
            for (uint trip = 0; trip < trips; trip++) {{
                sum += sub_group_reduce_add(trip);
                if (trip == flush) barrier(CLK_GLOBAL_MEM_FENCE);
                else if (id & 1) continue;
                data[32 + id] = trip;
            }}
            data[id] = sum;
        }}"
    );
    let data = [&[0u32; 64][..], &[4, 3]].concat();
    let expected = [&[96; 32][..], &[3; 32], &[4, 3]].concat();
    for level in LEVELS {
        gives(from_opencl(&source, level), 32, &data, &expected);
    }
}

#[test]
fn a_loop_that_starts_with_another_waits_for_all_lanes() {
    // The odd work-items have a zero to skip. Each then reads 1 and 3.
    let row = |id| {
        if id % 2 == 0 {
            [1u32, 3, 3, 3]
        } else {
            [0, 1, 3, 3]
        }
    };
    let rows: Vec<_> = (0..32).flat_map(row).collect();
    for total in [
        "sub_group_reduce_add(x)",
        "sub_group_non_uniform_reduce_add(x)",
        "16 * sub_group_shuffle(x, get_sub_group_local_id() ^ 1)",
        "x * popcount(sub_group_ballot(true).x)",
    ] {
        let source = format!(
            "{HEAD} {{
                global const uint *next = data + 32 + 4 * get_global_id(0);
                uint x, total;
                do {{
                    do x = *next++; while (x == 0);
                    total = {total};
                }} while (total < 32);
                data[get_global_id(0)] = total;
            }}"
        );
        let [data, expected] = [0, 48].map(|total| [&[total; 32][..], &rows].concat());
        for level in LEVELS {
            gives(from_opencl(&source, level), 32, &data, &expected);
        }
    }
}

#[test]
fn lanes_that_enter_a_loop_apart_meet_at_its_collective() {
    let source = format!(
        "{HEAD} {{
            uint id = get_global_id(0), trips = data[id], sum = 0;
            if (id & 1) goto counted;
            do {{
                data[id]++;
            counted:
                sum += sub_group_reduce_add(trips);
            }} while (--trips);
            data[id] = sum;
        }}"
    );
    for level in LEVELS {
        gives(from_opencl(&source, level), 32, &[3u32; 32], &[96; 32]);
    }
}

#[test]
fn a_switch_on_three_bits() {
    let body = "%low = OpUConvert %narrow %id
        OpSwitch %low %end 1 %first !0xfffffffe %second
        %first = OpLabel
        OpBranch %end
        %second = OpLabel
        OpBranch %end
        %end = OpLabel
        %result = OpPhi %uint %zero %start %one %first %two %second
        OpStore %own %result";
    let expected = [0u32, 1, 0, 0, 0, 0, 2, 0].repeat(4);
    gives(
        kernel("", "%narrow = OpTypeInt 3 0", body),
        32,
        &[9; 32],
        &expected,
    );
}

/// Jump threading lets the latch, which is also an entry, pass by the loop's first block.
#[test]
fn entries_whose_paths_join_reconverge_there() {
    let source = format!(
        "{HEAD} {{
            uint id = get_global_id(0), trips = data[32], weight = 1, sum = 0;
            if (id & 1) goto latch;
        first:
            weight = data[33];
        join:
            sum = 100 * sum + sub_group_non_uniform_reduce_add(weight);
            if (--trips == 0) {{ data[id] = sum; return; }}
        latch:
            if (data[34]) goto join;
            goto first;
        }}"
    );
    for passes_by in [0, 1] {
        let with = |sum| [&[sum; 32][..], &[2, 1, passes_by]].concat();
        gives(from_opencl(&source, "-O0"), 32, &with(0u32), &with(1616));
    }
}
