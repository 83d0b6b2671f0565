//! Writes the XML that describes an OME-TIFF, by the schema of June 2016.

use crate::error::{Result, unsuitable};
use crate::sample::StoredScalar;
use crate::{Axis, Layout, Scalar, units};

const NAMESPACE: &str = "http://www.openmicroscopy.org/Schemas/OME/2016-06";

pub(super) fn type_name(sample_type: Scalar) -> Result<String> {
    match sample_type {
        Scalar::F32 => Ok("float".into()),
        Scalar::F64 => Ok("double".into()),
        whole if whole.bytes() <= 4 && matches!(whole.kind(), 'u' | 'i') => Ok(whole.to_string()),
        other => Err(unsuitable!(
            "OME-TIFF has no type {other}; write .tif or .npy"
        )),
    }
}

/// The description of `layout`, whose channels take `channel_pages` pages.
pub(super) fn text_of(layout: &Layout, channel_pages: usize) -> Result<String> {
    let [width, height, depth] = layout.extent();
    let (times, channels) = (layout.length(Axis::Time), layout.channels());
    let mut pixels = format!(
        r#"DimensionOrder="XYCZT" Type="{}" SizeX="{width}" SizeY="{height}" SizeZ="{depth}" SizeC="{channels}" SizeT="{times}""#,
        type_name(layout.sample_type)?
    );
    let geometry = &layout.geometry;
    for ((axis, size), unit) in "XYZ".chars().zip(geometry.spacing()).zip(geometry.units()) {
        if let Some(size) = size {
            // A size without a unit would be read as micrometres.
            let unit = unit.and_then(units::length_symbol).unwrap_or("pixel");
            pixels += &attribute(&format!("PhysicalSize{axis}"), Some(size));
            pixels += &attribute(&format!("PhysicalSize{axis}Unit"), Some(unit));
        }
    }
    if let Some((step, unit)) = time_step(layout) {
        pixels += &attribute("TimeIncrement", Some(step));
        pixels += &attribute("TimeIncrementUnit", Some(unit));
    }
    let channel = |index: usize| {
        let name = layout
            .colours
            .names
            .get(index)
            .filter(|name| !name.is_empty());
        let brightest = layout
            .colours
            .display
            .get(index)
            .and_then(|table| table.last());
        format!(
            r#"<Channel ID="Channel:0:{index}" SamplesPerPixel="{}"{}{}/>"#,
            channels / channel_pages,
            attribute("Name", name),
            attribute("Color", brightest.map(|&colour| i32::from_be_bytes(colour)))
        )
    };
    let description = layout.annotations.description.as_deref();
    Ok(format!(
        r#"<?xml version="1.0" encoding="UTF-8"?><OME xmlns="{NAMESPACE}" Creator="zerun"><Image ID="Image:0"{}>{}<Pixels ID="Pixels:0" {pixels}>{}<TiffData IFD="0" PlaneCount="{}"/></Pixels></Image></OME>"#,
        attribute("Name", layout.annotations.image_name.as_ref()),
        description.map_or(String::new(), |it| format!(
            "<Description>{}</Description>",
            escaped(it)
        )),
        (0..channel_pages).map(channel).collect::<String>(),
        layout.planes() * channel_pages,
    ))
}

/// OME has no step without a unit.
pub(super) fn time_step(layout: &Layout) -> Option<(f64, &'static str)> {
    let step = layout.time_step.as_ref()?;
    Some((step.length, units::time_symbol(step.unit.as_ref()?)?))
}

fn attribute(name: &str, value: Option<impl ToString>) -> String {
    value.map_or(String::new(), |it| {
        format!(r#" {name}="{}""#, escaped(&it.to_string()))
    })
}

/// In ASCII, as TIFF's text must be. XML cannot hold most control characters at all.
fn escaped(text: &str) -> String {
    let escape = |letter: char| match letter {
        '\t' | '\n' | '\r' | '"' | '&' | '<' | '>' => format!("&#{};", u32::from(letter)),
        ' '..='~' => letter.into(),
        ..' ' | '\u{FFFE}' | '\u{FFFF}' => " ".into(),
        _ => format!("&#{};", u32::from(letter)),
    };
    text.chars().map(escape).collect()
}
