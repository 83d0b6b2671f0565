//! JPEG, turned upright as its Exif data asks.

use std::io::Read;

use jpeg_encoder::{
    ChromaSubsamplingMethod, ColorType, Encoder, EncodingError, PixelDensity, PixelDensityUnit,
    SamplingFactor,
};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::draft::Writer;
use crate::error::{Problem, Result, check_promise, malformed, unsuitable};
use crate::input::Input;
use crate::losses::Feature;
use crate::{Array, Layout, Scalar, exif_data};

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
    let mut layout = Layout::image(width, height, colours.num_components(), Scalar::U8);
    let bytes = layout.checked_bytes()?;
    check_promise(bytes, input.bytes, EXPANSION)?;

    layout.dots_per_inch = dots_per_inch(&file);
    layout.colours.set_profile(decoder.icc_profile());
    let mut picture = Array::zeroed(layout)?;
    decoder.decode_into(picture.bytes_mut())?;
    exif_data::apply(picture, decoder.exif().map(Vec::as_slice))
}

/// From the JFIF header, which comes first if there is one, and which the decoder passes over.
fn dots_per_inch(file: &[u8]) -> Option<[f64; 2]> {
    let &[_, _, unit, x0, x1, y0, y1] = file.get(6..)?.strip_prefix(b"JFIF\0")?.first_chunk()?;
    let factor = match unit {
        1 => 1.0,
        2 => 2.54,
        _ => return None,
    };
    let dots = [[x0, x1], [y0, y1]].map(|bytes| f64::from(u16::from_be_bytes(bytes)) * factor);
    (!dots.contains(&0.0)).then_some(dots)
}

pub(crate) fn check(layout: &Layout) -> Result<()> {
    let fault = if layout.holds_ids {
        "would change the ids".into()
    } else if layout.sample_type != Scalar::U8 {
        format!("holds only uint8 samples, not {}", layout.sample_type)
    } else if !matches!(layout.channels(), 1 | 3) {
        format!("holds only grey or RGB, not {} channels", layout.channels())
    } else if layout.planes() > 1 {
        format!("holds only one slice, not {}", layout.planes())
    } else if layout.width().max(layout.height()) > u16::MAX.into() {
        format!(
            "holds only sides up to 65535, not the shape {:?}",
            layout.shape()
        )
    } else {
        return Ok(());
    };
    Err(unsuitable!("JPEG {fault}; write .png or .tif"))
}

pub(crate) fn keeps(feature: Feature, _: &Layout) -> bool {
    use Feature::*;
    matches!(feature, Resolution | Polarity | Profile | Exif)
}

/// Baseline, with the colour at half the resolution, as libjpeg writes by default.
pub(crate) fn write(
    writer: &mut Writer<'_>,
    layout: &Layout,
    bytes: &[u8],
    quality: u8,
) -> Result<()> {
    let mut encoder = Encoder::new(writer, quality);
    encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
    encoder.set_chroma_subsampling_method(ChromaSubsamplingMethod::Average);
    if let Some(dots) = layout.dots_per_inch {
        encoder.set_density(PixelDensity {
            density: dots.map(|it| it.round().max(1.0) as u16).into(),
            unit: PixelDensityUnit::Inches,
        });
    }
    if let Some(exif) = exif_data::encode(&layout.annotations.exif) {
        encoder.add_exif_metadata(&exif)?;
    }
    if let Some(profile) = &layout.colours.profile {
        encoder.add_icc_profile(profile)?;
    }
    let colours = if layout.channels() == 1 {
        ColorType::Luma
    } else {
        ColorType::Rgb
    };
    Ok(encoder.encode(
        bytes,
        layout.width() as u16,
        layout.height() as u16,
        colours,
    )?)
}

impl From<EncodingError> for Problem {
    fn from(error: EncodingError) -> Self {
        match error {
            EncodingError::IoError(error) => Self::Io(error),
            other => unsuitable!("{other}"),
        }
    }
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
