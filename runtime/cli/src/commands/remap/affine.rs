//! Finds whether a map only shifts, scales, turns or shears, so that its output has a spacing.

use glam::{DAffine2, DVec2};
use zerun_formats::Resampling;

/// In pixels. A map with fractions is rounded to 1/32.
const TOLERANCE: f64 = 0.05;

/// `value` gives the map's x and y at the index of a pixel.
pub fn resampling_of(
    [width, height]: [usize; 2],
    relative: bool,
    value: impl Fn(usize) -> [f32; 2],
) -> Resampling {
    let at = |x: usize, y: usize| {
        let own = if relative {
            DVec2::new(x as f64, y as f64)
        } else {
            DVec2::ZERO
        };
        own + DVec2::from(value(y * width + x).map(f64::from))
    };
    // A map of one row or column gives NaN, which fits nothing.
    let across = (at(width - 1, 0) - at(0, 0)) / (width - 1) as f64;
    let down = (at(0, height - 1) - at(0, 0)) / (height - 1) as f64;
    let affine = DAffine2::from_cols(across, down, at(0, 0));
    let fits = |x: usize, y: usize| {
        affine
            .transform_point2(DVec2::new(x as f64, y as f64))
            .abs_diff_eq(at(x, y), TOLERANCE)
    };
    match (0..height).all(|y| (0..width).all(|x| fits(x, y))) {
        true => Resampling::Affine(affine),
        false => Resampling::Irregular,
    }
}
