//! Requests that between them choose every variant. Their plans are compiled, but never run.

use zerun_builtins::copy::{self, ImageBox, ImageShape, Number};
use zerun_builtins::labels::{self, IdType};
use zerun_builtins::raycast::{self, Frame, Guard, Mode, PixelFormat, Pixels, Style, Volume};
use zerun_builtins::remap::{self, Border, ElementType, Interpolation, Map};
use zerun_builtins::{Address, DeviceTraits, Launch, Plan, Result, Span, View};

use super::{CPU, GPU};

pub fn launches() -> Vec<Launch> {
    let mut plans = Vec::new();
    for device in [&GPU, &CPU] {
        plans.extend(copies(device));
        plans.extend(image_copies(device));
    }
    plans.extend(generators().chain(remaps()).chain(exclusions()));
    plans.extend(raycasts());
    let launches = plans.into_iter().map(|plan| plan.unwrap().launches);
    launches.flatten().collect()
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

fn image_copies(device: &DeviceTraits) -> Vec<Result<Plan>> {
    let mut plans = Vec::new();
    for texel_bytes in [6, 16, 8, 4, 3, 2, 1] {
        for (offset, is_pitched) in [(0, false), (1, false), (1, true)] {
            let extent = [256, 9, 9];
            let image = ImageShape {
                extent,
                texel_bytes,
                pitched: is_pitched,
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
        Number::U8,
        Number::U16,
        Number::U32,
        Number::U64,
        Number::F32,
    ];
    let sequences = sequences.map(|number| copy::sequence(&GPU, out, number, 0..99));
    let tasks = [Number::U32, Number::U64].map(|number| copy::tasks(&GPU, out, number, 0..99, 1));
    let fill = copy::fill(&GPU, out, &[1], 4096);
    sequences.into_iter().chain(tasks).chain([fill])
}

fn remaps() -> Vec<Result<Plan>> {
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
    let on_cpu = request(ElementType::U8, 1, Linear, Border::Constant, 0);
    let mut plans = vec![remap::plan(&on_cpu, &CPU)];
    for interpolation in [Linear, Nearest, Cubic, Lanczos4] {
        for (element_type, channels, border, offset) in [
            (ElementType::U8, 1, Border::Constant, 0),
            (ElementType::U8, 3, Border::Reflect101, 0),
            (ElementType::U8, 4, Border::Constant, 0),
            (ElementType::I16, 2, Border::Wrap, 1),
            (ElementType::U16, 3, Border::Replicate, 0),
            (ElementType::F32, 1, Border::Constant, 0),
            (ElementType::F32, 4, Border::Transparent, 0),
        ] {
            let request = request(element_type, channels, interpolation, border, offset);
            plans.push(remap::plan(&request, &GPU));
        }
    }
    plans
}

fn exclusions() -> Vec<Result<Plan>> {
    let mut plans = Vec::new();
    for id_type in [IdType::U32, IdType::I32, IdType::U16, IdType::U8] {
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

fn raycasts() -> Vec<Result<Plan>> {
    let (volume, style) = (Volume::new([64; 3]), Style::default());
    let source = raycast::Source {
        view: memory(1, 0).into(),
        components: 1,
        storage: raycast::Storage::default(),
        guard: Guard::None,
        style: &style,
    };
    let chained = Style::default().chain("length | pow(0.5)".parse().unwrap());
    let field = raycast::Source {
        components: 3,
        style: &chained,
        ..source
    };
    let picture = Pixels {
        view: memory(2, 0).into(),
        format: PixelFormat::Rgba8,
    };
    let layer = Pixels {
        view: source.view,
        format: PixelFormat::RgbaF32,
    };
    let frame = Frame::new([256; 2]);
    let frames = [
        frame.clone(),
        frame.clone().skip_empty_space(false),
        frame.mode(Mode::Iso),
    ];
    let mut plans = vec![
        raycast::update_guard(&GPU, &volume, &source, picture.view),
        raycast::composite(&GPU, [256; 2], &[layer], [0.0; 4], picture),
    ];
    for sources in [&[source][..], &[source, field]] {
        for frame in &frames {
            plans.push(raycast::draw(&GPU, &volume, sources, frame, picture));
        }
    }
    plans
}
