//! NumPy's NPY.

use std::io::{Read, Seek, Write};

use npyz::{DType, Endianness, NpyHeader, Order, WriteOptions, WriterBuilder};

use crate::arrange::{Arrangement, STREAM_BLOCK, transposed};
use crate::draft::Writer;
use crate::error::{Result, check_promise, unsupported};
use crate::input::Input;
use crate::losses::Feature;
use crate::sample::StoredScalar;
use crate::{Array, Axis, Layout, Scalar};

pub(crate) fn read(mut input: Input) -> Result<Array> {
    let header = NpyHeader::from_reader(&mut input.reader)?;
    let (sample_type, big_endian) = sample_type(&header.dtype())?;
    let lengths = header.shape().iter();
    let axes = lengths.map(|&length| (Axis::Unnamed, length as usize));
    let mut layout = Layout::new(axes.collect(), sample_type);
    let stored = input.bytes - input.reader.stream_position()?;
    check_promise(layout.checked_bytes()?, stored, 1)?;

    let mut order: Vec<usize> = (0..layout.axes.len()).collect();
    if header.order() == Order::Fortran {
        layout.axes.reverse();
        order.reverse();
    }
    let mut array = Arrangement::new(layout, &order)?.fill(STREAM_BLOCK, |block| {
        input.reader.read_exact(block)?;
        sample_type.swap_order(big_endian, block);
        Ok(())
    })?;
    // NumPy shows the same shape for either order.
    array.stored_places.sort_unstable();
    Ok(array)
}

/// The type, and whether it is big-endian.
fn sample_type(dtype: &DType) -> Result<(Scalar, bool)> {
    let DType::Plain(plain) = dtype else {
        return Err(unsupported!("a structured NumPy array"));
    };
    let kind = plain.type_char().to_str().chars().next();
    let known = kind.and_then(|kind| Scalar::of_kind(kind, plain.num_bytes()?));
    let known =
        known.ok_or_else(|| unsupported!("the NumPy type '{plain}' ({:?})", plain.type_char()))?;
    Ok((known, plain.endianness() == Endianness::Big))
}

/// Whoever named the axes gets them back in that order.
pub(crate) fn keeps(feature: Feature, layout: &Layout) -> bool {
    matches!(feature, Feature::TimeAxis | Feature::NotColours) && !layout.named_order.is_empty()
}

pub(crate) fn write(writer: &mut Writer<'_>, layout: &Layout, bytes: &[u8]) -> Result<()> {
    if layout.named_order.is_sorted() {
        return write_in_order(writer, layout, bytes);
    }
    let array = transposed(layout, bytes, &layout.named_order)?;
    write_in_order(writer, array.layout(), array.bytes())
}

fn write_in_order(writer: &mut Writer<'_>, layout: &Layout, bytes: &[u8]) -> Result<()> {
    let order = Endianness::of_machine().to_str();
    let (kind, size) = (layout.sample_type.kind(), layout.sample_type.size());
    let plain = format!("{order}{kind}{size}").parse();
    let shape: Vec<u64> = layout.shape().iter().map(|&length| length as u64).collect();
    WriteOptions::new_header_only()
        .dtype(DType::Plain(plain.expect("NumPy has every sample type")))
        .shape(&shape)
        .writer(&mut *writer)
        .write_header_only()?;
    Ok(writer.write_all(bytes)?)
}
