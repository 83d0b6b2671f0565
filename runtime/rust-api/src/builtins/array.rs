//! Arrays in buffers.

use zerun_types::View;

use crate::error::{Result, invalid};
use crate::{Buffer, Scalar};

/// An array in a buffer: its extent, its type and its strides. It shares the buffer, and so can be
/// kept anywhere.
///
/// Every builtin takes a `&ArrayView` where it takes a [`Pitched`](crate::Pitched) box, a
/// [`Picture`](crate::Picture) or [`Labels`](crate::Labels). It refuses an array whose extent, type
/// or channels are not what it needs. Only the copies take any array, as bytes.
///
/// ```
/// use zerun::{ArrayView, Device, Positions, RemapOptions, Scalar};
///
/// # fn main() -> zerun::Result<()> {
/// let device = Device::open_default()?;
/// let source = ArrayView::new(&device.buffer_from(&[10u8, 20, 30, 40])?, [2, 2, 1], Scalar::U8);
/// let map = ArrayView::new(&device.buffer_from(&[0.5f32; 2])?, [1; 3], Scalar::F32).channels(2);
/// let result = ArrayView::new(&device.buffer(1)?, [1; 3], Scalar::U8);
/// let mut list = device.immediate_list()?;
/// list.remap(&result, &source, Positions::pairs(&map), RemapOptions::default())?;
/// assert_eq!(result.buffer().to_vec::<u8>()?, [25]);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ArrayView {
    buffer: Buffer,
    /// A pitch of 0 is tight.
    view: View,
    pub(super) shape: Shape,
}

/// What an array holds, wherever it lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub extent: [u64; 3],
    pub scalar: Scalar,
    pub channels: u64,
}

impl ArrayView {
    /// One channel, tightly packed from the start of `buffer` with x fastest. `extent` is the
    /// width, height and depth. A builtin checks that the array lies within the buffer.
    pub fn new(buffer: &Buffer, extent: [usize; 3], scalar: Scalar) -> Self {
        Self {
            buffer: buffer.clone(),
            view: buffer.span().into(),
            shape: Shape::new(extent.map(|side| side as u64), scalar, 1),
        }
    }

    /// Gives each element this many interleaved channels.
    pub fn channels(mut self, channels: usize) -> Self {
        self.shape.channels = channels as u64;
        self
    }

    /// Makes rows start this many bytes apart.
    pub fn row_pitch(mut self, bytes: usize) -> Self {
        self.view.row_pitch = bytes as u64;
        self
    }

    /// Makes slices start this many bytes apart.
    pub fn slice_pitch(mut self, bytes: usize) -> Self {
        self.view.slice_pitch = bytes as u64;
        self
    }

    /// Makes the array start this many bytes into the buffer.
    pub fn offset(mut self, bytes: usize) -> Self {
        self.view.offset = bytes as u64;
        self
    }

    /// The buffer that holds it.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// The width, height and depth.
    pub fn extent(&self) -> [usize; 3] {
        self.shape.extent.map(|side| side as usize)
    }

    /// The type of each channel.
    pub fn scalar(&self) -> Scalar {
        self.shape.scalar
    }

    /// The number of channels of each element.
    pub fn channel_count(&self) -> usize {
        self.shape.channels as usize
    }

    /// Its place with the pitches spelled out, so that they hold for a copy of any part of it.
    pub(super) fn view(&self) -> View {
        let or_tight = |pitch, tight| if pitch == 0 { tight } else { pitch };
        let row_pitch = or_tight(self.view.row_pitch, self.shape.row_bytes());
        let slice_bytes = row_pitch.saturating_mul(self.shape.extent[1]);
        View {
            row_pitch,
            slice_pitch: or_tight(self.view.slice_pitch, slice_bytes),
            ..self.view
        }
    }
}

impl Shape {
    pub fn new(extent: [u64; 3], scalar: Scalar, channels: u64) -> Self {
        Self {
            extent,
            scalar,
            channels,
        }
    }

    pub fn row_bytes(&self) -> u64 {
        let elements = self.extent[0].saturating_mul(self.channels);
        elements.saturating_mul(self.scalar.bytes())
    }

    /// Requires the array that errors call `name` to have the shape `needed`.
    pub fn check(&self, name: &str, needed: Self) -> Result<()> {
        if *self == needed {
            return Ok(());
        }
        let [given, needed] = [self, &needed].map(|shape| {
            let Self {
                extent: [x, y, z],
                scalar,
                channels,
            } = shape;
            format!(
                "{x} x {y} x {z} elements of {channels} x {}",
                scalar.rust_name()
            )
        });
        Err(invalid!("{name} is {given}, but must be {needed}"))
    }
}
