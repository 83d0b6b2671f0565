//! The registry, the checked-in modules and the planners, without a device.

mod copy;
mod region;
mod registry;

use proptest::test_runner::{Config, RngSeed};

/// Property tests are seeded, so that a failure comes back in every run.
fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
