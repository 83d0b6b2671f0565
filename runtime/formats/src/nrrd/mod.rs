//! NRRD, with attached or detached data.

mod axes;
mod data;
mod header;
mod space;
mod write;

use std::path::Path;

use crate::arrange::{Arrangement, STREAM_BLOCK};
use crate::error::{Result, malformed, unsupported};
use crate::input::Input;
use crate::{Array, Scalar};
use header::Header;
pub(crate) use write::{check, keeps, write};

/// The spellings of each type. The first is the one written.
const TYPES: [(Scalar, &str); 10] = [
    (Scalar::U8, "uint8|uint8_t|uchar|unsigned char"),
    (Scalar::I8, "int8|int8_t|signed char"),
    (
        Scalar::U16,
        "uint16|uint16_t|ushort|unsigned short|unsigned short int",
    ),
    (
        Scalar::I16,
        "int16|int16_t|short|short int|signed short|signed short int",
    ),
    (Scalar::U32, "uint32|uint32_t|uint|unsigned int"),
    (Scalar::I32, "int32|int32_t|int|signed int"),
    (
        Scalar::U64,
        "uint64|uint64_t|ulonglong|unsigned long long|unsigned long long int",
    ),
    (
        Scalar::I64,
        "int64|int64_t|longlong|long long|long long int|signed long long|signed long long int",
    ),
    (Scalar::F32, "float"),
    (Scalar::F64, "double"),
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
