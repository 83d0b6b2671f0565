//! PNG.

use std::borrow::Cow;
use std::io::Write;

use png::{BitDepth, ColorType, DecodingError, EncodingError, Info, PixelDimensions, Unit};

use crate::arrange::unpack_bits;
use crate::array::zeroed;
use crate::colours::{Palette, PngColourSpace, full_table};
use crate::draft::Writer;
use crate::error::{
    DEFLATE_EXPANSION, Problem, Result, check_promise, malformed, unsuitable, unsupported,
};
use crate::input::Input;
use crate::losses::Feature;
use crate::sample::StoredScalar;
use crate::{Array, Layout, Scalar, exif_data};

/// What the decoder may hold besides the picture: a few rows, and the ancillary chunks.
const DECODER_BYTES: usize = 1 << 30;
const METRES_PER_INCH: f64 = 0.0254;

pub(crate) fn read(input: Input) -> Result<Array> {
    let limits = png::Limits {
        bytes: DECODER_BYTES,
    };
    let decoder = png::Decoder::new_with_limits(input.reader, limits);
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
    // Exif data and text may follow the picture, which is whole whatever happens to them.
    _ = reader.finish();
    let info = reader.info();
    let texts = info.uncompressed_latin1_text.len() + info.compressed_latin1_text.len();
    if texts + info.utf8_text.len() > 0 {
        array.layout.annotations.unread.push("the PNG's text");
    }
    exif_data::apply(array, info.exif_metadata.as_deref())
}

fn layout_of(info: &Info<'_>) -> Layout {
    let bits = info.bit_depth as usize;
    let sample_type = if bits == 16 { Scalar::U16 } else { Scalar::U8 };
    let (width, height) = (info.width as usize, info.height as usize);
    let mut layout = Layout::image(width, height, info.color_type.samples(), sample_type);
    let colours = &mut layout.colours;
    // The decoder leaves one byte for each sample of a transparent colour, or two at 16 bits.
    let transparency = info.trns.as_deref().unwrap_or_default();
    if info.color_type == ColorType::Indexed {
        let (entries, _) = info.palette.as_deref().unwrap_or_default().as_chunks();
        let alphas = transparency.iter().copied().chain(std::iter::repeat(255));
        let entries = entries.iter().zip(alphas);
        colours.palette = Some(Palette {
            table: entries.map(|(&[r, g, b], a)| [r, g, b, a]).collect(),
            is_implied: false,
        });
    } else if bits < 8 {
        let ramp = colours.palette.insert(Palette::grey_ramp(bits));
        if let Some(entry) = transparency
            .first()
            .and_then(|&it| ramp.table.get_mut(usize::from(it)))
        {
            entry[3] = 0;
        }
    } else if transparency.len() == info.color_type.samples() * bits / 8 {
        let number = |bytes: &[u8]| {
            bytes
                .iter()
                .fold(0, |high, &low| high << 8 | u16::from(low))
        };
        colours.transparent = Some(transparency.chunks(bits / 8).map(number).collect());
    }
    colours.set_profile(info.icc_profile.as_deref().map(<[u8]>::to_vec));
    colours.png_space = PngColourSpace {
        // A profile overrides it.
        srgb: info.srgb.filter(|_| colours.profile.is_none()),
        gamma: info.gama_chunk,
        chromaticities: info.chrm_chunk,
    };
    let is_stated = |it: &PixelDimensions| it.unit == Unit::Meter && it.xppu.min(it.yppu) > 0;
    let dots = |it: PixelDimensions| [it.xppu, it.yppu].map(dots_per_inch);
    layout.dots_per_inch = info.pixel_dims.filter(is_stated).map(dots);
    layout
}

fn dots_per_metre(dots_per_inch: f64) -> u32 {
    (dots_per_inch / METRES_PER_INCH).round() as u32
}

/// A whole number if that gives the same, as it does for 300.
fn dots_per_inch(per_metre: u32) -> f64 {
    let exact = f64::from(per_metre) * METRES_PER_INCH;
    if dots_per_metre(exact.round()) == per_metre {
        exact.round()
    } else {
        exact
    }
}

pub(crate) fn keeps(feature: Feature, layout: &Layout) -> bool {
    use Feature::*;
    match feature {
        Resolution | Palette | PaletteAlpha | TransparentColour | Premultiplied | Profile
        | Gamma | Exif => true,
        Polarity => !layout.holds_ids,
        _ => false,
    }
}

pub(crate) fn check(layout: &Layout) -> Result<()> {
    let fault = if !matches!(layout.sample_type, Scalar::U8 | Scalar::U16) {
        format!("uint8 and uint16 samples, not {}", layout.sample_type)
    } else if layout.planes() > 1 {
        format!("one slice, not {}", layout.planes())
    } else if layout.channels() > 4 {
        format!("up to 4 channels, not {}", layout.channels())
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
    let palette = layout.colours.palette.as_ref();
    let packed_bits = palette.and_then(Palette::plain_bits);
    let packed_bits = packed_bits.filter(|bits| bytes.iter().all(|sample| sample >> bits == 0));
    let mut encoder = png::Encoder::with_info(writer, info_of(layout, packed_bits))?;
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    let mut stream = writer.stream_writer_with_size(1 << 16)?;
    for row in bytes.chunks(bytes.len() / layout.height()) {
        let mut coded = packed_bits.map_or_else(|| row.to_vec(), |bits| pack_bits(bits, row));
        layout.sample_type.swap_order(true, &mut coded);
        stream.write_all(&coded)?;
    }
    stream.finish()?;
    Ok(writer.finish()?)
}

/// The first sample goes to the first byte's highest bits.
fn pack_bits(bits: usize, samples: &[u8]) -> Vec<u8> {
    let byte = |samples: &[u8]| (1..).zip(samples).map(|(n, it)| it << (8 - n * bits)).sum();
    samples.chunks(8 / bits).map(byte).collect()
}

fn info_of(layout: &Layout, packed_bits: Option<usize>) -> Info<'static> {
    let mut info = Info::with_size(layout.width() as u32, layout.height() as u32);
    let bits = packed_bits.unwrap_or(8 * layout.sample_type.size());
    info.bit_depth = BitDepth::from_u8(bits as u8).expect("the type was checked");
    info.color_type = match layout.channels() {
        1 => ColorType::Grayscale,
        2 => ColorType::GrayscaleAlpha,
        3 => ColorType::Rgb,
        _ => ColorType::Rgba,
    };
    let colours = &layout.colours;
    let key = colours.transparent.as_ref();
    info.trns = key.map(|key| key.iter().flat_map(|it| it.to_be_bytes()).collect());
    info.icc_profile = colours.profile.clone().map(Cow::Owned);
    info.srgb = colours.png_space.srgb;
    info.source_gamma = colours.png_space.gamma;
    info.source_chromaticities = colours.png_space.chromaticities;
    info.exif_metadata = exif_data::encode(&layout.annotations.exif).map(Cow::Owned);
    info.pixel_dims = layout.dots_per_inch.map(|[x, y]| PixelDimensions {
        xppu: dots_per_metre(x),
        yppu: dots_per_metre(y),
        unit: Unit::Meter,
    });
    if let Some(palette) = colours.palette.as_ref().filter(|_| packed_bits.is_none()) {
        let palette = full_table(&palette.table);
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
