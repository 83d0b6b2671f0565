//! Seeded random kernels with divergent loops, irreducible flow, early returns and barriers must
//! give the same as plain Rust: unvectorised, at every width, and on any GPU.

mod generate;

use std::fs;
use std::process::Command;

use generate::{Generator, INPUT_WORDS, Item, OUTPUTS_PER_ITEM, Phase};
use zerun::{CpuOptions, Device, DeviceKind, Kernel};
use zerun_conformance::Random;
use zerun_test_support::{full, output_of, program};

const GROUPS: u32 = 3;
const ARGUMENT: u32 = 6;
/// Whole vectors, a short last vector, whole rows, and vectors that span rows.
const GROUP_SIZES: [[u32; 3]; 4] = [[64, 1, 1], [37, 1, 1], [32, 3, 1], [5, 3, 3]];

const HELPERS: &str = "uint quotient(uint a, uint b) { if (b == 0) return 9; return a / b; }\n";
const PROLOGUE: &str = "(global const uint *in, global uint *out, global uchar *bytes,
    global uint *sum, uint argument) {
local uint shared[96];
uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);
uint group = get_group_id(0), count = size * get_num_groups(0);
uint local_id = get_local_linear_id(), id = group * size + local_id;
uint v0 = argument, v1 = group, v2 = id, v3 = local_id, v4 = 3, v5 = in[id];
uint own[8] = {0, 1, 2, 3, 4, 5, 6, 7};
";

#[derive(Debug, PartialEq)]
struct Results {
    outputs: Vec<u32>,
    bytes: Vec<u8>,
    sum: u32,
}

fn expected(body: &Phase, input: &[u32], size: u32) -> Results {
    let start = |id| Item {
        input,
        id,
        local_id: id % size,
        group: id / size,
        argument: ARGUMENT,
        variables: [ARGUMENT, id / size, id, id % size, 3, input[id as usize]],
        private: [0, 1, 2, 3, 4, 5, 6, 7],
        outputs: [0; OUTPUTS_PER_ITEM],
        byte: 0,
        added: 0,
    };
    let mut items: Vec<_> = (0..GROUPS * size).map(start).collect();
    items.chunks_mut(size as usize).for_each(&body.1);
    let row = |row| items.iter().map(move |item: &Item| item.outputs[row]);
    Results {
        outputs: (0..OUTPUTS_PER_ITEM).flat_map(row).collect(),
        bytes: items.iter().map(|item| item.byte).collect(),
        sum: items
            .iter()
            .map(|item| item.added)
            .fold(0, u32::wrapping_add),
    }
}

fn run(
    device: &Device,
    kernel: &Kernel,
    input: &[u32],
    [x, y, z]: [u32; 3],
) -> zerun::Result<Results> {
    let count = (GROUPS * x * y * z) as usize;
    let (input, outputs) = (
        device.buffer_from(input)?,
        device.buffer(4 * OUTPUTS_PER_ITEM * count)?,
    );
    let (bytes, sum) = (device.buffer(count)?, device.buffer(4)?);
    let launch = kernel
        .over([GROUPS * x, y, z].map(u64::from))
        .group_size([x, y, z]);
    let launch = launch
        .input(&input)
        .output(&outputs)
        .output(&bytes)
        .output(&sum);
    // SAFETY: the generator bounds every index, and each work-item writes only its own elements.
    unsafe { device.immediate_list()?.launch(&launch.value(ARGUMENT)) }?;
    Ok(Results {
        outputs: outputs.to_vec()?,
        bytes: bytes.to_vec()?,
        sum: sum.to_vec::<u32>()?[0],
    })
}

/// Unoptimised, so that the SPIR-V has the source's control flow and keeps its locals in memory.
fn spirv_of(source: &str) -> Option<Vec<u8>> {
    let (clang, translator) = (
        program("clang-15", "clang-15")?,
        program("llvm-spirv-15", "llvm-spirv-15")?,
    );
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.cl"), source).unwrap();
    let flags = "-c -target spir64 -cl-std=CL2.0 -O0 -w -emit-llvm k.cl -o k.bc";
    output_of(
        Command::new(clang)
            .args(flags.split(' '))
            .current_dir(&folder),
    );
    output_of(Command::new(translator).arg("k.bc").current_dir(&folder));
    Some(fs::read(folder.path().join("k.spv")).unwrap())
}

#[test]
fn random_kernels_match_plain_rust() {
    let seeds = 0..if full() { 400 } else { 24 };
    let bodies: Vec<_> = seeds.map(|seed| Generator::new(seed).body()).collect();
    let kernel =
        |(seed, body): (usize, &Phase)| format!("kernel void k{seed}{PROLOGUE}{}}}\n", body.0);
    let kernels: String = bodies.iter().enumerate().map(kernel).collect();
    let Some(spirv) = spirv_of(&format!("{HELPERS}{kernels}")) else {
        return;
    };
    let with_lanes = |lanes| Device::open_cpu(CpuOptions::default().lanes(lanes)).unwrap();
    let mut devices = Vec::from([4, 8, 16, 32, 1].map(with_lanes));
    devices.extend(
        Device::all()
            .into_iter()
            .filter(|gpu| gpu.kind() != DeviceKind::Cpu),
    );
    let modules: Vec<_> = devices.iter().map(|d| d.module(&spirv).unwrap()).collect();

    let mut random = Random::new(1);
    let input: Vec<_> = (0..INPUT_WORDS)
        .map(|_| random.bits() as u32 >> random.within(0..=31))
        .collect();
    for (seed, body) in bodies.iter().enumerate() {
        let group_size = random.pick(&GROUP_SIZES);
        let expected = expected(body, &input, group_size.iter().product());
        // One of the four vector widths, and all that follows them.
        for index in [seed % 4].into_iter().chain(4..devices.len()) {
            let (device, kernel) = (
                &devices[index],
                modules[index].kernel(&format!("k{seed}")).unwrap(),
            );
            let results = run(device, &kernel, &input, group_size);
            let (device, source) = (device.description(), &body.0);
            let case = format!("seed {seed}, groups of {group_size:?}, {device}:\n{source}");
            assert!(results.expect(&case) == expected, "{case}");
        }
    }
}
