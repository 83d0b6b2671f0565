//! Every builtin on Intel's driver, through the Rust API and through `zerun.h`. The driver checks
//! each call, builds each module and encodes each launch. Nothing runs, so no result is compared.

use std::collections::BTreeSet;

use zerun::raycast::{AxisOrder, Frame, Mode, PixelFormat, Pixels, Source, Style, Volume};
use zerun::{
    Border, Buffer, Channel, CommandList, Connectivity, Device, ExcludeOptions, ImageFormat,
    Interpolation, LabelOptions, Labels, Picture, Positions, Precision, RemapOptions, Result,
    Scalar,
};
use zerun_test_support::intel::Gpu;
use zerun_test_support::{full, output_of};

use super::{c_cases, mock, samples};

const PITCH: usize = 4096;

/// Requires a line "VARIANT: REASON" for each variant that the planners choose on such a GPU.
#[track_caller]
fn check_variants(gpu: &Gpu, output: &str, is_excused: impl Fn(&str) -> bool) {
    let chosen: BTreeSet<_> = output
        .lines()
        .filter_map(|it| it.split(": ").next())
        .collect();
    let mut missing = samples::variants_on_intel_gpus(gpu.has_images());
    missing.retain(|name| !chosen.contains(name) && !is_excused(name));
    assert!(missing.is_empty(), "{gpu:?} was never given {missing:?}");
}

#[test]
fn through_the_rust_api() {
    for (gpu, output) in mock::on_each(mock::all_gpus, || sweep().unwrap()) {
        // The Rust API has no arrays of images.
        check_variants(&gpu, &output, |name| name.ends_with(".layers"));
    }
}

#[test]
fn through_the_header() {
    for gpu in mock::all_gpus() {
        let mut command = gpu.command(c_cases());
        command.env("ZERUN_SWEEP", if full() { "full" } else { "quick" });
        check_variants(&gpu, &output_of(command.arg("sweep")), |_| false);
    }
}

/// The forms that a run takes: the first few, or in a full run all.
fn first<T>(quick: usize, forms: &[T]) -> &[T] {
    if full() { forms } else { &forms[..quick] }
}

struct Sweep {
    device: Device,
    /// A recorded and an immediate one.
    lists: [CommandList; 2],
}

fn sweep() -> Result<()> {
    let device = Device::open("ze")?;
    let buffers = [(); 3].map(|()| device.buffer(8 << 20).unwrap());
    let lists = [device.list(), device.immediate_list()?];
    let mut sweep = Sweep { device, lists };
    sweep.copies(&buffers)?;
    if sweep.device.has_images() {
        sweep.images(&buffers[0])?;
    }
    sweep.remaps(&buffers)?;
    sweep.labels(&buffers)?;
    sweep.raycasts(&buffers)?;
    let [recorded, immediate] = sweep.lists;
    sweep.device.queue()?.submit(&recorded)?.wait()?;
    immediate.finish()
}

impl Sweep {
    fn append<T>(&mut self, builtin: impl Fn(&mut CommandList) -> Result<T>) -> Result<()> {
        for list in &mut self.lists {
            builtin(list)?;
            for choice in list.last_choices() {
                println!("{}: {}", choice.variant, choice.reason);
            }
        }
        Ok(())
    }

    fn copies(&mut self, [a, b, _]: &[Buffer; 3]) -> Result<()> {
        for (offset, bytes) in [(0, 16), (0, 4096), (1, 16), (1, 4096)] {
            let (to, from) = (a.pitched(2 * PITCH), b.pitched(2 * PITCH).offset(offset));
            self.append(|list| list.copy_box(to, from, [bytes, 1, 1]))?;
            self.append(|list| list.copy_box(to, from, [bytes, 9, 9]))?;
        }
        self.append(|list| list.fill(a, b"four"))?;
        self.append(|list| list.sequence::<u8>(a, 0..99))?;
        self.append(|list| list.sequence::<i16>(a, 0..99))?;
        self.append(|list| list.sequence::<u32>(a, 0..99))?;
        self.append(|list| list.sequence::<i64>(a, 0..99))?;
        self.append(|list| list.sequence::<f32>(a, 0..99))?;
        self.append(|list| list.tasks::<u32>(a, 0..99, 1))?;
        self.append(|list| list.tasks::<i64>(a, 0..99, 1))
    }

    fn images(&mut self, buffer: &Buffer) -> Result<()> {
        use Channel::{F32, U8, U16, U32};
        let formats = [
            (U8, 4),
            (F32, 1),
            (U8, 1),
            (U8, 2),
            (U8, 3),
            (U16, 3),
            (F32, 2),
            (U32, 4),
        ];
        for &(channel, channels) in first(2, &formats) {
            for extent in [&[9][..], &[9, 9], &[9, 9, 9]] {
                let image = || {
                    self.device
                        .image(ImageFormat::new(channel, channels), extent)
                };
                let (one, other) = (image()?, image()?);
                for texels in [0, 1].map(|offset| buffer.pitched(PITCH).offset(offset)) {
                    self.append(|list| list.copy_to_image(&one, texels))?;
                    self.append(|list| list.copy_from_image(texels, &one))?;
                }
                self.append(|list| list.copy_image(&other, &one))?;
            }
        }
        Ok(())
    }

    fn remaps(&mut self, buffers: &[Buffer; 3]) -> Result<()> {
        use Interpolation::{Cubic, Lanczos4, Linear, Nearest};
        let mut remap = |element_type, channels, offset, options: RemapOptions| {
            let [from, to, map] = buffers
                .each_ref()
                .map(|it| it.pitched(PITCH).offset(offset));
            let [from, to] =
                [from, to].map(|it| Picture::new(it, [64, 48], element_type).channels(channels));
            self.append(|list| list.remap(to, from, Positions::pairs(map), options))
        };
        let forms = [
            (Scalar::U8, 1, Border::Constant, 0),
            (Scalar::F32, 4, Border::Transparent, 0),
            (Scalar::I16, 2, Border::Wrap, 1),
            (Scalar::U8, 8, Border::Reflect, 0),
            (Scalar::U8, 3, Border::Reflect101, 0),
            (Scalar::U16, 3, Border::Replicate, 0),
            (Scalar::F32, 1, Border::Constant, 0),
        ];
        let usual = RemapOptions::default();
        for &(element_type, channels, border, offset) in first(4, &forms) {
            for &filter in first(1, &[Linear, Nearest, Cubic, Lanczos4]) {
                remap(
                    element_type,
                    channels,
                    offset,
                    usual.interpolation(filter).border(border),
                )?;
            }
        }
        if full() {
            remap(Scalar::U32, 1, 0, usual.interpolation(Nearest))?;
            remap(Scalar::U8, 4, 0, usual.precision(Precision::Grid32))?;
        }
        Ok(())
    }

    fn labels(&mut self, [input, output, _]: &[Buffer; 3]) -> Result<()> {
        use Connectivity::{Corners, Edges, Faces};
        let forms = [
            (Scalar::U32, Corners),
            (Scalar::I32, Faces),
            (Scalar::U16, Edges),
            (Scalar::U8, Corners),
        ];
        let odd_input = input.slice(4..)?;
        for &(id_type, connectivity) in first(1, &forms) {
            for (input, is_odd) in [(input, false), (&odd_input, true)] {
                let labels = Labels::new(input, [64; 3], id_type);
                let options = ExcludeOptions::default().keep_ids(is_odd);
                self.append(|list| list.exclude_edges(output, labels, options))?;
                let options = LabelOptions::default()
                    .connectivity(connectivity)
                    .binary(is_odd);
                self.append(|list| list.label_components(output, labels, options))?;
            }
        }
        Ok(())
    }

    fn raycasts(&mut self, [cells, vectors, output]: &[Buffer; 3]) -> Result<()> {
        let (volume, frame) = (Volume::new([16; 3]), Frame::new([64; 2]));
        let (scalars, picture) = (Source::new(cells), Pixels::new(output, PixelFormat::Rgba8));
        let layers = [Pixels::new(cells, PixelFormat::RgbaF32)];
        self.append(|list| list.min_max(output, &volume, &scalars))?;
        self.append(|list| list.update_guard(output, &volume, &scalars))?;
        self.append(|list| list.composite(picture, [64; 2], &layers, [0.0; 4]))?;

        let field = Source::new(vectors).components(3);
        let field = field.style(Style::default().chain("length | pow(0.5)".parse()?));
        let flipped = AxisOrder {
            reversed: [false, true, false],
            ..AxisOrder::default()
        };
        let scan = scalars.clone().element_type(Scalar::I16).rescale(0.5, 0.0);
        let scenes = [
            vec![scalars.clone()],
            vec![scalars.element_type(Scalar::U8)],
            vec![scan.order(flipped), field],
        ];
        let frames = [
            frame.clone(),
            frame.clone().skip_empty_space(false).bricks([2, 1, 1]),
            frame.clone().mode(Mode::Iso),
            frame.clone().mode(Mode::Maximum),
            frame.lighting(true),
        ];
        for sources in first(1, &scenes) {
            for frame in first(2, &frames) {
                self.append(|list| list.raycast(picture, &volume, sources, frame))?;
            }
        }
        Ok(())
    }
}
