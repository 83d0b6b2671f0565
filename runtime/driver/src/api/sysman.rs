//! Enough of Sysman to list devices, their UUIDs and their memory. Handles are the core API's.

use level_zero_sys::*;

use super::driver::VERSION;
use super::{Device, Driver, device, fixed_text};
use crate::abi::{Enumeration, Shared, Structure};
use crate::error::{Result, check_enumeration, refusal};

/// All the memory of a device.
pub(crate) struct MemoryModule(zerun_core::Device);

pub(crate) fn init(flags: u32) -> Result<()> {
    check_enumeration("flags", flags, 0x1)?;
    Driver::get().map(drop)
}

pub(crate) fn extensions(
    _: &Driver,
    extensions: Enumeration<zes_driver_extension_properties_t>,
) -> Result<()> {
    extensions.answer([zes_driver_extension_properties_t {
        name: fixed_text(&ZES_SYSMAN_DEVICE_MAPPING_EXP_NAME.to_string_lossy()),
        version: ZES_SYSMAN_DEVICE_MAPPING_EXP_VERSION_1_0,
    }]);
    Ok(())
}

pub(crate) fn device_by_uuid(
    driver: &Driver,
    uuid: zes_uuid_t,
    handle: &mut zes_device_handle_t,
    on_sub_device: &mut ze_bool_t,
    sub_device: &mut u32,
) -> Result<()> {
    let mut devices = driver.devices.iter();
    let found = devices.find(|device| device.properties().uuid == uuid.id);
    let missing = || refusal!(ZE_RESULT_ERROR_INVALID_ARGUMENT, "no device has this UUID");
    *handle = found.ok_or_else(missing)?.handle();
    (*on_sub_device, *sub_device) = (0, 0);
    Ok(())
}

pub(crate) fn properties(device: &Device, out: &mut zes_device_properties_t) -> Result<()> {
    let properties = device.properties();
    // Programs seldom initialise the inner structure, so its link cannot be followed.
    let mut core = ze_device_properties_t {
        stype: out.core.stype,
        ..Default::default()
    };
    device::properties(device, &mut core)?;
    out.core.fill(core);
    let vendor = match properties.vendor_id {
        0x1022 => "AMD",
        0x10de => "NVIDIA",
        0x13b5 => "Arm",
        0x8086 => "Intel",
        _ => "unknown",
    };
    out.numSubdevices = 0;
    [out.serialNumber, out.boardNumber] = [fixed_text("unknown"); 2];
    [out.brandName, out.vendorName] = [fixed_text(vendor); 2];
    out.modelName = fixed_text(&properties.name);
    out.driverVersion = fixed_text(VERSION);
    if let Some(extension) = out.extension_mut::<zes_device_ext_properties_t>() {
        extension.uuid.id = properties.uuid;
        extension.type_ = ZES_DEVICE_TYPE_GPU;
        extension.flags = device.flags();
    }
    Ok(())
}

pub(crate) fn sub_devices(
    _: &Device,
    sub_devices: Enumeration<zes_subdevice_exp_properties_t>,
) -> Result<()> {
    sub_devices.answer([]);
    Ok(())
}

pub(crate) fn pci_properties(device: &Device, out: &mut zes_pci_properties_t) -> Result<()> {
    let mut core = ze_pci_ext_properties_t::default();
    device::pci_properties(device, &mut core)?;
    let (address, speed) = (core.address, core.maxSpeed);
    out.fill(zes_pci_properties_t {
        address: zes_pci_address_t {
            domain: address.domain,
            bus: address.bus,
            device: address.device,
            function: address.function,
        },
        maxSpeed: zes_pci_speed_t {
            gen_: speed.genVersion,
            width: speed.width,
            maxBandwidth: speed.maxBandwidth,
        },
        ..Default::default()
    });
    Ok(())
}

pub(crate) fn memory_modules(device: &Device, out: Enumeration<zes_mem_handle_t>) -> Result<()> {
    let create = || Shared::new(MemoryModule(device.core.clone()));
    out.answer([device.memory_module.get_or_init(create).handle()]);
    Ok(())
}

pub(crate) fn memory_properties(
    MemoryModule(device): &MemoryModule,
    out: &mut zes_mem_properties_t,
) -> Result<()> {
    const UNKNOWN: i32 = -1;
    let properties = device.properties();
    let bus_bits = properties.memory.bus_bits as i32;
    out.fill(zes_mem_properties_t {
        type_: ZES_MEM_TYPE_DDR,
        location: match properties.discrete {
            true => ZES_MEM_LOC_DEVICE,
            false => ZES_MEM_LOC_SYSTEM,
        },
        physicalSize: properties.memory.total_bytes,
        busWidth: if bus_bits == 0 { UNKNOWN } else { bus_bits },
        numChannels: UNKNOWN,
        ..Default::default()
    });
    Ok(())
}

pub(crate) fn memory_state(
    MemoryModule(device): &MemoryModule,
    out: &mut zes_mem_state_t,
) -> Result<()> {
    let unknown = || refusal!(ZE_RESULT_ERROR_NOT_AVAILABLE, "{device:?} does not tell");
    out.size = device.properties().memory.total_bytes;
    out.free = device.free_bytes().ok_or_else(unknown)?.min(out.size);
    out.health = ZES_MEM_HEALTH_UNKNOWN;
    Ok(())
}
