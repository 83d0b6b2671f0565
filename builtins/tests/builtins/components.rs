use proptest::prelude::*;
use zerun_builtins::DeviceTraits;
use zerun_builtins::components::{Connectivity, MOST_VOXELS, Request, plan};
use zerun_types::{Address, Error, Scalar, Span};

use crate::{CPU, GPU, seeded};

fn request(extent: [u64; 3], binary: bool) -> Request {
    let [input, output, count] = [1, 2, 3].map(|which| Span::unbounded(Address(which << 40)));
    Request {
        input,
        output,
        count,
        id_type: Scalar::U16,
        extent,
        connectivity: Connectivity::default(),
        binary,
    }
}

#[test]
fn the_limit_is_taken_and_no_more() {
    for device in [CPU, GPU] {
        assert!(
            plan(
                &request([2000, 2000, MOST_VOXELS / 4_000_000], false),
                &device
            )
            .is_ok()
        );
        let result = plan(&request([MOST_VOXELS + 1, 1, 1], false), &device);
        assert!(matches!(result, Err(Error::Limit { .. })), "{result:?}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn launches_fit_the_device_and_scratch_is_linear(
        extent in prop::array::uniform3(prop_oneof![0_u64..4, 4_u64..1500]),
        binary: bool,
        serial_groups: bool,
        compute_units in 1_u32..200,
        max_group_size in prop::sample::select(vec![64, 256, 1024]),
    ) {
        let device = DeviceTraits { serial_groups, compute_units, max_group_size, ..CPU };
        let plan = plan(&request(extent, binary), &device).unwrap();
        let voxels: u64 = extent.iter().product();
        prop_assert!(plan.scratch_bytes <= voxels * 47 / 10 + (140 << 10));
        prop_assert!(plan.launches.len() <= 16);
        for launch in &plan.launches {
            prop_assert!((1..=max_group_size).contains(&launch.group_size[0]));
            prop_assert!((1..1 << 31).contains(&launch.group_count[0]));
        }
    }
}
