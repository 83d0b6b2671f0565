//! Copies, fills and generators on Intel's OpenCL CPU runtime.

use zerun::Scalar;
use zerun_builtins::DeviceTraits;
use zerun_builtins::copy::{self, ImageBox, ImageShape};
use zerun_conformance::Random;
use zerun_conformance::copies::reference::{Layout, copy_box};
use zerun_types::{Result, View};

use super::runtime::{Image, Memory, OpenCl};
use super::{CPU, GPU};

fn devices() -> Vec<DeviceTraits> {
    let cpu = zerun_test_support::full().then_some(CPU);
    [GPU].into_iter().chain(cpu).collect()
}

fn view(memory: &mut Memory, layout: Layout) -> View {
    View {
        memory: memory.span(),
        offset: layout.offset as u64,
        row_pitch: layout.row_pitch as u64,
        slice_pitch: layout.slice_pitch as u64,
    }
}

#[test]
fn buffers_and_boxes() -> Result<()> {
    let Some(runtime) = OpenCl::open() else {
        return Ok(());
    };
    let random = &mut Random::new(1);
    for device in devices().iter().flat_map(|device| [device; 400]) {
        let width = random.pick(&[3, 48, 127, 2000]) + random.pick(&[0, 0, 1, 22]);
        let extent = [width, random.within(1..=3), random.within(1..=2)];
        let alignment = random.pick(&[1, 16]);
        let [to, from] = [(); 2].map(|()| Layout::random(random, 1, extent, alignment));
        let mut source = Memory::new(&random.bytes(from.bytes(extent)));
        let mut expected = random.bytes(to.bytes(extent) + 64);
        let mut destination = Memory::new(&expected);
        let (written, read) = (view(&mut destination, to), view(&mut source, from));
        let plan = copy::boxed(device, written, read, extent.map(|side| side as u64))?;
        // SAFETY: both memories outlive the run.
        unsafe { runtime.run(&plan, &[]) };
        copy_box((&mut expected, to), (source.contents(), from), extent);
        assert!(destination.contents::<u8>() == expected, "{plan:?}");
    }
    Ok(())
}

#[test]
fn fills_and_generators() -> Result<()> {
    let Some(runtime) = OpenCl::open() else {
        return Ok(());
    };
    let random = &mut Random::new(2);
    for device in devices().iter().flat_map(|device| [device; 100]) {
        let period = 1 << random.within(0..=7);
        let pattern = random.bytes(period);
        let filled = pattern.repeat(random.within(1..=400));
        let offset = random.within(0..=200);
        let mut expected = random.bytes(offset + filled.len() + 64);
        let mut memory = Memory::new(&expected);
        let mut span = memory.span();
        span.start.0 += offset as u64;
        let plan = copy::fill(device, span, &pattern, filled.len() as u64)?;
        // SAFETY: the memory outlives the run.
        unsafe { runtime.run(&plan, &[]) };
        expected[offset..][..filled.len()].copy_from_slice(&filled);
        assert!(memory.contents::<u8>() == expected, "{plan:?}");
    }

    let (mut floats, mut tasks) = (Memory::new(&[0f32; 999]), Memory::new(&[0u32; 999]));
    let range = -(1 << 25)..-(1 << 25) + 999;
    let sequence = copy::sequence(&GPU, floats.span(), Scalar::F32, range.clone())?;
    let packed = copy::tasks(&GPU, tasks.span(), Scalar::U32, 5..1004, 7)?;
    for plan in [sequence, packed] {
        // SAFETY: both memories outlive the run.
        unsafe { runtime.run(&plan, &[]) };
    }
    let expected: Vec<f32> = range.map(|value| value as f32).collect();
    assert_eq!(floats.contents::<f32>(), expected);
    let expected: Vec<u32> = (5..1004).map(|index| index * 256 + 7).collect();
    assert_eq!(tasks.contents::<u32>(), expected);
    Ok(())
}

#[test]
fn images() -> Result<()> {
    let Some(runtime) = OpenCl::open() else {
        return Ok(());
    };
    let random = &mut Random::new(3);
    // Only Intel GPUs have images that are not pitched, and only other devices have the rest.
    let layouts: &[bool] = match zerun_test_support::full() {
        true => &[false, true],
        false => &[false],
    };
    for device in devices() {
        for texel_bytes in [1, 2, 3, 4, 6, 8, 16] {
            for &pitched in layouts.iter().flat_map(|layout| [layout; 40]) {
                // The runtime's images are at most 2048 wide, also when seen as bytes.
                let shape = ImageShape {
                    extent: [2048 / u32::next_power_of_two(texel_bytes), 4, 3],
                    texel_bytes,
                    pitched,
                    is_1d_array: false,
                };
                there_and_back(&runtime, &device, shape, random)?;
            }
        }
    }
    Ok(())
}

fn there_and_back(
    runtime: &OpenCl,
    device: &DeviceTraits,
    shape: ImageShape,
    random: &mut Random,
) -> Result<()> {
    let (size, texel_bytes) = (shape.extent.map(|side| side as usize), shape.texel_bytes);
    let extent = size.map(|side| random.within(1..=side));
    let origin = [0, 1, 2].map(|axis| random.within(0..=size[axis] - extent[axis]));
    let texels = ImageBox {
        image: shape,
        origin: origin.map(|at| at as u32),
        extent: extent.map(|side| side as u32),
    };
    let stored = Layout::tight(texel_bytes.next_power_of_two() as usize, size);
    let mut expected_image = random.bytes(stored.bytes(size));
    let mut memory = Memory::new(&expected_image);
    let image = Image {
        shape,
        start: memory.span().start,
        row_pitch: stored.row_pitch,
    };
    let alignment = random.pick(&[1, 16]);
    let [from, to] =
        [(); 2].map(|()| Layout::random(random, texel_bytes as usize, extent, alignment));
    let mut source = Memory::new(&random.bytes(from.bytes(extent)));
    let mut expected = random.bytes(to.bytes(extent) + 64);
    let mut destination = Memory::new(&expected);

    let there = copy::buffer_to_image(device, &texels, view(&mut source, from))?;
    let back = copy::image_to_buffer(device, view(&mut destination, to), &texels)?;
    for plan in [&there, &back] {
        // SAFETY: all three memories outlive the run.
        unsafe { runtime.run(plan, &[image]) };
    }

    let read = (source.contents(), from);
    copy_box((&mut expected_image, stored.at(origin)), read, extent);
    assert!(memory.contents::<u8>() == expected_image, "{there:?}");
    copy_box((&mut expected, to), read, extent);
    assert!(destination.contents::<u8>() == expected, "{back:?}");
    Ok(())
}
