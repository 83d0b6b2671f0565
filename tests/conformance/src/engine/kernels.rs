//! A user's own SPIR-V, which is `kernels/user.cl`.

use zerun::{Device, Kernel, Launch, Module};

use crate::Random;
use crate::case::{Case, Check, expect_equal, expect_refusal};
use crate::memory::{EDGES, Output, guarded};

pub(crate) const CASES: &[Case] = cases![
    any_group_size,
    three_dimensions,
    specialization_constants,
    barriers_and_local_memory,
    atomics,
    divergent_loops,
    refusals,
];

const SPIRV: &[u8] = include_bytes!("../../../kernels/user.spv");

fn kernel(device: &Device, name: &str) -> Check<Kernel> {
    Ok(device.module(SPIRV)?.kernel(name)?)
}

pub(super) fn run(device: &Device, launch: &Launch<'_>) -> zerun::Result<()> {
    let mut list = device.immediate_list()?;
    // SAFETY: the kernels are free of races, and each case gives them the memory that they index.
    unsafe { list.launch(launch) }?;
    list.finish()
}

fn any_group_size(device: &Device) -> Check {
    const COUNT: u32 = 1001;
    let kernel = kernel(device, "scale_and_add")?;
    let values: Vec<f32> = (0..COUNT).map(|i| i as f32).collect();
    let expected: Vec<f32> = values.iter().map(|value| value * 1.5).collect();
    for (size, edge) in [1, 3, 17, 64, 200]
        .into_iter()
        .zip(EDGES.into_iter().cycle())
    {
        let x = guarded(device, &values, edge)?;
        let y = Output::new(device, 4, x.len())?;
        y.buffer.write(&values)?;
        let launch = kernel.over([COUNT.next_multiple_of(size).into(), 1, 1]);
        let launch = launch.group_size([size, 1, 1]).output(&y.buffer).input(&x);
        run(device, &launch.value(0.5f32).value(COUNT))?;
        y.expect(&expected).map_err(|failure| failure.given(size))?;
    }
    Ok(())
}

fn three_dimensions(device: &Device) -> Check {
    let kernel = kernel(device, "coordinates")?;
    for size in [[5, 3, 2], [16, 2, 3]] {
        let [width, height, depth] = [3 * size[0], 2 * size[1], 4 * size[2]];
        let digits = |index: u32| {
            let place = [
                index % width,
                index / width % height,
                index / width / height,
            ];
            let pair = |axis: usize| (place[axis] / size[axis]) << 4 | (place[axis] % size[axis]);
            pair(0) << 16 | pair(1) << 8 | pair(2)
        };
        let expected: Vec<u32> = (0..width * height * depth).map(digits).collect();
        let output = Output::new(device, 0, 4 * expected.len())?;
        let launch = kernel.over([width, height, depth].map(u64::from));
        run(device, &launch.group_size(size).output(&output.buffer))?;
        output
            .expect(&expected)
            .map_err(|failure| failure.given(size))?;
    }
    Ok(())
}

fn specialization_constants(device: &Device) -> Check {
    let values = device.buffer(4 * 50)?;
    let by_default = Module::builder().spirv(SPIRV);
    for builder in [by_default.clone(), by_default.constant(7, 40u32)] {
        let kernel = builder.build(device)?.kernel("add_constant")?;
        run(device, &kernel.over([50, 1, 1]).output(&values))?;
    }
    expect_equal(&values.to_vec()?, &[41i32; 50])
}

fn barriers_and_local_memory(device: &Device) -> Check {
    let kernel = kernel(device, "sum_groups")?;
    let values: Vec<u32> = Random::new(1)
        .bytes(1280)
        .into_iter()
        .map(u32::from)
        .collect();
    let input = device.buffer_from(&values)?;
    for size in [2, 128] {
        let expected: Vec<u32> = values
            .chunks(size)
            .map(|group| group.iter().sum())
            .collect();
        let sums = Output::new(device, 0, 4 * expected.len())?;
        let launch = kernel.over([1280, 1, 1]).group_size([size as u32, 1, 1]);
        run(
            device,
            &launch.output(&sums.buffer).input(&input).local(4 * size),
        )?;
        sums.expect(&expected)
            .map_err(|failure| failure.given(size))?;
    }
    Ok(())
}

fn atomics(device: &Device) -> Check {
    let values = Random::new(2).bytes(100_000);
    let mut expected = [0u32; 256];
    values
        .iter()
        .for_each(|&value| expected[usize::from(value)] += 1);
    let (bins, input) = (device.buffer(4 * 256)?, device.buffer_from(&values)?);
    let kernel = kernel(device, "histogram")?;
    run(
        device,
        &kernel.over([100_000, 1, 1]).output(&bins).input(&input),
    )?;
    expect_equal(&bins.to_vec()?, &expected)
}

fn divergent_loops(device: &Device) -> Check {
    let next = |&n: &u32| (n != 1).then_some(if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
    let steps = |start| std::iter::successors(Some(start), next).count() as u32 - 1;
    let expected: Vec<u32> = (1..=999).map(steps).collect();
    let output = Output::new(device, 0, 4 * 999)?;
    let kernel = kernel(device, "collatz_steps")?;
    run(device, &kernel.over([999, 1, 1]).output(&output.buffer))?;
    output.expect(&expected)
}

fn refusals(device: &Device) -> Check {
    let cut_off = device.module(&SPIRV[..SPIRV.len() / 8 * 4]);
    ensure!(cut_off.is_err(), "half a module was accepted");
    expect_refusal(device.module(SPIRV)?.kernel("absent"), "absent")?;
    let kernel = kernel(device, "collatz_steps")?;
    let output = Output::new(device, 0, 40)?;
    let launch = kernel.over([10, 1, 1]);
    expect_refusal(run(device, &launch), "collatz_steps")?;
    let uneven = launch.group_size([4, 1, 1]).output(&output.buffer);
    expect_refusal(run(device, &uneven), "groups")?;
    output.expect_untouched()
}
