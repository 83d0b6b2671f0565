//! NIfTI-1, as one file or as a header and an image, plain or gzipped.

mod transform;
mod write;

use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use nifti::{Endianness, NiftiHeader};

use crate::arrange::{Arrangement, STREAM_BLOCK};
use crate::colours::Channels;
use crate::error::{
    DEFLATE_EXPANSION, Problem, Result, check_promise, malformed, unsuitable, unsupported,
};
use crate::input::Input;
use crate::sample::StoredScalar;
use crate::{Array, Axis, Layout, Scalar, Scale, foreign};

pub(crate) use write::{check, keeps, write};

const HEADER_BYTES: usize = 348;
/// After the header come four bytes that announce extensions.
const DATA_OFFSET: usize = 352;

/// Each code of `datatype`, with the type and the number of a voxel's samples.
const TYPES: [(i16, Scalar, usize); 12] = [
    (2, Scalar::U8, 1),
    (4, Scalar::I16, 1),
    (8, Scalar::I32, 1),
    (16, Scalar::F32, 1),
    (64, Scalar::F64, 1),
    (128, Scalar::U8, 3),
    (256, Scalar::I8, 1),
    (512, Scalar::U16, 1),
    (768, Scalar::U32, 1),
    (1024, Scalar::I64, 1),
    (1280, Scalar::U64, 1),
    (2304, Scalar::U8, 4),
];

/// Codes of `intent_code`. Displacements are in RAS; ITK writes its vectors, in LPS, as plain ones.
const LABELS: i16 = 1002;
const DISPLACEMENTS: i16 = 1006;
const VECTORS: i16 = 1007;

/// Whether `start` begins with the size of the header, in either byte order.
pub(crate) fn is_header(start: &[u8]) -> bool {
    let size = HEADER_BYTES as u32;
    start.starts_with(&size.to_le_bytes()) || start.starts_with(&size.to_be_bytes())
}

/// The file whose name has `other` in place of the extension `own`, gzipped or not.
fn partner(path: &Path, own: &str, other: &str) -> Option<PathBuf> {
    let is = |path: &Path, it: &str| {
        path.extension()
            .is_some_and(|own| own.eq_ignore_ascii_case(it))
    };
    let plain = if is(path, "gz") {
        path.with_extension("")
    } else {
        path.to_owned()
    };
    let extensions = [
        other.to_owned(),
        other.to_uppercase(),
        format!("{other}.gz"),
    ];
    let mut partners = extensions.into_iter().map(|it| plain.with_extension(it));
    partners.find(|partner| is(&plain, own) && partner.is_file())
}

pub(crate) fn header_beside(image: &Path) -> Option<PathBuf> {
    partner(image, "img", "hdr")
}

pub(crate) fn read_pair(header: &Path) -> Result<Array> {
    let mut array = read(Input::open(header)?, header)?;
    array.data_files.push(header.to_owned());
    Ok(array)
}

/// A file's bytes, and the most that there can be.
fn stream(mut input: Input, may_be_gzipped: bool) -> Result<(Box<dyn Read>, u64, u64)> {
    Ok(
        match may_be_gzipped && input.reader.fill_buf()?.starts_with(&[0x1F, 0x8B]) {
            true => {
                let decoder = flate2::bufread::MultiGzDecoder::new(input.reader);
                (Box::new(decoder), input.bytes, DEFLATE_EXPANSION)
            }
            false => (Box::new(input.reader), input.bytes, 1),
        },
    )
}

pub(crate) fn read(input: Input, path: &Path) -> Result<Array> {
    let (mut data, mut stored, mut expansion) = stream(input, true)?;
    let mut start = Vec::new();
    data.by_ref()
        .take(DATA_OFFSET as u64)
        .read_to_end(&mut start)?;
    if !is_header(&start) {
        return match header_beside(path) {
            Some(header) => read_pair(&header),
            None => Err(refuse_gzipped(path, &start)),
        };
    }
    let header = parse(&start)?;
    let mut layout = layout_of(&header)?;
    if start.get(HEADER_BYTES).is_some_and(|&flag| flag != 0) {
        layout.annotations.unread.push("the NIfTI extensions");
    }
    let (mut skip, mut data_files) = (header.vox_offset as u64, Vec::new());
    if header.magic == *b"n+1\0" {
        skip = skip.saturating_sub(DATA_OFFSET as u64);
    } else {
        let image = partner(path, "hdr", "img");
        let image =
            image.ok_or_else(|| unsuitable!("it is a NIfTI header with no .img file beside it"))?;
        let is_gzipped = image.extension().is_some_and(|it| it == "gz");
        (data, stored, expansion) = stream(Input::open(&image)?, is_gzipped)?;
        data_files.push(image);
    }
    check_promise(layout.checked_bytes()?, stored, expansion)?;
    io::copy(&mut data.by_ref().take(skip), &mut io::sink())?;

    let (sample_type, big_endian) = (layout.sample_type, header.endianness == Endianness::Big);
    let mut array = Arrangement::by_meaning(layout)?.fill(STREAM_BLOCK, |block| {
        data.read_exact(block)?;
        sample_type.swap_order(big_endian, block);
        Ok(())
    })?;
    // Reaching the end of compressed data verifies its checksum.
    io::copy(&mut data.take(1), &mut io::sink())?;
    array.data_files = data_files;
    Ok(array)
}

fn refuse_gzipped(path: &Path, start: &[u8]) -> Problem {
    let is_readable = [&b"NRRD"[..], b"\x93NUMPY", b"II*\0", b"MM\0*"]
        .iter()
        .any(|it| start.starts_with(it));
    match is_readable {
        true => unsuitable!("it is gzipped, which only NIfTI may be; unpack it first"),
        false => foreign::refuse_file(path, start),
    }
}

fn parse(start: &[u8]) -> Result<NiftiHeader> {
    NiftiHeader::from_reader(start).map_err(|error| match error {
        nifti::NiftiError::Io(error) => error.into(),
        _ => unsupported!("Analyze 7.5, which does not say where left and right are,"),
    })
}

/// The layout in the order of the file.
fn layout_of(header: &NiftiHeader) -> Result<Layout> {
    let Some((_, sample_type, samples)) = TYPES.into_iter().find(|it| it.0 == header.datatype)
    else {
        return Err(match header.data_type() {
            Ok(name) => unsupported!("the NIfTI type {name:?}"),
            Err(_) => malformed!("its datatype is {}", header.datatype),
        });
    };
    let lengths = header
        .dim()
        .map_err(|_| malformed!("its dim is {:?}", header.dim))?;
    let meanings = [
        Axis::X,
        Axis::Y,
        Axis::Z,
        Axis::Time,
        Axis::Channel,
        Axis::Unnamed,
        Axis::Unnamed,
    ];
    let axes = meanings
        .into_iter()
        .zip(lengths.iter().map(|&length| usize::from(length)));
    // Vectors are always along the fifth axis, so the axes before it may only fill places.
    let is_real = |&(axis, length): &(Axis, usize)| match axis {
        Axis::X | Axis::Y => true,
        Axis::Z => length > 1 || lengths.len() < 5,
        _ => length > 1 || (axis == Axis::Time && lengths.len() == 4),
    };
    let mut layout = Layout::new(axes.filter(is_real).rev().collect(), sample_type);
    layout.colours.channels = match header.intent_code {
        _ if !layout.has(Axis::Channel) => Channels::of_picture(samples),
        DISPLACEMENTS | VECTORS => Channels::Components("vector".into()),
        _ => Channels::Separate,
    };
    if samples > 1 {
        layout.axes.push((Axis::Channel, samples));
    } else {
        layout.scale = Scale::new(
            transform::decimal(header.scl_slope),
            transform::decimal(header.scl_inter),
            None,
        );
    }
    transform::read(header, &mut layout);
    layout.holds_ids = header.intent_code == LABELS;
    let text = header
        .descrip
        .split(|&byte| byte == 0)
        .next()
        .unwrap_or_default();
    let text = String::from_utf8_lossy(text.trim_ascii());
    layout.annotations.description = (!text.is_empty()).then(|| text.into_owned());
    if ![0, LABELS, DISPLACEMENTS, VECTORS].contains(&header.intent_code) {
        layout.annotations.unread.push("the NIfTI intent");
    }
    Ok(layout)
}
