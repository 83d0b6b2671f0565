//! A Level Zero runtime with builtin image and volume kernels, for CPUs, NVIDIA GPUs and Intel GPUs.
