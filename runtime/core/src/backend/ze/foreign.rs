//! Appends the builtins to someone else's native list, in their context and under any driver.

use std::ptr::null_mut;
use std::sync::Arc;

use level_zero_sys::*;
use zerun_builtins::{DeviceTraits, Plan};

use super::api::{self, Handle};
use super::image::NativeImage;
use super::program::Launch;
use super::properties::Description;
use super::stream::barrier;
use super::{Gpu, Session};
use crate::backend::{Work, recover};
use crate::command::{Action, Command};
use crate::{Dependencies, Device, DeviceId, Error, Family, Image, ImageShape, List, Result, exit};

/// A caller's device and context, with the builtins' modules that have been built in them.
///
/// It must be dropped, as must all that it gave out, before the context is destroyed.
pub struct ForeignDevice {
    device: Device,
    session: Arc<Session>,
}

/// The scratch memory, tables, kernels and image views of a plan on a native list. They must be
/// kept until the list has run for the last time.
pub struct PlanResources(Command);

impl ForeignDevice {
    /// # Safety
    /// Both handles are the loader's and stay live.
    pub unsafe fn new(context: ze_context_handle_t, device: ze_device_handle_t) -> Result<Self> {
        api::loader().map_err(|cause| Error::Unsupported(cause.into()))?;
        static WATCHING: std::sync::Once = std::sync::Once::new();
        WATCHING.call_once(exit::watch);
        // SAFETY: the caller vouches for the device.
        let description = unsafe { Description::of(device) }?;
        let gpu = Gpu::new(description, device, Handle::borrowed(context));
        let session = Arc::clone(&gpu.session);
        let id = DeviceId {
            family: Family::Ze,
            index: 0,
        };
        let device = Device::new(id, Box::new(gpu));
        Ok(Self { device, session })
    }

    /// What to give the planners.
    pub fn traits(&self) -> DeviceTraits {
        self.device.traits()
    }

    /// The caller's image, for a plan's arguments. `is_raw` says that its own format is
    /// [`ImageFormat::raw`](crate::ImageFormat::raw), so that the builtins need no view of it.
    ///
    /// # Safety
    /// The handle is of this context, has this shape, and outlives the result.
    pub unsafe fn image(
        &self,
        handle: ze_image_handle_t,
        shape: ImageShape,
        is_raw: bool,
    ) -> Image {
        let format = is_raw.then_some(shape.format);
        let native = NativeImage::from_handle(&self.session, Handle::borrowed(handle), format);
        Image::from_native(&self.device, shape, Box::new(native))
    }

    /// Checks and builds all that a plan needs, so that appending it can hardly fail.
    pub fn prepare(&self, plan: Plan, images: &[&Image]) -> Result<PlanResources> {
        let mut command = Command::new(Dependencies::default());
        List::recorded(&self.device).add_plan(&mut command, plan, images)?;
        Ok(PlanResources(command))
    }
}

impl PlanResources {
    /// Appends the launches with barriers between them. The first waits for `waits`, and the last
    /// signals `signal`, which may be null.
    ///
    /// # Safety
    /// The handles are live and of the plan's context, and no other thread uses the list. Whenever
    /// the list runs, the memory that the plan was made for is live.
    pub unsafe fn append_to(
        &self,
        list: ze_command_list_handle_t,
        signal: ze_event_handle_t,
        waits: &[ze_event_handle_t],
    ) -> Result<()> {
        let launches = self.0.tasks.iter().filter_map(|task| match &task.action {
            Action::Ready(Work::Launch(launch)) => Some(recover::<Launch>(launch)),
            _ => None,
        });
        let launches = launches.collect::<Result<Vec<_>>>()?;
        // SAFETY: the caller vouches for the handles and the memory, and the kernels are builtins.
        unsafe {
            let Some((last, others)) = launches.split_last() else {
                return barrier(list, signal, waits);
            };
            let mut waits = waits;
            for launch in others {
                launch.append(list, null_mut(), std::mem::take(&mut waits))?;
                barrier(list, null_mut(), &[])?;
            }
            last.append(list, signal, waits)
        }
    }
}
