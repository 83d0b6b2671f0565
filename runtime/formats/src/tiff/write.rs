//! Writes a TIFF: all samples in one run, as ImageJ expects, then a directory for each slice.

use std::io::{Seek, Write};

use tiff::TiffResult;
use tiff::encoder::{DirectoryEncoder, Rational, TiffEncoder, TiffKind};
use tiff::tags::Tag;

use crate::draft::Writer;
use crate::error::Result;
use crate::{Axis, Layout};

/// More than a slice's directory takes.
const DIRECTORY_BYTES: usize = 1024;

pub(crate) fn write(writer: &mut Writer<'_>, layout: &Layout, bytes: &[u8]) -> Result<()> {
    if u32::try_from(bytes.len() + DIRECTORY_BYTES * layout.depth()).is_ok() {
        Ok(write_pages(TiffEncoder::new(writer)?, layout, bytes)?)
    } else {
        Ok(write_pages(TiffEncoder::new_big(writer)?, layout, bytes)?)
    }
}

fn write_pages<W: Write + Seek, K: TiffKind>(
    mut encoder: TiffEncoder<W, K>,
    layout: &Layout,
    bytes: &[u8],
) -> TiffResult<()> {
    let page_bytes = (bytes.len() / layout.depth()) as u64;
    let mut start = 0;
    for slice in 0..layout.depth() as u64 {
        let mut page = encoder.image_directory()?;
        if slice == 0 {
            start = page.write_data(bytes)?;
            page.write_data(&[0_u8][..bytes.len() % 2])?;
            page.write_tag(Tag::ImageDescription, description(layout).as_str())?;
        }
        page.write_tag(
            Tag::StripOffsets,
            K::convert_offset(start + slice * page_bytes)?,
        )?;
        page.write_tag(Tag::StripByteCounts, K::convert_offset(page_bytes)?)?;
        write_tags(&mut page, layout)?;
        page.finish()?;
    }
    Ok(())
}

fn write_tags<W: Write + Seek, K: TiffKind>(
    page: &mut DirectoryEncoder<'_, W, K>,
    layout: &Layout,
) -> TiffResult<()> {
    let (channels, height) = (layout.channels(), u32::try_from(layout.height())?);
    let bits = 8 * layout.sample_type.bytes() as u16;
    let format: u16 = match layout.sample_type.kind() {
        'i' => 2,
        'f' => 3,
        _ => 1,
    };
    page.write_tag(Tag::ImageWidth, u32::try_from(layout.width())?)?;
    page.write_tag(Tag::ImageLength, height)?;
    page.write_tag(Tag::RowsPerStrip, height)?;
    page.write_tag(Tag::Compression, 1_u16)?;
    page.write_tag(Tag::SamplesPerPixel, channels as u16)?;
    page.write_tag(Tag::BitsPerSample, &vec![bits; channels][..])?;
    page.write_tag(Tag::SampleFormat, &vec![format; channels][..])?;
    // Grey or RGB; a second or fourth channel is unassociated alpha, as in PNG.
    page.write_tag(
        Tag::PhotometricInterpretation,
        if channels < 3 { 1_u16 } else { 2 },
    )?;
    if channels.is_multiple_of(2) {
        page.write_tag(Tag::ExtraSamples, 2_u16)?;
    }
    let [x, y, _] = layout.spacing().unwrap_or([1.0; 3]);
    page.write_tag(Tag::XResolution, pixels_per_unit(x))?;
    page.write_tag(Tag::YResolution, pixels_per_unit(y))?;
    page.write_tag(Tag::ResolutionUnit, 1_u16)
}

/// ImageJ's description if there is a spacing to keep, else tifffile's, which keeps the shape.
fn description(layout: &Layout) -> String {
    let mut text = if let Some([.., z]) = layout.spacing() {
        let mut text = format!("ImageJ=1.11a\nimages={}\n", layout.depth());
        if layout.has(Axis::Z) {
            text += &format!("slices={}\nspacing={z}\n", layout.depth());
        }
        let unit = layout.unit().unwrap_or("pixel").replace('µ', "\\u00B5");
        text + &format!(
            "unit={}\n",
            unit.replace(|c: char| !c.is_ascii_graphic(), "_")
        )
    } else {
        let letters: String = layout.axes().into_iter().map(Axis::letter).collect();
        serde_json::json!({ "shape": layout.shape(), "axes": letters.replace('C', "S") })
            .to_string()
    };
    // With its final zero byte the text has an even length, which keeps the directory aligned.
    if text.len().is_multiple_of(2) {
        text.push(' ');
    }
    text
}

/// The reciprocal of `spacing`, exact for up to nine decimal digits.
fn pixels_per_unit(spacing: f64) -> Rational {
    let mut powers = (0..10).rev().map(|exponent| 10_u32.pow(exponent));
    let n = powers
        .find(|&n| f64::from(n) * spacing < f64::from(u32::MAX))
        .unwrap_or(1);
    let d = (f64::from(n) * spacing).round().max(1.0) as u32;
    Rational { n, d }
}
