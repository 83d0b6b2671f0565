//! Requests that between them choose every variant. Their plans are compiled, but never run.

use std::collections::BTreeSet;

use zerun::Scalar;
use zerun_builtins::components::{self, Connectivity};
use zerun_builtins::copy::{self, ImageBox, ImageShape};
use zerun_builtins::raycast::{
    self, AxisOrder, Frame, Guard, Mode, PixelFormat, Pixels, Source, Storage, Style, Volume,
};
use zerun_builtins::remap::{self, Border, Interpolation, Map};
use zerun_builtins::{DeviceTraits, Launch, Plan, labels};
use zerun_types::{Address, Result, Span, View};

use super::{CPU, GPU};

fn launches_of(plans: impl IntoIterator<Item = Result<Plan>>) -> Vec<Launch> {
    plans
        .into_iter()
        .flat_map(|plan| plan.unwrap().launches)
        .collect()
}

/// Those for an Intel GPU come first.
pub fn launches() -> Vec<Launch> {
    let mut launches = on_intel_gpus(true);
    launches.extend(launches_of(image_copies(&GPU, true)));
    for plans in [
        copies(&CPU),
        image_copies(&CPU, true),
        remaps(&CPU, 1),
        remaps(
            &DeviceTraits {
                wide_shuffles: true,
                ..CPU
            },
            1,
        ),
        labellings(&CPU),
    ] {
        launches.extend(launches_of(plans));
    }
    let mut with_tables = Plan {
        tables: vec![0],
        ..Plan::default()
    };
    launches.extend(with_tables.table_writes());
    launches
}

/// The variants that an API can choose on an Intel GPU.
pub fn variants_on_intel_gpus(has_images: bool) -> BTreeSet<&'static str> {
    on_intel_gpus(has_images)
        .iter()
        .map(|it| it.variant.name)
        .collect()
}

fn on_intel_gpus(has_images: bool) -> Vec<Launch> {
    let mut plans = copies(&GPU);
    if has_images {
        plans.extend(image_copies(&GPU, false));
    }
    plans.extend(
        generators()
            .chain(remaps(&GPU, usize::MAX))
            .chain(exclusions()),
    );
    plans.extend(labellings(&GPU).into_iter().chain(raycast_helpers()));
    [launches_of(plans), common_raycasts()].concat()
}

/// One of several memories that lie far apart.
fn memory(which: u64, offset: u64) -> Span {
    Span::unbounded(Address((which << 40) + offset))
}

fn pitched(which: u64, offset: u64) -> View {
    View {
        row_pitch: 1 << 16,
        ..memory(which, offset).into()
    }
}

fn copies(device: &DeviceTraits) -> Vec<Result<Plan>> {
    let mut plans = Vec::new();
    for offset in [0, 1] {
        for bytes in [16, 4096, 1 << 25] {
            plans.push(copy::buffer(device, memory(1, 0), memory(2, offset), bytes));
            let extent = [bytes.min(4096), 9, 9];
            plans.push(copy::boxed(
                device,
                pitched(1, 0),
                pitched(2, offset),
                extent,
            ));
        }
    }
    plans
}

fn image_copies(device: &DeviceTraits, is_pitched: bool) -> Vec<Result<Plan>> {
    let mut plans = Vec::new();
    for texel_bytes in [4, 6, 16, 8, 3, 2, 1] {
        for (offset, is_1d_array) in [(0, false), (1, false), (0, true)] {
            let extent = [256, 1, 9];
            let image = ImageShape {
                extent,
                texel_bytes,
                pitched: is_pitched,
                is_1d_array,
            };
            let texels = ImageBox {
                image,
                origin: [0; 3],
                extent,
            };
            plans.push(copy::buffer_to_image(device, &texels, pitched(1, offset)));
            plans.push(copy::image_to_buffer(device, pitched(1, offset), &texels));
            plans.push(copy::image_to_image(device, &texels, &texels, false));
        }
    }
    plans
}

fn generators() -> impl Iterator<Item = Result<Plan>> {
    let out = memory(1, 0);
    let sequences = [
        Scalar::U8,
        Scalar::U16,
        Scalar::U32,
        Scalar::U64,
        Scalar::F32,
    ];
    let sequences = sequences.map(|number| copy::sequence(&GPU, out, number, 0..99));
    let tasks = [Scalar::U32, Scalar::U64].map(|number| copy::tasks(&GPU, out, number, 0..99, 1));
    let fill = copy::fill(&GPU, out, &[1], 4096);
    sequences.into_iter().chain(tasks).chain([fill])
}

fn remaps(device: &DeviceTraits, most: usize) -> Vec<Result<Plan>> {
    use Interpolation::{Cubic, Lanczos4, Linear, Nearest};
    let request = |element_type, channels, interpolation, border, offset| remap::Request {
        source: pitched(1, offset),
        source_size: [640, 480],
        destination: pitched(2, offset),
        map: Map::Pairs(pitched(3, offset)),
        size: [640, 480],
        element_type,
        channels,
        sampling: remap::Sampling {
            interpolation,
            border,
            ..Default::default()
        },
    };
    let mut plans = Vec::new();
    for interpolation in [Linear, Nearest, Cubic, Lanczos4] {
        for (element_type, channels, border, offset) in [
            (Scalar::U8, 1, Border::Constant, 0),
            (Scalar::F32, 4, Border::Transparent, 0),
            (Scalar::U8, 8, Border::Reflect, 0),
            (Scalar::U8, 3, Border::Reflect101, 0),
            (Scalar::U8, 4, Border::Constant, 0),
            (Scalar::I16, 2, Border::Wrap, 1),
            (Scalar::U16, 3, Border::Replicate, 0),
            (Scalar::F32, 1, Border::Constant, 0),
        ] {
            let request = request(element_type, channels, interpolation, border, offset);
            plans.push(remap::plan(&request, device));
        }
    }
    plans.truncate(most);
    plans
}

fn exclusions() -> Vec<Result<Plan>> {
    let mut plans = Vec::new();
    for id_type in [Scalar::U32, Scalar::I32, Scalar::U16, Scalar::U8] {
        for (keep_ids, offset) in [(false, 0), (true, 4)] {
            let request = labels::Request {
                input: memory(1, offset),
                output: memory(2, 0),
                counts: memory(3, 0),
                id_type,
                extent: [256; 3],
                axes: [true; 3],
                keep_ids,
            };
            plans.push(labels::plan(&request, &GPU));
        }
    }
    plans
}

fn labellings(device: &DeviceTraits) -> Vec<Result<Plan>> {
    let mut plans = Vec::new();
    for id_type in [Scalar::U32, Scalar::U8] {
        for (binary, offset) in [(false, 0), (true, 4)] {
            let request = components::Request {
                input: memory(1, offset),
                output: memory(2, 0),
                count: memory(3, 0),
                id_type,
                extent: [64; 3],
                connectivity: Connectivity::default(),
                binary,
            };
            plans.push(components::plan(&request, device));
        }
    }
    plans
}

fn scalars(style: &Style, element_type: Scalar, scale: f64) -> Source<'_> {
    Source {
        view: memory(1, 0).into(),
        components: 1,
        storage: Storage {
            element_type,
            scale,
            ..Storage::default()
        },
        guard: Guard::None,
        style,
    }
}

fn pixels(which: u64, format: PixelFormat) -> Pixels {
    let view = memory(which, 0).into();
    Pixels { view, format }
}

fn raycast_helpers() -> [Result<Plan>; 2] {
    let (style, picture) = (Style::default(), pixels(2, PixelFormat::Rgba8));
    let source = scalars(&style, Scalar::F32, 1.0);
    let layers = [pixels(1, PixelFormat::RgbaF32)];
    [
        raycast::update_guard(&GPU, &Volume::new([64; 3]), &source, picture.view),
        raycast::composite(&GPU, [256; 2], &layers, [0.0; 4], picture),
    ]
}

/// In volume mode with and without skipping and light, as surfaces, and as a projection.
fn raycasts(volume: Volume, sources: &[Source<'_>]) -> Vec<Launch> {
    let frame = Frame::new([256; 2]);
    let frames = [
        frame.clone(),
        frame.clone().skip_empty_space(false),
        frame.clone().mode(Mode::Iso),
        frame.clone().mode(Mode::Maximum),
        frame.lighting(true),
    ];
    let picture = pixels(2, PixelFormat::Rgba8);
    launches_of(frames.map(|frame| raycast::draw(&GPU, &volume, sources, &frame, picture)))
}

/// Scalars as scanners and microscopes store them, alone and as two channels. A quick run takes
/// the first alone.
pub fn common_raycasts() -> Vec<Launch> {
    use Scalar::{F32, I16, U8, U16};
    let style = Style::default();
    let of = |element_type, scale| scalars(&style, element_type, scale);
    let scenes = [
        vec![of(F32, 1.0)],
        vec![of(U8, 1.0)],
        vec![of(U16, 1.0)],
        vec![of(I16, 0.5)],
        vec![of(F32, 1.0); 2],
        vec![of(U16, 1.0); 2],
    ];
    let scenes = scenes.iter().take(if zerun_test_support::full() {
        scenes.len()
    } else {
        1
    });
    scenes
        .flat_map(|sources| raycasts(Volume::new([64; 3]), sources))
        .collect()
}

/// Chains, vectors, mixed types, reordered axes and shear.
pub fn heavy_raycasts() -> Vec<Launch> {
    let plain = Style::default();
    let chained = Style::default().chain("length | pow(0.5)".parse().unwrap());
    let vectors = Source {
        components: 3,
        ..scalars(&chained, Scalar::F32, 1.0)
    };
    let mut flipped = scalars(&plain, Scalar::I16, 0.5);
    flipped.storage.order = AxisOrder {
        reversed: [false, true, false],
        ..AxisOrder::default()
    };
    let cube = Volume::new([64; 3]);
    let sheared = cube.directions([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.3, 1.0]]);
    [
        raycasts(cube, &[vectors]),
        raycasts(sheared, &[flipped, vectors]),
    ]
    .concat()
}
