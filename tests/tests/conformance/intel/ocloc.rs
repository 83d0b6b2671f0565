//! Every variant goes through Intel's offline compiler for GPUs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use zerun_builtins::Launch;
use zerun_test_support::{full, output_of, program};

use super::samples;

const TARGETS: [&str; 3] = ["tgllp", "dg2", "pvc"];
const WITHOUT_IMAGES: &str = "pvc";

const HEADER_WORDS: usize = 5;
const OP_TYPE_IMAGE: u32 = 25;
const OP_SPEC_CONSTANT_TRUE: u32 = 48;
const OP_SPEC_CONSTANT_FALSE: u32 = 49;
const OP_SPEC_CONSTANT: u32 = 50;
const OP_DECORATE: u32 = 71;
const SPEC_ID: u32 = 1;

/// The worst that the compiler made of a variant.
#[derive(Clone, Copy)]
struct Outcome {
    simd_width: u32,
    spill_bytes: u32,
}

/// A module whose specialization constants default to a launch's values, as ocloc cannot set them.
struct Specialized {
    words: Vec<u32>,
    has_images: bool,
}

impl Specialized {
    fn new(launch: &Launch) -> Self {
        let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(launch.variant.module.spirv);
        let constants: BTreeMap<u32, u64> = launch.constants.iter().copied().collect();
        let (mut values, mut has_images) = (BTreeMap::new(), false);
        let mut rest = &mut words[HEADER_WORDS..];
        while let Some(&first) = rest.first() {
            let instruction = rest.split_off_mut(..first as usize >> 16).unwrap();
            match (first & 0xffff, instruction) {
                (OP_TYPE_IMAGE, _) => has_images = true,
                (OP_DECORATE, [_, target, SPEC_ID, id]) => {
                    values.extend(constants.get(id).map(|&bits| (*target, bits)));
                }
                (OP_SPEC_CONSTANT, [_, _, result, literal @ ..]) => {
                    if let Some(&bits) = values.get(result) {
                        literal
                            .copy_from_slice(&[bits as u32, (bits >> 32) as u32][..literal.len()]);
                    }
                }
                (OP_SPEC_CONSTANT_TRUE | OP_SPEC_CONSTANT_FALSE, [opcode, _, result]) => {
                    if let Some(&bits) = values.get(result) {
                        *opcode = 3 << 16 | (OP_SPEC_CONSTANT_FALSE - u32::from(bits != 0));
                    }
                }
                _ => {}
            }
        }
        Self { words, has_images }
    }

    /// Compiles the module, and gives the binary's `.ze_info` section among other bytes.
    fn compile(&self, ocloc: &Path, target: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        fs::write(
            folder.path().join("in.spv"),
            bytemuck::cast_slice(&self.words),
        )
        .unwrap();
        output_of(
            Command::new(ocloc)
                .current_dir(&folder)
                .args([
                    "compile",
                    "-spirv_input",
                    "-file",
                    "in.spv",
                    "-device",
                    target,
                ])
                .args(["-options", "-ze-opt-greater-than-4GB-buffer-required"])
                .args(["--format", "zebin", "-output", "out", "-output_no_suffix"]),
        );
        String::from_utf8_lossy(&fs::read(folder.path().join("out")).unwrap()).into_owned()
    }
}

fn outcome(binary: &str, entry_point: &str) -> Outcome {
    let mut kernels = binary.split("\n  - name:");
    let kernel = kernels.find(|text| text.split_whitespace().next() == Some(entry_point));
    let kernel = kernel.unwrap_or_else(|| panic!("ocloc made no kernel named {entry_point}"));
    let number_after = |text: &str, key| {
        let (_, rest) = text.split_once(key)?;
        rest.split_whitespace().next()?.parse().ok()
    };
    // Spills share this memory with private arrays, which cost as much.
    let spills = kernel.split_once("per_thread_memory_buffers:");
    Outcome {
        simd_width: number_after(kernel, "simd_size:").unwrap(),
        spill_bytes: spills.map_or(0, |(_, rest)| number_after(rest, "size:").unwrap()),
    }
}

/// By operation and target.
type Outcomes = BTreeMap<(&'static str, &'static str), Outcome>;

fn compile_all(ocloc: &Path, launches: &[Launch]) -> Outcomes {
    let mut outcomes = Outcomes::new();
    let mut binaries = BTreeMap::new();
    for launch in launches {
        let (variant, module) = (launch.variant, Specialized::new(launch));
        for target in TARGETS {
            if module.has_images && target == WITHOUT_IMAGES {
                continue;
            }
            let key = (variant.module.name, &launch.constants, target);
            let binary = binaries.entry(key);
            let binary = binary.or_insert_with(|| module.compile(ocloc, target));
            let new = outcome(binary, variant.entry_point);
            let worst = outcomes.entry((variant.operation, target)).or_insert(new);
            worst.simd_width = worst.simd_width.min(new.simd_width);
            worst.spill_bytes = worst.spill_bytes.max(new.spill_bytes);
        }
    }
    outcomes
}

fn print_table(outcomes: &Outcomes) {
    let operations: BTreeSet<_> = outcomes.keys().map(|&(operation, _)| operation).collect();
    println!("| Operation | {} |", TARGETS.join(" | "));
    for operation in operations {
        let cells = TARGETS.map(|target| match outcomes.get(&(operation, target)) {
            None => "no images".into(),
            Some(worst) => format!("SIMD{}, {}", worst.simd_width, worst.spill_bytes),
        });
        println!("| {operation} | {} |", cells.join(" | "));
    }
}

/// Prints the table of docs/intel.md.
#[test]
fn every_variant_compiles_and_only_the_raycaster_may_spill() {
    let Some(ocloc) = program("ocloc", "intel-opencl-icd") else {
        return;
    };
    let mut launches = samples::launches();
    if !full() {
        let mut seen = BTreeSet::new();
        launches.retain(|launch| seen.insert(launch.variant.name));
    }
    for variant in zerun_builtins::variants() {
        let sampled = launches.iter().any(|it| it.variant.name == variant.name);
        assert!(sampled, "no sample request chooses {}", variant.name);
    }
    let outcomes = compile_all(&ocloc, &launches);
    print_table(&outcomes);
    for ((operation, target), worst) in outcomes {
        let allowed = worst.spill_bytes == 0 || operation == "raycast";
        assert!(allowed, "{operation} spills on {target}");
    }
}
