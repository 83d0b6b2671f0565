//! The driver itself: starting up, and what it offers.

use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

use level_zero_sys::*;
use zerun_core::{CpuOptions, DeviceId, Family, Settings};

use super::{Context, Device, answer, fingerprint, fixed_text};
use crate::abi::{Enumeration, Shared, Structure, address_of};
use crate::error::{Result, check_enumeration, ensure, last_error, refusal};
use crate::settings::setting;
use crate::{diagnostics, faults, sycl_pools, witness};

/// What the driver calls itself, in Sysman and in fingerprints.
pub(super) const VERSION: &str = concat!("zerun ", env!("CARGO_PKG_VERSION"));

/// SYCL reads this as a release of Intel's driver, 1.0.1, and would expect more of a later one.
const DRIVER_VERSION: u32 = 1 << 24 | 1;

const VERSION_1_0: u32 = 1 << 16;

const EXTENSIONS: &[(&CStr, u32)] = &[
    (ZE_DEVICE_IP_VERSION_EXT_NAME, VERSION_1_0),
    (ZE_DEVICE_MEMORY_PROPERTIES_EXT_NAME, VERSION_1_0),
    (ZE_DEVICE_USABLEMEM_SIZE_PROPERTIES_EXT_NAME, VERSION_1_0),
    (
        ZE_DRIVER_DDI_HANDLES_EXT_NAME,
        ZE_DRIVER_DDI_HANDLES_EXT_VERSION_1_1,
    ),
    (ZE_EU_COUNT_EXT_NAME, VERSION_1_0),
    (ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME, VERSION_1_0),
    (ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_NAME, VERSION_1_0),
    (ZE_EVENT_QUERY_TIMESTAMPS_EXP_NAME, VERSION_1_0),
    (ZE_FLOAT_ATOMICS_EXT_NAME, VERSION_1_0),
    (ZE_GLOBAL_OFFSET_EXP_NAME, VERSION_1_0),
    (ZE_IMAGE_COPY_EXT_NAME, VERSION_1_0),
    (ZE_IMAGE_MEMORY_PROPERTIES_EXP_NAME, VERSION_1_0),
    (ZE_IMAGE_QUERY_ALLOC_PROPERTIES_EXT_NAME, VERSION_1_0),
    (ZE_IMAGE_VIEW_EXP_NAME, VERSION_1_0),
    (ZE_IMAGE_VIEW_EXT_NAME, VERSION_1_0),
    (ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME, VERSION_1_0),
    (ZE_IPC_MEM_HANDLE_TYPE_EXT_NAME, VERSION_1_0),
    (ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME, VERSION_1_0),
    (ZE_MEMORY_FREE_POLICIES_EXT_NAME, VERSION_1_0),
    (ZE_MODULE_PROGRAM_EXP_NAME, VERSION_1_0),
    (ZE_PCI_PROPERTIES_EXT_NAME, VERSION_1_0),
    (ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, VERSION_1_0),
    (ZE_RELAXED_ALLOCATION_LIMITS_EXT_NAME, VERSION_1_0),
];

/// There is one, which is never dropped, so that exit handlers can still use it.
pub(crate) struct Driver {
    pub devices: Vec<Shared<Device>>,
    pub default_context: Shared<Context>,
}

impl Driver {
    pub fn get() -> Result<&'static Shared<Self>> {
        static DRIVER: LazyLock<Result<Shared<Driver>>> = LazyLock::new(|| {
            let driver = Driver::start().map(Shared::new);
            driver.inspect_err(|error| {
                diagnostics::complain(error);
                // That is the reason, so `zerun run` need not guess at one.
                witness::note_devices_found();
            })
        });
        DRIVER.as_ref().map_err(Clone::clone)
    }

    fn start() -> Result<Self> {
        zerun_core::fork::watch();
        diagnostics::start();
        witness::check_loader();
        let settings = Settings::get();
        if settings.check == Ok(true) {
            sycl_pools::switch_off()?;
        }
        faults::configure(settings)?;
        let (hidden, mask) = (
            setting(&settings.hidden)?,
            setting(&settings.affinity_mask)?,
        );
        let admitted = |index| mask.as_ref().is_none_or(|mask| mask.contains(&index));
        let found = find_devices(settings)?.into_iter().enumerate();
        let devices: Vec<_> = found
            .filter(|&(index, _)| admitted(index))
            .map(|(_, device)| Shared::new(Device::new(device, hidden)))
            .collect();
        ensure!(
            !devices.is_empty(),
            ZE_RESULT_ERROR_UNINITIALIZED,
            "ZE_AFFINITY_MASK admits none of the devices"
        );
        Ok(Self {
            default_context: Shared::new(Context::new(devices.clone())),
            devices,
        })
    }
}

/// The GPU that `ZERUN_DEVICE` names, and then as many CPUs as `ZERUN_CPUS` asks for. Without
/// either, all GPUs, or the CPU if there is none. In the checking mode there are no GPUs.
///
/// A `ze` device would lead back into the loader. A program that asks for one is a client of ours.
fn find_devices(settings: &Settings) -> Result<Vec<zerun_core::Device>> {
    let chosen = settings
        .device
        .clone()?
        .filter(|id| id.family != Family::Ze);
    let (cpus, is_checked) = (settings.cpus.clone()?, settings.check == Ok(true));
    let mut devices = match chosen {
        Some(id) if id != DeviceId::CPU => vec![zerun_core::Device::open(id)?],
        None if cpus.is_none() && !is_checked => {
            Family::Cuda.devices().unwrap_or_default().to_vec()
        }
        _ => Vec::new(),
    };
    let options = CpuOptions {
        checker: is_checked.then(diagnostics::start_checker).transpose()?,
        ..CpuOptions::default()
    };
    for index in 0..cpus.unwrap_or(devices.is_empty().into()) {
        devices.push(zerun_core::Device::open_cpu_numbered(options, index)?);
    }
    Ok(devices)
}

pub(crate) fn init(flags: u32) -> Result<()> {
    check_enumeration("flags", flags, 0x3)?;
    check_wants_gpus(flags != ZE_INIT_FLAG_VPU_ONLY)?;
    Driver::get().map(drop)
}

pub(crate) fn init_drivers(
    drivers: Enumeration<ze_driver_handle_t>,
    desc: &mut ze_init_driver_type_desc_t,
) -> Result<()> {
    ensure!(
        desc.flags != 0,
        ZE_RESULT_ERROR_INVALID_ENUMERATION,
        "desc->flags is 0"
    );
    check_wants_gpus(desc.flags & ZE_INIT_DRIVER_TYPE_FLAG_GPU != 0)?;
    enumerate(drivers)
}

fn check_wants_gpus(wants_gpus: bool) -> Result<()> {
    ensure!(
        wants_gpus,
        ZE_RESULT_ERROR_UNINITIALIZED,
        "zerun's devices are all of type GPU"
    );
    Ok(())
}

pub(crate) fn enumerate(drivers: Enumeration<ze_driver_handle_t>) -> Result<()> {
    drivers.answer([Driver::get()?.handle()]);
    Ok(())
}

pub(crate) fn devices(driver: &Driver, devices: Enumeration<ze_device_handle_t>) -> Result<()> {
    witness::note_devices_found();
    devices.answer(driver.devices.iter().map(Shared::handle));
    Ok(())
}

pub(crate) fn api_version(_: &Driver, version: &mut ze_api_version_t) -> Result<()> {
    answer(version, ZE_API_VERSION_CURRENT)
}

pub(crate) fn properties(_: &Driver, out: &mut ze_driver_properties_t) -> Result<()> {
    out.uuid.id = fingerprint(VERSION.as_bytes());
    out.driverVersion = DRIVER_VERSION;
    if let Some(handles) = out.extension_mut::<ze_driver_ddi_handles_ext_properties_t>() {
        handles.flags = ZE_DRIVER_DDI_HANDLE_EXT_FLAG_DDI_HANDLE_EXT_SUPPORTED;
    }
    if let Some(free) = out.extension_mut::<ze_driver_memory_free_ext_properties_t>() {
        free.freePolicies = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE
            | ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE;
    }
    Ok(())
}

pub(crate) fn ipc_properties(_: &Driver, out: &mut ze_driver_ipc_properties_t) -> Result<()> {
    out.flags = ZE_IPC_PROPERTY_FLAG_MEMORY | ZE_IPC_PROPERTY_FLAG_EVENT_POOL;
    Ok(())
}

pub(crate) fn extensions(
    _: &Driver,
    extensions: Enumeration<ze_driver_extension_properties_t>,
) -> Result<()> {
    extensions.answer(EXTENSIONS.iter().map(|&(name, version)| {
        let name = fixed_text(&name.to_string_lossy());
        ze_driver_extension_properties_t { name, version }
    }));
    Ok(())
}

pub(crate) fn function_address(_: &Driver, name: &CStr, address: &mut *mut c_void) -> Result<()> {
    let name = name.to_string_lossy();
    let found = address_of(&name);
    *address = found.unwrap_or_default().cast_mut().cast();
    let missing = || {
        refusal!(
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "zerun has no function `{name}`"
        )
    };
    found.map(drop).ok_or_else(missing)
}

pub(crate) fn last_error_of(_: &Driver, text: &mut *const c_char) -> Result<()> {
    last_error_of_any(text)
}

pub(crate) fn last_error_of_any(text: &mut *const c_char) -> Result<()> {
    answer(text, last_error())
}
