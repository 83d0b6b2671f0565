//! Seeded random kernels must give the same as a plain lock-step reference: through clang at each
//! level of optimisation, unvectorised, at every width, and on any GPU.
//!
//! They have divergent loops, irreducible flow, early returns, barriers and collectives.
//! `ZERUN_TEST_SEEDS=FIRST..END` tries other kernels, each at all widths.

mod expressions;
mod generate;
mod lock_step;
mod program;

use std::ops::Range;

use generate::Generator;
use program::{Block, INPUT_WORDS, Item, OUTPUTS_PER_ITEM};
use zerun::{Device, DeviceKind, Kernel};
use zerun_conformance::Random;
use zerun_test_support::full;

use crate::front_end::{from_opencl, with_sub_group_size};

/// The kernels in one module.
const BATCH: usize = 12;
const WIDTHS: [u32; 4] = [4, 8, 16, 32];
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
uint of_group = 0, of_sub_group = 0, zero = in[2047];
uint own[8] = {0, 1, 2, 3, 4, 5, 6, 7};
";

#[derive(Debug, PartialEq)]
struct Results {
    outputs: Vec<u32>,
    bytes: Vec<u8>,
    sum: u32,
}

fn expected(body: &Block, input: &[u32], size: u32, lanes: u32) -> Results {
    let start = |id| Item {
        input,
        id,
        local_id: id % size,
        group: id / size,
        sub_group: id % size / lanes,
        argument: ARGUMENT,
        of_group: 0,
        of_sub_group: 0,
        variables: [ARGUMENT, id / size, id, id % size, 3, input[id as usize]],
        private: [0, 1, 2, 3, 4, 5, 6, 7],
        outputs: [0; OUTPUTS_PER_ITEM],
        byte: 0,
        added: 0,
    };
    let mut items: Vec<_> = (0..GROUPS * size).map(start).collect();
    for group in items.chunks_mut(size as usize) {
        lock_step::Group::run(group, body);
    }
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

/// The seeds, and whether each runs at all widths.
fn seeds() -> (Range<u64>, bool) {
    let Ok(given) = std::env::var("ZERUN_TEST_SEEDS") else {
        return (0..if full() { 400 } else { 24 }, false);
    };
    let (first, end) = given
        .split_once("..")
        .expect("ZERUN_TEST_SEEDS is FIRST..END");
    (first.parse().unwrap()..end.parse().unwrap(), true)
}

/// Ends with a zero that no compiler can know.
fn input() -> Vec<u32> {
    let mut random = Random::new(1);
    let words = (1..INPUT_WORDS).map(|_| random.bits() as u32 >> random.within(0..=31));
    words.chain([0]).collect()
}

fn kernel_text(seed: u64, body: &Block) -> String {
    let attribute = "__attribute__((intel_reqd_sub_group_size(32)))";
    format!("{attribute} kernel void k{seed}{PROLOGUE}{body}}}\n")
}

fn random_kernels_match_the_reference(level: &str) {
    let ((seeds, at_all_widths), input) = (seeds(), input());
    let mut failures = Vec::new();
    for batch in Vec::from_iter(seeds).chunks(BATCH) {
        let generate = |&seed| (seed, Generator::body(seed, level != "-O0"));
        let bodies: Vec<_> = batch.iter().map(generate).collect();
        let kernels: String = bodies
            .iter()
            .map(|(seed, body)| kernel_text(*seed, body))
            .collect();
        let Some(spirv) = from_opencl(&format!("{HELPERS}{kernels}"), level) else {
            return;
        };
        for device in Device::all() {
            let widths: &[u32] = match device.kind() {
                DeviceKind::Cpu => &[1, 4, 8, 16, 32],
                DeviceKind::Cuda => &WIDTHS,
                _ => &[16],
            };
            for &lanes in widths {
                let module = device.module(&with_sub_group_size(&spirv, lanes)).unwrap();
                let is_tried = |seed: u64| {
                    at_all_widths
                        || device.kind() != DeviceKind::Cpu
                        || lanes == 1
                        || lanes == WIDTHS[seed as usize % 4]
                };
                for (seed, body) in bodies.iter().filter(|(seed, _)| is_tried(*seed)) {
                    let group_size = Random::new(seed << 8 | u64::from(lanes)).pick(&GROUP_SIZES);
                    let kernel = module.kernel(&format!("k{seed}")).unwrap();
                    let results = run(&device, &kernel, &input, group_size)
                        .map_err(|error| error.to_string());
                    if results != Ok(expected(body, &input, group_size.iter().product(), lanes)) {
                        let (device, error) =
                            (device.description(), results.err().unwrap_or_default());
                        println!(
                            "seed {seed}, {lanes} lanes, groups of {group_size:?}, {device}: {error}\n{body}"
                        );
                        failures.push((*seed, lanes));
                    }
                }
            }
        }
    }
    assert_eq!(failures, [], "wrong at these seeds and widths");
}

#[test]
fn random_kernels_at_o0() {
    random_kernels_match_the_reference("-O0");
}

#[test]
fn random_kernels_at_o1() {
    random_kernels_match_the_reference("-O1");
}

#[test]
fn random_kernels_at_o2() {
    random_kernels_match_the_reference("-O2");
}
