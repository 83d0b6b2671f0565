//! Labelling, and the exclusion of labels on edges.

use pyo3::prelude::*;
use zerun::{Connectivity, ExcludeOptions, LabelOptions, Labels, Scalar};

use crate::failure::{Result, require};
use crate::running::run;
use crate::tensor::Tensor;

/// Returns how many objects were kept and removed.
#[pyfunction]
pub fn exclude_edges(
    py: Python<'_>,
    out: &Tensor,
    ids: &Tensor,
    axes: [bool; 3],
    keep_ids: bool,
) -> Result<(u32, u32)> {
    let (output, labels) = (out.packed_output()?, labels_of(ids)?);
    let options = ExcludeOptions::default().axes(axes).keep_ids(keep_ids);
    let counts = run(py, &out.device(), |list| {
        Ok(list.exclude_edges(output, labels, options)?)
    })?;
    Ok((counts.kept()?, counts.removed()?))
}

/// Returns the number of pieces if it `counts`, as that is a read from the device. A neighbour
/// may be off along `steps` axes.
#[pyfunction]
pub fn label(
    py: Python<'_>,
    out: &Tensor,
    ids: &Tensor,
    steps: u8,
    binary: bool,
    counts: bool,
) -> Result<Option<u32>> {
    let (output, input) = (out.packed_output()?, labels_of(ids)?);
    let connectivity = match steps {
        1 => Connectivity::Faces,
        2 => Connectivity::Edges,
        _ => Connectivity::Corners,
    };
    let options = LabelOptions::default()
        .connectivity(connectivity)
        .binary(binary);
    let count = run(py, &out.device(), |list| {
        Ok(list.label_components(output, input, options)?)
    })?;
    Ok(counts.then(|| count.get()).transpose()?)
}

fn labels_of(ids: &Tensor) -> Result<Labels<'_>> {
    require!(ids.shape.len() <= 3, "labels have up to 3 axes");
    let mut sides = ids.shape.iter().rev().copied();
    let extent = std::array::from_fn(|_| sides.next().unwrap_or(1));
    let id_type = match ids.scalar {
        Scalar::Bool => Scalar::U8,
        own => own,
    };
    Ok(Labels::new(ids.packed_input()?, extent, id_type))
}
