use proptest::prelude::*;
use zerun_builtins::labels::{Request, plan};
use zerun_builtins::{Argument, DeviceTraits, Plan};
use zerun_types::{Address, Scalar, Span};

use crate::{CPU, GPU, seeded};

fn request(id_type: Scalar, extent: [u64; 3]) -> Request {
    let memory = |index: u64| Span {
        start: Address(index << 50),
        bytes: 1 << 50,
    };
    Request {
        input: memory(1),
        output: memory(2),
        counts: memory(3),
        id_type,
        extent,
        axes: [true; 3],
        keep_ids: false,
    }
}

fn names(plan: &Plan) -> Vec<&'static str> {
    plan.launches
        .iter()
        .map(|launch| launch.variant.name)
        .collect()
}

/// The field of the kernels' `Job` that starts at byte `at`.
fn field(job: &Argument, at: usize) -> u64 {
    let Argument::Value(job) = job else {
        panic!("not a job")
    };
    bytemuck::pod_read_unaligned(&job[at..at + 8])
}

fn any_voxel_count() -> impl Strategy<Value = u64> {
    (any::<u64>(), 24..64u32).prop_map(|(bits, shift)| (bits >> shift).max(1))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_rounds_suffice_when_every_voxel_has_its_own_id(voxels in any_voxel_count()) {
        let plan = plan(&request(Scalar::U32, [voxels, 1, 1]), &GPU).unwrap();
        let rounds = names(&plan).iter().filter(|&&name| name == "labels.rank").count();
        let keys = field(&plan.launches[0].arguments[2], 8);
        let mut known_bits = 0;
        for _ in 1..rounds {
            let ranks = voxels.min(1 << known_bits);
            known_bits = (known_bits + (keys / ranks).ilog2()).min(32);
        }
        prop_assert_eq!(known_bits, 32);
        prop_assert!(rounds <= 5);
        prop_assert!(keys / 4 < plan.scratch_bytes);
        prop_assert!(plan.scratch_bytes <= (2 * voxels).max(4 << 20) + (80 << 10));
    }

    #[test]
    fn each_pass_covers_every_voxel(
        voxels in any_voxel_count(),
        serial_groups: bool,
        max_group_size in 1..2000u32,
    ) {
        let device = DeviceTraits { serial_groups, max_group_size, ..GPU };
        for launch in plan(&request(Scalar::I32, [voxels, 1, 1]), &device).unwrap().launches {
            prop_assert!(launch.group_size[0] <= max_group_size);
            if ["labels_mark", "labels_relabel"].contains(&launch.variant.entry_point) {
                let group_voxels = field(&launch.arguments[2], 24) * launch.constants[2].1;
                prop_assert_eq!(u64::from(launch.group_count[0]), voxels.div_ceil(group_voxels));
            }
        }
    }
}

#[test]
fn narrow_ids_take_one_round() {
    let plan = plan(&request(Scalar::U16, [9, 8, 7]), &CPU).unwrap();
    let steps = [
        "clear",
        "mark",
        "unmark_edges",
        "count",
        "rank",
        "tabulate",
        "relabel",
    ];
    assert_eq!(names(&plan), steps.map(|step| format!("labels.{step}")));
}

#[test]
fn axes_of_one_layer_have_no_edges() {
    let flat = Request {
        axes: [false, false, true],
        ..request(Scalar::U8, [9, 8, 1])
    };
    assert!(!names(&plan(&flat, &CPU).unwrap()).contains(&"labels.unmark_edges"));
}

#[test]
fn a_gpu_takes_four_ids_at_once_if_they_are_aligned() {
    let mut request = request(Scalar::U16, [9, 8, 7]);
    assert_eq!(
        names(&plan(&request, &GPU).unwrap())[1],
        "labels.mark.quads"
    );
    request.output.start.0 += 2;
    let mark = plan(&request, &GPU).unwrap().launches.remove(1);
    assert_eq!(mark.variant.name, "labels.mark");
    assert!(
        mark.reason.contains("the address of the output"),
        "{}",
        mark.reason
    );
}

#[test]
fn refusals_name_the_cause() {
    let refusal = |change: fn(&mut Request)| {
        let mut request = request(Scalar::U32, [4, 4, 4]);
        change(&mut request);
        plan(&request, &CPU).unwrap_err().to_string()
    };
    assert_eq!(
        refusal(|it| it.output.bytes = 255),
        "the output needs 256 bytes, but its memory holds 255"
    );
    assert!(refusal(|it| it.extent = [u64::MAX; 3]).starts_with("the input needs"));
    assert!(refusal(|it| it.input.start.0 += 2).ends_with("must be a multiple of 4"));
    assert!(refusal(|it| it.output = it.input).starts_with("the output and the input overlap"));
    assert!(refusal(|it| it.counts = it.output).starts_with("the counts and the output overlap"));
}
