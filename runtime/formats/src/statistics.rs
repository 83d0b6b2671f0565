//! The least, greatest and mean value of an array.

use crate::{Sample, Scale};

/// A sample's exact value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Real(f64),
}

/// A summary of an array's finite samples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Statistics {
    pub min: Option<Number>,
    pub max: Option<Number>,
    pub mean: Option<f64>,
    /// How many samples were left out for being NaN or infinite.
    pub not_finite: usize,
}

impl Statistics {
    pub(crate) fn scaled(self, scale: &Scale) -> Self {
        let is_whole = scale.slope.fract() == 0.0 && scale.offset.fract() == 0.0;
        let value = |stored| match stored {
            Number::Integer(it) if is_whole => Number::Integer(scale.value(it as f64) as i128),
            Number::Integer(it) => Number::Real(scale.value(it as f64)),
            Number::Real(it) => Number::Real(scale.value(it)),
        };
        let (min, max) = if scale.slope < 0.0 {
            (self.max, self.min)
        } else {
            (self.min, self.max)
        };
        Self {
            min: min.map(value),
            max: max.map(value),
            mean: self.mean.map(|mean| scale.value(mean)),
            ..self
        }
    }

    pub(crate) fn of<T: Sample>(samples: &[T]) -> Self {
        let is_finite = |sample: &T| sample.to_f64().is_finite();
        let mut finite = samples.iter().copied().filter(is_finite).peekable();
        let mut range = finite.peek().map(|&first| (first, first));
        let (mut sum, mut count) = (0.0, 0);
        if let Some((min, max)) = &mut range {
            for sample in finite {
                *min = if sample < *min { sample } else { *min };
                *max = if sample > *max { sample } else { *max };
                sum += sample.to_f64();
                count += 1;
            }
        }
        Self {
            min: range.map(|(min, _)| min.to_number()),
            max: range.map(|(_, max)| max.to_number()),
            mean: range.map(|_| sum / count as f64),
            not_finite: samples.len() - count,
        }
    }
}
