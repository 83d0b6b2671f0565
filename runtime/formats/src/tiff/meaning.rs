//! What the tags of a file's first page say about how its samples look.

use tiff::tags::Tag;

use super::description::Description;
use super::file::TiffFile;
use super::imagej_blocks;
use super::page::{PALETTE, Page, RGB, WHITE_IS_ZERO, YCBCR};
use crate::colours::{Alpha, Channels, Palette, Table};
use crate::error::Result;
use crate::{Axis, Layout, exif_data};

/// Tags whose contents are not carried.
const UNREAD: [(&[u16], &str); 3] = [
    (&[33550, 33922, 34264, 34735], "the GeoTIFF tags"),
    (&[34665, 34853], "the Exif data"),
    (&[700], "the XMP data"),
];

/// Completes the layout of `description`. `file` is at its first page that is no thumbnail.
pub(super) fn complete(
    file: &mut TiffFile,
    page: &Page,
    description: Description,
) -> Result<Layout> {
    let mut layout = description.layout;
    let has_channels = layout.has(Axis::Channel);
    let colours = &mut layout.colours;
    if page.samples > 1 && colours.channels != Channels::Separate {
        colours.channels = channels(file, page)?;
    }
    if page.photometric == PALETTE && page.bits <= 8 && !has_channels {
        let table = colour_map(file)?;
        if description.palette_is_for_display {
            colours.display = vec![table];
        } else {
            let is_implied = false;
            colours.palette = Some(Palette { table, is_implied });
        }
    } else if page.bits < 8 && !has_channels && !description.palette_is_for_display {
        let ramp = colours.palette.insert(Palette::grey_ramp(page.bits));
        if page.photometric == WHITE_IS_ZERO {
            ramp.table.reverse();
        }
    } else {
        colours.white_is_zero = page.photometric == WHITE_IS_ZERO;
    }
    colours.set_profile(file.tag_bytes(Tag::IccProfile).ok().flatten());

    for tag in exif_data::TIFF_TEXT {
        if let Ok(Some(text)) = file.tag_bytes(Tag::from_u16_exhaustive(tag.number())) {
            let line = text
                .split(|&byte| byte == 0)
                .next()
                .unwrap_or_default()
                .to_vec();
            let (ifd_num, value) = (exif::In::PRIMARY, exif::Value::Ascii(vec![line]));
            layout.annotations.exif.push(exif::Field {
                tag,
                ifd_num,
                value,
            });
        }
    }
    let lengths = file.numbers(Tag::Unknown(imagej_blocks::LENGTHS_TAG));
    if let (Ok(lengths), Ok(Some(bytes))) = (
        lengths,
        file.tag_bytes(Tag::Unknown(imagej_blocks::BYTES_TAG)),
    ) {
        imagej_blocks::read(&lengths, &bytes, file.is_big_endian(), &mut layout);
    }
    for (tags, name) in UNREAD {
        if tags
            .iter()
            .any(|&tag| file.has_tag(Tag::from_u16_exhaustive(tag)))
        {
            layout.annotations.unread.push(name);
        }
    }
    Ok(layout)
}

fn channels(file: &mut TiffFile, page: &Page) -> Result<Channels> {
    let is_rgb = matches!(page.photometric, RGB | YCBCR) && page.samples >= 3;
    let alpha = match file.numbers::<u16>(Tag::ExtraSamples)?.last() {
        Some(1) => Alpha::Premultiplied,
        Some(2) => Alpha::Straight,
        // OpenCV leaves the tag out.
        None if is_rgb && page.samples == 4 => Alpha::Straight,
        _ => Alpha::None,
    };
    Ok(if is_rgb {
        Channels::Rgb(alpha)
    } else {
        Channels::Grey(alpha)
    })
}

fn colour_map(file: &mut TiffFile) -> Result<Table> {
    let map: Vec<u16> = file.numbers(Tag::ColorMap)?;
    let entries = map.len() / 3;
    let part = |index: usize| (map[index] >> 8) as u8;
    let colour = |i| [part(i), part(entries + i), part(2 * entries + i), 255];
    Ok((0..entries.min(256)).map(colour).collect())
}
