use proptest::prelude::*;
use zerun_builtins::copy::{self, ImageBox, ImageShape};
use zerun_builtins::{Argument, DeviceTraits, Launch, Plan};
use zerun_types::{Address, Error, Result, Scalar, Span, View};

use crate::{CPU, GPU};

const SOURCE: u64 = 1 << 44;
const DESTINATION: u64 = 1 << 46;

fn at(address: u64) -> Span {
    Span::unbounded(Address(address))
}

fn pitched(address: u64, row_pitch: u64, slice_pitch: u64) -> View {
    View {
        row_pitch,
        slice_pitch,
        ..at(address).into()
    }
}

fn whole_image(extent: [u32; 3], texel_bytes: u32, pitched: bool) -> ImageBox {
    ImageBox {
        image: ImageShape {
            extent,
            texel_bytes,
            is_1d_array: false,
            pitched,
        },
        origin: [0; 3],
        extent,
    }
}

fn only_launch(device: &DeviceTraits, plan: Result<Plan>) -> Launch {
    let [launch] = plan.unwrap().launches.try_into().expect("one launch");
    assert!(launch.group_size.iter().product::<u32>() <= device.max_group_size);
    assert!(zerun_builtins::variants().any(|listed| std::ptr::eq(listed, launch.variant)));
    launch
}

fn items(launch: &Launch) -> [u64; 3] {
    [0, 1, 2].map(|axis| u64::from(launch.group_size[axis]) * u64::from(launch.group_count[axis]))
}

fn constant(launch: &Launch, id: u32) -> u64 {
    launch.constants.iter().find(|c| c.0 == id).unwrap().1
}

fn message(plan: Result<Plan>) -> String {
    plan.unwrap_err().to_string()
}

fn device() -> impl Strategy<Value = DeviceTraits> {
    let sizes = prop::sample::select(vec![32, 64, 256, 448, 1024, 8192]);
    (any::<bool>(), sizes).prop_map(|(serial_groups, max_group_size)| DeviceTraits {
        serial_groups,
        max_group_size,
        ..CPU
    })
}

/// Sizes from 1 to 2^`bits`, with every magnitude as likely.
fn size(bits: u32) -> impl Strategy<Value = u64> {
    (0..=bits).prop_flat_map(|bits| 1..=1u64 << bits)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..crate::seeded() })]

    #[test]
    fn a_copy_is_wide_at_any_alignment(
        device in device(), to in 0..=64u64, from in 0..=64u64, bytes in size(36),
    ) {
        let plan = copy::buffer(&device, at(DESTINATION + to), at(SOURCE + from), bytes);
        let launch = only_launch(&device, plan);
        let expected = match (bytes < 128, to % 16 == from % 16, device.serial_groups) {
            (true, ..) => "copy.short",
            (.., true) if bytes >= 16 << 20 => "copy.streaming",
            (_, true, _) => "copy.aligned",
            (_, _, true) => "copy.unaligned",
            _ => "copy.shifted",
        };
        prop_assert_eq!(launch.variant.name, expected);
        let needed = match expected {
            "copy.short" => bytes,
            "copy.streaming" => bytes.div_ceil(64 << 10),
            _ => (bytes / 16).max(bytes.min(constant(&launch, 1) + 15)),
        };
        prop_assert!((needed..2 * needed + 32).contains(&items(&launch)[0]));
    }

    #[test]
    fn a_box_is_covered_by_legal_accesses(
        device in device(),
        extent in [size(14), size(8), size(8)],
        to in [0..=32u64, 1..=32u64, 1..=32u64],
        from in [0..=32u64, 1..=32u64, 1..=32u64],
    ) {
        let [row_bytes, rows, slices] = extent.map(|size| size + 1);
        let side = |base, [offset, row_pad, slice_pad]: [u64; 3]| {
            let row_pitch = row_bytes + row_pad;
            [base + offset, row_pitch, row_pitch * rows + slice_pad]
        };
        let (to, from) = (side(DESTINATION, to), side(SOURCE, from));
        let [destination, source] = [to, from].map(|[a, row, slice]| pitched(a, row, slice));
        let plan = copy::boxed(&device, destination, source, [row_bytes, rows, slices]);
        let launch = only_launch(&device, plan);
        let [x, y, z] = items(&launch);
        prop_assert!(z >= slices && (y >= rows || device.serial_groups));
        prop_assert_eq!(launch.variant.name == "box.serial", device.serial_groups);
        let in_step = (0..3).all(|i| to[i] % 16 == from[i] % 16);
        match launch.variant.name {
            "box.narrow" => {
                let element = constant(&launch, 2);
                prop_assert!(to.iter().chain(&from).chain([&row_bytes]).all(|n| n % element == 0));
                prop_assert_eq!(x * element, row_bytes);
            }
            "box.serial" => {
                let rows_per_group = (64 << 10) / row_bytes;
                prop_assert_eq!(&launch.arguments[3], &Argument::value(rows_per_group as u32));
                prop_assert_eq!([x, y], [1, rows.div_ceil(rows_per_group)]);
            }
            name => {
                prop_assert_eq!(name == "box.aligned", in_step);
                prop_assert!(x >= row_bytes / 16 && x >= constant(&launch, 1) + 15);
            }
        }
    }

    #[test]
    fn a_fill_keeps_its_pattern_in_phase(device in device(), log in 0..=7u32, count in size(30)) {
        let pattern = vec![1; 1 << log];
        let plan = copy::fill(&device, at(DESTINATION + 3), &pattern, count << log);
        let launch = only_launch(&device, plan);
        prop_assert_eq!(launch.group_size[0] % 8, 0);
        prop_assert!(items(&launch)[0] * 8 * 16 + 15 >= count << log);
    }

    #[test]
    fn a_texel_access_divides_all_that_it_must(
        device in device(),
        texel_bytes in prop::sample::select(vec![1, 2, 3, 4, 6, 8, 16u64]),
        extent in [1..200u32, 1..3u32, 1..3u32],
        [offset, row_pad, slice_pad] in [0..=32u64, 0..=32u64, 0..=32u64],
    ) {
        let row_pitch = u64::from(extent[0]) * texel_bytes + row_pad;
        let slice_pitch = row_pitch * u64::from(extent[1]) + slice_pad;
        let view = pitched(SOURCE + offset, row_pitch, slice_pitch);
        let texels = whole_image(extent, texel_bytes as u32, false);
        let mut steps = vec![texel_bytes, offset];
        steps.extend((extent[1] > 1).then_some(row_pitch));
        steps.extend((extent[2] > 1).then_some(slice_pitch));
        let legal = |access| steps.iter().all(|step| step % access == 0);
        let to_image = copy::buffer_to_image(&device, &texels, view);
        for plan in [to_image, copy::image_to_buffer(&device, view, &texels)] {
            let launch = only_launch(&device, plan);
            let access = constant(&launch, 3);
            prop_assert!(legal(access));
            prop_assert_eq!(access == texel_bytes, texel_bytes.is_power_of_two() && legal(texel_bytes));
            prop_assert_eq!(launch.variant.name.ends_with("bytewise"), texel_bytes > 1 && !legal(2));
        }
    }
}

#[test]
fn a_tight_box_is_a_plain_copy() {
    let plan = copy::boxed(&GPU, at(DESTINATION).into(), at(SOURCE).into(), [3, 50, 7]);
    assert_eq!(only_launch(&GPU, plan).variant.name, "copy.aligned");
}

#[test]
fn the_reason_names_the_pitch_to_blame() {
    let (to, from) = (pitched(DESTINATION, 2048, 0), pitched(SOURCE, 1043, 0));
    let launch = only_launch(&GPU, copy::boxed(&GPU, to, from, [1042, 9, 1]));
    let reason = "the row pitch of the source, 1043, is not a multiple of 16";
    assert_eq!(launch.reason, reason);
}

#[test]
fn only_large_copies_on_a_cpu_bypass_the_cache() {
    let streams = |device, bytes| {
        let plan = copy::buffer(device, at(DESTINATION), at(SOURCE), bytes);
        only_launch(device, plan).constants.contains(&(0, 1))
    };
    assert!(streams(&CPU, 256 << 20));
    assert!(!streams(&CPU, 1 << 20) && !streams(&GPU, 256 << 20));
}

#[test]
fn large_copies_interleave_pages_where_the_cpu_gains_by_it() {
    let interleaves = |interleaves_pages, bytes| {
        let device = DeviceTraits {
            interleaves_pages,
            ..CPU
        };
        let plan = copy::buffer(&device, at(DESTINATION), at(SOURCE), bytes);
        only_launch(&device, plan).constants.contains(&(4, 1))
    };
    assert!(interleaves(true, 256 << 20));
    assert!(!interleaves(true, 1 << 20) && !interleaves(false, 256 << 20));
}

#[test]
fn short_rows_never_interleave() {
    let device = DeviceTraits {
        interleaves_pages: true,
        ..CPU
    };
    let [to, from] = [DESTINATION, SOURCE].map(|address| pitched(address, 2048, 1 << 30));
    let plan = copy::boxed(&device, to, from, [2000, 1 << 17, 1]);
    assert_eq!(constant(&only_launch(&device, plan), 4), 0);
}

#[test]
fn empty_requests_launch_nothing() {
    let nowhere = Span {
        start: Address(0),
        bytes: 0,
    };
    let mut texels = whole_image([4, 4, 4], 3, true);
    texels.extent[1] = 0;
    let plans = [
        copy::buffer(&CPU, nowhere, nowhere, 0),
        copy::boxed(&CPU, nowhere.into(), nowhere.into(), [9, 9, 0]),
        copy::fill(&CPU, nowhere, &[1, 2], 0),
        copy::sequence(&CPU, nowhere, Scalar::U8, -7..-7),
        copy::tasks(&CPU, nowhere, Scalar::U64, 1 << 56..1 << 56, 255),
        copy::buffer_to_image(&CPU, &texels, nowhere.into()),
        copy::image_to_image(&CPU, &texels, &texels, true),
    ];
    assert!(plans.into_iter().all(|p| p.unwrap().launches.is_empty()));
}

#[test]
fn copies_refuse_overlap_and_wrapping() {
    assert_eq!(
        message(copy::buffer(&CPU, at(0x1009), at(0x1000), 10)),
        "the destination and the source overlap, first at address 0x1009"
    );
    let wrapping = copy::buffer(&CPU, at(DESTINATION), at(SOURCE), u64::MAX - 9);
    assert!(matches!(wrapping, Err(Error::OutOfBounds { .. })));
}

#[test]
fn fills_refuse_odd_patterns_and_sizes() {
    for size in [0, 3, 256] {
        assert_eq!(
            message(copy::fill(&CPU, at(SOURCE), &vec![0; size], 768)),
            format!("the pattern's size is {size}, but must be a power of two from 1 to 128")
        );
    }
    assert_eq!(
        message(copy::fill(&CPU, at(SOURCE), &[0; 4], 6)),
        "the size to fill is 6, but must be a multiple of the pattern's size, 4"
    );
}

#[test]
fn sequences_must_fit_their_type() {
    let plan = |number, begin, end| copy::sequence(&CPU, at(SOURCE), number, begin..end);
    assert!(plan(Scalar::I8, -128, 128).is_ok() && plan(Scalar::U32, 0, 1 << 32).is_ok());
    assert_eq!(
        message(plan(Scalar::I8, 0, 129)),
        "the last value is 128, but i8 holds -128 to 127"
    );
    assert_eq!(
        message(plan(Scalar::U16, -1, 5)),
        "the first value is -1, but u16 holds 0 to 65535"
    );
    assert_eq!(
        message(plan(Scalar::F32, 5, 4)),
        "end is 4, but must not be less than begin, 5"
    );
    assert!(plan(Scalar::I64, i64::MIN, i64::MAX).is_err());
}

#[test]
fn tasks_never_wrap() {
    let plan = |number, range, level| copy::tasks(&CPU, at(SOURCE), number, range, level);
    let limits = [
        (Scalar::I32, 23),
        (Scalar::U32, 24),
        (Scalar::I64, 55),
        (Scalar::U64, 56),
    ];
    for (number, bits) in limits {
        let end = 1i64 << bits;
        assert!(plan(number, end - 9..end, 255).is_ok());
        assert!(plan(number, end - 9..end + 1, 0).is_err());
        assert!(plan(number, -1..1, 0).is_err());
        assert!(plan(number, 0..1, 256).is_err() && plan(number, 0..1, -1).is_err());
    }
    assert!(plan(Scalar::F32, 0..1, 0).is_err());
}

#[test]
fn image_copies_stay_in_the_image_and_apart() {
    let image = whole_image([8, 6, 1], 4, true);
    let part = |origin| ImageBox {
        origin,
        extent: [4, 3, 1],
        ..image
    };
    assert_eq!(
        message(copy::buffer_to_image(
            &CPU,
            &part([0, 4, 0]),
            at(SOURCE).into()
        )),
        "the region's origin plus height is 4 + 3, but the height of the image is 6"
    );
    let within = |origin| copy::image_to_image(&CPU, &part(origin), &part([0; 3]), true);
    assert!(within([4, 2, 0]).is_ok() && within([3, 2, 0]).is_err());
    let without_images = DeviceTraits {
        images: false,
        ..GPU
    };
    let plan = copy::image_to_buffer(&without_images, at(SOURCE).into(), &image);
    assert!(matches!(plan, Err(Error::Unsupported(_))));
}
