//! What a Level Zero driver says about a device.

use std::ffi::{CStr, c_char};

use level_zero_sys::*;

use super::api::{call, enumerate, tagged};
use crate::error::{Result, unsupported};
use crate::{ImageLimits, Interval, LaunchLimits, MemoryProperties, Properties};

pub(super) struct Description {
    pub properties: Properties,
    pub is_gpu: bool,
    /// The group of queues that run kernels. Copy engines take neither all fills nor all images.
    pub compute_ordinal: u32,
    /// A larger allocation needs the relaxed limits.
    pub plain_allocation_bytes: u64,
    pub clock: Clock,
}

/// The counter that stamps kernels.
#[derive(Clone, Copy, Debug)]
pub(super) struct Clock {
    tick_ns: f64,
    valid_bits: u32,
}

impl Clock {
    /// Converts two stamps, given one later moment by both clocks. The counter may have wrapped.
    pub fn interval(self, stamps: [u64; 2], ticks_now: u64, now_ns: u64) -> Interval {
        let mask = u64::MAX >> (64 - self.valid_bits.clamp(1, 64));
        let between =
            |from: u64, to: u64| ((to.wrapping_sub(from) & mask) as f64 * self.tick_ns) as u64;
        let start_ns = now_ns.saturating_sub(between(stamps[0], ticks_now));
        let end_ns = start_ns.saturating_add(between(stamps[0], stamps[1]));
        Interval { start_ns, end_ns }
    }
}

impl Description {
    /// # Safety
    /// `device` is live.
    pub unsafe fn of(device: ze_device_handle_t) -> Result<Self> {
        let mut general = tagged!(
            ze_device_properties_t,
            ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2
        );
        let mut modules = tagged!(
            ze_device_module_properties_t,
            ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES
        );
        // SAFETY: the device and the results are live.
        unsafe {
            call!(zeDeviceGetProperties(device, &mut general))?;
            call!(zeDeviceGetModuleProperties(device, &mut modules))?;
            let properties = Properties {
                name: text(&general.name),
                description: "SPIR-V through the Level Zero loader".into(),
                vendor_id: general.vendorId,
                device_id: general.deviceId,
                uuid: general.uuid.id,
                pci_address: None,
                discrete: general.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED == 0,
                shares_address_space: false,
                serial_groups: false,
                clock_mhz: general.coreClockRate,
                compute_units: (general.numSlices * general.numSubslicesPerSlice).max(1),
                sub_groups_per_unit: general.numEUsPerSubslice * general.numThreadsPerEU,
                memory: memory(device, &general)?,
                limits: limits(device)?,
                fp64: modules.flags & ZE_DEVICE_MODULE_FLAG_FP64 != 0,
                images: images(device),
            };
            Ok(Self {
                properties,
                is_gpu: general.type_ == ZE_DEVICE_TYPE_GPU,
                compute_ordinal: compute_ordinal(device)?,
                plain_allocation_bytes: general.maxMemAllocSize,
                clock: clock(&general),
            })
        }
    }

    /// Raises the largest allocation to all of the memory, if the driver allows that.
    ///
    /// # Safety
    /// `driver` is live.
    pub unsafe fn note_extensions(&mut self, driver: ze_driver_handle_t) -> Result<()> {
        let extensions = enumerate(Default::default(), |count, items| {
            // SAFETY: there is room for what is counted.
            unsafe { call!(zeDriverGetExtensionProperties(driver, count, items)) }
        })?;
        let relaxed = [
            ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME,
            ZE_RELAXED_ALLOCATION_LIMITS_EXT_NAME,
        ];
        let mut names = extensions.iter().map(|extension| text(&extension.name));
        if names.any(|name| {
            relaxed
                .iter()
                .any(|known| known.to_bytes() == name.as_bytes())
        }) {
            let memory = &mut self.properties.memory;
            memory.max_allocation_bytes = memory.max_allocation_bytes.max(memory.total_bytes);
        }
        Ok(())
    }
}

fn text(name: &[c_char]) -> String {
    let name = CStr::from_bytes_until_nul(bytemuck::cast_slice(name));
    name.unwrap_or_default().to_string_lossy().into()
}

fn clock(general: &ze_device_properties_t) -> Clock {
    // Asked with the tag of 1.2, a driver gives ticks per second, but an older one nanoseconds.
    let tick_ns = match general.timerResolution as f64 {
        resolution if resolution < 10_000.0 => resolution,
        ticks_per_second => 1e9 / ticks_per_second,
    };
    let valid_bits = general.kernelTimestampValidBits;
    Clock {
        tick_ns,
        valid_bits,
    }
}

unsafe fn memory(
    device: ze_device_handle_t,
    general: &ze_device_properties_t,
) -> Result<MemoryProperties> {
    let blank = tagged!(
        ze_device_memory_properties_t,
        ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES
    );
    // SAFETY: there is room for what is counted.
    let banks = enumerate(blank, |n, items| unsafe {
        call!(zeDeviceGetMemoryProperties(device, n, items))
    })?;
    Ok(MemoryProperties {
        total_bytes: banks.iter().map(|bank| bank.totalSize).sum(),
        max_allocation_bytes: general.maxMemAllocSize,
        ecc: general.flags & ZE_DEVICE_PROPERTY_FLAG_ECC != 0,
        ..MemoryProperties::default()
    })
}

unsafe fn limits(device: ze_device_handle_t) -> Result<LaunchLimits> {
    let mut limits = tagged!(
        ze_device_compute_properties_t,
        ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES
    );
    // SAFETY: the result is live.
    unsafe { call!(zeDeviceGetComputeProperties(device, &mut limits)) }?;
    let sizes = limits.subGroupSizes.into_iter();
    let mut sub_group_sizes: Vec<_> = sizes.take(limits.numSubGroupSizes as usize).collect();
    sub_group_sizes.sort_unstable();
    Ok(LaunchLimits {
        group_items: limits.maxTotalGroupSize,
        group_size: [
            limits.maxGroupSizeX,
            limits.maxGroupSizeY,
            limits.maxGroupSizeZ,
        ],
        group_count: [
            limits.maxGroupCountX,
            limits.maxGroupCountY,
            limits.maxGroupCountZ,
        ],
        local_bytes: limits.maxSharedLocalMemory.into(),
        preferred_sub_group_size: sub_group_sizes.last().map_or(1, |&size| size.max(1)),
        sub_group_sizes,
    })
}

/// A part without images reports limits of zero, or refuses the question.
unsafe fn images(device: ze_device_handle_t) -> Option<ImageLimits> {
    let mut limits = tagged!(
        ze_device_image_properties_t,
        ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES
    );
    // SAFETY: the result is live.
    unsafe { call!(zeDeviceGetImageProperties(device, &mut limits)) }.ok()?;
    (limits.maxImageDims3D > 0).then_some(ImageLimits {
        side_1d: limits.maxImageDims1D,
        side_2d: limits.maxImageDims2D,
        side_3d: limits.maxImageDims3D,
        layers: limits.maxImageArraySlices,
    })
}

unsafe fn compute_ordinal(device: ze_device_handle_t) -> Result<u32> {
    let blank = tagged!(
        ze_command_queue_group_properties_t,
        ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES
    );
    let groups = enumerate(blank, |count, items| {
        // SAFETY: there is room for what is counted.
        unsafe { call!(zeDeviceGetCommandQueueGroupProperties(device, count, items)) }
    })?;
    let computes = |flags| flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE != 0;
    let ordinal = groups.iter().position(|group| computes(group.flags));
    let ordinal = ordinal.ok_or_else(|| unsupported!("a Level Zero device runs no kernels"))?;
    Ok(ordinal as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stamps_that_wrap_keep_their_distance() {
        let clock = Clock {
            tick_ns: 50.0,
            valid_bits: 32,
        };
        let (start, end, now) = (u64::from(u32::MAX) - 9, 10, (5 << 32) + 90);
        let times = clock.interval([start, end], now, 1_000_000);
        assert_eq!([times.start_ns, times.end_ns], [995_000, 996_000]);
    }
}
