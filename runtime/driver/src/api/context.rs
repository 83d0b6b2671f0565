//! Contexts, which own allocations. Only a checker cares what is resident.

use std::collections::BTreeMap;
use std::sync::Arc;

use level_zero_sys::*;
use parking_lot::{Mutex, RwLock};
use zerun_core::{Address, VirtualMemory};

use super::memory::Owned;
use super::reservations::Reservations;
use super::{Device, Driver, Image, answer, device};
use crate::abi::{Destroyed, Shared};
use crate::error::{Result, check_enumeration};

pub(crate) struct Context {
    pub core: zerun_core::Context,
    /// Not empty, and in the driver's order, so a GPU is first if there is one.
    pub devices: Vec<Shared<Device>>,
    /// By their first address.
    pub allocations: RwLock<BTreeMap<u64, Owned>>,
    pub reservations: Mutex<Reservations>,
    /// By their handles, which a program may pass in place of an address to share.
    pub physical_memories: Mutex<BTreeMap<Address, Arc<zerun_core::PhysicalMemory>>>,
    /// The memory that each descriptor stood for when the program last asked for it.
    pub exported: Mutex<BTreeMap<u64, Address>>,
}

impl Context {
    pub fn new(devices: Vec<Shared<Device>>) -> Self {
        Self {
            core: zerun_core::Context::default(),
            allocations: RwLock::default(),
            reservations: Mutex::new(Reservations::new(devices[0].core.clone())),
            physical_memories: Mutex::default(),
            exported: Mutex::default(),
            devices,
        }
    }

    /// Addresses are reserved for no device in particular, so the first one decides how.
    pub fn virtual_memory(&self) -> Result<&dyn VirtualMemory> {
        Ok(self.devices[0].core.virtual_memory()?)
    }
}

pub(crate) fn create(
    driver: &Driver,
    desc: &ze_context_desc_t,
    context: &mut ze_context_handle_t,
) -> Result<()> {
    create_for(driver, desc, Vec::new(), context)
}

/// If `chosen` is empty, the context has all devices.
pub(crate) fn create_for(
    driver: &Driver,
    desc: &ze_context_desc_t,
    chosen: Vec<Shared<Device>>,
    context: &mut ze_context_handle_t,
) -> Result<()> {
    check_enumeration("desc->flags", desc.flags, 0x1)?;
    let mut devices = driver.devices.clone();
    devices.retain(|device| chosen.is_empty() || chosen.contains(device));
    answer(context, Shared::new(Context::new(devices)).into_handle())
}

/// Frees the context's memory, though its other objects keep the context itself.
pub(crate) fn destroy(Destroyed(context): Destroyed<Context>) -> Result<()> {
    drop(std::mem::take(&mut *context.allocations.write()));
    Ok(())
}

pub(crate) fn status(context: &Context) -> Result<()> {
    context
        .devices
        .iter()
        .try_for_each(|each| device::status(each))
}

/// Memory is coherent whenever a command has ended.
pub(crate) fn system_barrier(_: &Context, device: &Device) -> Result<()> {
    device::status(device)
}

pub(crate) fn make_resident(
    _: &Context,
    device: &Device,
    address: Address,
    _: usize,
) -> Result<()> {
    device
        .core
        .checker()
        .inspect(|checker| checker.set_resident(address, true));
    Ok(())
}

pub(crate) fn evict(_: &Context, device: &Device, address: Address, _: usize) -> Result<()> {
    device
        .core
        .checker()
        .inspect(|checker| checker.set_resident(address, false));
    Ok(())
}

pub(crate) fn image_residency(_: &Context, _: &Device, _: &Image) -> Result<()> {
    Ok(())
}
