//! Writes a TIFF: all samples in one run, as ImageJ expects, then a directory for each page.

use std::borrow::Cow;
use std::io::{self, Seek, Write};

use rayon::prelude::*;
use tiff::encoder::{TiffEncoder, TiffKind};

use super::directory::{Directory, Strip};
use super::{imagej, imagej_blocks, ome_xml};
use crate::colours::Channels;
use crate::draft::Writer;
use crate::error::{Result, unsuitable};
use crate::losses::Feature;
use crate::output::DEFLATE_LEVEL;
use crate::sample::StoredScalar;
use crate::{Axis, Layout, exif_data, units};

/// More than a page's directory takes.
const DIRECTORY_BYTES: usize = 4096;
/// About the size of a strip before it is compressed.
const STRIP_BYTES: usize = 1 << 18;
/// How many strips are compressed side by side before they are written.
const STRIPS_AT_ONCE: usize = 128;

pub(crate) fn check(layout: &Layout) -> Result<()> {
    let is_small = layout.width().max(layout.height()) <= u32::MAX as usize;
    match is_small && layout.channels() <= u16::MAX.into() {
        true => Ok(()),
        false => Err(unsuitable!(
            "TIFF cannot hold the shape {:?}; write .npy",
            layout.shape()
        )),
    }
}

pub(crate) fn check_ome(layout: &Layout) -> Result<()> {
    ome_xml::type_name(layout.sample_type).and(check(layout))
}

/// What the tags of any TIFF keep.
fn tags_keep(feature: Feature, layout: &Layout) -> bool {
    use Feature::*;
    match feature {
        Resolution | NotColours | Palette | Polarity | Premultiplied | Profile => true,
        Exif => layout
            .annotations
            .exif
            .iter()
            .all(|it| exif_data::TIFF_TEXT.contains(&it.tag)),
        _ => false,
    }
}

pub(crate) fn keeps(feature: Feature, layout: &Layout) -> bool {
    use Feature::*;
    match feature {
        TimeAxis | Spacing | Unit | TimeStep | Scale | DisplayColours | Description
        | PlaneLabels => true,
        ChannelNames => layout.channels() > 1,
        Origin => !layout.geometry.has_orientation(),
        ValueUnit => imagej::calibrates(layout.sample_type),
        _ => tags_keep(feature, layout),
    }
}

pub(crate) fn ome_keeps(feature: Feature, layout: &Layout) -> bool {
    use Feature::*;
    match feature {
        TimeAxis | Spacing | ChannelNames | DisplayColours | Description => true,
        Unit => layout
            .geometry
            .units()
            .into_iter()
            .flatten()
            .all(|it| units::length_symbol(it).is_some()),
        TimeStep => ome_xml::time_step(layout).is_some(),
        _ => tags_keep(feature, layout),
    }
}

/// How an array is cut into pages and strips.
pub(super) struct Pages<'a> {
    pub layout: &'a Layout,
    /// The pages that the channels of one plane take: one, or one each.
    pub per_plane: usize,
    pub compress: bool,
    pub description: String,
    pub imagej_blocks: Option<(Vec<u32>, Vec<u8>)>,
}

/// With ImageJ's description if there is something for it to say, else with tifffile's.
pub(crate) fn write(
    writer: &mut Writer<'_>,
    layout: &Layout,
    bytes: &[u8],
    compress: bool,
) -> Result<()> {
    let mut pages = Pages::new(layout, compress);
    pages.imagej_blocks = imagej_blocks::encode(layout, pages.count());
    let is_calibrated =
        layout.geometry.is_known() || layout.scale.is_some() || layout.time_step.is_some();
    let is_hyperstack = pages.per_plane > 1 || layout.length(Axis::Time) > 1;
    pages.description = if is_calibrated || is_hyperstack || pages.imagej_blocks.is_some() {
        imagej::text_of(layout, pages.per_plane)
    } else {
        let letters = Axis::letters(&layout.axes()).replace('C', "S");
        serde_json::json!({ "shape": layout.shape(), "axes": letters }).to_string()
    };
    pages.write(writer, bytes)
}

pub(crate) fn write_ome(
    writer: &mut Writer<'_>,
    layout: &Layout,
    bytes: &[u8],
    compress: bool,
) -> Result<()> {
    let mut pages = Pages::new(layout, compress);
    pages.description = ome_xml::text_of(layout, pages.per_plane)?;
    pages.write(writer, bytes)
}

impl<'a> Pages<'a> {
    fn new(layout: &'a Layout, compress: bool) -> Self {
        let is_separate = layout.colours.channels == Channels::Separate;
        Self {
            layout,
            per_plane: if is_separate { layout.channels() } else { 1 },
            compress,
            description: String::new(),
            imagej_blocks: None,
        }
    }

    fn count(&self) -> usize {
        self.layout.planes() * self.per_plane
    }

    /// The bytes of a row of the array, with all its channels.
    fn row_bytes(&self) -> usize {
        self.layout.width() * self.layout.channels() * self.layout.sample_type.size()
    }

    pub fn rows_per_strip(&self) -> usize {
        match self.compress {
            true => {
                (STRIP_BYTES * self.per_plane / self.row_bytes()).clamp(1, self.layout.height())
            }
            false => self.layout.height(),
        }
    }

    fn write(&self, writer: &mut Writer<'_>, bytes: &[u8]) -> Result<()> {
        let blocks = self
            .imagej_blocks
            .as_ref()
            .map_or(0, |(_, bytes)| bytes.len());
        let profile = self.layout.colours.profile.as_ref().map_or(0, Vec::len);
        let tags = DIRECTORY_BYTES * self.count() + self.description.len() + blocks + profile;
        // Deflate makes noise a little larger.
        match u32::try_from(bytes.len() + bytes.len() / 64 + tags) {
            Ok(_) => self.write_with(TiffEncoder::new(writer)?, bytes),
            Err(_) => self.write_with(TiffEncoder::new_big(writer)?, bytes),
        }
    }

    fn write_with<W: Write + Seek, K: TiffKind>(
        &self,
        mut encoder: TiffEncoder<W, K>,
        bytes: &[u8],
    ) -> Result<()> {
        let per_page = self.layout.height().div_ceil(self.rows_per_strip());
        let total = self.count() * per_page;
        let mut first = encoder.image_directory()?;
        let mut strips = Vec::with_capacity(total);
        let at_once = if self.compress { STRIPS_AT_ONCE } else { 1 };
        for start in (0..total).step_by(at_once) {
            let numbers = (start..total.min(start + at_once)).into_par_iter();
            let coded =
                numbers.map(|number| self.strip(bytes, number / per_page, number % per_page));
            for strip in coded.collect::<io::Result<Vec<_>>>()? {
                let (offset, bytes) = (first.write_data(&*strip)?, strip.len() as u64);
                strips.push(Strip { offset, bytes });
            }
        }
        Directory(first).write(self, &strips[..per_page], true)?;
        for strips in strips.chunks(per_page).skip(1) {
            Directory(encoder.image_directory()?).write(self, strips, false)?;
        }
        Ok(())
    }

    fn strip<'b>(&self, bytes: &'b [u8], page: usize, strip: usize) -> io::Result<Cow<'b, [u8]>> {
        let plane_bytes = self.row_bytes() * self.layout.height();
        let plane = &bytes[page / self.per_plane * plane_bytes..][..plane_bytes];
        let strip_bytes = self.row_bytes() * self.rows_per_strip();
        let mut rows =
            Cow::Borrowed(&plane[strip * strip_bytes..plane_bytes.min((strip + 1) * strip_bytes)]);
        if self.per_plane > 1 {
            let samples = rows.chunks(self.layout.sample_type.size());
            let own = samples.skip(page % self.per_plane).step_by(self.per_plane);
            rows = own.flatten().copied().collect();
        }
        if !self.compress {
            return Ok(rows);
        }
        let mut stream = flate2::write::ZlibEncoder::new(Vec::new(), DEFLATE_LEVEL);
        stream.write_all(&rows)?;
        stream.finish().map(Cow::Owned)
    }
}
