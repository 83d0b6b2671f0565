//! Copies to, from and between images.

use zerun_core::ImageRegion;

use super::Pitched;
use crate::list::Resource;
use crate::{CommandList, Image, Result};

/// A box of an image's texels. An `&Image` converts to all of them.
#[derive(Clone, Copy, Debug)]
pub struct ImagePart<'a> {
    image: &'a Image,
    origin: [u32; 3],
    extent: [u32; 3],
}

impl Image {
    /// The `extent` texels from `origin` on. On an axis that the image lacks, these are 1 and 0.
    pub fn part(&self, origin: [u32; 3], extent: [u32; 3]) -> ImagePart<'_> {
        ImagePart {
            image: self,
            origin,
            extent,
        }
    }
}

impl<'a> From<&'a Image> for ImagePart<'a> {
    fn from(image: &'a Image) -> Self {
        image.part([0; 3], image.extent())
    }
}

impl<'a> ImagePart<'a> {
    fn region(&self) -> ImageRegion<'a> {
        self.image.region(self.origin, self.extent)
    }
}

/// Image copies move bytes and convert nothing. In a buffer, a texel takes
/// [`texel_bytes`](crate::ImageFormat::texel_bytes), at any address.
impl CommandList {
    /// Fills an image, or part of one, with the texels of a buffer.
    ///
    /// ```
    /// # fn main() -> zerun::Result<()> {
    /// use zerun::{Channel, Device, ImageFormat};
    /// let device = Device::open("cpu")?;
    /// let image = device.image(ImageFormat::new(Channel::U8, 3), &[2, 2])?;
    /// let column = device.buffer(6)?;
    /// let mut list = device.immediate_list()?;
    /// list.copy_to_image(&image, &device.buffer_from(b"redgrnbluwht")?)?;
    /// list.copy_from_image(&column, image.part([1, 0, 0], [1, 2, 1]))?;
    /// assert_eq!(column.to_vec::<u8>()?, b"grnwht");
    /// # Ok(())
    /// # }
    /// ```
    pub fn copy_to_image<'a>(
        &mut self,
        destination: impl Into<ImagePart<'a>>,
        source: impl Into<Pitched<'a>>,
    ) -> Result<()> {
        let (to, from) = (destination.into(), source.into());
        let (read, written) = (Resource::Buffer(from.buffer), Resource::Image(to.image));
        self.append([read], [written], |list, dependencies| {
            // SAFETY: the engine keeps the box within the buffer, whose uses are tracked.
            unsafe { list.append_copy_to_image(to.region(), from.view(), dependencies) }
        })
    }

    /// Writes the texels of an image, or of part of one, to a buffer.
    pub fn copy_from_image<'a>(
        &mut self,
        destination: impl Into<Pitched<'a>>,
        source: impl Into<ImagePart<'a>>,
    ) -> Result<()> {
        let (to, from) = (destination.into(), source.into());
        let (read, written) = (Resource::Image(from.image), Resource::Buffer(to.buffer));
        self.append([read], [written], |list, dependencies| {
            // SAFETY: the engine keeps the box within the buffer, whose uses are tracked.
            unsafe { list.append_copy_from_image(to.view(), from.region(), dependencies) }
        })
    }

    /// Copies between parts of the same extent, which do not overlap, of images that store texels
    /// of the same size. Three channels are stored as four, and all four are copied.
    pub fn copy_image<'a>(
        &mut self,
        destination: impl Into<ImagePart<'a>>,
        source: impl Into<ImagePart<'a>>,
    ) -> Result<()> {
        let (to, from) = (destination.into(), source.into());
        let (read, written) = (Resource::Image(from.image), Resource::Image(to.image));
        let stored = |part: ImagePart<'a>| ImageRegion {
            packed: false,
            ..part.region()
        };
        self.append([read], [written], |list, dependencies| {
            list.append_image_copy(stored(to), stored(from), dependencies)
        })
    }
}
