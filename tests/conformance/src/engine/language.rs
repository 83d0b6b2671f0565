//! What OpenCL C can say and SYCL cannot, in `kernels/language.cl`.

use zerun::{Channel, Device, ImageFormat, Pod};

use super::kernels::run;
use crate::Outcome;
use crate::case::{Case, Check, expect_equal};

pub(crate) const CASES: &[Case] = cases![
    halves_in_memory,
    shuffles,
    vector_comparisons,
    saturation,
    program_scope_variables,
    literal_samplers,
];

const SPIRV: &[u8] = include_bytes!("../../../kernels/language.spv");
const SAMPLERS: &[u8] = include_bytes!("../../../kernels/samplers.spv");

/// Runs a kernel of one output and one input.
fn expect_map<T: Pod, U: Pod + PartialEq + std::fmt::Debug>(
    device: &Device,
    name: &str,
    items: u64,
    input: &[T],
    expected: &[U],
) -> Check {
    let kernel = device.module(SPIRV)?.kernel(name)?;
    let input = device.buffer_from(input)?;
    let output = device.buffer_from(&vec![U::zeroed(); expected.len()])?;
    let launch = kernel.over([items, 1, 1]).output(&output).input(&input);
    run(device, &launch)?;
    expect_equal(&output.to_vec()?, expected)
}

fn halves_in_memory(device: &Device) -> Check {
    let values = [1.0 + 0.75 / 1024.0, 65520.0, 1e-9f32];
    let stored: [[u16; 8]; 3] = [
        [0x3c01, 0x3c00, 0x3c01, 0xbc00, 0x3c00, 0xbc01, 0x3c00, 0],
        [0x7c00, 0x7bff, 0x7c00, 0xfbff, 0x7bff, 0xfc00, 0x3c00, 0],
        [0x0000, 0x0000, 0x0001, 0x8000, 0x0000, 0x8001, 0x3c00, 0],
    ];
    expect_map(device, "store_halves", 3, &values, &stored)?;
    let one_to_eight = [
        0x3c00u16, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600, 0x4700, 0x4800,
    ];
    expect_map(device, "load_halves", 2, &one_to_eight, &[231f32, 662.0])
}

fn shuffles(device: &Device) -> Check {
    let masks: Vec<u32> = (0..80).map(|i| i * 7 % 23).collect();
    let expected: Vec<u32> = masks.iter().map(|mask| mask % 8 * 10 + mask % 4).collect();
    expect_map(device, "shuffle_vectors", 20, &masks, &expected)
}

fn vector_comparisons(device: &Device) -> Check {
    let values = [
        [f32::NAN, f32::NEG_INFINITY, 0.0, 2.0],
        [-0.0, -1.0, f32::MAX, f32::INFINITY],
    ];
    let expected = [[129, 250, 160, 148], [104, 124, 52, 50]];
    expect_map(device, "classify", 2, &values, &expected)
}

fn saturation(device: &Device) -> Check {
    let values = [[f32::NAN, -1e20, 1e20, 2.5], [-0.75, 3.5, 254.5, -129.0]];
    let expected: [[u8; 8]; 2] = [
        [0, 0, 255, 2, 0, 128, 127, 2],
        [0, 4, 254, 0, 0, 3, 127, 128],
    ];
    expect_map(device, "saturate_vectors", 2, &values, &expected)
}

fn program_scope_variables(device: &Device) -> Check {
    let kernel = device.module(SPIRV)?.kernel("remember")?;
    let sum = device.buffer(4)?;
    for (value, expected) in [(4000, 321), (50, 4301), (6, 4051), (0, 4056)] {
        run(
            device,
            &kernel.over([1; 3]).output(&sum).value::<i32>(value),
        )?;
        expect_equal(&sum.to_vec::<i32>()?, &[expected])?;
    }
    Ok(())
}

/// An image of one channel reads as (red, 0, 0, 1), on its border too.
fn literal_samplers(device: &Device) -> Check {
    if !device.has_images() {
        return Err(Outcome::Skipped("the device has no images".into()));
    }
    let image = device.image(ImageFormat::new(Channel::F32, 1), &[2, 2])?;
    let mut list = device.immediate_list()?;
    list.copy_to_image(&image, &device.buffer_from(&[1f32, 2.0, 4.0, 8.0])?)?;
    list.finish()?;
    let kernel = device.module(SAMPLERS)?.kernel("sample_row")?;
    let results = device.buffer(4 * 16)?;
    run(
        device,
        &kernel.over([4, 1, 1]).output(&results).input_image(&image),
    )?;
    let expected = [
        [2.0, 1.0, 1.0, 2.0],
        [6.0, 1.0, 1.0, 2.0],
        [4.0, 1.0, 2.0, 2.0],
        [0.0, 1.0, 2.0, 2f32],
    ];
    expect_equal(&results.to_vec()?, &expected)
}
