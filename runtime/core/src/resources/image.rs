//! Images: native where the device has them, else pitched memory.

use std::fmt;
use std::sync::Arc;

use zerun_spirv::ImageDescriptor;
use zerun_types::{AllocationRequest, MemoryKind};

use super::{Allocation, Device};
use crate::backend::{Argument, ImageFormat, ImageShape, Opaque};
use crate::error::{Result, invalid, unsupported};
use crate::process::fork;

/// An image, which is freed with its last clone.
#[derive(Clone)]
pub struct Image {
    shape: ImageShape,
    device: Device,
    storage: Arc<Storage>,
}

enum Storage {
    Native(Opaque),
    /// With its row and slice pitch.
    Pitched(Allocation, [u64; 2]),
}

impl Image {
    /// An image whose contents are zero if it lies in pitched memory, else unspecified.
    pub fn new(device: &Device, shape: ImageShape) -> Result<Self> {
        fork::check()?;
        let limits = device.properties().images;
        shape.check(&limits.ok_or_else(|| unsupported!("{device:?} has no images"))?)?;
        let storage = match device.backend().create_image(&shape)? {
            Some(native) => Storage::Native(native),
            None => {
                let pitches = pitches(&shape);
                let bytes = pitches[1] * u64::from(shape.extent[2]);
                let mut request = AllocationRequest::new(MemoryKind::Device, bytes);
                request.zeroed = true;
                Storage::Pitched(device.allocate(request)?, pitches)
            }
        };
        Ok(Self {
            shape,
            device: device.clone(),
            storage: Arc::new(storage),
        })
    }

    pub fn shape(&self) -> &ImageShape {
        &self.shape
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The same texels in another format of the same size.
    pub fn view(&self, format: ImageFormat) -> Result<Self> {
        let (ours, theirs) = (self.shape.format.texel_bytes, format.texel_bytes);
        if ours != theirs {
            return Err(invalid!(
                "texels of {ours} bytes cannot be seen as texels of {theirs}"
            ));
        }
        let mut view = self.clone();
        view.shape.format = format;
        Ok(view)
    }

    /// Whether both are views of the same texels.
    pub fn shares_texels(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage)
    }

    /// The image as the builtins see it: unsigned integers. Only in pitched memory may their size
    /// differ from the texels', and the width then covers each row.
    pub(crate) fn raw_view(&self, texel_bytes: u32) -> Self {
        let mut view = self.clone();
        let row_bytes = self.shape.extent[0] * self.shape.format.texel_bytes;
        view.shape.extent[0] = row_bytes.div_ceil(texel_bytes);
        view.shape.format = ImageFormat::raw(texel_bytes);
        view
    }

    pub(super) fn as_argument(&self) -> Argument<'_> {
        match &*self.storage {
            Storage::Native(native) => Argument::NativeImage(native, &self.shape),
            Storage::Pitched(texels, pitches) => Argument::Plain(zerun_spirv::Argument::Image(
                self.describe(texels, *pitches),
            )),
        }
    }

    /// Where its texels lie, if it is pitched memory.
    pub fn descriptor(&self) -> Option<ImageDescriptor> {
        match &*self.storage {
            Storage::Native(_) => None,
            Storage::Pitched(texels, pitches) => Some(self.describe(texels, *pitches)),
        }
    }

    fn describe(&self, texels: &Allocation, pitches: [u64; 2]) -> ImageDescriptor {
        let [row_pitch_bytes, slice_pitch_bytes] = pitches;
        let format = self.shape.format;
        ImageDescriptor {
            address: texels.span().start.0,
            row_pitch_bytes,
            slice_pitch_bytes,
            extent: self.shape.extent,
            channel_order: format.channel_order,
            channel_type: format.channel_type,
            texel_bytes: format.texel_bytes,
        }
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shape.fmt(f)
    }
}

/// The row and slice pitch. Rows start on a cache line, unless they are shorter than one.
fn pitches(shape: &ImageShape) -> [u64; 2] {
    let row_bytes = u64::from(shape.extent[0]) * u64::from(shape.format.texel_bytes);
    let row_pitch = row_bytes.next_multiple_of(row_bytes.next_power_of_two().clamp(16, 64));
    [row_pitch, row_pitch * u64::from(shape.extent[1])]
}
