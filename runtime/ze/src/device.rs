//! A device in a context, and what its driver says about it.

use std::sync::Arc;

use level_zero_sys::*;

use crate::{Handle, Result, call, enumerate, tagged};

/// What a driver says about a device.
pub struct DeviceReport {
    pub general: ze_device_properties_t,
    pub compute: ze_device_compute_properties_t,
    /// None on a part without images.
    pub images: Option<ze_device_image_properties_t>,
    /// By ordinal.
    pub queue_groups: Vec<ze_command_queue_group_properties_t>,
}

// SAFETY: the only pointers in it are `pNext`, which are null.
unsafe impl Send for DeviceReport {}
// SAFETY: as above.
unsafe impl Sync for DeviceReport {}

impl DeviceReport {
    /// # Safety
    /// `device` is live.
    pub unsafe fn of(device: ze_device_handle_t) -> Result<Self> {
        let mut general = tagged!(
            ze_device_properties_t,
            ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2
        );
        let mut compute = tagged!(
            ze_device_compute_properties_t,
            ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES
        );
        let mut images = tagged!(
            ze_device_image_properties_t,
            ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES
        );
        let group = tagged!(
            ze_command_queue_group_properties_t,
            ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES
        );
        // SAFETY: the device and the results are live, and there is room for what is counted.
        unsafe {
            call!(zeDeviceGetProperties(device, &mut general))?;
            call!(zeDeviceGetComputeProperties(device, &mut compute))?;
            // A part without images reports limits of zero, or refuses the question.
            let answers = call!(zeDeviceGetImageProperties(device, &mut images)).is_ok();
            Ok(Self {
                general,
                compute,
                images: (answers && images.maxImageDims3D > 0).then_some(images),
                queue_groups: enumerate(group, |count, items| {
                    call!(zeDeviceGetCommandQueueGroupProperties(device, count, items))
                })?,
            })
        }
    }

    pub fn compute_units(&self) -> u32 {
        (self.general.numSlices * self.general.numSubslicesPerSlice).max(1)
    }

    /// The ordinals of the queue groups that run kernels.
    pub fn compute_ordinals(&self) -> impl Iterator<Item = u32> {
        let groups = (0..).zip(&self.queue_groups);
        groups
            .filter(|(_, group)| group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE != 0)
            .map(|(ordinal, _)| ordinal)
    }
}

/// A device in a context. Whatever is made in the context holds this, and so is destroyed first.
pub struct Session {
    pub report: DeviceReport,
    device: Handle<_ze_device_handle_t>,
    context: Handle<_ze_context_handle_t>,
}

impl Session {
    /// # Safety
    /// The handles stay live, and the report is the device's.
    pub unsafe fn new(
        context: Handle<_ze_context_handle_t>,
        device: ze_device_handle_t,
        report: DeviceReport,
    ) -> Arc<Self> {
        let device = Handle::borrowed(device);
        Arc::new(Self {
            report,
            device,
            context,
        })
    }

    pub fn context(&self) -> ze_context_handle_t {
        self.context.raw()
    }

    pub fn device(&self) -> ze_device_handle_t {
        self.device.raw()
    }
}
