//! The tags of a page that is written.

use std::io::{Seek, Write};

use bytemuck::cast_slice;
use tiff::encoder::{DirectoryEncoder, Rational, TiffKind};
use tiff::tags::{Tag, Type};
use tiff::{Directory as Entries, TiffResult};

use super::imagej_blocks;
use super::page::{BLACK_IS_ZERO, DEFLATE, PALETTE, RGB, UNCOMPRESSED, WHITE_IS_ZERO};
use super::write::Pages;
use crate::colours::{Alpha, Channels, full_table};
use crate::sample::StoredScalar;
use crate::{Layout, Scalar, exif_data, units};

pub(super) struct Strip {
    pub offset: u64,
    pub bytes: u64,
}

pub(super) struct Directory<'a, W: Write + Seek, K: TiffKind>(pub DirectoryEncoder<'a, W, K>);

impl<W: Write + Seek, K: TiffKind> Directory<'_, W, K> {
    pub fn write(mut self, pages: &Pages<'_>, strips: &[Strip], is_first: bool) -> TiffResult<()> {
        self.align()?;
        self.storage(pages, strips)?;
        self.colours(pages.layout, pages.layout.channels() / pages.per_plane)?;
        self.resolution(pages.layout)?;
        if is_first {
            self.metadata(pages)?;
        }
        self.0.finish()
    }

    /// Values and directories start at even offsets, which the encoder does not see to.
    fn align(&mut self) -> TiffResult<()> {
        let offset = self.0.write_data(&[0_u8][..0])?;
        self.0.write_data(&[0_u8][..offset as usize % 2]).map(drop)
    }

    fn bytes(&mut self, tag: Tag, kind: Type, bytes: &[u8]) -> TiffResult<()> {
        let entry = self.0.write_entry_bytes(kind, bytes)?;
        self.0.extend_from(&Entries::from_iter([(tag, entry)]));
        self.align()
    }

    fn storage(&mut self, pages: &Pages<'_>, strips: &[Strip]) -> TiffResult<()> {
        let (layout, page) = (pages.layout, &mut self.0);
        let samples = layout.channels() / pages.per_plane;
        let bits = 8 * layout.sample_type.size() as u16;
        let format: u16 = match layout.sample_type.kind() {
            'i' => 2,
            'f' => 3,
            _ => 1,
        };
        page.write_tag(Tag::ImageWidth, layout.width() as u32)?;
        page.write_tag(Tag::ImageLength, layout.height() as u32)?;
        page.write_tag(Tag::RowsPerStrip, pages.rows_per_strip() as u32)?;
        page.write_tag(
            Tag::Compression,
            if pages.compress {
                DEFLATE
            } else {
                UNCOMPRESSED
            },
        )?;
        page.write_tag(Tag::SamplesPerPixel, samples as u16)?;
        page.write_tag(Tag::BitsPerSample, &vec![bits; samples][..])?;
        page.write_tag(Tag::SampleFormat, &vec![format; samples][..])?;
        let numbers = |of: fn(&Strip) -> u64| {
            let converted = strips.iter().map(|strip| K::convert_offset(of(strip)));
            converted.collect::<TiffResult<Vec<_>>>()
        };
        page.write_tag(
            Tag::StripOffsets,
            K::convert_slice(&numbers(|it| it.offset)?),
        )?;
        page.write_tag(
            Tag::StripByteCounts,
            K::convert_slice(&numbers(|it| it.bytes)?),
        )
    }

    fn colours(&mut self, layout: &Layout, samples: usize) -> TiffResult<()> {
        let colours = &layout.colours;
        let channels = match &colours.channels {
            // As NumPy's users mean them.
            Channels::Unstated if matches!(samples, 3 | 4) => &Channels::of_picture(samples),
            stated => stated,
        };
        let is_rgb = matches!(channels, Channels::Rgb(_));
        let palette = colours
            .palette
            .as_ref()
            .filter(|it| it.plain_bits().is_none());
        let table = palette.map(|it| &it.table).or(colours.display.first());
        let has_indices = layout.channels() == 1 && layout.sample_type == Scalar::U8;
        let photometric = match table.filter(|_| has_indices).map(full_table) {
            Some(table) => {
                let map: Vec<u16> = (0..768)
                    .map(|at| 257 * u16::from(table[at % 256][at / 256]))
                    .collect();
                self.0.write_tag(Tag::ColorMap, &map[..])?;
                PALETTE
            }
            None if is_rgb => RGB,
            None if colours.white_is_zero => WHITE_IS_ZERO,
            None => BLACK_IS_ZERO,
        };
        self.0
            .write_tag(Tag::PhotometricInterpretation, photometric)?;

        let mut extras = vec![0_u16; samples.saturating_sub(if is_rgb { 3 } else { 1 })];
        if let Some(last) = extras.last_mut() {
            *last = match channels.alpha() {
                Alpha::None => 0,
                Alpha::Premultiplied => 1,
                Alpha::Straight => 2,
            };
            self.0.write_tag(Tag::ExtraSamples, &extras[..])?;
        }
        Ok(())
    }

    fn resolution(&mut self, layout: &Layout) -> TiffResult<()> {
        let [x, y, _] = layout.geometry.spacing();
        let (pixels, unit): (_, u16) = match (x.zip(y), layout.dots_per_inch) {
            (Some((x, y)), _) => match layout.geometry.unit().and_then(units::length_symbol) {
                Some("in") => ([1.0 / x, 1.0 / y], 2),
                Some("cm") => ([1.0 / x, 1.0 / y], 3),
                _ => ([1.0 / x, 1.0 / y], 1),
            },
            (None, Some(dots)) => (dots, 2),
            (None, None) => ([1.0; 2], 1),
        };
        self.0.write_tag(Tag::XResolution, rational(pixels[0]))?;
        self.0.write_tag(Tag::YResolution, rational(pixels[1]))?;
        self.0.write_tag(Tag::ResolutionUnit, unit)
    }

    fn metadata(&mut self, pages: &Pages<'_>) -> TiffResult<()> {
        let ended = |text: &[u8]| [text, &[0]].concat();
        self.bytes(
            Tag::ImageDescription,
            Type::ASCII,
            &ended(pages.description.as_bytes()),
        )?;
        if let Some((lengths, bytes)) = &pages.imagej_blocks {
            self.bytes(
                Tag::Unknown(imagej_blocks::LENGTHS_TAG),
                Type::LONG,
                cast_slice(lengths),
            )?;
            self.bytes(Tag::Unknown(imagej_blocks::BYTES_TAG), Type::BYTE, bytes)?;
        }
        if let Some(profile) = &pages.layout.colours.profile {
            self.bytes(Tag::IccProfile, Type::UNDEFINED, profile)?;
        }
        for field in &pages.layout.annotations.exif {
            if let exif::Value::Ascii(lines) = &field.value
                && exif_data::TIFF_TEXT.contains(&field.tag)
            {
                let tag = Tag::from_u16_exhaustive(field.tag.number());
                self.bytes(tag, Type::ASCII, &ended(&lines.join(&0)))?;
            }
        }
        Ok(())
    }
}

/// The last convergent of the continued fraction of `number` that fits and is needed.
fn rational(number: f64) -> Rational {
    let most = f64::from(u32::MAX);
    let number = number.clamp(1.0 / (most - 1.0), most);
    let (mut rest, mut before, mut last) = (number, [0.0, 1.0], [1.0, 0.0]);
    while (last[0] / last[1] / number - 1.0).abs() > 1e-14 {
        let next = [0, 1].map(|part| rest.floor() * last[part] + before[part]);
        if !next.iter().all(|&part| part <= most) {
            break;
        }
        (rest, before, last) = (1.0 / rest.fract(), last, next);
    }
    Rational {
        n: last[0] as u32,
        d: last[1] as u32,
    }
}
