//! What the driver says about a GPU. None of it needs a context.

use std::ffi::CStr;

use super::api::*;
use super::context::call;
use crate::backend::{ImageLimits, LaunchLimits, MemoryProperties, PciAddress, Properties};
use crate::error::Result;

const NVIDIA: u32 = 0x10de;
const WARP: u32 = 32;

pub(super) struct Attributes(pub CUdevice);

impl Attributes {
    /// Zero if the driver does not know it.
    fn get(&self, attribute: u32) -> u32 {
        let mut value = 0;
        // SAFETY: the result is live.
        _ = unsafe { cuDeviceGetAttribute(&mut value, attribute, self.0) };
        value.try_into().unwrap_or(0)
    }

    pub fn capability(&self) -> u32 {
        self.get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
    }

    pub fn shares_managed_memory(&self) -> bool {
        self.get(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0
    }

    pub fn properties(&self, llvm_version: u32) -> Result<Properties> {
        let (mut name, mut uuid, mut total_bytes) = ([0u8; 256], [0; 16], 0);
        // SAFETY: the results are live, and the name's length is given.
        unsafe {
            call!(cuDeviceGetName(name.as_mut_ptr().cast(), 255, self.0))?;
            call!(cuDeviceGetUuid(&mut uuid, self.0))?;
            call!(cuDeviceTotalMem_v2(&mut total_bytes, self.0))?;
        }
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
        let (major, minor) = (
            self.capability(),
            self.get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
        );
        Ok(Properties {
            name: name.to_string_lossy().into(),
            description: format!("compute capability {major}.{minor}, LLVM {llvm_version}"),
            vendor_id: NVIDIA,
            device_id: 0,
            uuid,
            pci_address: Some(PciAddress {
                domain: self.get(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                bus: self.get(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                device: self.get(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID),
            }),
            discrete: self.get(CU_DEVICE_ATTRIBUTE_INTEGRATED) == 0,
            shares_address_space: false,
            serial_groups: false,
            wide_shuffles: false,
            clock_mhz: self.get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000,
            compute_units: self.get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
            sub_groups_per_unit: self.get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)
                / WARP,
            memory: self.memory(total_bytes as u64),
            limits: self.limits(),
            fp64: true,
            images: Some(ImageLimits::PITCHED),
        })
    }

    fn memory(&self, total_bytes: u64) -> MemoryProperties {
        MemoryProperties {
            total_bytes,
            max_allocation_bytes: total_bytes,
            cache_bytes: self.get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE).into(),
            page_bytes: 2 << 20,
            clock_mhz: self.get(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) / 1000,
            bus_bits: self.get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
            ecc: self.get(CU_DEVICE_ATTRIBUTE_ECC_ENABLED) != 0,
        }
    }

    fn limits(&self) -> LaunchLimits {
        let sides = [
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
        ];
        let local_bytes = self.get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
        let opted_in = self.get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
        LaunchLimits {
            group_items: self.get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
            group_size: sides.map(|side| self.get(side)),
            // A range that one grid cannot hold takes several.
            group_count: [u32::MAX; 3],
            local_bytes: local_bytes.max(opted_in).into(),
            sub_group_sizes: zerun_spirv::Target::SUB_GROUP_SIZES.into(),
            preferred_sub_group_size: WARP,
        }
    }
}
