use proptest::prelude::*;
use zerun_builtins::remap::{Interpolation, MOST_PIXELS_ON_A_SIDE, Map, Request, Sampling, plan};
use zerun_builtins::{Argument, DeviceTraits, Launch};
use zerun_types::{Address, Scalar, Span, View};

use crate::{CPU, GPU, seeded};

// The ids of specialization constants.
const TAPS: usize = 0;
const GRID_32: usize = 5;
const COLUMNS: usize = 7;
const ROWS: usize = 8;
const SOURCE_ALIGNMENT: usize = 9;
const MAP_ALIGNMENT: usize = 10;
const DESTINATION_ALIGNMENT: usize = 11;
const RUN_BYTES: usize = 12;
const REALIGN: usize = 13;
const LONG_OFFSETS: usize = 14;

/// A view into the `index`th of several large allocations.
fn view(index: u64, offset: u64, row_pitch: u64) -> View {
    let memory = Span {
        start: Address((index + 1) << 40),
        bytes: 1 << 40,
    };
    View {
        offset,
        row_pitch,
        ..memory.into()
    }
}

fn grey_request() -> Request {
    Request {
        source: view(0, 0, 0),
        source_size: [64, 48],
        destination: view(1, 0, 0),
        map: Map::Planes {
            x: view(2, 0, 0),
            y: view(3, 0, 0),
        },
        size: [32, 24],
        element_type: Scalar::U8,
        channels: 1,
        sampling: Sampling::default(),
    }
}

fn launch(request: &Request, device: &DeviceTraits) -> Launch {
    plan(request, device).unwrap().launches.remove(0)
}

fn refusal(change: impl FnOnce(&mut Request)) -> String {
    let mut request = grey_request();
    change(&mut request);
    plan(&request, &CPU).unwrap_err().to_string()
}

/// Views are aligned often enough to reach every variant.
fn any_view(index: u64) -> impl Strategy<Value = View> {
    let skew = || prop_oneof![4 => Just(0), 1 => 0..16u64];
    (skew(), skew()).prop_map(move |(offset, padding)| view(index, offset, 2048 + padding))
}

prop_compose! {
    fn any_request()(
        views in [any_view(0), any_view(1), any_view(2), any_view(3)],
        sides in [1..100u64, 2..100, 1..100, 2..100],
        choices in [0..4usize, 0..4, 0..4],
        channels in 1..=4u32,
    ) -> Request {
        use {Scalar::*, Interpolation::*};
        let [source, destination, x, y] = views;
        let maps = [
            Map::Pairs(x),
            Map::Planes { x, y },
            Map::Whole(x),
            Map::FixedPoint { whole: x, fraction: y },
        ];
        let interpolation = [Nearest, Linear, Cubic, Lanczos4][choices[0]];
        Request {
            source,
            source_size: [sides[0], sides[1]],
            destination,
            map: maps[choices[1]],
            size: [sides[2], sides[3]],
            element_type: [U8, U16, I16, F32][choices[2]],
            channels,
            sampling: Sampling { interpolation, ..Sampling::default() },
        }
    }
}

/// Whether every access is aligned when the kernel moves `bytes` at a multiple of `stride` into a
/// row of `view`.
fn is_sound(view: View, stride: u64, bytes: u64, alignment: u64) -> bool {
    let access = 1 << (bytes | alignment).trailing_zeros();
    (view.offset | view.row_pitch | stride).is_multiple_of(access)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_access_is_promised_an_alignment_that_it_lacks(request in any_request(), cpu: bool) {
        let launch = launch(&request, if cpu { &CPU } else { &GPU });
        let constant = |id: usize| launch.constants[id].1;
        let pixel = request.element_type.bytes() * u64::from(request.channels);
        let mut blocks = match request.map {
            Map::Pairs(pairs) => vec![(pairs, 8)],
            Map::Planes { x, y } => vec![(x, 4), (y, 4)],
            Map::Whole(pairs) => vec![(pairs, 4)],
            Map::FixedPoint { whole, fraction } => vec![(whole, 4), (fraction, 2)],
        }.into_iter().map(|(view, bytes)| (view, bytes, MAP_ALIGNMENT)).collect::<Vec<_>>();
        blocks.push((request.destination, pixel, DESTINATION_ALIGNMENT));
        for (view, bytes, id) in blocks {
            let block = bytes * constant(COLUMNS);
            prop_assert!(is_sound(view, block, block, constant(id)));
        }

        let (run, alignment) = (constant(RUN_BYTES), constant(SOURCE_ALIGNMENT));
        prop_assert!(is_sound(request.source, pixel, pixel, alignment));
        if constant(REALIGN) == 1 {
            prop_assert!((request.source.offset | run).is_multiple_of(4));
            prop_assert!(run >= constant(TAPS) * pixel + 4u64.saturating_sub(alignment));
        } else {
            prop_assert!(is_sound(request.source, pixel, run, alignment));
            prop_assert!(run >= constant(TAPS) * pixel);
        }
    }

    #[test]
    fn wide_loads_stay_within_their_row(request in any_request(), cpu: bool) {
        let launch = launch(&request, if cpu { &CPU } else { &GPU });
        let Argument::Value(layout) = &launch.arguments[4] else { panic!("no layout") };
        let [right, bottom]: [f32; 2] = bytemuck::pod_read_unaligned(&layout[48..56]);
        let (taps, run) = (launch.constants[TAPS].1, launch.constants[RUN_BYTES].1);
        let pixel = request.element_type.bytes() * u64::from(request.channels);
        let [width, height] = request.source_size;
        let before = (taps - 1) / 2;
        for at in before..110 {
            let first = at - before;
            prop_assert_eq!((at as f32) < right, first * pixel + run <= width * pixel);
            prop_assert_eq!((at as f32) < bottom, first + taps <= height);
        }
    }

    #[test]
    fn the_groups_just_cover_the_destination(
        request in any_request(),
        serial_groups: bool,
        max_group_size in 1..2000u32,
    ) {
        let launch = launch(&request, &DeviceTraits { serial_groups, max_group_size, ..GPU });
        prop_assert!(launch.group_size.iter().product::<u32>() <= max_group_size);
        for (axis, id) in [COLUMNS, ROWS].into_iter().enumerate() {
            let span = u64::from(launch.group_size[axis]) * launch.constants[id].1;
            prop_assert_eq!(u64::from(launch.group_count[axis]), request.size[axis].div_ceil(span));
        }
    }
}

#[test]
fn a_gpu_names_what_rules_out_wider_accesses() {
    let mut request = grey_request();
    assert_eq!(launch(&request, &CPU).variant.name, "remap.lanes");
    assert_eq!(launch(&request, &GPU).variant.name, "remap.quads");

    request.destination.row_pitch = 33;
    let Launch {
        variant, reason, ..
    } = launch(&request, &GPU);
    assert_eq!(variant.name, "remap.pixels");
    assert_eq!(
        reason,
        "the row pitch of the destination, 33, is not a multiple of 4"
    );

    request.map = Map::Pairs(view(2, 1, 0));
    let Launch {
        variant, reason, ..
    } = launch(&request, &GPU);
    assert_eq!(variant.name, "remap.bytes");
    assert!(reason.starts_with("the address of the map"), "{reason}");
}

#[test]
fn the_default_precision_is_that_of_opencv_5() {
    let on_grid = |interpolation, element_type, channels| {
        let mut request = Request {
            element_type,
            channels,
            ..grey_request()
        };
        request.sampling.interpolation = interpolation;
        launch(&request, &CPU).constants[GRID_32].1 == 1
    };
    assert!(!on_grid(Interpolation::Linear, Scalar::U8, 3));
    assert!(on_grid(Interpolation::Linear, Scalar::U8, 2));
    assert!(on_grid(Interpolation::Linear, Scalar::I16, 1));
    assert!(!on_grid(Interpolation::Cubic, Scalar::I16, 2));
    assert!(on_grid(Interpolation::Lanczos4, Scalar::F32, 1));
    assert!(!on_grid(Interpolation::Nearest, Scalar::I16, 2));
}

#[test]
fn only_a_source_past_2_gib_takes_long_offsets() {
    let mut request = grey_request();
    assert_eq!(launch(&request, &CPU).constants[LONG_OFFSETS].1, 0);
    request.source.row_pitch = 1 << 26;
    assert_eq!(launch(&request, &CPU).constants[LONG_OFFSETS].1, 1);
}

#[test]
fn an_empty_destination_needs_no_launch() {
    let request = Request {
        size: [0, 7],
        ..grey_request()
    };
    assert!(plan(&request, &GPU).unwrap().launches.is_empty());
}

#[test]
fn refusals_name_the_value_and_the_cause() {
    assert_eq!(
        refusal(|it| it.channels = 65537),
        "the number of channels is 65537, but must be from 1 to 65536"
    );
    assert_eq!(
        refusal(|it| it.source_size[1] = 0),
        "the size of the source is 64 x 0, but must not be empty"
    );
    assert_eq!(
        refusal(|it| it.size[0] = MOST_PIXELS_ON_A_SIDE + 1),
        "the width of the destination is 536870912, which exceeds the limit of 536870911"
    );
    assert_eq!(
        refusal(|it| it.source.memory.bytes = 3071),
        "the source needs 3072 bytes, but its memory holds 3071"
    );
    assert_eq!(
        refusal(|it| it.sampling.border_value[0] = f64::NAN),
        "the border value is NaN, but only pixels of 32-bit floats can hold that"
    );
    let overlap = refusal(|it| it.destination = view(3, 100, 0));
    assert!(
        overlap.starts_with("the destination and the y map overlap"),
        "{overlap}"
    );
}
