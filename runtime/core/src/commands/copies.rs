//! Copies and fills: by the builtins' kernels, or by a transfer where that is the only or the
//! better way.

use std::sync::{Arc, LazyLock};

use zerun_builtins::copy::{self, ImageBox};
use zerun_types::{AllocationRequest, MemoryKind, Region, Span, View};

use super::List;
use crate::backend::{ImageKind, Transfer, Work};
use crate::error::Result;
use crate::resources::{Device, Image};
use crate::scheduling::{Action, Command, Dependencies, Label};

/// A copy of one scalar is not worth compiling a kernel for.
const FEW_BYTES: u64 = 8;
/// Nor is one of this much ordinary host memory worth planning.
const FEW_HOST_BYTES: u64 = 64 << 10;
const UNREACHABLE: &str = "kernels cannot reach plain host memory";

/// A box of texels in an image.
#[derive(Clone, Copy, Debug)]
pub struct ImageRegion<'a> {
    pub image: &'a Image,
    pub origin: [u32; 3],
    pub extent: [u32; 3],
    /// In a buffer, texels of 4 and 8 bytes lack their last quarter, which the image holds as zero.
    pub packed: bool,
}

impl ImageRegion<'_> {
    fn texel_bytes(&self) -> u32 {
        match self.image.shape().format.texel_bytes {
            bytes @ (4 | 8) if self.packed => bytes / 4 * 3,
            bytes => bytes,
        }
    }

    fn to_box(self) -> ImageBox {
        let image = copy::ImageShape {
            extent: self.image.shape().extent,
            texel_bytes: self.texel_bytes(),
            pitched: self.image.descriptor().is_some(),
            is_1d_array: self.image.shape().kind == ImageKind::D1Array,
        };
        let Self { origin, extent, .. } = self;
        ImageBox {
            image,
            origin,
            extent,
        }
    }

    fn in_buffer(&self, name: &'static str, view: View) -> Result<Region> {
        let extent = self.extent.map(u64::from);
        Ok(Region::new(name, view, self.texel_bytes().into(), extent)?)
    }
}

impl List {
    /// Copies a box whose `extent` is bytes in a row, rows and slices.
    ///
    /// # Safety
    /// See the module.
    pub unsafe fn append_copy(
        &mut self,
        destination: View,
        source: View,
        extent: [u64; 3],
        dependencies: Dependencies<'_>,
    ) -> Result<()> {
        self.append("copy", dependencies, |list, command| {
            let transfer = Transfer {
                destination: Region::new("the destination", destination, 1, extent)?,
                source: Region::new("the source", source, 1, extent)?,
            };
            if transfer.is_dense() {
                command
                    .declare(|declared| declared.destination = Some(transfer.destination.hull()));
            }
            let mut sides = [&transfer.destination, &transfer.source].into_iter();
            if let Some(owner) =
                sides.find_map(|side| list.context.remote_owner(&list.device, side.start()))
            {
                list.add_remote_transfer(command, transfer, owner);
                return Ok(());
            }
            let Some(reason) = list.reason_to_transfer(&transfer)? else {
                let plan = copy::boxed(&list.device.traits(), destination, source, extent)?;
                return list.add_plan(command, plan, &[]);
            };
            transfer.destination.check_apart(&transfer.source)?;
            list.add_transfer(command, transfer, reason);
            Ok(())
        })
    }

    fn reason_to_transfer(&self, transfer: &Transfer) -> Result<Option<&'static str>> {
        if transfer.source.is_empty() {
            return Ok(None);
        }
        let starts = [transfer.destination.start(), transfer.source.start()];
        let (destination, source) = (self.reach(starts[0])?, self.reach(starts[1])?);
        let Some(kinds) = destination.zip(source) else {
            return Ok(Some(UNREACHABLE));
        };
        let bytes = transfer.source.hull().bytes;
        let crosses = (kinds.0 == MemoryKind::Host) != (kinds.1 == MemoryKind::Host);
        Ok(if crosses && self.device.properties().discrete {
            Some("the copy is between the host and a discrete device")
        } else if bytes <= FEW_BYTES {
            Some("the copy is of a few bytes")
        } else {
            let is_ordinary = |&start| self.context.find(start).is_none();
            (bytes <= FEW_HOST_BYTES
                && !self.device.properties().discrete
                && starts.iter().any(is_ordinary))
            .then_some("the copy is of a little ordinary host memory")
        })
    }

    /// Repeats `pattern` over the first `bytes` of `destination`.
    ///
    /// # Safety
    /// See the module.
    pub unsafe fn append_fill(
        &mut self,
        destination: Span,
        pattern: &[u8],
        bytes: u64,
        dependencies: Dependencies<'_>,
    ) -> Result<()> {
        self.append("fill", dependencies, |list, command| {
            let plan = copy::fill(&list.device.traits(), destination, pattern, bytes)?;
            if bytes == 0 || list.reach(destination.start)?.is_some() {
                return list.add_plan(command, plan, &[]);
            }
            let (start, pattern) = (destination.start, pattern.to_vec());
            let fill = move || {
                let first = start.0 as *mut u8;
                // SAFETY: this is host memory, and the caller vouches for it.
                let all = unsafe { std::slice::from_raw_parts_mut(first, bytes as usize) };
                for place in all.chunks_exact_mut(pattern.len()) {
                    place.copy_from_slice(&pattern);
                }

                Ok(Work::Nothing)
            };
            command.keep_memory(&list.context, start);
            command.push(Action::Late(Box::new(fill)), label(UNREACHABLE, bytes));
            Ok(())
        })
    }

    /// # Safety
    /// See the module.
    pub unsafe fn append_copy_to_image(
        &mut self,
        destination: ImageRegion<'_>,
        source: View,
        dependencies: Dependencies<'_>,
    ) -> Result<()> {
        self.append("buffer to image", dependencies, |list, command| {
            let traits = list.device.traits();
            let plan_from = |view| copy::buffer_to_image(&traits, &destination.to_box(), view);
            let mut plan = plan_from(source)?;
            let source = destination.in_buffer("the source", source)?;
            if let Some(stage) = list.stage(command, &source)? {
                plan = plan_from(stage)?;
                let destination = destination.in_buffer("the stage", stage)?;
                list.add_transfer(
                    command,
                    Transfer {
                        destination,
                        source,
                    },
                    UNREACHABLE,
                );
            }
            list.add_plan(command, plan, &[destination.image])
        })
    }

    /// # Safety
    /// See the module.
    pub unsafe fn append_copy_from_image(
        &mut self,
        destination: View,
        source: ImageRegion<'_>,
        dependencies: Dependencies<'_>,
    ) -> Result<()> {
        self.append("image to buffer", dependencies, |list, command| {
            let traits = list.device.traits();
            let plan_to = |view| copy::image_to_buffer(&traits, view, &source.to_box());
            let plan = plan_to(destination)?;
            let destination = source.in_buffer("the destination", destination)?;
            let Some(stage) = list.stage(command, &destination)? else {
                return list.add_plan(command, plan, &[source.image]);
            };
            list.add_plan(command, plan_to(stage)?, &[source.image])?;
            let source = source.in_buffer("the stage", stage)?;
            list.add_transfer(
                command,
                Transfer {
                    destination,
                    source,
                },
                UNREACHABLE,
            );
            Ok(())
        })
    }

    pub fn append_image_copy(
        &mut self,
        destination: ImageRegion<'_>,
        source: ImageRegion<'_>,
        dependencies: Dependencies<'_>,
    ) -> Result<()> {
        self.append("image copy", dependencies, |list, command| {
            let images = [destination.image, source.image];
            let same_image = images[0].shares_texels(images[1]);
            let (to, from) = (destination.to_box(), source.to_box());
            let plan = copy::image_to_image(&list.device.traits(), &to, &from, same_image)?;
            list.add_plan(command, plan, &images)
        })
    }

    /// Device memory to stand in for `region`, if kernels cannot reach that.
    fn stage(&self, command: &mut Command, region: &Region) -> Result<Option<View>> {
        if region.is_empty() || self.reach(region.start())?.is_some() {
            return Ok(None);
        }
        let request = AllocationRequest::new(MemoryKind::Device, region.bytes());
        let stage = self.device.allocate(request)?;
        let view = stage.span().into();
        command.allocations.push(stage);
        Ok(Some(view))
    }

    /// Leaves the copy to the device that holds one of its sides.
    fn add_remote_transfer(&self, command: &mut Command, transfer: Transfer, owner: Device) {
        let label = self.keep_sides(
            command,
            &transfer,
            "one side is on a device that is no peer",
        );
        // SAFETY: the command keeps both sides alive, or whoever appended it does.
        let copy = move || unsafe { owner.transfer(&transfer, None) }.map(|()| Work::Nothing);
        command.push(Action::Late(Box::new(copy)), label);
    }

    fn add_transfer(&self, command: &mut Command, transfer: Transfer, reason: &'static str) {
        let label = self.keep_sides(command, &transfer, reason);
        command.push(Action::Ready(Work::Transfer(transfer)), label);
    }

    fn keep_sides(
        &self,
        command: &mut Command,
        transfer: &Transfer,
        reason: &'static str,
    ) -> Label {
        command.keep_memory(&self.context, transfer.destination.start());
        command.keep_memory(&self.context, transfer.source.start());
        label(reason, transfer.source.bytes().saturating_mul(2))
    }
}

fn label(reason: &'static str, traffic_bytes: u64) -> Label {
    static NAME: LazyLock<Arc<str>> = LazyLock::new(|| "transfer".into());
    Label {
        reason: reason.into(),
        traffic_bytes,
        ..Label::plain(&NAME)
    }
}
