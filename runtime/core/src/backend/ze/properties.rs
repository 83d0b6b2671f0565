//! What a Level Zero driver says about a device.

use std::ffi::{CStr, c_char};

use level_zero_sys::*;
use zerun_ze::{DeviceReport, Session, call, enumerate, tagged};

use crate::backend::{ImageLimits, LaunchLimits, MemoryProperties, Properties};
use crate::error::Result;
use crate::process::Interval;

/// The counter that stamps kernels.
#[derive(Clone, Copy, Debug)]
pub(super) struct Clock {
    tick_ns: f64,
    valid_bits: u32,
}

impl Clock {
    pub fn of(general: &ze_device_properties_t) -> Self {
        // Asked with the tag of 1.2, a driver gives ticks per second, but an older one nanoseconds.
        let tick_ns = match general.timerResolution as f64 {
            resolution if resolution < 10_000.0 => resolution,
            ticks_per_second => 1e9 / ticks_per_second,
        };
        let valid_bits = general.kernelTimestampValidBits;
        Self {
            tick_ns,
            valid_bits,
        }
    }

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

/// # Safety
/// `driver` is the session's.
pub(super) unsafe fn describe(driver: ze_driver_handle_t, session: &Session) -> Result<Properties> {
    let (report, general) = (&session.report, &session.report.general);
    let mut modules = tagged!(
        ze_device_module_properties_t,
        ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES
    );
    // SAFETY: the handles and the result are live.
    let (memory, versions) = unsafe {
        call!(zeDeviceGetModuleProperties(session.device(), &mut modules))?;
        (memory(driver, session)?, super::versions::describe(driver)?)
    };
    Ok(Properties {
        name: text(&general.name),
        description: versions,
        vendor_id: general.vendorId,
        device_id: general.deviceId,
        uuid: general.uuid.id,
        pci_address: None,
        discrete: general.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED == 0,
        shares_address_space: false,
        serial_groups: false,
        wide_shuffles: false,
        clock_mhz: general.coreClockRate,
        compute_units: report.compute_units(),
        sub_groups_per_unit: general.numEUsPerSubslice * general.numThreadsPerEU,
        memory,
        limits: limits(report),
        fp64: modules.flags & ZE_DEVICE_MODULE_FLAG_FP64 != 0,
        images: report.images.map(|limits| ImageLimits {
            side_1d: limits.maxImageDims1D,
            side_2d: limits.maxImageDims2D,
            side_3d: limits.maxImageDims3D,
            layers: limits.maxImageArraySlices,
        }),
    })
}

pub(super) fn text(name: &[c_char]) -> String {
    let name = CStr::from_bytes_until_nul(bytemuck::cast_slice(name));
    name.unwrap_or_default().to_string_lossy().into()
}

unsafe fn memory(driver: ze_driver_handle_t, session: &Session) -> Result<MemoryProperties> {
    let general = &session.report.general;
    let blank = tagged!(
        ze_device_memory_properties_t,
        ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES
    );
    // SAFETY: there is room for what is counted.
    let banks = enumerate(blank, |count, items| unsafe {
        call!(zeDeviceGetMemoryProperties(session.device(), count, items))
    })?;
    // SAFETY: the same.
    let extensions = enumerate(Default::default(), |count, items| unsafe {
        call!(zeDriverGetExtensionProperties(driver, count, items))
    })?;
    let relaxed = [
        ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME,
        ZE_RELAXED_ALLOCATION_LIMITS_EXT_NAME,
    ];
    let mut names = extensions.iter().map(|extension| text(&extension.name));
    let is_relaxed = names.any(|name| relaxed.iter().any(|it| it.to_bytes() == name.as_bytes()));
    let total_bytes: u64 = banks.iter().map(|bank| bank.totalSize).sum();
    Ok(MemoryProperties {
        total_bytes,
        max_allocation_bytes: match is_relaxed {
            true => general.maxMemAllocSize.max(total_bytes),
            false => general.maxMemAllocSize,
        },
        ecc: general.flags & ZE_DEVICE_PROPERTY_FLAG_ECC != 0,
        ..MemoryProperties::default()
    })
}

fn limits(report: &DeviceReport) -> LaunchLimits {
    let limits = &report.compute;
    let sizes = limits.subGroupSizes.into_iter();
    let mut sub_group_sizes: Vec<_> = sizes.take(limits.numSubGroupSizes as usize).collect();
    sub_group_sizes.sort_unstable();
    LaunchLimits {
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
    }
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
