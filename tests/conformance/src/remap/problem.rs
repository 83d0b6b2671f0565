//! A remap and its data, as bytes, and whether a result is right.

use zerun::Scalar;
use zerun_builtins::remap::{Interpolation, Map, Request, Sampling};
use zerun_types::{Span, View};

use super::generate::map_planes;
use super::reference;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapForm {
    Pairs,
    Planes,
    Whole,
    FixedPoint,
}

/// Everything about a remap that takes another kernel when it changes, and the border value.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    pub element_type: Scalar,
    pub channels: usize,
    pub map_form: MapForm,
    pub sampling: Sampling,
}

impl Kind {
    /// A remap by two planes of floats, with a black border.
    pub fn new(element_type: Scalar, channels: usize, interpolation: Interpolation) -> Self {
        let sampling = Sampling {
            interpolation,
            ..Sampling::default()
        };
        Self {
            element_type,
            channels,
            map_form: MapForm::Planes,
            sampling,
        }
    }

    pub fn pixel_bytes(&self) -> usize {
        self.element_type.bytes() as usize * self.channels
    }
}

/// Rows of pixels somewhere in a buffer.
#[derive(Clone, Debug)]
pub struct Plane {
    pub bytes: Vec<u8>,
    pub offset: usize,
    pub row_pitch: usize,
    pub pixel_bytes: usize,
}

impl Plane {
    /// Rows without gaps, of `width` pixels of `channels` elements.
    pub fn tight<T: bytemuck::Pod>(elements: &[T], width: usize, channels: usize) -> Self {
        let pixel_bytes = size_of::<T>() * channels;
        Self {
            bytes: bytemuck::cast_slice(elements).to_vec(),
            offset: 0,
            row_pitch: width * pixel_bytes,
            pixel_bytes,
        }
    }

    fn range(&self, [x, y]: [usize; 2]) -> std::ops::Range<usize> {
        let start = self.offset + y * self.row_pitch + x * self.pixel_bytes;
        start..start + self.pixel_bytes
    }

    pub fn pixel(&self, at: [usize; 2]) -> &[u8] {
        &self.bytes[self.range(at)]
    }

    pub fn view(&self, memory: Span) -> View {
        View {
            offset: self.offset as u64,
            row_pitch: self.row_pitch as u64,
            ..memory.into()
        }
    }
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub kind: Kind,
    pub source_size: [usize; 2],
    pub size: [usize; 2],
    pub source: Plane,
    /// One plane or two.
    pub maps: Vec<Plane>,
    /// As it is before the remap.
    pub destination: Plane,
}

impl Problem {
    /// A remap of tight rows onto zeros, by the `positions` of rows of `width` pixels.
    pub fn tight(kind: Kind, source: Plane, positions: &[[f32; 2]], width: usize) -> Self {
        let zeros = vec![0u8; positions.len() * kind.pixel_bytes()];
        Self {
            kind,
            source_size: [
                source.row_pitch / source.pixel_bytes,
                source.bytes.len() / source.row_pitch,
            ],
            size: [width, positions.len() / width],
            source,
            maps: map_planes(kind.map_form, positions, width),
            destination: Plane::tight(&zeros, width, kind.pixel_bytes()),
        }
    }

    /// The request, given where the bytes of the planes have been put.
    pub fn request(&self, source: Span, maps: &[Span], destination: Span) -> Request {
        let map = |index: usize| self.maps[index].view(maps[index]);
        Request {
            source: self.source.view(source),
            source_size: self.source_size.map(|side| side as u64),
            destination: self.destination.view(destination),
            map: match self.kind.map_form {
                MapForm::Pairs => Map::Pairs(map(0)),
                MapForm::Planes => Map::Planes {
                    x: map(0),
                    y: map(1),
                },
                MapForm::Whole => Map::Whole(map(0)),
                MapForm::FixedPoint => Map::FixedPoint {
                    whole: map(0),
                    fraction: map(1),
                },
            },
            size: self.size.map(|side| side as u64),
            element_type: self.kind.element_type,
            channels: self.kind.channels as u32,
            sampling: self.kind.sampling,
        }
    }

    /// Checks every byte of the destination's buffer, given as it is after the remap.
    pub fn check(&self, result: &[u8]) -> Result<(), String> {
        let mut untouched = self.destination.bytes.clone();
        for index in 0..self.size[0] * self.size[1] {
            let at = [index % self.size[0], index / self.size[0]];
            self.check_pixel(at, result)?;
            let range = self.destination.range(at);
            untouched[range.clone()].copy_from_slice(&result[range]);
        }
        match untouched
            .iter()
            .zip(result)
            .position(|(old, new)| old != new)
        {
            Some(at) => Err(format!(
                "byte {at}, outside the output, changed in {}",
                self.summary()
            )),
            None => Ok(()),
        }
    }

    /// Checks about `count` pixels spread over the result, for images too large to check whole.
    pub fn spot_check(&self, result: &[u8], count: usize) -> Result<(), String> {
        let [width, height] = self.size;
        let mut indices = (0..width * height).step_by((width * height / count) | 1);
        indices.try_for_each(|index| self.check_pixel([index % width, index / width], result))
    }

    fn check_pixel(&self, at: [usize; 2], result: &[u8]) -> Result<(), String> {
        let expected = reference::pixel(self, at);
        let got = &result[self.destination.range(at)];
        if expected.admits(self.kind.element_type, got) {
            return Ok(());
        }
        let position = reference::position(self, at);
        let got = reference::values(self.kind.element_type, got);
        let summary = self.summary();
        Err(format!(
            "pixel {at:?}, from {position:?}, is {got:?}, not {expected:?}, in {summary}"
        ))
    }

    fn summary(&self) -> String {
        format!(
            "a remap of {:?} to {:?}, {:?}",
            self.source_size, self.size, self.kind
        )
    }
}
