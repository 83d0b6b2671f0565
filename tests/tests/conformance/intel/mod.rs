//! The evidence that zerun suits Intel GPUs, short of running on one.

mod copies;
mod labels;
mod ocloc;
mod opencl;
mod raycast;
mod remap;
mod samples;

use zerun_builtins::DeviceTraits;

/// What the planners know of an Intel GPU.
const GPU: DeviceTraits = DeviceTraits {
    serial_groups: false,
    compute_units: 32,
    max_group_size: 256,
    images: true,
};

/// Chooses the variants that are meant for CPUs.
const CPU: DeviceTraits = DeviceTraits {
    serial_groups: true,
    ..GPU
};
