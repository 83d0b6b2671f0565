//! What zerun does on Intel's driver besides computing: where it waits, which memory it moves, and
//! how it fails. Nothing runs, so no result is compared.

use std::io::Write;

use level_zero_sys::*;
use zerun::raycast::{Source, Volume};
use zerun::{Channel, Device, ImageFormat, Labels, MemoryKind, Module, Result, Scalar};
use zerun_test_support::intel::Gpu;
use zerun_test_support::{output_of, root};

use super::{c_cases, mock};

fn on_each(gpus: impl FnOnce() -> Vec<Gpu>, body: impl FnOnce(&Device) -> Result<()>) {
    mock::on_each(gpus, || body(&Device::open("ze").unwrap()).unwrap());
}

/// Tiger Lake has 32-bit offsets in its own kernels, and Arc A has memory of its own.
fn current(part: &'static str) -> impl FnOnce() -> Vec<Gpu> {
    move || Gpu::current(part).into_iter().collect()
}

#[test]
fn the_cases_in_c_pass() {
    // Under Debian 12's loader, no driver can be asked what kind a list is.
    let old_loader = Gpu::current("dg2").map(Gpu::with_old_loader);
    for gpu in mock::all_gpus().into_iter().chain(old_loader) {
        let output = output_of(&mut gpu.command(c_cases()));
        assert!(output.contains(" cases passed"), "{output}");
        assert!(
            gpu.part != "dg2" || output.contains("memory moves whole"),
            "{output}"
        );
    }
}

#[test]
fn an_append_never_waits() {
    on_each(current("dg2"), |device| {
        let (cells, result) = (device.buffer(1 << 20)?, device.buffer(1 << 20)?);
        let mut list = device.immediate_list()?;
        let before = mock::waits();
        list.min_max(&result, &Volume::new([16; 3]), &Source::new(&cells))?;
        let labels = Labels::new(&cells, [16; 3], Scalar::U32);
        list.exclude_edges(&result, labels, Default::default())?;
        list.label_components(&result, labels, Default::default())?;
        assert_eq!(mock::waits(), before);
        // Zeroing a new buffer does wait, which shows that the count works.
        device.buffer(8)?;
        assert!(mock::waits() > before);
        list.finish()
    });
}

#[test]
fn only_the_builtins_own_memory_moves() {
    on_each(current("dg2"), |device| {
        let shared = || device.allocate(8 << 20, MemoryKind::Shared);
        let (cells, other, result) = (shared()?, shared()?, device.buffer(8)?);
        let starts = [&cells, &other].map(|buffer| {
            buffer.update(|bytes: &mut [u8]| bytes[0] = 1).unwrap();
            buffer.address() as *const u8
        });
        let mut list = device.immediate_list()?;
        list.min_max(&result, &Volume::new([16; 3]), &Source::new(&cells))?;
        list.finish()?;
        // The driver protects the pages of what it has moved, so a system call cannot read them.
        let (_reader, mut writer) = std::io::pipe().unwrap();
        // SAFETY: the buffers are live, and nothing writes them.
        let firsts = starts.map(|it| unsafe { std::slice::from_raw_parts(it, 1) });
        let have_moved = firsts.map(|first| writer.write(first).is_err());
        assert_eq!(have_moved, [true, false]);
        Ok(())
    });
}

#[test]
fn a_buffer_past_4_gib_is_zeroed_and_copied() {
    on_each(current("tgllp"), |device| {
        let bytes = (4 << 30) + 4096;
        let (one, other) = (device.buffer(bytes)?, device.buffer(bytes)?);
        let mut list = device.immediate_list()?;
        list.copy(&one, &other)?;
        list.finish()
    });
}

#[test]
fn a_constant_goes_only_to_the_linked_modules_that_have_it() {
    on_each(mock::all_gpus, |device| {
        let read = |name| std::fs::read(root().join(name)).unwrap();
        // Only the first has a constant 1.
        let modules = [
            "builtins/kernels/generate.spv",
            "tests/c/exporter.spv",
            "tests/c/importer.spv",
        ]
        .map(read);
        let builder = modules
            .iter()
            .fold(Module::builder(), |all, one| all.spirv(one));
        let linked = builder.constant(1, 64u32).constant(0, 0u32).build(device)?;
        let values = device.buffer(8)?;
        let kernel = linked.kernel("both_constants")?;
        let mut list = device.immediate_list()?;
        // SAFETY: the kernel writes two integers.
        unsafe { list.launch(&kernel.over([1; 3]).output(&values)) }?;
        list.finish()
    });
}

#[test]
fn an_image_reads_the_channels_that_it_lacks_as_constants() {
    on_each(current("dg2"), |device| {
        let [red, green] = [ZE_IMAGE_FORMAT_SWIZZLE_R, ZE_IMAGE_FORMAT_SWIZZLE_G];
        let [zero, one] = [ZE_IMAGE_FORMAT_SWIZZLE_0, ZE_IMAGE_FORMAT_SWIZZLE_1];
        for (channels, expected) in [(1, [red, zero, zero, one]), (2, [red, green, zero, one])] {
            device.image(ImageFormat::new(Channel::U8, channels), &[4, 4])?;
            // SAFETY: that is its type, and no other thread creates an image.
            let given = unsafe { *mock::variable::<ze_image_format_t>("mock_image_format") };
            assert_eq!([given.x, given.y, given.z, given.w], expected);
        }
        Ok(())
    });
}

#[test]
fn a_timestamp_that_the_driver_lacks_is_not_called_a_reset() {
    on_each(current("dg2"), |device| {
        // SAFETY: that is its type, and no other thread reads it yet.
        unsafe { *mock::variable("mock_timestamp_result") = ZE_RESULT_ERROR_NOT_AVAILABLE };
        let (mut list, event) = (device.immediate_list()?, zerun::Event::timed());
        list.signal(&event)?;
        let message = event.timestamp().unwrap_err().to_string();
        assert!(
            message.contains("ZE_RESULT_ERROR_NOT_AVAILABLE"),
            "{message}"
        );
        Ok(())
    });
}

/// A `read_only` image would go through the texture cache, which older drivers leave stale.
#[test]
fn no_builtin_reads_a_native_image_through_the_texture_cache() {
    const OP_TYPE_IMAGE_WITH_ACCESS: u32 = 10 << 16 | 25;
    const READ_ONLY: u32 = 0;
    let reachable = super::samples::variants_on_intel_gpus(true);
    let mut accesses = Vec::new();
    for variant in zerun_builtins::variants().filter(|it| reachable.contains(it.name)) {
        let words: Vec<u32> = bytemuck::pod_collect_to_vec(variant.module.spirv);
        let types = words
            .windows(10)
            .filter(|it| it[0] == OP_TYPE_IMAGE_WITH_ACCESS);
        accesses.extend(types.map(|operands| operands[9]));
    }
    assert!(!accesses.is_empty() && !accesses.contains(&READ_ONLY));
}
