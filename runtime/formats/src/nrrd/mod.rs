//! NRRD, with attached or detached data.

mod axes;
mod data;
mod header;

use std::io::Write;
use std::path::Path;

use crate::arrange::{Arrangement, STREAM_BLOCK};
use crate::draft::Writer;
use crate::error::{Result, malformed, unsuitable, unsupported};
use crate::input::Input;
use crate::{Array, Axis, Layout, SampleType};
use header::Header;

/// The spellings of each type. The first is the one written.
const TYPES: [(SampleType, &str); 10] = [
    (SampleType::U8, "uint8|uint8_t|uchar|unsigned char"),
    (SampleType::I8, "int8|int8_t|signed char"),
    (
        SampleType::U16,
        "uint16|uint16_t|ushort|unsigned short|unsigned short int",
    ),
    (
        SampleType::I16,
        "int16|int16_t|short|short int|signed short|signed short int",
    ),
    (SampleType::U32, "uint32|uint32_t|uint|unsigned int"),
    (SampleType::I32, "int32|int32_t|int|signed int"),
    (
        SampleType::U64,
        "uint64|uint64_t|ulonglong|unsigned long long|unsigned long long int",
    ),
    (
        SampleType::I64,
        "int64|int64_t|longlong|long long|long long int|signed long long|signed long long int",
    ),
    (SampleType::F32, "float"),
    (SampleType::F64, "double"),
];

pub(crate) fn read(mut input: Input, path: &Path) -> Result<Array> {
    let header = Header::read(&mut input.reader)?;
    let name = header.required("type")?.to_ascii_lowercase();
    let spelt = |(_, spellings): &(_, &str)| spellings.split('|').any(|known| known == name);
    let Some((sample_type, _)) = TYPES.into_iter().find(spelt) else {
        return Err(unsupported!("the NRRD type '{name}'"));
    };
    let layout = axes::layout(&header, sample_type)?;
    let bytes = layout.checked_bytes()?;
    let mut data = data::Data::open(&header, path, sample_type, bytes)?;
    let data_files = data.detached_files();
    let mut array = Arrangement::by_meaning(layout)?.fill(STREAM_BLOCK, |it| data.read(it))?;
    array.data_files = data_files;
    Ok(array)
}

fn parse<T: std::str::FromStr>(field: &str, word: &str) -> Result<T> {
    let word = word.trim();
    word.parse()
        .map_err(|_| malformed!("'{word}' is no valid number for '{field}'"))
}

pub(crate) fn type_name(sample_type: SampleType) -> Result<&'static str> {
    let spellings = TYPES.into_iter().find(|&(known, _)| known == sample_type);
    let name = spellings.and_then(|(_, spellings)| spellings.split('|').next());
    name.ok_or_else(|| unsuitable!("NRRD has no type {sample_type}; write .tif or .npy"))
}

pub(crate) fn write(writer: &mut Writer<'_>, layout: &Layout, bytes: &[u8]) -> Result<()> {
    let endian = if cfg!(target_endian = "big") {
        "big"
    } else {
        "little"
    };
    let sizes: Vec<String> = layout.shape().iter().rev().map(usize::to_string).collect();
    let kinds = per_axis(layout, "vector", |_| "domain".into());
    writeln!(writer, "NRRD0004\ntype: {}", type_name(layout.sample_type)?)?;
    writeln!(
        writer,
        "dimension: {}\nsizes: {}",
        sizes.len(),
        sizes.join(" ")
    )?;
    writeln!(writer, "kinds: {kinds}\nendian: {endian}\nencoding: raw")?;
    write_geometry(writer, layout)?;
    writeln!(writer)?;
    Ok(writer.write_all(bytes)?)
}

fn write_geometry(writer: &mut Writer<'_>, layout: &Layout) -> Result<()> {
    let Some(spacing) = layout.spacing() else {
        return Ok(());
    };
    let geometry = &layout.geometry;
    let dimension = 2 + usize::from(layout.has(Axis::Z));
    let directions = if geometry.directions.len() == dimension && !geometry.space.is_empty() {
        writeln!(writer, "{}", geometry.space.join("\n"))?;
        per_axis(layout, "none", |axis| geometry.directions[axis].clone())
    } else {
        writeln!(writer, "space dimension: {dimension}")?;
        if let Some(unit) = layout.unit() {
            writeln!(
                writer,
                "space units:{}",
                format!(" {unit:?}").repeat(dimension)
            )?;
        }
        per_axis(layout, "none", |axis| {
            let mut parts = vec!["0".to_owned(); dimension];
            parts[axis] = spacing[axis].to_string();
            format!("({})", parts.join(","))
        })
    };
    Ok(writeln!(writer, "space directions: {directions}")?)
}

/// A field with one word for each axis: `channel`, if there is such an axis, then x, y and z.
fn per_axis(layout: &Layout, channel: &str, spatial: impl Fn(usize) -> String) -> String {
    let word = |axis| match axis {
        Axis::Channel => channel.to_owned(),
        Axis::X => spatial(0),
        Axis::Y => spatial(1),
        _ => spatial(2),
    };
    let words: Vec<String> = layout.axes().into_iter().rev().map(word).collect();
    words.join(" ")
}
