//! Writes NRRD with attached data.

use std::io::Write;

use glam::DVec4;

use super::TYPES;
use super::axes::channel_kind;
use super::space::SPACES;
use crate::draft::Writer;
use crate::error::{Result, unsuitable};
use crate::geometry::Space;
use crate::losses::Feature;
use crate::output::gzip;
use crate::{Axis, Layout, TimeStep};

fn type_name(layout: &Layout) -> Result<&'static str> {
    let sample_type = layout.sample_type;
    let spellings = TYPES.into_iter().find(|&(known, _)| known == sample_type);
    let name = spellings.and_then(|(_, spellings)| spellings.split('|').next());
    name.ok_or_else(|| unsuitable!("NRRD has no type {sample_type}; write .tif or .npy"))
}

pub(crate) fn check(layout: &Layout) -> Result<()> {
    type_name(layout).map(drop)
}

pub(crate) fn keeps(feature: Feature, layout: &Layout) -> bool {
    use Feature::*;
    match feature {
        TimeAxis | Spacing | Unit | TimeStep | NotColours | Segments | Pairs => true,
        Orientation | Origin => holds_directions(layout),
        _ => false,
    }
}

/// Every axis in space needs a direction if any has one.
fn holds_directions(layout: &Layout) -> bool {
    let [x, y, z] = layout.geometry.steps;
    x.and(y).is_some() && (z.is_some() || !layout.has(Axis::Z))
}

pub(crate) fn write(
    writer: &mut Writer<'_>,
    layout: &Layout,
    bytes: &[u8],
    compress: bool,
) -> Result<()> {
    let endian = if cfg!(target_endian = "big") {
        "big"
    } else {
        "little"
    };
    let sizes: Vec<String> = layout.shape().iter().rev().map(usize::to_string).collect();
    let kinds = per_axis(layout, |axis| match axis {
        Axis::Channel => channel_kind(layout).into(),
        Axis::Time => "time".into(),
        _ => "domain".into(),
    });
    // The measurement frame came with version 5.
    let version = 4 + u8::from(layout.annotations.measurement_frame.is_some());
    writeln!(writer, "NRRD000{version}\ntype: {}", type_name(layout)?)?;
    writeln!(
        writer,
        "dimension: {}\nsizes: {}",
        sizes.len(),
        sizes.join(" ")
    )?;
    writeln!(writer, "kinds: {kinds}\nendian: {endian}")?;
    writeln!(
        writer,
        "encoding: {}",
        if compress { "gzip" } else { "raw" }
    )?;
    if holds_directions(layout) {
        write_space(writer, layout)?;
    }
    write_spacings(writer, layout)?;
    for (key, value) in layout.annotations.all_pairs() {
        writeln!(writer, "{key}:={value}")?;
    }
    writeln!(writer)?;
    match compress {
        true => gzip(writer, |stream| Ok(stream.write_all(bytes)?)),
        false => Ok(writer.write_all(bytes)?),
    }
}

/// The time step, if time is the fourth axis of the space. ITK reads a series in no other form.
fn time_in_space(layout: &Layout) -> Option<&TimeStep> {
    let is_series = layout.has(Axis::Time) && layout.has(Axis::Z) && holds_directions(layout);
    // A measurement frame has the dimension of its space.
    let may_grow = layout.annotations.measurement_frame.is_none();
    layout.time_step.as_ref().filter(|_| is_series && may_grow)
}

fn write_space(writer: &mut Writer<'_>, layout: &Layout) -> Result<()> {
    let (geometry, time) = (&layout.geometry, time_in_space(layout));
    let is_flat =
        matches!(geometry.space, Space::Unoriented | Space::Plane) && !layout.has(Axis::Z);
    let dimension = if is_flat {
        2
    } else {
        3 + usize::from(time.is_some())
    };
    let text = |vector: DVec4| {
        let parts = vector.to_array().map(|part| part.to_string());
        format!("({})", parts[..dimension].join(","))
    };
    match SPACES
        .into_iter()
        .find(|&(space, _)| space == geometry.space)
    {
        Some((_, names)) => writeln!(
            writer,
            "space: {}{}",
            names[0],
            time.map_or("", |_| "-time")
        )?,
        None => writeln!(writer, "space dimension: {dimension}")?,
    }
    let step = |axis: Axis| match axis {
        Axis::Time => Some(DVec4::W * time?.length),
        _ => Some(geometry.steps[axis.in_space()?]?.extend(0.0)),
    };
    let directions = per_axis(layout, |axis| step(axis).map_or("none".into(), text));
    writeln!(writer, "space directions: {directions}")?;
    let [x, y, z] = geometry
        .units
        .each_ref()
        .map(|unit| unit.as_deref().or(geometry.unit()));
    let units = &[x, y, z, time.and_then(|step| step.unit.as_deref())][..dimension];
    if units.iter().any(Option::is_some) {
        let quoted: Vec<String> = units.iter().copied().map(quote).collect();
        writeln!(writer, "space units: {}", quoted.join(" "))?;
    }
    if let Some(origin) = geometry.origin {
        writeln!(writer, "space origin: {}", text(origin.extend(0.0)))?;
    }
    let frame = layout.annotations.measurement_frame.as_ref();
    if let Some(frame) = frame.filter(|frame| frame.matches('(').count() == dimension) {
        writeln!(writer, "measurement frame: {frame}")?;
    }
    Ok(())
}

/// The steps of the axes that have no direction.
fn write_spacings(writer: &mut Writer<'_>, layout: &Layout) -> Result<()> {
    let geometry = &layout.geometry;
    let measure = |axis: Axis| match axis.in_space() {
        Some(_) if holds_directions(layout) => None,
        None if time_in_space(layout).is_some() => None,
        Some(axis) => Some((geometry.spacing()[axis]?, geometry.units()[axis])),
        None => {
            let step = layout.time_step.as_ref().filter(|_| axis == Axis::Time)?;
            Some((step.length, step.unit.as_deref()))
        }
    };
    let known: Vec<_> = layout.axes().into_iter().filter_map(measure).collect();
    if !known.is_empty() {
        let spacing = |axis| measure(axis).map_or("nan".into(), |(step, _)| step.to_string());
        writeln!(writer, "spacings: {}", per_axis(layout, spacing))?;
    }
    if known.iter().any(|(_, unit)| unit.is_some()) {
        let unit = |axis| quote(measure(axis).and_then(|(_, unit)| unit));
        writeln!(writer, "units: {}", per_axis(layout, unit))?;
    }
    Ok(())
}

/// A header is ASCII, and readers split a list of units at spaces.
fn quote(unit: Option<&str>) -> String {
    let unit = unit
        .unwrap_or_default()
        .replace(['µ', '\u{3BC}'], "u")
        .replace(['Å', '\u{212B}'], "angstrom");
    let is_unfit = |letter: char| !letter.is_ascii_graphic() || "\"\\".contains(letter);
    format!("\"{}\"", unit.replace(is_unfit, "_"))
}

/// A field with one word for each axis, fastest first.
fn per_axis(layout: &Layout, word: impl Fn(Axis) -> String) -> String {
    let words: Vec<String> = layout.axes().into_iter().rev().map(word).collect();
    words.join(" ")
}
