//! Arrays that mean the same in another form, and parts of arrays.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::arrange::{self, Arrangement};
use crate::colours::{Alpha, Channels, Colours, full_table};
use crate::error::{Error, Result, unsuitable};
use crate::sample::with_sample;
use crate::{Array, Axis, Layout, Resampling, Sample, Scalar};

impl Array {
    /// Replaces the indices of a palette picture with their grey, RGB or RGBA values.
    pub fn expand_palette(self) -> Result<Self, Error> {
        let mut layout = self.layout.clone();
        let Some(palette) = layout.colours.palette.take() else {
            return Ok(self);
        };
        let has_colour = palette.table.iter().any(|&[r, g, b, _]| r != g || g != b);
        let channels = match (palette.has_alpha(), has_colour) {
            (true, _) => 4,
            (false, true) => 3,
            (false, false) => 1,
        };
        if channels > 1 {
            layout.axes.retain(|&(axis, _)| axis != Axis::Channel);
            layout.axes.push((Axis::Channel, channels));
        }
        layout.colours.channels = Channels::of_picture(channels);
        let profile = layout.colours.profile.take();
        layout.colours.set_profile(profile);
        let table = full_table(&palette.table);
        let mut colours = Self::zeroed(layout).map_err(|problem| problem.of(&self.path))?;
        for (pixel, &index) in colours.bytes_mut().chunks_mut(channels).zip(self.bytes()) {
            pixel.copy_from_slice(&table[usize::from(index)][..channels]);
        }
        Ok(colours.in_place_of(self))
    }

    /// Replaces stored numbers with the values that they stand for.
    pub fn without_scale(self) -> Result<Self, Error> {
        match values_of(&self.layout, self.bytes()) {
            Ok(Some(values)) => Ok(values.in_place_of(self)),
            Ok(None) => Ok(self),
            Err(problem) => Err(problem.of(&self.path)),
        }
    }

    /// One time point, and some of its channels in the order given. Both count from 0.
    pub fn select(self, time: usize, channels: &[usize]) -> Result<Self, Error> {
        let (times, stored) = (self.layout.length(Axis::Time), self.layout.channels());
        let missing = |what, index, count: usize| {
            let last = count - 1;
            Err(unsuitable!("it has no {what} {index}, only 0 to {last}").of(&self.path))
        };
        if time >= times {
            return missing("time point", time, times);
        } else if let Some(&channel) = channels.iter().find(|&&channel| channel >= stored) {
            return missing("channel", channel, stored);
        } else if times == 1 && channels.iter().copied().eq(0..stored) {
            return Ok(self);
        }
        let mut layout = self.layout.clone();
        layout
            .axes
            .retain(|(axis, _)| !matches!(axis, Axis::Time | Axis::Channel));
        layout.axes.push((Axis::Channel, channels.len()));
        (layout.colours, layout.annotations, layout.time_step) = Default::default();
        let mut part = Self::zeroed(layout).map_err(|problem| problem.of(&self.path))?;
        with_sample!(self.layout.sample_type, T => {
            let all: &[T] = cast_slice(self.bytes());
            let voxels = all[all.len() / times * time..].chunks(stored);
            let chosen: &mut [T] = cast_slice_mut(part.bytes_mut());
            for (to, from) in chosen.chunks_mut(channels.len()).zip(voxels) {
                to.iter_mut().zip(channels).for_each(|(to, &channel)| *to = from[channel]);
            }
        });
        Ok(part.in_place_of(self))
    }

    /// Puts the axes in the order of [`Axis`].
    pub(crate) fn sorted_by_meaning(self) -> Result<Self> {
        if self.layout.axes.is_sorted_by_key(|&(axis, _)| axis) {
            return Ok(self);
        }
        let sorted = Arrangement::by_meaning(self.layout.clone())?.copy(self.bytes())?;
        Ok(sorted.in_place_of(self))
    }

    /// Turns each plane as Exif's and TIFF's `orientation` asks.
    pub(crate) fn upright(self, orientation: u32) -> Result<Self> {
        let place = |axis| self.layout.axes.iter().position(|&(it, _)| it == axis);
        let (Some(rows), Some(columns), 2..=8) = (place(Axis::Y), place(Axis::X), orientation)
        else {
            return Ok(self);
        };
        let mut stored = self.layout.clone();
        if orientation >= 5 {
            let (width, height) = (stored.width(), stored.height());
            let swap = glam::DAffine2::from_cols_array(&[0.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
            stored = stored.resampled([height, width], &Resampling::Affine(swap));
            (stored.axes[rows], stored.axes[columns]) = ((Axis::X, height), (Axis::Y, width));
        }
        let mut arrangement = Arrangement::by_meaning(stored)?;
        if matches!(orientation, 3 | 4 | 6 | 7) {
            arrangement.flip(rows);
        }
        if matches!(orientation, 2 | 3 | 7 | 8) {
            arrangement.flip(columns);
        }
        Ok(arrangement.copy(self.bytes())?.in_place_of(self))
    }
}

/// The values that the stored numbers `bytes` stand for, unless they stand for themselves.
pub(crate) fn values_of(layout: &Layout, bytes: &[u8]) -> Result<Option<Array>> {
    let scale = layout.scale.as_ref();
    let Some(scale) = scale.filter(|it| (it.slope, it.offset) != (1.0, 0.0)) else {
        return Ok(None);
    };
    with_sample!(layout.sample_type, S => {
        let stored: &[S] = cast_slice(bytes);
        let mut layout = layout.clone();
        layout.sample_type = scale.value_type(stored);
        layout.scale = crate::Scale::new(1.0, 0.0, scale.unit.clone());
        let mut values = Array::zeroed(layout)?;
        let found = stored.iter().map(|number| scale.value(number.to_f64()));
        match values.layout.sample_type {
            Scalar::I16 => fill(&mut values, found.map(|value| value as i16)),
            Scalar::I32 => fill(&mut values, found.map(|value| value as i32)),
            Scalar::F32 => fill(&mut values, found.map(|value| value as f32)),
            _ => fill(&mut values, found),
        }
        Ok(Some(values))
    })
}

fn fill<T: Sample>(array: &mut Array, values: impl Iterator<Item = T>) {
    let samples: &mut [T] = cast_slice_mut(array.bytes_mut());
    samples
        .iter_mut()
        .zip(values)
        .for_each(|(to, from)| *to = from);
}

/// The same look with black at 0 and straight alpha, unless `bytes` have that. They are u8 or u16.
pub(crate) fn plain_colours_of(layout: &Layout, bytes: &[u8]) -> Result<Option<Array>> {
    let inverts = layout.colours.white_is_zero && !layout.holds_ids;
    let divides = layout.colours.channels.alpha() == Alpha::Premultiplied;
    if !inverts && !divides {
        return Ok(None);
    }
    let channels = layout.channels();
    let colours = channels - usize::from(layout.colours.channels.alpha() != Alpha::None);
    let mut plain = arrange::copy_of(layout, bytes)?;
    let convert = |sample: u32, alpha: u32, most: u32| {
        let straight = match divides {
            true => (sample * most + alpha / 2)
                .checked_div(alpha)
                .unwrap_or(0)
                .min(most),
            false => sample,
        };
        if inverts { most - straight } else { straight }
    };
    macro_rules! convert_as {
        ($type:ty) => {
            for pixel in cast_slice_mut::<u8, $type>(plain.bytes_mut()).chunks_mut(channels) {
                let alpha = pixel[channels - 1].into();
                for sample in &mut pixel[..colours] {
                    *sample = convert((*sample).into(), alpha, <$type>::MAX.into()) as $type;
                }
            }
        };
    }
    match layout.sample_type {
        Scalar::U8 => convert_as!(u8),
        _ => convert_as!(u16),
    }
    plain.layout.colours = Colours {
        channels: Channels::of_picture(channels),
        white_is_zero: false,
        ..layout.colours.clone()
    };
    Ok(Some(plain))
}
