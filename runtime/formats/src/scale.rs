//! What stored numbers stand for.

use crate::sample::StoredScalar;
use crate::{Sample, Scalar};

/// A value is its stored number · `slope` + `offset`.
#[derive(Clone, Debug, PartialEq)]
pub struct Scale {
    pub slope: f64,
    pub offset: f64,
    /// The unit of the values.
    pub unit: Option<String>,
}

impl Scale {
    /// None if it changes nothing and names no unit, or is no usable line.
    pub(crate) fn new(slope: f64, offset: f64, unit: Option<String>) -> Option<Self> {
        let says_something = (slope, offset) != (1.0, 0.0) || unit.is_some();
        (says_something && slope.is_normal() && offset.is_finite()).then_some(Self {
            slope,
            offset,
            unit,
        })
    }

    pub fn value(&self, stored: f64) -> f64 {
        stored * self.slope + self.offset
    }

    pub fn stored(&self, value: f64) -> f64 {
        (value - self.offset) / self.slope
    }

    /// A type for the values of `samples`: an integer if they are whole, else a float.
    pub(crate) fn value_type<T: Sample>(&self, samples: &[T]) -> Scalar {
        let is_whole =
            T::TYPE.kind() != 'f' && self.slope.fract() == 0.0 && self.offset.fract() == 0.0;
        let values = samples.iter().map(|sample| self.value(sample.to_f64()));
        let largest = values.fold(0.0, |largest: f64, value| {
            largest.max(value.max(-1.0 - value))
        });
        match (is_whole, T::TYPE.size()) {
            (true, ..=2) if largest <= i16::MAX.into() => Scalar::I16,
            (true, _) if largest <= i32::MAX.into() => Scalar::I32,
            (false, ..=2) => Scalar::F32,
            _ if T::TYPE == Scalar::F32 => Scalar::F32,
            _ => Scalar::F64,
        }
    }
}
