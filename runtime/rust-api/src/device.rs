//! Finding and opening devices.

use std::fmt;

use zerun_core::{Family, Isa};

use crate::Result;

/// A CPU or a GPU. Clones are the same device, and so is opening one name twice.
#[derive(Clone, PartialEq, Eq)]
pub struct Device {
    pub(crate) core: zerun_core::Device,
}

/// How a device is driven.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// An NVIDIA GPU, through the CUDA driver.
    Cuda,
    /// A GPU behind the Level Zero loader.
    Ze,
    /// The host's processor.
    Cpu,
}

impl DeviceKind {
    /// Every kind, in the order in which the default device is looked for.
    pub const ALL: &[Self] = &[Self::Cuda, Self::Ze, Self::Cpu];

    /// This machine's devices of this kind.
    ///
    /// If there is none, the error is [`NoDevice`](crate::Error::NoDevice), which says why.
    pub fn devices(self) -> Result<Vec<Device>> {
        let found = self.family().devices();
        let found = found.map_err(|reason| crate::Error::NoDevice {
            id: self.to_string(),
            reason: reason.into(),
        })?;
        Ok(found.iter().cloned().map(|core| Device { core }).collect())
    }

    fn family(self) -> Family {
        match self {
            Self::Cuda => Family::Cuda,
            Self::Ze => Family::Ze,
            Self::Cpu => Family::Cpu,
        }
    }
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.family().name())
    }
}

/// Settings for [`Device::open_cpu`]. What is not set comes from the environment or the machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct CpuOptions(zerun_core::CpuOptions);

impl CpuOptions {
    /// Uses no instructions beyond `isa`, as `ZERUN_CPU_ISA` does.
    pub fn isa(mut self, isa: Isa) -> Self {
        self.0.isa = Some(isa);
        self
    }

    /// Puts 1, 4, 8, 16 or 32 work-items in a vector. One is unvectorised.
    pub fn lanes(mut self, lanes: u32) -> Self {
        self.0.lanes = Some(lanes);
        self
    }

    /// Runs each kernel on this many threads, as `ZERUN_THREADS` does.
    pub fn threads(mut self, threads: usize) -> Self {
        self.0.threads = Some(threads);
        self
    }
}

impl Device {
    /// Opens `cpu`, `cuda`, `cuda:N`, `ze` or `ze:N`.
    pub fn open(id: &str) -> Result<Self> {
        let core = zerun_core::Device::open(id.parse()?)?;
        Ok(Self { core })
    }

    /// Opens the device that `ZERUN_DEVICE` names, else the first GPU, else the CPU.
    pub fn open_default() -> Result<Self> {
        let core = zerun_core::Device::open_default()?;
        Ok(Self { core })
    }

    /// Opens a CPU device that is apart from any other, with threads of its own.
    pub fn open_cpu(options: CpuOptions) -> Result<Self> {
        let core = zerun_core::Device::open_cpu(options.0)?;
        Ok(Self { core })
    }

    /// Every device of this machine, GPUs first.
    pub fn all() -> Vec<Self> {
        let kinds = DeviceKind::ALL.iter();
        kinds
            .flat_map(|kind| kind.devices().unwrap_or_default())
            .collect()
    }

    /// What [`Device::open`] takes to open it.
    pub fn id(&self) -> String {
        self.core.id().to_string()
    }

    /// How it is driven.
    pub fn kind(&self) -> DeviceKind {
        match self.core.id().family {
            Family::Cuda => DeviceKind::Cuda,
            Family::Ze => DeviceKind::Ze,
            Family::Cpu => DeviceKind::Cpu,
        }
    }

    /// The maker's name for it.
    pub fn name(&self) -> &str {
        &self.core.properties().name
    }

    /// What compiles and runs its kernels, such as "AVX2, 16 lanes, 4 threads, LLVM 22".
    pub fn description(&self) -> &str {
        &self.core.properties().description
    }

    /// Threads of a CPU, multiprocessors of a GPU.
    pub fn compute_units(&self) -> u32 {
        self.core.properties().compute_units
    }

    /// The size of its own memory.
    pub fn memory_bytes(&self) -> u64 {
        self.core.properties().memory.total_bytes
    }

    /// How much of its own memory is free now, if it can tell.
    pub fn free_memory_bytes(&self) -> Option<u64> {
        self.core.free_bytes()
    }

    /// The size of the largest buffer in device or shared memory.
    pub fn max_buffer_bytes(&self) -> u64 {
        self.core.properties().memory.max_allocation_bytes
    }

    /// The most work-items that a group can have.
    pub fn max_group_size(&self) -> u32 {
        self.core.properties().limits.group_items
    }

    /// Whether it has [`Image`](crate::Image)s. Some Intel GPUs do not.
    pub fn has_images(&self) -> bool {
        self.core.properties().images.is_some()
    }

    /// Whether its kernels can use `double`. No builtin does.
    pub fn has_fp64(&self) -> bool {
        self.core.properties().fp64
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.core.fmt(f)
    }
}
