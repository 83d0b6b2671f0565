//! Devices and their properties.

use std::ptr;
use std::sync::OnceLock;

use level_zero_sys::*;
use zerun_core::{ImageLimits, Properties};

use super::driver::VERSION;
use super::{MemoryModule, answer, fingerprint, fixed_text, queue};
use crate::abi::{Enumeration, Shared, Structure};
use crate::error::Result;
use crate::faults;

/// Of a kernel's arguments together: what is left of CUDA's 4096 beside the launch's own header.
const MAX_ARGUMENT_BYTES: u32 = 3900;

pub(crate) struct Device {
    pub core: zerun_core::Device,
    pub hidden: zerun_core::HiddenFeatures,
    /// Made when Sysman first asks.
    pub memory_module: OnceLock<Shared<MemoryModule>>,
}

impl Device {
    pub fn new(core: zerun_core::Device, hidden: zerun_core::HiddenFeatures) -> Self {
        Self {
            core,
            hidden,
            memory_module: OnceLock::new(),
        }
    }

    pub fn properties(&self) -> &Properties {
        self.core.properties()
    }

    pub fn images(&self) -> Option<ImageLimits> {
        self.properties().images.filter(|_| !self.hidden.images)
    }

    pub fn has_fp64(&self) -> bool {
        self.properties().fp64 && !self.hidden.fp64
    }

    /// The flags that Sysman shares with the core API.
    pub fn flags(&self) -> ze_device_property_flags_t {
        let properties = self.properties();
        flag_if(!properties.discrete, ZE_DEVICE_PROPERTY_FLAG_INTEGRATED)
            | flag_if(properties.memory.ecc, ZE_DEVICE_PROPERTY_FLAG_ECC)
            | ZE_DEVICE_PROPERTY_FLAG_ONDEMANDPAGING
    }
}

fn flag_if(condition: bool, flag: u32) -> u32 {
    if condition { flag } else { 0 }
}

/// The host's time as Level Zero defines it, and the devices', whose ticks are nanoseconds too.
pub(crate) fn global_timestamps(_: &Device, host: &mut u64, device: &mut u64) -> Result<()> {
    (*host, *device) = (zerun_core::raw_now(), zerun_core::now());
    Ok(())
}

pub(crate) fn status(device: &Device) -> Result<()> {
    faults::check_not_lost()?;
    Ok(device.core.status()?)
}

pub(crate) fn synchronize(device: &Device) -> Result<()> {
    faults::check_not_lost()?;
    Ok(device.core.synchronize()?)
}

pub(crate) fn sub_devices(_: &Device, devices: Enumeration<ze_device_handle_t>) -> Result<()> {
    devices.answer([]);
    Ok(())
}

pub(crate) fn root_device(_: &Device, root: &mut ze_device_handle_t) -> Result<()> {
    answer(root, ptr::null_mut())
}

pub(crate) fn properties(device: &Device, out: &mut ze_device_properties_t) -> Result<()> {
    let properties = device.properties();
    let ticks_per_second = out.stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    out.fill(ze_device_properties_t {
        // SYCL sees no other type.
        type_: ZE_DEVICE_TYPE_GPU,
        vendorId: properties.vendor_id,
        deviceId: properties.device_id,
        flags: device.flags(),
        coreClockRate: properties.clock_mhz,
        maxMemAllocSize: properties.memory.max_allocation_bytes,
        maxHardwareContexts: u16::MAX.into(),
        numThreadsPerEU: properties.sub_groups_per_unit,
        physicalEUSimdWidth: properties.limits.preferred_sub_group_size,
        numEUsPerSubslice: 1,
        numSubslicesPerSlice: properties.reported_units(),
        numSlices: 1,
        timerResolution: if ticks_per_second { 1_000_000_000 } else { 1 },
        timestampValidBits: u64::BITS,
        kernelTimestampValidBits: u64::BITS,
        uuid: ze_device_uuid_t {
            id: properties.uuid,
        },
        name: fixed_text(&properties.name),
        ..Default::default()
    });
    // Any other IP version would claim to be some GPU of Intel's.
    out.fill_extension(ze_device_ip_version_ext_t::default());
    if let Some(units) = out.extension_mut::<ze_eu_count_ext_t>() {
        units.numTotalEUs = properties.reported_units();
    }
    if let Some(usable) = out.extension_mut::<ze_device_usablemem_size_ext_properties_t>() {
        usable.currUsableMemSize = device.core.free_bytes().unwrap_or_default();
    }
    if let Some(stamps) = out.extension_mut::<ze_event_query_kernel_timestamps_ext_properties_t>() {
        stamps.flags = ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_FLAG_KERNEL
            | ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_FLAG_SYNCHRONIZED;
    }
    Ok(())
}

pub(crate) fn compute_properties(
    device: &Device,
    out: &mut ze_device_compute_properties_t,
) -> Result<()> {
    let limits = &device.properties().limits;
    let sizes = &limits.sub_group_sizes;
    [out.maxGroupSizeX, out.maxGroupSizeY, out.maxGroupSizeZ] = limits.group_size;
    [out.maxGroupCountX, out.maxGroupCountY, out.maxGroupCountZ] = limits.group_count;
    out.maxTotalGroupSize = limits.group_items;
    out.maxSharedLocalMemory = limits.local_bytes as u32;
    out.numSubGroupSizes = sizes.len() as u32;
    out.subGroupSizes = std::array::from_fn(|index| sizes.get(index).copied().unwrap_or(0));
    Ok(())
}

pub(crate) fn module_properties(
    device: &Device,
    out: &mut ze_device_module_properties_t,
) -> Result<()> {
    const IEEE: u32 = ZE_DEVICE_FP_FLAG_DENORM
        | ZE_DEVICE_FP_FLAG_INF_NAN
        | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST
        | ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO
        | ZE_DEVICE_FP_FLAG_ROUND_TO_INF
        | ZE_DEVICE_FP_FLAG_FMA;
    const LOAD_STORE: u32 = ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE
        | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE;
    const ATOMICS: u32 = LOAD_STORE
        | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD
        | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX
        | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD
        | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_MIN_MAX;
    let fp64 = device.has_fp64();
    out.spirvVersionSupported = 1 << 16 | 4;
    out.flags = ZE_DEVICE_MODULE_FLAG_FP16
        | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS
        | flag_if(fp64, ZE_DEVICE_MODULE_FLAG_FP64);
    out.fp16flags = IEEE;
    out.fp32flags = IEEE | ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT;
    out.fp64flags = flag_if(fp64, IEEE);
    out.maxArgumentsSize = MAX_ARGUMENT_BYTES;
    out.printfBufferSize = zerun_spirv::PRINT_BUFFER_BYTES as u32;
    out.nativeKernelSupported.id = fingerprint(VERSION.as_bytes());
    out.fill_extension(ze_float_atomic_ext_properties_t {
        fp16Flags: LOAD_STORE,
        fp32Flags: ATOMICS,
        fp64Flags: flag_if(fp64, ATOMICS),
        ..Default::default()
    });
    Ok(())
}

pub(crate) fn queue_groups(
    _: &Device,
    groups: Enumeration<ze_command_queue_group_properties_t>,
) -> Result<()> {
    for (group, flags) in groups.of(queue::GROUPS.len()).iter_mut().zip(queue::GROUPS) {
        group.flags = flags;
        group.maxMemoryFillPatternSize = zerun_builtins::copy::MAX_PATTERN_BYTES;
        group.numQueues = queue::INDICES;
    }
    Ok(())
}

pub(crate) fn memories(
    device: &Device,
    memories: Enumeration<ze_device_memory_properties_t>,
) -> Result<()> {
    let Properties {
        memory, discrete, ..
    } = *device.properties();
    for out in memories.of(1) {
        out.flags = 0;
        out.maxClockRate = memory.clock_mhz;
        // A CPU does not tell, and has at least one channel.
        out.maxBusWidth = memory.bus_bits.max(64);
        out.totalSize = memory.total_bytes;
        out.name = fixed_text(if discrete { "device" } else { "host" });
        out.fill_extension(ze_device_memory_ext_properties_t {
            type_: ZE_DEVICE_MEMORY_EXT_TYPE_DDR,
            physicalSize: memory.total_bytes,
            ..Default::default()
        });
    }
    Ok(())
}

pub(crate) fn memory_access(
    device: &Device,
    out: &mut ze_device_memory_access_properties_t,
) -> Result<()> {
    let atomic = ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
    let concurrent = atomic | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT;
    let is_host = device.properties().shares_address_space;
    let coherent = flag_if(
        is_host,
        concurrent | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC,
    );
    out.hostAllocCapabilities = atomic | coherent;
    out.deviceAllocCapabilities = atomic | coherent;
    out.sharedSingleDeviceAllocCapabilities = concurrent | coherent;
    out.sharedCrossDeviceAllocCapabilities = coherent;
    out.sharedSystemAllocCapabilities = coherent;
    Ok(())
}

pub(crate) fn caches(
    device: &Device,
    caches: Enumeration<ze_device_cache_properties_t>,
) -> Result<()> {
    for cache in caches.of(1) {
        cache.flags = 0;
        cache.cacheSize = device.properties().memory.cache_bytes as usize;
    }
    Ok(())
}

pub(crate) fn image_limits(device: &Device, out: &mut ze_device_image_properties_t) -> Result<()> {
    let answer = device.images().map(|limits| ze_device_image_properties_t {
        maxImageDims1D: limits.side_1d,
        maxImageDims2D: limits.side_2d,
        maxImageDims3D: limits.side_3d,
        maxImageArraySlices: limits.layers,
        // So many fit among a kernel's arguments.
        maxSamplers: 16,
        maxReadImageArgs: 64,
        maxWriteImageArgs: 64,
        ..Default::default()
    });
    out.fill(answer.unwrap_or_default());
    Ok(())
}

pub(crate) fn external_memory(
    _: &Device,
    out: &mut ze_device_external_memory_properties_t,
) -> Result<()> {
    out.fill(Default::default());
    Ok(())
}

pub(crate) fn peer_properties(
    device: &Device,
    peer: &Device,
    out: &mut ze_device_p2p_properties_t,
) -> Result<()> {
    let can_access = device.core.can_access(&peer.core);
    // Between GPUs that depends on the link.
    let has_atomics = can_access && (device.core == peer.core || !peer.properties().discrete);
    out.flags = flag_if(can_access, ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS)
        | flag_if(has_atomics, ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS);
    Ok(())
}

pub(crate) fn can_access_peer(device: &Device, peer: &Device, can: &mut ze_bool_t) -> Result<()> {
    answer(can, device.core.can_access(&peer.core).into())
}

/// The CPU has no address on a bus, and reports zeros.
pub(crate) fn pci_properties(device: &Device, out: &mut ze_pci_ext_properties_t) -> Result<()> {
    const UNKNOWN: i32 = -1;
    let address = device
        .properties()
        .pci_address
        .map(|pci| ze_pci_address_ext_t {
            domain: pci.domain,
            bus: pci.bus,
            device: pci.device,
            function: 0,
        });
    out.address = address.unwrap_or_default();
    out.maxSpeed = ze_pci_speed_ext_t {
        genVersion: UNKNOWN,
        width: UNKNOWN,
        maxBandwidth: UNKNOWN.into(),
    };
    Ok(())
}
