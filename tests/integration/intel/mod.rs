//! The evidence that zerun suits Intel GPUs, short of running on one.

mod compiler;
mod effects;
mod mock;
mod samples;
mod sweep;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use zerun_builtins::DeviceTraits;
use zerun_test_support::c;

/// The program of `tests/c/intel`, for a test that has found a mock GPU and so a compiler.
fn c_cases() -> &'static Path {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    BUILT.get_or_init(|| c::build_cases(&c::compiler().unwrap(), "intel"))
}

/// What the planners know of an Intel GPU.
const GPU: DeviceTraits = DeviceTraits {
    serial_groups: false,
    wide_shuffles: false,
    interleaves_pages: false,
    compute_units: 32,
    max_group_size: 256,
    images: true,
};

/// Chooses the variants that are meant for CPUs.
const CPU: DeviceTraits = DeviceTraits {
    serial_groups: true,
    ..GPU
};
