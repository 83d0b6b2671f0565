//! JPEG, turned upright as its Exif data asks.

use std::io::Read;

use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::arrange::Arrangement;
use crate::error::{Problem, Result, check_promise, malformed};
use crate::input::Input;
use crate::{Array, Axis, Layout, SampleType};

/// The most samples that one byte can code: a bit for each block of 8 × 8, and three channels.
pub(crate) const EXPANSION: u64 = 8 * 64 * 3;

pub(crate) fn read(mut input: Input) -> Result<Array> {
    let mut file = Vec::new();
    input.reader.read_to_end(&mut file)?;
    let options = DecoderOptions::default()
        .set_max_width(u16::MAX.into())
        .set_max_height(u16::MAX.into());
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&file), options);
    decoder.decode_headers()?;
    let colours = match decoder.input_colorspace() {
        Some(ColorSpace::Luma) => ColorSpace::Luma,
        _ => ColorSpace::RGB,
    };
    // Stray bytes between headers are common, but a cut-off picture must not be padded with grey.
    decoder.set_options(
        options
            .jpeg_set_out_colorspace(colours)
            .set_strict_mode(true),
    );
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let layout = Layout::image(width, height, colours.num_components(), SampleType::U8);
    let bytes = layout.checked_bytes()?;
    check_promise(bytes, input.bytes, EXPANSION)?;

    let orientation = decoder.exif().and_then(|exif| orientation(exif));
    upright(layout, orientation.unwrap_or(1))?.fill(bytes, |all| Ok(decoder.decode_into(all)?))
}

fn orientation(exif: &[u8]) -> Option<u32> {
    let exif = exif::Reader::new().read_raw(exif.to_vec()).ok()?;
    let field = exif.get_field(exif::Tag::Orientation, exif::In::PRIMARY)?;
    field.value.get_uint(0)
}

fn upright(mut stored: Layout, orientation: u32) -> Result<Arrangement> {
    const ROWS: usize = 0;
    const COLUMNS: usize = 1;
    if (5..=8).contains(&orientation) {
        (stored.axes[ROWS].0, stored.axes[COLUMNS].0) = (Axis::X, Axis::Y);
    }
    let mut arrangement = Arrangement::by_meaning(stored)?;
    if matches!(orientation, 3 | 4 | 6 | 7) {
        arrangement.flip(ROWS);
    }
    if matches!(orientation, 2 | 3 | 7 | 8) {
        arrangement.flip(COLUMNS);
    }
    Ok(arrangement)
}

impl From<DecodeErrors> for Problem {
    fn from(error: DecodeErrors) -> Self {
        match error {
            DecodeErrors::ExhaustedData | DecodeErrors::IoErrors(_) => {
                Self::CutOff("it ends before its picture does".into())
            }
            DecodeErrors::Unsupported(scheme) => Self::Unsupported(format!("{scheme:?}")),
            other => malformed!("{}", other.to_string().trim()),
        }
    }
}
