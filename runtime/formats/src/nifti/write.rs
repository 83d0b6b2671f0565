//! Writes NIfTI-1 as one file. The `nifti` crate's own writer takes only a path and an `ndarray`.

use std::io::Write;

use bytemuck::{bytes_of, cast_slice};
use nifti::NiftiHeader;

use super::{DATA_OFFSET, DISPLACEMENTS, HEADER_BYTES, LABELS, TYPES, VECTORS, transform};
use crate::arrange::transposed;
use crate::colours::Channels;
use crate::error::{Result, unsuitable};
use crate::geometry::Space;
use crate::losses::Feature;
use crate::sample::StoredScalar;
use crate::{Axis, Layout};

const DESCRIPTION_BYTES: usize = 79;

/// The code of `datatype`, and the number of a voxel's samples that it covers.
fn datatype(layout: &Layout) -> Option<(i16, usize)> {
    let find = |samples| {
        TYPES
            .into_iter()
            .find(|it| (it.1, it.2) == (layout.sample_type, samples))
    };
    let is_rgb = matches!(layout.colours.channels, Channels::Rgb(_));
    let (code, _, samples) = find(layout.channels()).filter(|_| is_rgb).or(find(1))?;
    Some((code, samples))
}

pub(crate) fn check(layout: &Layout) -> Result<()> {
    let fault = if datatype(layout).is_none() {
        format!("has no type {}", layout.sample_type)
    } else if layout.shape().iter().any(|&side| side > i16::MAX as usize) {
        format!(
            "holds sides up to 32767, not the shape {:?}",
            layout.shape()
        )
    } else {
        return Ok(());
    };
    Err(unsuitable!("NIfTI {fault}; write .tif or .npy"))
}

pub(crate) fn keeps(feature: Feature, layout: &Layout) -> bool {
    use Feature::*;
    match feature {
        TimeAxis | Spacing | TimeStep | Scale | NotColours => true,
        Unit => transform::length_code(&layout.geometry).is_some(),
        Orientation | Origin => transform::holds_directions(layout),
        Description => description(layout).is_some(),
        _ => false,
    }
}

fn description(layout: &Layout) -> Option<&str> {
    let text = layout.annotations.description.as_deref();
    text.filter(|text| text.len() <= DESCRIPTION_BYTES)
}

pub(crate) fn write(writer: &mut impl Write, layout: &Layout, bytes: &[u8]) -> Result<()> {
    let header = header_of(layout);
    writer.write_all(&encode(&header))?;
    if header.dim[5] == 1 {
        return Ok(writer.write_all(bytes)?);
    }
    let order = [Axis::Channel, Axis::Time, Axis::Z, Axis::Y, Axis::X];
    Ok(writer.write_all(transposed(layout, bytes, &order)?.bytes())?)
}

fn header_of(layout: &Layout) -> NiftiHeader {
    let (datatype, samples) = datatype(layout).expect("the type was checked");
    let [width, height, depth] = layout.extent();
    let (times, channels) = (layout.length(Axis::Time), layout.channels() / samples);
    let axes = match (channels, layout.has(Axis::Time), layout.has(Axis::Z)) {
        (2.., ..) => 5,
        (_, true, _) => 4,
        (.., true) => 3,
        _ => 2,
    };
    let intent_code = match layout.colours.channels {
        Channels::Components(_) if layout.geometry.space == Space::Ras => DISPLACEMENTS,
        Channels::Components(_) => VECTORS,
        _ if layout.holds_ids => LABELS,
        _ => 0,
    };
    let scale = layout.scale.as_ref();
    let mut header = NiftiHeader {
        dim: [axes, width, height, depth, times, channels, 1, 1].map(|side| side as u16),
        intent_code,
        datatype,
        bitpix: (8 * samples * layout.sample_type.size()) as i16,
        scl_slope: scale.map_or(1.0, |scale| scale.slope as f32),
        scl_inter: scale.map_or(0.0, |scale| scale.offset as f32),
        descrip: description(layout).unwrap_or_default().into(),
        ..NiftiHeader::default()
    };
    transform::write(layout, &mut header);
    header
}

/// In this machine's byte order, at the offsets of `nifti1.h`.
fn encode(it: &NiftiHeader) -> [u8; DATA_OFFSET] {
    let quaternion = [
        it.quatern_b,
        it.quatern_c,
        it.quatern_d,
        it.quatern_x,
        it.quatern_y,
        it.quatern_z,
    ];
    let mut bytes = [0; DATA_OFFSET];
    let mut put =
        |offset: usize, field: &[u8]| bytes[offset..][..field.len()].copy_from_slice(field);
    put(0, bytes_of(&(HEADER_BYTES as i32)));
    put(40, cast_slice(&it.dim));
    put(68, cast_slice(&[it.intent_code, it.datatype, it.bitpix]));
    put(76, cast_slice(&it.pixdim));
    put(
        108,
        cast_slice(&[DATA_OFFSET as f32, it.scl_slope, it.scl_inter]),
    );
    put(123, &[it.xyzt_units]);
    put(148, &it.descrip);
    put(252, cast_slice(&[it.qform_code, it.sform_code]));
    put(256, cast_slice(&quaternion));
    put(280, cast_slice(&[it.srow_x, it.srow_y, it.srow_z]));
    put(344, b"n+1\0");
    bytes
}
