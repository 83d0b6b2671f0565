//! The registry, the checked-in modules and the planners, without a device.

mod components;
mod copy;
mod labels;
mod raycast;
mod registry;
mod remap;

use proptest::test_runner::{Config, RngSeed};
use zerun_builtins::DeviceTraits;

const CPU: DeviceTraits = DeviceTraits {
    serial_groups: true,
    wide_shuffles: false,
    interleaves_pages: false,
    compute_units: 8,
    max_group_size: 1024,
    images: true,
};

const GPU: DeviceTraits = DeviceTraits {
    serial_groups: false,
    ..CPU
};

/// Property tests are seeded, so that a failure comes back in every run.
fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
