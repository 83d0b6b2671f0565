//! Walks the pages of a TIFF file, and decodes their samples.

use std::io::Read;

use tiff::decoder::ifd::Value;
use tiff::decoder::{ChunkType, Decoder, Limits};
use tiff::tags::{Tag, Type, ValueBuffer};

use super::page::{
    BLACK_IS_ZERO, JPEG, Page, UNCOMPRESSED, YCBCR, expansion, sample_type, ycbcr_to_rgb,
};
use super::plain::Plain;
use crate::arrange::unpack_bits;
use crate::array::zeroed;
use crate::error::{Result, check_promise, malformed, unsuitable, unsupported};
use crate::input::Input;
use crate::sample::StoredScalar;
use crate::{Layout, units};

/// The bits of NewSubfileType that mark a thumbnail or a mask.
const AUXILIARY: u16 = 0b101;

/// The pixels per unit that the first page states.
#[derive(Clone, Copy)]
pub(super) struct Resolution {
    /// The size of a pixel along x and y.
    pub spacing: [f64; 2],
    pub unit: Option<&'static str>,
}

impl Resolution {
    /// If the pixels are square and counted per inch, as for printing.
    pub fn dots_per_inch(self) -> Option<[f64; 2]> {
        let [x, y] = self.spacing;
        (x == y && x != 1.0 && self.unit == Some("inch")).then(|| [units::tidy(1.0 / x); 2])
    }
}

pub(super) struct TiffFile {
    decoder: Decoder<Plain>,
}

impl TiffFile {
    pub fn open(input: Input) -> Result<Self> {
        let mut limits = Limits::default();
        limits.intermediate_buffer_size = usize::MAX;
        let decoder = Decoder::new(Plain::new(input)?)?.with_limits(limits);
        Ok(Self { decoder })
    }

    pub fn has_tag(&mut self, tag: Tag) -> bool {
        self.decoder.image_ifd().find_entry(tag).is_some()
    }

    pub fn is_big_endian(&mut self) -> bool {
        self.decoder.inner().is_big_endian()
    }

    pub fn seek(&mut self, page_number: usize) -> Result<()> {
        self.decoder.inner().restore_tags();
        Ok(self.decoder.seek_to_image(page_number)?)
    }

    /// The values of a tag, of which a missing one has none.
    pub fn numbers<T: TryFrom<u64>>(&mut self, tag: Tag) -> Result<Vec<T>> {
        Ok(self.decoder.find_tag_unsigned_vec(tag)?.unwrap_or_default())
    }

    /// The first value of a tag.
    pub fn number(&mut self, tag: Tag, default: u16) -> Result<u16> {
        Ok(self.numbers(tag)?.first().copied().unwrap_or(default))
    }

    pub fn tag_bytes(&mut self, tag: Tag) -> Result<Option<Vec<u8>>> {
        let length = self.decoder.inner().length();
        let mut directory = self.decoder.image_ifd();
        let Some(entry) = directory.find_entry(tag) else {
            return Ok(None);
        };
        check_promise(entry.count() as usize, length, 1)?;
        let mut value = ValueBuffer::empty(Type::BYTE);
        directory.find_tag_buf(tag, &mut value)?;
        Ok(Some(value.as_bytes().to_vec()))
    }

    pub fn description(&mut self) -> Result<String> {
        let text = self.tag_bytes(Tag::ImageDescription)?.unwrap_or_default();
        Ok(String::from_utf8_lossy(&text)
            .trim_end_matches('\0')
            .to_owned())
    }

    pub fn resolution(&mut self) -> Option<Resolution> {
        let mut size = |tag| match self.decoder.find_tag(tag) {
            Ok(Some(Value::Rational(pixels @ 1.., units @ 1..))) => {
                Some(f64::from(units) / f64::from(pixels))
            }
            _ => None,
        };
        let spacing = [size(Tag::XResolution)?, size(Tag::YResolution)?];
        let unit = match self.number(Tag::ResolutionUnit, 2).ok()? {
            2 => Some("inch"),
            3 => Some("cm"),
            _ => None,
        };
        Some(Resolution { spacing, unit })
    }

    /// Checks every page. Returns what they are like, and the numbers of those that are not
    /// thumbnails or masks.
    pub fn survey(&mut self) -> Result<(Page, Vec<usize>)> {
        let (mut first, mut numbers) = (None, Vec::new());
        for number in 0.. {
            let is_only_page = number == 0 && !self.decoder.more_images();
            if is_only_page || self.number(Tag::NewSubfileType, 0)? & AUXILIARY == 0 {
                let page = self.page()?;
                self.check_chunks(&page)?;
                let first = *first.get_or_insert(page);
                if page != first {
                    return Err(unsuitable!(
                        "its pages are no stack: page {} is {page}, but the first is {first}",
                        number + 1
                    ));
                }
                numbers.push(number);
            }
            if !self.decoder.more_images() {
                break;
            }
            self.decoder.next_image()?;
        }
        Ok((
            first.ok_or_else(|| unsuitable!("it has only thumbnails"))?,
            numbers,
        ))
    }

    fn page(&mut self) -> Result<Page> {
        let (width, height) = self.decoder.dimensions()?;
        let samples = self.number(Tag::SamplesPerPixel, 1)?.into();
        let bits = self.number(Tag::BitsPerSample, 1)?.into();
        let page = Page {
            width: width as usize,
            height: height as usize,
            samples,
            sample_type: sample_type(self.number(Tag::SampleFormat, 1)?, bits)?,
            bits,
            planar: samples > 1 && self.number(Tag::PlanarConfiguration, 1)? == 2,
            photometric: self.number(Tag::PhotometricInterpretation, 1)?,
        };
        match page.photometric {
            0..=4 => {}
            YCBCR if (samples, bits, page.planar) == (3, 8, false) => {}
            5 => return Err(unsupported!("a CMYK TIFF")),
            YCBCR => return Err(unsupported!("a planar or deep YCbCr TIFF")),
            8..=10 => return Err(unsupported!("a Lab TIFF")),
            other => return Err(unsupported!("the TIFF photometric interpretation {other}")),
        }
        if bits > 8 && self.number(Tag::Compression, UNCOMPRESSED)? == JPEG {
            return Err(unsupported!("a TIFF with {bits}-bit JPEG"));
        }
        if self.number(Tag::FillOrder, 1)? != 1 {
            return Err(unsupported!("a TIFF with its bits in reverse order"));
        }
        Layout::new(page.axes(), page.sample_type).checked_bytes()?;
        Ok(page)
    }

    /// Checks that the page's strips or tiles are in the file, and can hold its samples.
    fn check_chunks(&mut self, page: &Page) -> Result<()> {
        let expansion = expansion(self.number(Tag::Compression, UNCOMPRESSED)?)?;
        let (width, height) = self.decoder.chunk_dimensions();
        let length = self.decoder.inner().length();
        for (index, (offset, bytes)) in self.chunks()?.into_iter().enumerate() {
            let rows = match self.decoder.get_chunk_type() {
                ChunkType::Strip => self.decoder.chunk_data_dimensions(index as u32).1,
                ChunkType::Tile => height,
            };
            let promised = page.row_bytes(width as usize).saturating_mul(rows as usize);
            check_promise(bytes as usize, length.saturating_sub(offset), 1)?;
            check_promise(promised, bytes, expansion)?;
        }
        Ok(())
    }

    /// The offset and the size of each strip or tile.
    fn chunks(&mut self) -> Result<Vec<(u64, u64)>> {
        let (offsets, sizes) = match self.decoder.get_chunk_type() {
            ChunkType::Strip => (Tag::StripOffsets, Tag::StripByteCounts),
            ChunkType::Tile => (Tag::TileOffsets, Tag::TileByteCounts),
        };
        let offsets = self.decoder.get_tag_u64_vec(offsets)?;
        Ok(offsets
            .into_iter()
            .zip(self.decoder.get_tag_u64_vec(sizes)?)
            .collect())
    }

    /// Decodes one plane of page `number`. A page's planes are read in order.
    pub fn read_plane(
        &mut self,
        page: &Page,
        number: usize,
        plane: usize,
        samples: &mut [u8],
    ) -> Result<()> {
        if plane == 0 {
            self.turn_to(page, number)?;
        }
        if page.is_packed() {
            let row_bytes = page.row_bytes(page.width);
            let mut packed = zeroed(row_bytes * page.height)?;
            self.read_chunks(page, plane, &mut packed)?;
            let rows = samples.chunks_mut(samples.len() / page.height);
            for (packed, row) in packed.chunks(row_bytes).zip(rows) {
                match page.bits {
                    ..8 => unpack_bits(page.bits, packed, row),
                    _ => unpack_bits::<u16>(page.bits, packed, bytemuck::cast_slice_mut(row)),
                }
            }
            return Ok(());
        }
        self.read_chunks(page, plane, samples)?;
        if page.photometric == YCBCR {
            samples.as_chunks_mut().0.iter_mut().for_each(ycbcr_to_rgb);
        }
        Ok(())
    }

    fn turn_to(&mut self, page: &Page, number: usize) -> Result<()> {
        self.seek(number)?;
        let mut plain = Vec::new();
        if page.photometric != YCBCR {
            plain.push((Tag::PhotometricInterpretation, BLACK_IS_ZERO.into()));
        }
        let (mut width, height) = self.decoder.dimensions()?;
        let widened = |side: u32| {
            let wide = side.checked_mul(decoded_per_pixel(page));
            wide.ok_or_else(|| unsupported!("a row of {side} packed samples"))
        };
        if self.decoder.get_chunk_type() == ChunkType::Tile {
            let (tile_width, tile_height) = self.decoder.chunk_dimensions();
            let whole = |side: u32, tile| side.div_ceil(tile).saturating_mul(tile);
            width = whole(width, tile_width);
            plain.push((Tag::TileWidth, widened(tile_width)?));
            plain.push((Tag::ImageLength, whole(height, tile_height)));
        }
        plain.push((Tag::ImageWidth, widened(width)?));
        if decoded_per_pixel(page) > 1 {
            plain.push((Tag::BitsPerSample, 1));
        }
        if let Some(directory) = self.decoder.ifd_pointer() {
            self.decoder.inner().override_tags(directory.0, &plain)?;
        }
        Ok(self.decoder.seek_to_image(number)?)
    }

    fn read_chunks(&mut self, page: &Page, plane: usize, target: &mut [u8]) -> Result<()> {
        let (width, height) = self.decoder.chunk_dimensions();
        let (width, height) = ((width / decoded_per_pixel(page)) as usize, height as usize);
        let (across, down) = (page.width.div_ceil(width), page.height.div_ceil(height));
        let pitch = page.row_bytes(page.width);
        let tiled = self.decoder.get_chunk_type() == ChunkType::Tile;
        let mut tile = zeroed(if tiled {
            page.row_bytes(width) * height
        } else {
            0
        })?;
        for (row, band) in target
            .chunks_mut(pitch * height.min(page.height))
            .enumerate()
        {
            let first = (plane * down + row) * across;
            if !tiled {
                self.decoder.read_chunk_bytes(first as u32, band)?;
                continue;
            }
            for column in 0..across {
                self.decoder
                    .read_chunk_bytes((first + column) as u32, &mut tile)?;
                let start = page.row_bytes(column * width);
                let bytes = page.row_bytes(width.min(page.width - column * width));
                for (to, from) in band
                    .chunks_mut(pitch)
                    .zip(tile.chunks(page.row_bytes(width)))
                {
                    to[start..][..bytes].copy_from_slice(&from[..bytes]);
                }
            }
        }
        Ok(())
    }

    /// Prepares to read `pages` pages that follow each other with no directories of their own,
    /// as in ImageJ's files above 4 GiB.
    pub fn check_contiguous(&mut self, page: &Page, pages: usize) -> Result<()> {
        let is_raw = self.number(Tag::Compression, UNCOMPRESSED)? == UNCOMPRESSED;
        if !is_raw || page.is_packed() || self.decoder.get_chunk_type() == ChunkType::Tile {
            return Err(malformed!(
                "its description promises {pages} pages, but it has one"
            ));
        }
        let (start, _) = self.chunks()?[0];
        let stored = self.decoder.inner().length().saturating_sub(start);
        check_promise(pages * page.count() * page.sample_type.size(), stored, 1)?;
        Ok(self.decoder.goto_offset_u64(start)?)
    }

    pub fn read_contiguous(&mut self, page: &Page, samples: &mut [u8]) -> Result<()> {
        let file = self.decoder.inner();
        file.read_exact(samples)?;
        page.sample_type.swap_order(file.is_big_endian(), samples);
        Ok(())
    }
}

/// The decoder is told that a pixel of 9 to 15 bits is as many pixels of 1 bit.
fn decoded_per_pixel(page: &Page) -> u32 {
    if page.is_packed() && page.bits > 8 {
        page.bits as u32
    } else {
        1
    }
}
