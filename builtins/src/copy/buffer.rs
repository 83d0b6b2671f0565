//! Copies from memory to memory.

use super::launch::{Choice, ELEMENT_BYTES, Stores, Traffic, WORD_BYTES};
use super::variants::{BOX, BOX_NARROW_ALIGNED, BOX_NARROW_UNALIGNED, COPY, COPY_BYTES, Fetches};
use crate::{Argument, DeviceTraits, Plan, Region, Result, Span, View};

/// Shorter runs would be all head and tail.
const SHORT_BYTES: u64 = 128;
/// A GPU moves the edges of a wide row with about this many work-items.
const NARROW_ELEMENTS: u64 = 32;

/// Copies `bytes` from the start of `source` to the start of `destination`.
pub fn buffer(device: &DeviceTraits, destination: Span, source: Span, bytes: u64) -> Result<Plan> {
    boxed(device, destination.into(), source.into(), [bytes, 1, 1])
}

/// Copies a box whose `extent` is bytes in a row, rows and slices.
pub fn boxed(
    device: &DeviceTraits,
    destination: View,
    source: View,
    extent: [u64; 3],
) -> Result<Plan> {
    let destination = Region::new("the destination", destination, 1, extent)?;
    let source = Region::new("the source", source, 1, extent)?;
    plan(device, &destination, &source)
}

/// `Box` of `copy.cl`.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
struct Shape {
    extent: [u64; 3],
    destination_pitches: [u64; 2],
    source_pitches: [u64; 2],
}

impl Shape {
    /// Joins rows and slices that follow on from each other on both sides. An unused pitch is 0.
    fn merged(destination: &Region, source: &Region) -> Self {
        let [row_bytes, rows, slices] = destination.extent();
        let mut shape = Self {
            extent: [row_bytes, 1, 1],
            destination_pitches: [0; 2],
            source_pitches: [0; 2],
        };
        let outer_axes = [
            (rows, destination.row_pitch(), source.row_pitch()),
            (slices, destination.slice_pitch(), source.slice_pitch()),
        ];
        let (mut axis, mut tight) = (0, (row_bytes, row_bytes));
        for (count, to, from) in outer_axes.into_iter().filter(|&(count, ..)| count > 1) {
            if (to, from) != tight {
                shape.destination_pitches[axis] = to;
                shape.source_pitches[axis] = from;
                axis += 1;
            }
            shape.extent[axis] *= count;
            tight = (to.saturating_mul(count), from.saturating_mul(count));
        }
        shape
    }

    fn is_one_row(&self) -> bool {
        self.extent[1] == 1
    }
}

struct Request<'a> {
    device: &'a DeviceTraits,
    destination: &'a Region,
    source: &'a Region,
    shape: Shape,
}

fn plan(device: &DeviceTraits, destination: &Region, source: &Region) -> Result<Plan> {
    if destination.is_empty() {
        return Ok(Plan::default());
    }
    destination.check_apart(source)?;
    let shape = Shape::merged(destination, source);
    let request = Request {
        device,
        destination,
        source,
        shape,
    };
    let (choice, size) = if shape.is_one_row() {
        let choice = request.short().unwrap_or_else(|| request.wide(&COPY));
        (choice, Argument::value(shape.extent[0]))
    } else {
        let choice = request.narrow().unwrap_or_else(|| request.wide(&BOX));
        (choice, Argument::value(shape))
    };
    let [to, from] = [destination, source].map(|side| Argument::Pointer(side.start()));
    let traffic = Traffic {
        read: Some(source),
        written: Some(destination),
        bytes: request.traffic_bytes(),
    };
    choice.plan(device, vec![to, from, size], traffic)
}

impl Request<'_> {
    fn traffic_bytes(&self) -> u64 {
        2 * self.source.bytes()
    }

    fn misalignment(&self, alignment: u64) -> Option<String> {
        let source = self.source.misalignment(alignment);
        source.or_else(|| self.destination.misalignment(alignment))
    }

    fn short(&self) -> Option<Choice> {
        let bytes = self.shape.extent[0];
        (bytes < SHORT_BYTES).then(|| Choice {
            variant: &COPY_BYTES,
            reason: format!("only {bytes} bytes"),
            constants: Vec::new(),
            items: [bytes, 1, 1],
        })
    }

    fn narrow(&self) -> Option<Choice> {
        let [row_bytes, rows, slices] = self.shape.extent;
        let mut reason = format!("rows of {row_bytes} bytes");
        let (variant, element_bytes, narrow_bytes) = if self.device.serial_groups {
            let largest = WORD_BYTES.min(1 << row_bytes.ilog2());
            (&BOX_NARROW_UNALIGNED, largest, SHORT_BYTES)
        } else {
            let of_size = WORD_BYTES.min(1 << row_bytes.trailing_zeros());
            let largest = self.destination.alignment(self.source.alignment(of_size));
            if let Some(cause) = self.misalignment(of_size) {
                reason = format!("{reason}, and {cause}");
            }
            (&BOX_NARROW_ALIGNED, largest, largest * NARROW_ELEMENTS)
        };
        (row_bytes < narrow_bytes).then(|| Choice {
            variant,
            reason,
            constants: vec![(ELEMENT_BYTES, element_bytes)],
            items: [row_bytes.div_ceil(element_bytes), rows, slices],
        })
    }

    fn wide(&self, fetches: &'static Fetches) -> Choice {
        let (variant, reason) = match self.misalignment(WORD_BYTES) {
            Some(cause) if !self.sides_are_in_step() => (fetches.misaligned(self.device), cause),
            _ => (&fetches.aligned, "both sides align together".into()),
        };
        let stores = Stores::choose(self.device, self.shape.extent, self.traffic_bytes());
        Choice {
            variant,
            reason,
            constants: stores.constants(),
            items: stores.items(self.device, self.shape.extent),
        }
    }

    /// Whether in every row an aligned word of the destination comes from an aligned word.
    fn sides_are_in_step(&self) -> bool {
        let shape = &self.shape;
        let pitches = shape
            .destination_pitches
            .into_iter()
            .zip(shape.source_pitches);
        pitches
            .chain([(self.destination.start().0, self.source.start().0)])
            .all(|(to, from)| to % WORD_BYTES == from % WORD_BYTES)
    }
}
