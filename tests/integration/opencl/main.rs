//! The builtins on Intel's OpenCL CPU runtime.
//!
//! This is a program of its own, as that runtime needs a newer C++ library than the system's, which
//! the Level Zero loader would bring into the process first.

mod copies;
mod labels;
mod raycast;
mod remap;
mod runtime;

use zerun_builtins::DeviceTraits;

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
