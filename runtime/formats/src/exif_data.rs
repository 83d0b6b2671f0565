//! Exif data: the orientation, which is applied, and the fields that are carried.

use std::io::Cursor;

use exif::{Context, Field, In, Tag, Value};

use crate::Array;
use crate::error::Result;

/// A JPEG segment holds 64 KiB.
const MOST_BYTES: usize = 65_000;

/// The text fields that Exif shares with TIFF.
pub(crate) const TIFF_TEXT: [Tag; 5] = [
    Tag::Make,
    Tag::Model,
    Tag::DateTime,
    Tag::Artist,
    Tag::Copyright,
];

/// Fields about the stored pixels or that hold offsets, which a new file makes untrue.
const NOT_CARRIED: [Tag; 10] = [
    Tag::PixelXDimension,
    Tag::PixelYDimension,
    Tag::MakerNote,
    Tag::SubjectArea,
    Tag::SubjectLocation,
    Tag::ComponentsConfiguration,
    Tag::CompressedBitsPerPixel,
    Tag::FocalPlaneXResolution,
    Tag::FocalPlaneYResolution,
    Tag::FocalPlaneResolutionUnit,
];

/// Turns a picture upright and notes its fields. Viewers pass over damaged Exif data, as this does.
pub(crate) fn apply(mut picture: Array, data: Option<&[u8]>) -> Result<Array> {
    let Some(exif) = data.and_then(|data| exif::Reader::new().read_raw(data.to_vec()).ok()) else {
        return Ok(picture);
    };
    let is_carried = |field: &&Field| {
        let is_wanted = match field.tag.context() {
            Context::Tiff => TIFF_TEXT.contains(&field.tag) || field.tag == Tag::ImageDescription,
            _ => !NOT_CARRIED.contains(&field.tag),
        };
        is_wanted && field.ifd_num == In::PRIMARY && !matches!(field.value, Value::Unknown(..))
    };
    let fields: Vec<Field> = exif.fields().filter(is_carried).cloned().collect();
    let annotations = &mut picture.layout.annotations;
    if encode(&fields).is_some() {
        annotations.exif = fields;
    } else if !fields.is_empty() {
        annotations.unread.push("the Exif data");
    }
    let orientation = exif.get_field(Tag::Orientation, In::PRIMARY);
    picture.upright(orientation.and_then(|it| it.value.get_uint(0)).unwrap_or(1))
}

pub(crate) fn encode(fields: &[Field]) -> Option<Vec<u8>> {
    let mut writer = exif::experimental::Writer::new();
    fields.iter().for_each(|field| writer.push_field(field));
    let mut bytes = Cursor::new(Vec::new());
    writer.write(&mut bytes, false).ok()?;
    Some(bytes.into_inner()).filter(|bytes| !fields.is_empty() && bytes.len() <= MOST_BYTES)
}
