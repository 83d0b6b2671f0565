//! What a device is and what it can do.

use zerun_builtins::DeviceTraits;

/// What a device is and what it can do.
#[derive(Clone, Debug)]
pub struct Properties {
    pub name: String,
    /// What compiles and runs its kernels, such as "AVX2, 8 threads, LLVM 22".
    pub description: String,
    /// The maker's PCI vendor id.
    pub vendor_id: u32,
    pub device_id: u32,
    pub uuid: [u8; 16],
    pub pci_address: Option<PciAddress>,
    /// Its memory lies across a bus, which transfers cross faster than kernels.
    pub discrete: bool,
    /// Its kernels reach all host memory, and the host all of its memory.
    pub shares_address_space: bool,
    /// Each group runs from start to end on one core.
    pub serial_groups: bool,
    /// A CPU shuffles the words of 16 work-items within one register.
    pub wide_shuffles: bool,
    /// Zero if unknown.
    pub clock_mhz: u32,
    /// Threads of a CPU, multiprocessors of a GPU.
    pub compute_units: u32,
    /// Sub-groups that one compute unit holds at a time.
    pub sub_groups_per_unit: u32,
    pub memory: MemoryProperties,
    pub limits: LaunchLimits,
    pub fp64: bool,
    /// None on a device without images.
    pub images: Option<ImageLimits>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PciAddress {
    pub domain: u32,
    pub bus: u32,
    pub device: u32,
}

/// A device's own memory. Zero means unknown.
#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryProperties {
    pub total_bytes: u64,
    pub max_allocation_bytes: u64,
    /// The last level of cache.
    pub cache_bytes: u64,
    pub page_bytes: u64,
    pub clock_mhz: u32,
    pub bus_bits: u32,
    pub ecc: bool,
}

#[derive(Clone, Debug)]
pub struct LaunchLimits {
    /// Work-items in a group.
    pub group_items: u32,
    pub group_size: [u32; 3],
    pub group_count: [u32; 3],
    pub local_bytes: u64,
    /// Ascending.
    pub sub_group_sizes: Vec<u32>,
    /// What a kernel gets unless it requires another size.
    pub preferred_sub_group_size: u32,
}

/// The longest side of an image of each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageLimits {
    pub side_1d: u32,
    pub side_2d: u32,
    pub side_3d: u32,
    pub layers: u32,
}

impl ImageLimits {
    /// For images in pitched memory, whose coordinates stay exact as floats.
    pub(crate) const PITCHED: Self = Self {
        side_1d: 1 << 24,
        side_2d: 1 << 16,
        side_3d: 1 << 14,
        layers: 1 << 11,
    };
}

impl Properties {
    /// A vendor id.
    pub const INTEL: u32 = 0x8086;

    /// The compute units that programs are told of, each of which can run a group at the same time.
    /// Programs divide the number by up to 16.
    pub fn reported_units(&self) -> u32 {
        self.compute_units.max(16)
    }

    /// What the choice between variants may know.
    pub fn traits(&self) -> DeviceTraits {
        DeviceTraits {
            serial_groups: self.serial_groups,
            wide_shuffles: self.wide_shuffles,
            interleaves_pages: self.serial_groups && self.vendor_id == Self::INTEL,
            compute_units: self.compute_units,
            max_group_size: self.limits.group_items,
            images: self.images.is_some(),
        }
    }
}

/// What a compiled kernel takes of its device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelResources {
    /// Local memory that the kernel declares itself.
    pub local_bytes: u64,
    /// Memory of one work-item that did not fit in registers.
    pub private_bytes: u64,
    pub sub_group_size: u32,
    /// Work-items in the largest group that it runs well.
    pub max_group_items: u32,
}
