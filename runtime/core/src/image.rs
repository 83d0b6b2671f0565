//! Images: native where the device has them, else pitched memory.

use std::fmt;
use std::sync::Arc;

use zerun_spirv::ImageDescriptor;

use crate::backend::Opaque;
use crate::error::{Result, invalid, unsupported};
use crate::{Allocation, AllocationRequest, Device, ImageLimits, MemoryKind};

/// What a texel holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageFormat {
    /// A value of SPIR-V's Image Channel Order.
    pub channel_order: u32,
    /// A value of SPIR-V's Image Channel Data Type.
    pub channel_type: u32,
    /// 1, 2, 4, 8 or 16.
    pub texel_bytes: u32,
}

impl ImageFormat {
    /// The unsigned integers as which the builtins see texels of this size.
    pub fn raw(texel_bytes: u32) -> Self {
        use spirv::ImageChannelDataType::{UnsignedInt8, UnsignedInt16, UnsignedInt32};
        use spirv::ImageChannelOrder::{R, RG, RGBA};
        let (order, channel) = match texel_bytes {
            1 => (R, UnsignedInt8),
            2 => (R, UnsignedInt16),
            4 => (R, UnsignedInt32),
            8 => (RG, UnsignedInt32),
            _ => (RGBA, UnsignedInt32),
        };
        Self {
            channel_order: order as u32,
            channel_type: channel as u32,
            texel_bytes,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    D1,
    D1Array,
    D2,
    D2Array,
    D3,
}

/// All that describes an image but its contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageShape {
    pub kind: ImageKind,
    /// Width, height, and depth or number of layers (of a 1D array too); 1 on an unused axis.
    pub extent: [u32; 3],
    pub format: ImageFormat,
}

impl ImageShape {
    fn check(&self, limits: &ImageLimits) -> Result<()> {
        let Self { kind, extent, .. } = *self;
        let most = match kind {
            ImageKind::D1 => [limits.side_1d, 1, 1],
            ImageKind::D1Array => [limits.side_1d, 1, limits.layers],
            ImageKind::D2 => [limits.side_2d, limits.side_2d, 1],
            ImageKind::D2Array => [limits.side_2d, limits.side_2d, limits.layers],
            ImageKind::D3 => [limits.side_3d; 3],
        };
        if (0..3).any(|axis| !(1..=most[axis]).contains(&extent[axis])) {
            return Err(invalid!(
                "the image's extent is {extent:?}, but must be from 1 to {most:?}"
            ));
        }
        match self.format.texel_bytes {
            1 | 2 | 4 | 8 | 16 => Ok(()),
            bytes => Err(unsupported!("texels of {bytes} bytes are not supported")),
        }
    }
}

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
        crate::fork::check()?;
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

    pub(crate) fn native(&self) -> Option<&Opaque> {
        match &*self.storage {
            Storage::Native(native) => Some(native),
            Storage::Pitched(..) => None,
        }
    }

    /// Where its texels lie, if it is pitched memory.
    pub fn descriptor(&self) -> Option<ImageDescriptor> {
        let Storage::Pitched(allocation, pitches) = &*self.storage else {
            return None;
        };
        let [row_pitch_bytes, slice_pitch_bytes] = *pitches;
        let format = self.shape.format;
        Some(ImageDescriptor {
            address: allocation.span().start.0,
            row_pitch_bytes,
            slice_pitch_bytes,
            extent: self.shape.extent,
            channel_order: format.channel_order,
            channel_type: format.channel_type,
            texel_bytes: format.texel_bytes,
        })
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
