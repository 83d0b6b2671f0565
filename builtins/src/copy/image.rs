//! Copies to, from and between images.

use zerun_types::{Error, Region, Result, View, check_limit};

use super::interface::{self, constant};
use super::launch::{
    Choice, Shape, SplitRows, Traffic, WORD_BYTES, serial_groups, streams, whole_vectors,
};
use super::variants::{BETWEEN_IMAGES, BETWEEN_LAYERS, ImageVariants, TO_BUFFER, TO_IMAGE};
use crate::{Argument, DeviceTraits, Plan};

/// Shorter rows would be mostly head and tail.
const WIDE_ROW_BYTES: u64 = 128;
const SERIAL_PART_BYTES: u64 = interface::IMAGE_PART_BYTES as u64;
/// Kernels hold coordinates in 32-bit integers.
const MAX_COORDINATE: u64 = i32::MAX as u64;

/// What a copy needs to know of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageShape {
    /// Width, height, and depth or number of layers; 1 on an unused axis.
    pub extent: [u32; 3],
    /// A texel's size in a buffer: 1, 2, 4, 8 or 16, or 3 or 6, which the image pads to 4 or 8.
    pub texel_bytes: u32,
    /// Whether the image is plain memory whose rows start at multiples of 16 bytes, so that it
    /// can be passed as [`Argument::ImageRows`].
    pub pitched: bool,
    pub is_1d_array: bool,
}

impl ImageShape {
    /// Whether its layers may lie elsewhere than along z of an `image3d_t`.
    fn needs_layer_kernels(&self) -> bool {
        self.is_1d_array && !self.pitched
    }
}

/// A box of texels in an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageBox {
    pub image: ImageShape,
    pub origin: [u32; 3],
    pub extent: [u32; 3],
}

impl ImageBox {
    fn is_empty(&self) -> bool {
        self.extent.contains(&0)
    }

    fn texel_bytes(&self) -> u64 {
        self.image.texel_bytes.into()
    }

    fn stored_texel_bytes(&self) -> u64 {
        self.texel_bytes().next_power_of_two()
    }

    /// Bytes in a row of the image's own memory, rows and slices.
    fn stored_extent(&self) -> [u64; 3] {
        let [width, rows, slices] = self.extent.map(u64::from);
        [width * self.stored_texel_bytes(), rows, slices]
    }

    fn stored_bytes(&self) -> u64 {
        self.stored_extent()
            .into_iter()
            .fold(1, u64::saturating_mul)
    }

    fn end(&self, axis: usize) -> u64 {
        u64::from(self.origin[axis]) + u64::from(self.extent[axis])
    }

    fn check(&self, device: &DeviceTraits, name: &str) -> Result<()> {
        if !device.images {
            return Err(Error::Unsupported("images".into()));
        }
        let texel_bytes = self.image.texel_bytes;
        if ![1, 2, 3, 4, 6, 8, 16].contains(&texel_bytes) {
            let rule = "must be 1, 2, 3, 4, 6, 8 or 16";
            return Err(Error::invalid("the size of a texel", texel_bytes, rule));
        }
        if self.is_empty() {
            return Ok(());
        }
        for (axis, side) in ["width", "height", "depth"].into_iter().enumerate() {
            let size = self.image.extent[axis].into();
            check_limit(format_args!("the {side} of {name}"), size, MAX_COORDINATE)?;
            if self.end(axis) > size {
                return Err(Error::invalid(
                    format!("the region's origin plus {side}"),
                    format!("{} + {}", self.origin[axis], self.extent[axis]),
                    format!("the {side} of {name} is {size}"),
                ));
            }
        }
        Ok(())
    }

    fn argument(&self, [row_pitch_bytes, slice_pitch_bytes]: [u64; 2]) -> Argument {
        Argument::value(interface::ImageBox {
            row_pitch_bytes,
            slice_pitch_bytes,
            origin: self.origin,
            extent: self.extent,
        })
    }

    fn goes_by_rows(&self) -> bool {
        self.image.pitched
            && self.stored_extent()[0] >= WIDE_ROW_BYTES
            && self.end(0) * self.stored_texel_bytes() <= MAX_COORDINATE
    }

    fn item_per_texel(&self, device: &DeviceTraits) -> Shape {
        let [width, rows, slices] = self.extent.map(u64::from);
        let narrow = width < 16;
        let width = if narrow {
            width
        } else {
            whole_vectors(device, width)
        };
        Shape::over(device, [width, rows, slices])
    }
}

/// Copies texels from `source` into a box of image 0.
pub fn buffer_to_image(
    device: &DeviceTraits,
    destination: &ImageBox,
    source: View,
) -> Result<Plan> {
    let Some(request) = Request::new(device, destination, "the source", source)? else {
        return Ok(Plan::default());
    };
    let choice = request.choose(&TO_IMAGE, &[WORD_BYTES, 1], destination.stored_extent());
    choice.plan(request.traffic(Some(&request.buffer), None))
}

/// Copies a box of image 0 to texels in `destination`.
pub fn image_to_buffer(
    device: &DeviceTraits,
    destination: View,
    source: &ImageBox,
) -> Result<Plan> {
    let Some(request) = Request::new(device, source, "the destination", destination)? else {
        return Ok(Plan::default());
    };
    let choice = request.choose(&TO_BUFFER, &[WORD_BYTES], request.buffer.extent());
    choice.plan(request.traffic(None, Some(&request.buffer)))
}

/// Copies a box of image 1 to a box of image 0. Within the `same_image` they must not overlap.
pub fn image_to_image(
    device: &DeviceTraits,
    destination: &ImageBox,
    source: &ImageBox,
    same_image: bool,
) -> Result<Plan> {
    destination.check(device, "the destination image")?;
    source.check(device, "the source image")?;
    if destination.texel_bytes() != source.texel_bytes() {
        return Err(Error::invalid(
            "the size of the destination's texels",
            destination.texel_bytes(),
            format!("the source's take {} bytes", source.texel_bytes()),
        ));
    }
    if destination.extent != source.extent {
        return Err(Error::invalid(
            "the extent of the destination's region",
            format!("{:?}", destination.extent),
            format!("that of the source's is {:?}", source.extent),
        ));
    }
    if source.is_empty() {
        return Ok(Plan::default());
    }
    let overlap =
        |axis: usize| destination.origin[axis].abs_diff(source.origin[axis]) < source.extent[axis];
    if same_image && (0..3).all(overlap) {
        return Err(Error::invalid(
            "the origin of the destination",
            format!("{:?}", destination.origin),
            format!("that overlaps the source, at {:?}", source.origin),
        ));
    }
    let variant = match [destination, source].map(|side| side.image.needs_layer_kernels()) {
        [false, false] => &BETWEEN_IMAGES,
        [true, true] => &BETWEEN_LAYERS,
        _ => {
            let copies = "copies between an array of 1D images and another kind of image";
            return Err(Error::Unsupported(copies.into()));
        }
    };
    let mut arguments = vec![Argument::Image(0), Argument::Image(1)];
    arguments.extend([destination, source].map(|side| side.argument([0; 2])));
    let choice = Choice {
        variant,
        reason: format!("texels of {} bytes", source.texel_bytes()),
        constants: Vec::new(),
        shape: source.item_per_texel(device),
        arguments,
    };
    choice.plan(Traffic {
        read: None,
        written: None,
        bytes: source.stored_bytes().saturating_mul(2),
    })
}

/// A checked copy between a buffer and an image, in either direction.
struct Request<'a> {
    device: &'a DeviceTraits,
    texels: &'a ImageBox,
    buffer: Region,
}

impl<'a> Request<'a> {
    /// `None` if there is nothing to copy.
    fn new(
        device: &'a DeviceTraits,
        texels: &'a ImageBox,
        buffer_name: &'static str,
        buffer: View,
    ) -> Result<Option<Self>> {
        texels.check(device, "the image")?;
        let extent = texels.extent.map(u64::from);
        let buffer = Region::new(buffer_name, buffer, texels.texel_bytes(), extent)?;
        Ok((!buffer.is_empty()).then_some(Self {
            device,
            texels,
            buffer,
        }))
    }

    fn traffic_bytes(&self) -> u64 {
        self.buffer
            .bytes()
            .saturating_add(self.texels.stored_bytes())
    }

    fn traffic<'r>(&self, read: Option<&'r Region>, written: Option<&'r Region>) -> Traffic<'r> {
        let bytes = self.traffic_bytes();
        Traffic {
            read,
            written,
            bytes,
        }
    }

    fn arguments(&self, mut images: Vec<Argument>) -> Vec<Argument> {
        let pitches = [self.buffer.row_pitch(), self.buffer.slice_pitch()];
        images.push(Argument::Pointer(self.buffer.start()));
        images.push(self.texels.argument(pitches));
        images
    }

    /// `views` are the sizes of texel in which the kernels for wide rows see the image, and
    /// `written` is the box of bytes on the destination's side.
    fn choose(&self, variants: &'static ImageVariants, views: &[u64], written: [u64; 3]) -> Choice {
        if !self.texels.goes_by_rows() {
            return self.by_texels(variants);
        }
        let view = |&bytes| Argument::ImageRows {
            texel_bytes: bytes as u32,
        };
        let mut arguments = self.arguments(views.iter().map(view).collect());
        let (variant, setting, shape) = if self.device.serial_groups {
            let (shape, rows) = serial_groups(self.texels.stored_extent(), SERIAL_PART_BYTES);
            let streaming = streams(self.device, written[0], self.traffic_bytes());
            arguments.push(rows);
            (
                &variants.serial,
                (constant::STREAMING, streaming.into()),
                shape,
            )
        } else {
            let rows = SplitRows::at_words(written);
            let shape = Shape::over(self.device, rows.items(self.device, 1));
            (&variants.rows, rows.constant(), shape)
        };
        Choice {
            variant,
            reason: format!("rows of {} bytes in a pitched image", written[0]),
            constants: vec![setting, (constant::TEXEL_BYTES, self.texels.texel_bytes())],
            shape,
            arguments,
        }
    }

    fn by_texels(&self, variants: &'static ImageVariants) -> Choice {
        let texel_bytes = self.texels.texel_bytes();
        let widest = 1 << texel_bytes.trailing_zeros();
        let (access_bytes, reason) = match self.buffer.misalignment(widest) {
            Some(cause) => (self.buffer.alignment(4), cause),
            None => (widest, format!("texels of {texel_bytes} bytes")),
        };
        let variant = match access_bytes {
            _ if self.texels.image.needs_layer_kernels() => &variants.layers,
            1 if texel_bytes > 1 => &variants.bytewise,
            _ => &variants.aligned,
        };
        Choice {
            variant,
            reason,
            constants: vec![
                (constant::TEXEL_BYTES, texel_bytes),
                (constant::ACCESS_BYTES, access_bytes),
            ],
            shape: self.texels.item_per_texel(self.device),
            arguments: self.arguments(vec![Argument::Image(0)]),
        }
    }
}
