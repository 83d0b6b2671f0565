//! The suite in this process. The command's tests run it on LLVM 15 and through the loader.

use zerun::{CpuOptions, Device, DeviceKind, Isa};
use zerun_conformance::Outcome;
use zerun_test_support::{full, skip};

fn passes(device: &Device, is_wanted: impl FnMut(&str) -> bool) {
    let report = zerun_conformance::run(device, is_wanted);
    assert!(
        report.counts.failed == 0 && report.counts.passed > 0,
        "{report}"
    );
    for case in report.groups.iter().flat_map(|group| &group.cases) {
        if let Outcome::Skipped(reason) = &case.outcome {
            skip(&format!("{}: {reason}", case.name));
        }
    }
}

/// Each setting compiles every kernel anew, so only a full run takes all groups.
fn passes_with(options: CpuOptions) {
    let device = Device::open_cpu(options).unwrap();
    let quick = ["copy/", "kernels/", "language/"];
    passes(&device, |name| {
        full() || quick.iter().any(|group| name.starts_with(group))
    });
}

#[test]
fn on_the_cpu() {
    passes(&Device::open("cpu").unwrap(), |_| true);
}

#[test]
fn on_each_gpu() {
    let mut gpus = Device::all();
    gpus.retain(|device| device.kind() != DeviceKind::Cpu);
    if gpus.is_empty() {
        skip("this machine has no GPU");
    }
    gpus.iter().for_each(|gpu| passes(gpu, |_| true));
}

#[test]
fn with_128_bit_vectors_on_one_thread() {
    let isa = if cfg!(target_arch = "x86_64") {
        Isa::Sse
    } else {
        Isa::Neon
    };
    passes_with(CpuOptions::default().isa(isa).threads(1));
}

#[test]
fn with_four_lanes_on_three_threads() {
    let options = CpuOptions::default().lanes(4).threads(3);
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512vl") {
        return passes_with(options.isa(Isa::Avx2));
    }
    passes_with(options);
}
