//! What Intel's current compiler makes of every variant.

use std::collections::{BTreeMap, BTreeSet};
use std::ptr::null_mut;
use std::sync::Arc;

use level_zero_sys::*;
use zerun_builtins::Launch;
use zerun_test_support::full;
use zerun_test_support::intel::Gpu;
use zerun_ze::{Binary, DeviceReport, Handle, Kernel, Module, Result, Session, call, tagged};

use super::{mock, samples};

/// The row of the table whose forms may spill.
const HEAVY: &str = "raycast, other forms";

fn open() -> Result<Arc<Session>> {
    let (mut driver, mut device, mut context) = (null_mut(), null_mut(), null_mut());
    let options = tagged!(ze_context_desc_t, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
    // SAFETY: each call has room for one handle, and the context is never destroyed.
    unsafe {
        call!(zeInit(ZE_INIT_FLAG_GPU_ONLY))?;
        call!(zeDriverGet(&mut 1, &mut driver))?;
        call!(zeDeviceGet(driver, &mut 1, &mut device))?;
        call!(zeContextCreate(driver, &options, &mut context))?;
        Ok(Session::new(
            Handle::borrowed(context),
            device,
            DeviceReport::of(device)?,
        ))
    }
}

/// The bytes of scratch memory that a thread takes, for spills and private arrays. The kernel's
/// properties leave some of that out, but the binary's `.ze_info` section has it all.
fn scratch_bytes(module: &Module, entry_point: &str) -> Result<u32> {
    let mut size = 0;
    // SAFETY: the module is live, and there is room for the binary.
    let binary = unsafe {
        call!(zeModuleGetNativeBinary(module.raw(), &mut size, null_mut()))?;
        let mut binary = vec![0; size];
        call!(zeModuleGetNativeBinary(
            module.raw(),
            &mut size,
            binary.as_mut_ptr()
        ))?;
        binary
    };
    let text = String::from_utf8_lossy(&binary);
    let mut kernels = text.split("\n  - name:");
    let kernel = kernels.find(|it| it.split_whitespace().next() == Some(entry_point));
    let kernel = kernel.expect("the binary describes the kernel");
    assert!(kernel.contains("simd_size:"), "the format has changed");
    let buffers = kernel
        .split_once("per_thread_memory_buffers:")
        .unwrap_or_default()
        .1;
    let lines = buffers
        .lines()
        .skip(1)
        .take_while(|line| line.starts_with("      "));
    let sizes = lines.filter_map(|line| line.trim().strip_prefix("size:"));
    Ok(sizes.map(|size| size.trim().parse::<u32>().unwrap()).sum())
}

/// Prints a line for each launch: its row, its variant, its SIMD width and its scratch memory.
fn compile_all(launches: &[(&str, Launch)]) -> Result<()> {
    let session = open()?;
    let mut modules = BTreeMap::new();
    for (
        row,
        Launch {
            variant, constants, ..
        },
    ) in launches
    {
        let source = variant.module;
        let reflection = zerun_spirv::Module::parse(source.spirv).unwrap();
        let mut parameters = reflection.kernels().iter().flat_map(|it| &it.parameters);
        let has_images = parameters.any(|it| it.kind == zerun_spirv::ParameterKind::Image);
        if has_images && session.report.images.is_none() {
            continue;
        }
        let module = modules.entry((source.name, constants)).or_insert_with(|| {
            let (spirv, constants) = (source.spirv, constants.clone());
            Module::build(&session, &[Binary { spirv, constants }]).unwrap()
        });
        let width = Kernel::new(module, variant.entry_point, false)?
            .properties()?
            .maxSubgroupSize;
        let scratch = scratch_bytes(module, variant.entry_point)?;
        println!("{row}|{} {constants:?}|{width}|{scratch}", variant.name);
    }
    Ok(())
}

/// A quick run takes each variant once, and the raycaster's common forms.
fn launches() -> Vec<(&'static str, Launch)> {
    let (mut common, mut seen) = (samples::launches(), BTreeSet::new());
    common.retain(|it| seen.insert(it.variant.name) || full());
    let all: BTreeSet<_> = zerun_builtins::variants().map(|it| it.name).collect();
    assert_eq!(seen, all, "the samples must choose every variant");
    common.extend(samples::common_raycasts());
    let heavy = full().then(samples::heavy_raycasts).unwrap_or_default();
    let common = common.into_iter().map(|it| (it.variant.operation, it));
    common
        .chain(heavy.into_iter().map(|it| (HEAVY, it)))
        .collect()
}

/// Prints the table of docs/intel.md.
#[test]
fn every_variant_compiles_and_the_common_forms_do_not_spill() {
    let outputs = mock::on_each(Gpu::current_parts, || compile_all(&launches()).unwrap());
    // The narrowest width and the most scratch memory, by row and part.
    let mut worst = BTreeMap::<&str, BTreeMap<&str, (u32, u32)>>::new();
    let mut spills = BTreeSet::new();
    for (gpu, output) in &outputs {
        for line in output.lines() {
            let [row, form, width, scratch] = line.split('|').collect::<Vec<_>>()[..] else {
                continue;
            };
            let [width, scratch] = [width, scratch].map(|number| number.parse().unwrap());
            let cell = worst
                .entry(row)
                .or_default()
                .entry(gpu.part)
                .or_insert((width, 0));
            *cell = (cell.0.min(width), cell.1.max(scratch));
            if scratch > 0 && row != HEAVY {
                spills.insert(format!("{}: {form} spills {scratch} bytes", gpu.part));
            }
        }
    }
    for (row, cells) in &worst {
        let cell = |(gpu, _): &(Gpu, _)| match cells.get(gpu.part) {
            Some((width, scratch)) => format!("{width}, {scratch}"),
            None => "no images".into(),
        };
        println!(
            "| {row} | {} |",
            outputs.iter().map(cell).collect::<Vec<_>>().join(" | ")
        );
    }
    assert!(outputs.is_empty() || worst.contains_key("raycast"));
    assert!(spills.is_empty(), "{spills:#?}");
}
