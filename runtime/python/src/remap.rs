//! Remap, and the maps of lenses.

use anyhow::{Context, anyhow};
use pyo3::prelude::*;
use zerun::{ArrayView, Border, Buffer, Interpolation, Positions, Precision, RemapOptions, Scalar};
use zerun_imaging::lens::{Camera, Lens, Matrix};

use crate::failure::{Result, require};
use crate::running::run;
use crate::tensor::Tensor;

/// OpenCV's numbers for the filter and the border, the border's value, whether the map is relative,
/// and whether positions are exact.
type Sampling = (u8, usize, [f64; 4], bool, Option<bool>);

#[pyfunction]
pub fn remap(
    py: Python<'_>,
    out: &Tensor,
    image: &Tensor,
    maps: Vec<Bound<'_, Tensor>>,
    sampling: Sampling,
) -> Result<()> {
    let (to, from) = (picture(out, out.output()?)?, picture(image, image.input())?);
    let maps = maps.iter().map(|map| picture(map.get(), map.get().input()));
    let maps = maps.collect::<Result<Vec<_>>>()?;
    let positions = match &maps[..] {
        [xy] if xy.scalar() == Scalar::I16 => Positions::whole(xy),
        [xy] => Positions::pairs(xy),
        [xy, fractions] if xy.scalar() == Scalar::I16 => Positions::fixed_point(xy, fractions),
        [x, y] => Positions::planes(x, y),
        _ => return Err(anyhow!("a map is one or two arrays").into()),
    };
    let (positions, options) = (positions.relative(sampling.3), options_of(sampling)?);
    run(py, &out.device(), |list| {
        Ok(list.remap(&to, &from, positions, options)?)
    })
}

/// A type that the kernel lacks is taken as unsigned words, which it can move but not blend.
fn picture(tensor: &Tensor, buffer: &Buffer) -> Result<ArrayView> {
    use Scalar::*;
    let (height, width, channels) = match tensor.shape[..] {
        [height, width] => (height, width, 1),
        [height, width, channels] => (height, width, channels),
        _ => return Err(anyhow!("a picture has 2 or 3 axes").into()),
    };
    let (scalar, words) = match tensor.scalar {
        Bool | I8 => (U8, 1),
        F16 => (U16, 1),
        U64 | I64 | F64 => (U32, 2),
        own => (own, 1),
    };
    let view = ArrayView::new(buffer, [width, height, 1], scalar);
    Ok(view.channels(channels * words).row_pitch(tensor.row_pitch))
}

fn options_of((filter, border, value, _, is_exact): Sampling) -> Result<RemapOptions> {
    use Border::*;
    let interpolation = match filter {
        0 => Interpolation::Nearest,
        1 => Interpolation::Linear,
        2 => Interpolation::Cubic,
        _ => Interpolation::Lanczos4,
    };
    let borders = [Constant, Replicate, Reflect, Wrap, Reflect101, Transparent];
    let options = RemapOptions::default()
        .interpolation(interpolation)
        .border(*borders.get(border).context("there is no such border")?)
        .border_value(value);
    Ok(match is_exact {
        Some(true) => options.precision(Precision::Exact),
        Some(false) => options.precision(Precision::Grid32),
        None => options,
    })
}

#[pyfunction]
pub fn fill_lens_map(
    py: Python<'_>,
    out: &Tensor,
    matrices: [Matrix; 3],
    coefficients: Vec<f64>,
    is_fisheye: bool,
) -> Result<()> {
    let coefficient = |index| coefficients.get(index).copied().unwrap_or(0.0);
    let lens = match is_fisheye {
        true => Lens::Fisheye(std::array::from_fn(coefficient)),
        false => Lens::pinhole(std::array::from_fn(coefficient)),
    };
    let [own, rectification, projection] = matrices;
    let camera = Camera::new(own, lens, rectification, projection)?;
    let (buffer, width) = (out.packed_output()?, out.shape.get(1).unwrap_or(&0));
    require!(*width > 0, "a map must have columns");
    Ok(py.detach(|| buffer.update(|map| camera.fill_map(map, *width)))?)
}
