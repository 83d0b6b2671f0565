//! PNG.

use std::borrow::Cow;
use std::io::Write;

use png::{BitDepth, ColorType, DecodingError, EncodingError, Info};

use crate::arrange::{grey_ramp, unpack_bits};
use crate::array::zeroed;
use crate::draft::Writer;
use crate::error::{
    DEFLATE_EXPANSION, Problem, Result, check_promise, malformed, unsuitable, unsupported,
};
use crate::input::Input;
use crate::{Array, Layout, SampleType};

/// What the decoder may hold besides the picture: a few rows, and the ancillary chunks.
const DECODER_BYTES: usize = 1 << 30;

pub(crate) fn read(input: Input) -> Result<Array> {
    let limits = png::Limits {
        bytes: DECODER_BYTES,
    };
    let mut decoder = png::Decoder::new_with_limits(input.reader, limits);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut reader = decoder.read_info()?;
    let info = reader.info();
    if let Some(frames @ 2..) = info.animation_control.map(|control| control.num_frames) {
        return Err(unsupported!("an animated PNG of {frames} frames"));
    }
    let (layout, bits) = (layout_of(info), info.bit_depth as usize);
    let (width, sample_type) = (layout.width(), layout.sample_type);
    let packed_row_bytes = info.raw_row_length() - 1;
    let packed_bytes = packed_row_bytes.saturating_mul(layout.height());
    check_promise(packed_bytes, input.bytes, DEFLATE_EXPANSION)?;

    let mut array = Array::zeroed(layout)?;
    if bits < 8 {
        let mut packed = zeroed(packed_bytes)?;
        reader.next_frame(&mut packed)?;
        let rows = array.bytes_mut().chunks_mut(width);
        for (packed, row) in packed.chunks(packed_row_bytes).zip(rows) {
            unpack_bits(bits, packed, row);
        }
    } else {
        reader.next_frame(array.bytes_mut())?;
        sample_type.swap_order(true, array.bytes_mut());
    }
    Ok(array)
}

fn layout_of(info: &Info<'_>) -> Layout {
    let bits = info.bit_depth as usize;
    let sample_type = if bits == 16 {
        SampleType::U16
    } else {
        SampleType::U8
    };
    let (width, height) = (info.width as usize, info.height as usize);
    let mut layout = Layout::image(width, height, info.color_type.samples(), sample_type);
    if info.color_type == ColorType::Indexed {
        let (colours, _) = info.palette.as_deref().unwrap_or_default().as_chunks();
        let alphas = info.trns.as_deref().unwrap_or_default().iter().copied();
        let entries = colours.iter().zip(alphas.chain(std::iter::repeat(255)));
        layout.palette = Some(entries.map(|(&[r, g, b], a)| [r, g, b, a]).collect());
    } else if bits < 8 {
        layout.palette = Some(grey_ramp(bits));
    }
    layout
}

pub(crate) fn check(layout: &Layout) -> Result<()> {
    let fault = if !matches!(layout.sample_type, SampleType::U8 | SampleType::U16) {
        format!("uint8 and uint16 samples, not {}", layout.sample_type)
    } else if layout.depth() > 1 {
        format!("one slice, not {}", layout.depth())
    } else if layout.width().max(layout.height()) > i32::MAX as usize {
        format!("sides below 2^31, not the shape {:?}", layout.shape())
    } else {
        return Ok(());
    };
    Err(unsuitable!(
        "PNG holds only {fault}; write .tif, .npy or .nrrd"
    ))
}

pub(crate) fn write(writer: &mut Writer<'_>, layout: &Layout, bytes: &[u8]) -> Result<()> {
    let mut encoder = png::Encoder::with_info(writer, info_of(layout))?;
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    let mut stream = writer.stream_writer_with_size(1 << 16)?;
    let mut swapped = vec![0; bytes.len() / layout.height()];
    for row in bytes.chunks(swapped.len()) {
        swapped.copy_from_slice(row);
        layout.sample_type.swap_order(true, &mut swapped);
        stream.write_all(&swapped)?;
    }
    stream.finish()?;
    Ok(writer.finish()?)
}

fn info_of(layout: &Layout) -> Info<'static> {
    let mut info = Info::with_size(layout.width() as u32, layout.height() as u32);
    if layout.sample_type == SampleType::U16 {
        info.bit_depth = BitDepth::Sixteen;
    }
    info.color_type = match layout.channels() {
        1 => ColorType::Grayscale,
        2 => ColorType::GrayscaleAlpha,
        3 => ColorType::Rgb,
        _ => ColorType::Rgba,
    };
    if let Some(mut palette) = layout.palette.clone() {
        // Any byte may have become an index, such as a border value.
        palette.resize(256, [0, 0, 0, 255]);
        let alphas: Vec<u8> = palette.iter().map(|&[.., alpha]| alpha).collect();
        info.color_type = ColorType::Indexed;
        info.palette = Some(palette.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect());
        info.trns = alphas
            .iter()
            .any(|&alpha| alpha < 255)
            .then_some(Cow::Owned(alphas));
    }
    info
}

impl From<DecodingError> for Problem {
    fn from(error: DecodingError) -> Self {
        match error {
            DecodingError::IoError(error) => error.into(),
            DecodingError::LimitsExceeded => Self::Limit {
                what: "a row or a chunk of the PNG".into(),
                limit: "1 GiB",
            },
            other => malformed!("{other}"),
        }
    }
}

impl From<EncodingError> for Problem {
    fn from(error: EncodingError) -> Self {
        Self::Io(error.into())
    }
}
