//! Remap by its definition, a pixel at a time and in `f64`.

use std::f64::consts::PI;

use bytemuck::pod_read_unaligned;
use zerun::Scalar;
use zerun_builtins::remap::{Border, Interpolation, Precision};

use super::problem::{Kind, MapForm, Problem};

const FARTHEST_POSITION: f32 = 16_777_216.0;

/// What sums in `f32` may be off by, relative to the largest tap.
const ROUNDING: f64 = 2e-6;

#[derive(Debug)]
pub enum Expected {
    Bits(Vec<u8>),
    /// Each channel before it is rounded, and the largest finite magnitude among the taps.
    Blend(Vec<f64>, f64),
}

impl Expected {
    pub fn admits(&self, element_type: Scalar, pixel: &[u8]) -> bool {
        let (sums, magnitude) = match self {
            Self::Bits(bits) => return bits == pixel,
            Self::Blend(sums, magnitude) => (sums, magnitude),
        };
        let error = ROUNDING * magnitude;
        let is_close = |(&sum, got): (&f64, f64)| match element_type {
            Scalar::F32 if sum.is_nan() => got.is_nan(),
            Scalar::F32 => got == sum || (got - sum).abs() <= error,
            _ => {
                let [least, most] = [sum - error, sum + error].map(|it| element(element_type, it));
                (least..=most).contains(&got)
            }
        };
        sums.iter().zip(values(element_type, pixel)).all(is_close)
    }
}

pub fn values(element_type: Scalar, pixel: &[u8]) -> Vec<f64> {
    let value = |bytes: &[u8]| match element_type {
        Scalar::U8 => f64::from(bytes[0]),
        Scalar::U16 => pod_read_unaligned::<u16>(bytes).into(),
        Scalar::I16 => pod_read_unaligned::<i16>(bytes).into(),
        Scalar::I32 => pod_read_unaligned::<i32>(bytes).into(),
        Scalar::U32 => pod_read_unaligned::<u32>(bytes).into(),
        _ => pod_read_unaligned::<f32>(bytes).into(),
    };
    pixel
        .chunks(element_type.bytes() as usize)
        .map(value)
        .collect()
}

/// Rounds and saturates.
fn bytes_of(element_type: Scalar, value: f64) -> Vec<u8> {
    let whole = value.round_ties_even();
    match element_type {
        Scalar::U8 => vec![whole as u8],
        Scalar::U16 => (whole as u16).to_le_bytes().into(),
        Scalar::I16 => (whole as i16).to_le_bytes().into(),
        Scalar::I32 => (whole as i32).to_le_bytes().into(),
        Scalar::U32 => (whole as u32).to_le_bytes().into(),
        _ => (value as f32).to_le_bytes().into(),
    }
}

fn element(element_type: Scalar, value: f64) -> f64 {
    values(element_type, &bytes_of(element_type, value))[0]
}

fn interpolation(kind: &Kind) -> Interpolation {
    match kind.map_form {
        MapForm::Whole => Interpolation::Nearest,
        _ => kind.sampling.interpolation,
    }
}

fn is_on_grid(kind: &Kind) -> bool {
    match (interpolation(kind), kind.sampling.precision) {
        (Interpolation::Nearest, _) => false,
        (_, Some(precision)) => precision == Precision::Grid32,
        (Interpolation::Linear, None) => {
            kind.element_type == Scalar::I16
                || kind.channels == 2
                || kind.map_form == MapForm::FixedPoint
        }
        (other, None) => other == Interpolation::Lanczos4,
    }
}

fn map_value(problem: &Problem, at: [usize; 2], axis: usize) -> f32 {
    let first = problem.maps[0].pixel(at);
    let whole = || f32::from(pod_read_unaligned::<[i16; 2]>(first)[axis]);
    match problem.kind.map_form {
        MapForm::Pairs => pod_read_unaligned::<[f32; 2]>(first)[axis],
        MapForm::Planes => pod_read_unaligned(problem.maps[axis].pixel(at)),
        MapForm::Whole => whole(),
        MapForm::FixedPoint => {
            let fractions: u16 = pod_read_unaligned(problem.maps[1].pixel(at));
            whole() + f32::from(fractions >> (5 * axis) & 31) / 32.0
        }
    }
}

pub fn position(problem: &Problem, at: [usize; 2]) -> [f32; 2] {
    [0, 1].map(|axis| {
        let mut position = map_value(problem, at, axis);
        if is_on_grid(&problem.kind) {
            position = (position * 32.0).round_ties_even() / 32.0;
        }
        if problem.kind.sampling.relative {
            position += at[axis] as f32;
        }
        position.clamp(-FARTHEST_POSITION, FARTHEST_POSITION)
    })
}

fn sinc(s: f64) -> f64 {
    if s == 0.0 {
        1.0
    } else {
        (PI * s).sin() / (PI * s)
    }
}

fn cubic(s: f64) -> f64 {
    if s <= 1.0 {
        1.25 * s.powi(3) - 2.25 * s.powi(2) + 1.0
    } else {
        -0.75 * (s.powi(3) - 5.0 * s.powi(2) + 8.0 * s - 4.0)
    }
}

/// The index and the weight of each tap along one axis.
fn taps(kind: &Kind, position: f32) -> Vec<(i64, f64)> {
    let position = f64::from(position);
    let (reach, weight): (i64, fn(f64) -> f64) = match interpolation(kind) {
        Interpolation::Linear => (1, |s| 1.0 - s),
        Interpolation::Cubic => (2, cubic),
        Interpolation::Lanczos4 => (4, |s| sinc(s) * sinc(s / 4.0)),
        _ if kind.map_form == MapForm::FixedPoint => {
            return vec![((position + 0.5).floor() as i64, 1.0)];
        }
        _ => return vec![(position.round_ties_even() as i64, 1.0)],
    };
    let pixel = position.floor() as i64;
    let indices = pixel + 1 - reach..=pixel + reach;
    let weigh = |index| weight((position - index as f64).abs());
    let sum: f64 = indices.clone().map(weigh).sum();
    indices.map(|index| (index, weigh(index) / sum)).collect()
}

fn extend(border: Border, index: i64, size: usize) -> Option<usize> {
    let n = size as i64;
    let mirror = |period: i64, end: i64| match index.rem_euclid(period) {
        m if m < n => m,
        m => end - m,
    };
    let index = match border {
        Border::Replicate => index.clamp(0, n - 1),
        Border::Wrap => index.rem_euclid(n),
        Border::Reflect => mirror(2 * n, 2 * n - 1),
        Border::Reflect101 if n == 1 => 0,
        Border::Reflect101 => mirror(2 * n - 2, 2 * n - 2),
        _ => index,
    };
    (0..n).contains(&index).then_some(index as usize)
}

/// What a tap outside the source reads.
fn outside_pixel(problem: &Problem, at: [usize; 2]) -> Vec<u8> {
    let kind = &problem.kind;
    if kind.sampling.border == Border::Transparent {
        return problem.destination.pixel(at).to_vec();
    }
    let values = kind
        .sampling
        .border_value
        .iter()
        .cycle()
        .take(kind.channels);
    values
        .flat_map(|&value| bytes_of(kind.element_type, value))
        .collect()
}

/// The border that the taps see, unless the position is not sampled at all.
fn border_for(problem: &Problem, position: [f32; 2]) -> Option<Border> {
    let kind = &problem.kind;
    if position.iter().any(|at| at.is_nan()) {
        return None;
    }
    if kind.sampling.border != Border::Transparent || !is_on_grid(kind) {
        return Some(kind.sampling.border);
    }
    let is_inside = |axis: usize| (0.0..problem.source_size[axis] as f32).contains(&position[axis]);
    (is_inside(0) && is_inside(1)).then_some(match interpolation(kind) {
        Interpolation::Linear => Border::Replicate,
        _ => Border::Reflect101,
    })
}

pub fn pixel(problem: &Problem, at: [usize; 2]) -> Expected {
    let kind = &problem.kind;
    let outside = outside_pixel(problem, at);
    let position = position(problem, at);
    let Some(border) = border_for(problem, position) else {
        return Expected::Bits(outside);
    };
    let mut read = Vec::new();
    for (y, down) in taps(kind, position[1]) {
        for (x, across) in taps(kind, position[0]) {
            let [width, height] = problem.source_size;
            let inside = extend(border, x, width).zip(extend(border, y, height));
            read.push((
                inside.map(|at| problem.source.pixel(at.into())),
                across * down,
            ));
        }
    }
    match read[..] {
        _ if read.iter().all(|(tap, _)| tap.is_none()) => Expected::Bits(outside),
        [(Some(nearest), _)] => Expected::Bits(nearest.to_vec()),
        _ => blend(
            kind,
            read.iter()
                .map(|&(tap, weight)| (tap.unwrap_or(&outside), weight)),
        ),
    }
}

fn blend<'a>(kind: &Kind, taps: impl Iterator<Item = (&'a [u8], f64)>) -> Expected {
    let (mut sums, mut magnitude) = (vec![0.0; kind.channels], 0f64);
    for (tap, weight) in taps {
        for (sum, value) in sums.iter_mut().zip(values(kind.element_type, tap)) {
            *sum += weight * value;
            magnitude = magnitude.max(if value.is_finite() { value.abs() } else { 0.0 });
        }
    }
    Expected::Blend(sums, magnitude)
}
