//! The form of a TIFF page, and the meaning of the codes in its tags.

use std::fmt;

use crate::colours::Channels;
use crate::error::{DEFLATE_EXPANSION, Result, unsupported};
use crate::layout::Axes;
use crate::sample::StoredScalar;
use crate::{Layout, Scalar, jpeg};

pub(super) const WHITE_IS_ZERO: u16 = 0;
pub(super) const BLACK_IS_ZERO: u16 = 1;
pub(super) const RGB: u16 = 2;
pub(super) const PALETTE: u16 = 3;
pub(super) const YCBCR: u16 = 6;
pub(super) const UNCOMPRESSED: u16 = 1;
pub(super) const JPEG: u16 = 7;
pub(super) const DEFLATE: u16 = 8;

/// What the pages of a stack have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Page {
    pub width: usize,
    pub height: usize,
    pub samples: usize,
    pub sample_type: Scalar,
    pub bits: usize,
    pub planar: bool,
    pub photometric: u16,
}

impl Page {
    /// In the order of the file.
    pub fn axes(&self) -> Axes {
        let mut axes = Layout::image(self.width, self.height, self.samples, self.sample_type).axes;
        if self.planar {
            axes.rotate_right(1);
        }
        axes
    }

    /// The layout of a file of such pages that has `axes`.
    pub fn layout(&self, axes: Axes) -> Result<Layout> {
        let mut layout = Layout::new(axes, self.sample_type);
        layout.checked_bytes()?;
        if layout.channels() > self.samples {
            layout.colours.channels = Channels::Separate;
        }
        Ok(layout)
    }

    /// Whether its samples take no whole number of bytes.
    pub fn is_packed(&self) -> bool {
        !self.bits.is_multiple_of(8)
    }

    pub fn count(&self) -> usize {
        self.width * self.height * self.samples
    }

    pub fn planes(&self) -> usize {
        if self.planar { self.samples } else { 1 }
    }

    /// The bytes that `pixels` pixels of one plane take in the file.
    pub fn row_bytes(&self, pixels: usize) -> usize {
        (pixels * self.samples / self.planes() * self.bits).div_ceil(8)
    }
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            width,
            height,
            samples,
            sample_type,
            ..
        } = self;
        write!(f, "{width} × {height} with {samples} × {sample_type}")
    }
}

pub(super) fn sample_type(format: u16, bits: usize) -> Result<Scalar> {
    let (kind, name) = match format {
        1 | 4 => ('u', "unsigned"),
        2 => ('i', "signed"),
        3 => ('f', "floating-point"),
        _ => ('c', "complex"),
    };
    let known = match (kind, bits) {
        ('u', 1 | 2 | 4) => Some(Scalar::U8),
        ('u', 9..16) => Some(Scalar::U16),
        _ => Scalar::of_kind(kind, bits / 8).filter(|_| bits.is_multiple_of(8)),
    };
    known.ok_or_else(|| unsupported!("a TIFF of {bits}-bit {name} samples"))
}

/// The most that one byte expands to under a compression, if it can be decoded.
pub(super) fn expansion(compression: u16) -> Result<u64> {
    let name = match compression {
        UNCOMPRESSED => return Ok(1),
        4 => return Ok(1 << 20),
        5 => return Ok(4096),
        JPEG => return Ok(jpeg::EXPANSION),
        DEFLATE | 32946 => return Ok(DEFLATE_EXPANSION),
        32773 => return Ok(64),
        50000 => return Ok(1 << 15),
        2 | 3 => "CCITT group 3",
        6 => "old-style JPEG",
        33003..=33005 | 34712 => "JPEG 2000",
        34887 => "LERC",
        34925 => "LZMA",
        34933 => "PNG",
        50001 => "WebP",
        50002 | 52546 => "JPEG XL",
        _ => "unknown",
    };
    Err(unsupported!("the TIFF compression {compression} ({name})"))
}

/// The full-range conversion of JPEG.
pub(super) fn ycbcr_to_rgb(pixel: &mut [u8; 3]) {
    let [y, cb, cr] = pixel.map(f32::from);
    let (cb, cr) = (cb - 128.0, cr - 128.0);
    let rgb = [
        y + 1.402 * cr,
        y - 0.344_136 * cb - 0.714_136 * cr,
        y + 1.772 * cb,
    ];
    *pixel = rgb.map(|value| (value + 0.5) as u8);
}
