//! Structures that start with a type and a link to further structures.

use std::ptr::{self, NonNull};

use level_zero_sys::*;

/// A structure that starts like `ze_base_properties_t`.
///
/// The methods are for structures that a program passed in, whose chain is valid.
pub(crate) trait Structure: Copy {
    const TYPE: ze_structure_type_t;

    /// Overwrites everything but the type and the link, which are the program's.
    fn fill(&mut self, answer: Self) {
        let head = ptr::from_mut(self).cast::<ze_base_properties_t>();
        // SAFETY: `Self` starts with such a head.
        unsafe {
            let kept = head.read();
            head.cast::<Self>().write(answer);
            head.write(kept);
        }
    }

    /// The first structure of type `T` in the chain. Those of unknown types are skipped.
    fn extension<T: Structure>(&self) -> Option<&T> {
        // SAFETY: the structure's type field says that it is a `T`.
        find(self, T::TYPE).map(|found| unsafe { found.cast().as_ref() })
    }

    fn extension_mut<T: Structure>(&mut self) -> Option<&mut T> {
        // SAFETY: as above, and the program lets us write to the chain of a query.
        find(self, T::TYPE).map(|found| unsafe { found.cast().as_mut() })
    }

    fn is_extended_by(&self, structure_type: ze_structure_type_t) -> bool {
        find(self, structure_type).is_some()
    }

    /// Fills the chain's structure of type `T`, if it has one.
    fn fill_extension<T: Structure>(&mut self, answer: T) {
        if let Some(extension) = self.extension_mut::<T>() {
            extension.fill(answer);
        }
    }
}

fn find(first: &impl Structure, wanted: u32) -> Option<NonNull<ze_base_properties_t>> {
    let mut link = NonNull::from(first).cast::<ze_base_properties_t>();
    loop {
        // SAFETY: every structure of a chain starts with this head.
        unsafe {
            link = NonNull::new(link.as_ref().pNext)?.cast();
            if link.as_ref().stype == wanted {
                return Some(link);
            }
        }
    }
}

macro_rules! structures {
    ($($structure:ty: $type:expr,)*) => {
        $(impl Structure for $structure {
            const TYPE: ze_structure_type_t = $type;
        })*
    };
}

structures! {
    ze_command_queue_group_properties_t: ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES,
    ze_device_cache_properties_t: ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES,
    ze_device_compute_properties_t: ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES,
    ze_device_external_memory_properties_t: ZE_STRUCTURE_TYPE_DEVICE_EXTERNAL_MEMORY_PROPERTIES,
    ze_device_image_properties_t: ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES,
    ze_device_ip_version_ext_t: ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT,
    ze_device_mem_alloc_desc_t: ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
    ze_device_memory_access_properties_t: ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES,
    ze_device_memory_ext_properties_t: ZE_STRUCTURE_TYPE_DEVICE_MEMORY_EXT_PROPERTIES,
    ze_device_memory_properties_t: ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES,
    ze_device_module_properties_t: ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
    ze_device_p2p_properties_t: ZE_STRUCTURE_TYPE_DEVICE_P2P_PROPERTIES,
    ze_device_properties_t: ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
    ze_device_usablemem_size_ext_properties_t:
        ZE_STRUCTURE_TYPE_DEVICE_USABLEMEM_SIZE_EXT_PROPERTIES,
    ze_driver_ddi_handles_ext_properties_t: ZE_STRUCTURE_TYPE_DRIVER_DDI_HANDLES_EXT_PROPERTIES,
    ze_driver_ipc_properties_t: ZE_STRUCTURE_TYPE_DRIVER_IPC_PROPERTIES,
    ze_driver_memory_free_ext_properties_t: ZE_STRUCTURE_TYPE_DRIVER_MEMORY_FREE_EXT_PROPERTIES,
    ze_driver_properties_t: ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES,
    ze_eu_count_ext_t: ZE_STRUCTURE_TYPE_EU_COUNT_EXT,
    ze_event_counter_based_desc_t: ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC,
    ze_event_pool_counter_based_exp_desc_t: ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC,
    ze_event_pool_desc_t: ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
    ze_event_query_kernel_timestamps_ext_properties_t:
        ZE_STRUCTURE_TYPE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_PROPERTIES,
    ze_external_memory_export_fd_t: ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD,
    ze_float_atomic_ext_properties_t: ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES,
    ze_host_mem_alloc_desc_t: ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
    ze_image_allocation_ext_properties_t: ZE_STRUCTURE_TYPE_IMAGE_ALLOCATION_EXT_PROPERTIES,
    ze_image_desc_t: ZE_STRUCTURE_TYPE_IMAGE_DESC,
    ze_image_memory_properties_exp_t: ZE_STRUCTURE_TYPE_IMAGE_MEMORY_EXP_PROPERTIES,
    ze_image_properties_t: ZE_STRUCTURE_TYPE_IMAGE_PROPERTIES,
    ze_kernel_max_group_size_properties_ext_t:
        ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES,
    ze_kernel_preferred_group_size_properties_t:
        ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES,
    ze_kernel_properties_t: ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES,
    ze_memory_allocation_properties_t: ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES,
    ze_module_desc_t: ZE_STRUCTURE_TYPE_MODULE_DESC,
    ze_module_program_exp_desc_t: ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
    ze_module_properties_t: ZE_STRUCTURE_TYPE_MODULE_PROPERTIES,
    ze_pci_ext_properties_t: ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES,
    ze_physical_mem_desc_t: ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC,
    zes_device_ext_properties_t: ZES_STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES,
    zes_device_properties_t: ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES,
    zes_device_state_t: ZES_STRUCTURE_TYPE_DEVICE_STATE,
    zes_mem_properties_t: ZES_STRUCTURE_TYPE_MEM_PROPERTIES,
    zes_mem_state_t: ZES_STRUCTURE_TYPE_MEM_STATE,
    zes_pci_properties_t: ZES_STRUCTURE_TYPE_PCI_PROPERTIES,
}
