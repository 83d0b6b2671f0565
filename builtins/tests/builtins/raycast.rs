use proptest::prelude::*;
use zerun_builtins::raycast::*;
use zerun_builtins::{DeviceTraits, Plan};
use zerun_types::{Address, Error, Result, Span, View};

use crate::{CPU, GPU, seeded};

const VOXELS: u64 = 1 << 40;
const PICTURE: u64 = 1 << 20;

fn memory(start: u64, bytes: u64) -> View {
    let start = Address(start);
    Span { start, bytes }.into()
}

fn source(style: &Style) -> Source<'_> {
    Source {
        view: memory(VOXELS, 1 << 40),
        components: 1,
        storage: Storage::default(),
        guard: Guard::None,
        style,
    }
}

fn ranged() -> Style {
    Style::default().range(0.0, 1.0)
}

fn plan(volume: Volume, sources: &[Source<'_>], frame: &Frame) -> Result<Plan> {
    plan_on(&CPU, volume, sources, frame)
}

fn plan_on(
    device: &DeviceTraits,
    volume: Volume,
    sources: &[Source<'_>],
    frame: &Frame,
) -> Result<Plan> {
    let picture = Pixels {
        view: memory(PICTURE, 1 << 30),
        format: PixelFormat::Rgba8,
    };
    draw(device, &volume, sources, frame, picture)
}

fn cube(style: &Style, frame: &Frame) -> Plan {
    plan(Volume::new([32; 3]), &[source(style)], frame).unwrap()
}

fn names(plan: &Plan) -> Vec<&str> {
    plan.launches.iter().map(|it| it.variant.name).collect()
}

fn march_constants(plan: &Plan) -> &[(u32, u64)] {
    &plan.launches.last().unwrap().constants
}

#[test]
fn skipping_is_chosen_only_where_it_can_pay() {
    let frame = Frame::new([64, 64]);
    let skipping = cube(&ranged(), &frame);
    assert_eq!(names(&skipping).last(), Some(&"raycast_skipping"));

    let haze = Transfer::from_points(&[[0.0, 1.0, 1.0, 1.0, 0.1], [1.0; 5]]).unwrap();
    let dense = [
        cube(&ranged(), &frame.clone().skip_empty_space(false)),
        cube(&ranged().transfer(haze), &frame),
        cube(&ranged(), &Frame::new([4, 4])),
        cube(&ranged().weight(0.0), &frame),
    ];
    for plan in dense {
        assert_eq!(names(&plan), ["raycast_dense"]);
    }
}

#[test]
fn a_missing_range_is_measured_within_the_plan() {
    let frame = Frame::new([64, 64]).skip_empty_space(false);
    let steps = ["min_max_scan", "min_max_join", "raycast_fit_ranges"];
    assert_eq!(names(&cube(&Style::default(), &frame))[..3], steps);
}

#[test]
fn chains_clips_and_cameras_change_no_constant() {
    let chained = |text: &str| ranged().chain(text.parse().unwrap());
    let frame = Frame::new([64, 64]);
    let other_frame = frame.clone().clip([0.0; 3], [1.0; 3]).specular(false);
    let other_frame = other_frame.camera(Camera::default().orthographic(true));
    let plain = cube(&chained(""), &frame);
    let other = cube(&chained("pow(3) | length | add(1)"), &other_frame);
    assert_eq!(march_constants(&plain), march_constants(&other));
}

#[test]
fn offsets_widen_when_a_source_spans_4_gib() {
    let style = ranged();
    let constants = |slice_pitch| {
        let mut source = source(&style);
        source.view.slice_pitch = slice_pitch;
        let plan = plan(Volume::new([2; 3]), &[source], &Frame::new([8, 8])).unwrap();
        march_constants(&plan).to_vec()
    };
    assert_eq!(constants(16), constants((1 << 32) - 20));
    assert_ne!(constants(16), constants((1 << 32) - 16));
}

#[test]
fn guard_cells_outside_the_volume_are_not_read() {
    let style = ranged();
    let source = Source {
        guard: Guard::Neighbours,
        ..source(&style)
    };
    let brick = Brick {
        origin: [0, 1, 6],
        extent: [4; 3],
    };
    let volume = Volume::new([10; 3]).brick(brick);
    let plan = plan(volume, &[source], &Frame::new([8, 8])).unwrap();
    let byte_of = |x: u64, y: u64, z: u64| 4 * (x + 8 * y + 64 * z);
    let (first, last) = (byte_of(2, 1, 0), byte_of(7, 7, 5));
    assert_eq!(
        plan.reads,
        [memory(VOXELS + first, last + 4 - first).memory]
    );
}

#[test]
fn a_mistake_is_named() {
    let (volume, frame, style) = (Volume::new([8; 3]), Frame::new([8, 8]), ranged());
    let good = source(&style);
    let with_frame = |frame: Frame| plan(volume, &[good], &frame);
    let with_source = |source| plan(volume, &[source], &frame);
    let with_view = |view| with_source(Source { view, ..good });
    let with_volume = |volume| plan(volume, &[good], &frame);
    let with_style = |style: Style| plan(volume, &[source(&style)], &frame);
    let with_storage = |change: fn(&mut Storage)| {
        let mut source = good;
        change(&mut source.storage);
        with_source(source)
    };
    let flat = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];
    let (corner, size) = ([1, 0], [8, 8]);
    let (origin, extent) = ([5, 0, 0], [4; 3]);
    let far_away = Camera::default().eye([0.0, 0.0, 1e9]).far(2e9);
    let half = volume.brick(volume.split([2, 1, 1]).unwrap()[0]);
    let cases = [
        ("size", with_frame(Frame::new([0, 8]))),
        (
            "viewport",
            with_frame(frame.clone().viewport(Viewport { corner, size })),
        ),
        ("step", with_frame(frame.clone().step(f64::NAN))),
        ("background", with_frame(frame.clone().background([2.0; 4]))),
        (
            "normal of clip 1",
            with_frame(frame.clone().clip([0.0; 3], [0.0; 3])),
        ),
        ("bricks", with_frame(frame.clone().bricks([9, 1, 1]))),
        (
            "matrix",
            with_frame(frame.clone().inverse_matrix([[0.0; 4]; 4])),
        ),
        ("near plane", with_frame(frame.clone().camera(far_away))),
        ("spacing", with_volume(volume.spacing([1.0, 0.0, 1.0]))),
        (
            "the brick",
            with_volume(volume.brick(Brick { origin, extent })),
        ),
        ("number of sources", plan(volume, &[good; 17], &frame)),
        (
            "components",
            with_source(Source {
                components: 5,
                ..good
            }),
        ),
        ("directions", with_volume(volume.directions(flat))),
        (
            "directions",
            with_volume(volume.directions([[f64::NAN; 3]; 3])),
        ),
        ("value scale", with_storage(|it| it.scale = 0.0)),
        ("value offset", with_storage(|it| it.offset = 1e39)),
        ("axis order", with_storage(|it| it.order.along = [0, 3, 1])),
        ("needs 2048 bytes", with_view(memory(VOXELS, 2047))),
        ("multiple of 4", with_view(memory(VOXELS + 2, 2048))),
        ("overlap", with_view(memory(PICTURE - 2044, 2048))),
        ("weight", with_style(ranged().weight(-1.0))),
        ("range", with_style(ranged().range(1.0, 1.0))),
        (
            "range of source 1",
            plan(half, &[source(&Style::default())], &frame),
        ),
    ];
    for (words, result) in cases {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(words), "{words}: {message}");
    }
}

#[test]
fn outputs_may_not_overlap_inputs() {
    let (volume, style) = (Volume::new([4; 3]), ranged());
    let inside = memory(VOXELS + 16, 1 << 20);
    let picture = Pixels {
        view: inside,
        format: PixelFormat::Rgba8,
    };
    let layer = Pixels {
        view: memory(VOXELS, 256),
        format: PixelFormat::RgbaF32,
    };
    let results = [
        min_max(&CPU, &volume, &source(&style), inside),
        update_guard(&CPU, &volume, &source(&style), inside),
        composite(&CPU, [4, 4], &[layer], [0.0; 4], picture),
    ];
    for result in results {
        assert!(matches!(result, Err(Error::Overlap { .. })), "{result:?}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn launches_fit_the_device_and_cover_the_viewport(
        size in prop::array::uniform2(1_u32..300),
        extent in prop::array::uniform3(1_u32..300),
        max_group_size in 1_u32..300,
    ) {
        let device = DeviceTraits { max_group_size, ..GPU };
        let style = Style::default().transfer(Transfer::from_entries(&[[0.0; 4]; 2]).unwrap());
        let plan = plan_on(&device, Volume::new(extent), &[source(&style)], &Frame::new(size));
        let launches = plan.unwrap().launches;
        for launch in &launches {
            prop_assert!(launch.group_size.iter().product::<u32>() <= max_group_size);
            prop_assert!(!launch.group_count.contains(&0));
        }
        let march = launches.last().unwrap();
        let tiles_across = march.group_size[0] * march.group_count[0] / 256;
        prop_assert!(tiles_across * 32 >= size[0]);
        prop_assert_eq!(march.group_count[1], size[1].div_ceil(8));
    }

    /// Two bricks that share a face come in the order in which a ray from the eye crosses it.
    #[test]
    fn no_brick_comes_before_a_neighbour_that_hides_it(
        eye in prop::array::uniform3(-1.5..1.5),
        parts in prop::array::uniform3(1_u32..5),
        orthographic: bool,
    ) {
        let volume = Volume::new([13; 3]);
        let camera = Camera::default().eye(eye).orthographic(orthographic);
        let bricks = volume.split(parts).unwrap();
        let order = front_to_back(&volume, &Frame::new([8, 8]).camera(camera), &bricks).unwrap();
        let rank = |index| order.iter().position(|&i| i == index).unwrap();
        for (index, brick) in bricks.iter().enumerate() {
            for axis in (0..3).filter(|&axis| brick.origin[axis] > 0) {
                let below = index - parts[..axis].iter().product::<u32>() as usize;
                let face = f64::from(brick.origin[axis]) / 6.5 - 1.0;
                let eye_is_above = eye[axis] > if orthographic { 0.0 } else { face };
                prop_assert_eq!(rank(index) < rank(below), eye_is_above);
            }
        }
    }
}
