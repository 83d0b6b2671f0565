//! Samplers, as kernels take them.

/// How an image is sampled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    /// A value of SPIR-V's Sampler Addressing Mode.
    pub addressing: u32,
    pub normalized: bool,
    pub linear: bool,
}

impl Sampler {
    /// The bits of an OpenCL C `sampler_t`.
    pub fn bits(self) -> u32 {
        let filter = if self.linear { 0x20 } else { 0x10 };
        u32::from(self.normalized) | (self.addressing & 7) << 1 | filter
    }
}
