//! Copies from memory to memory.

use zerun_types::{Region, Result, Span, View};

use super::interface::{self, constant};
use super::launch::{
    Choice, SERIAL_GROUP_BYTES, Shape, SplitRows, Traffic, WORD_BYTES, serial_groups, streams,
};
use super::variants::{BOX, COPY};
use crate::{Argument, DeviceTraits, Plan, Variant};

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

struct MergedBox {
    extent: [u64; 3],
    destination_pitches: [u64; 2],
    source_pitches: [u64; 2],
}

impl MergedBox {
    /// Joins rows and slices that follow on from each other on both sides. An unused pitch is 0.
    fn new(destination: &Region, source: &Region) -> Self {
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

    fn argument(&self) -> Argument {
        let [row_bytes, rows, slices] = self.extent;
        Argument::value(interface::Box {
            row_bytes,
            rows,
            slices,
            destination_row_pitch_bytes: self.destination_pitches[0],
            destination_slice_pitch_bytes: self.destination_pitches[1],
            source_row_pitch_bytes: self.source_pitches[0],
            source_slice_pitch_bytes: self.source_pitches[1],
        })
    }
}

fn plan(device: &DeviceTraits, destination: &Region, source: &Region) -> Result<Plan> {
    if destination.is_empty() {
        return Ok(Plan::default());
    }
    destination.check_apart(source)?;
    let request = Request {
        device,
        destination,
        source,
        merged: MergedBox::new(destination, source),
    };
    let choice = match request.merged.extent {
        [bytes, 1, _] => request.run(bytes),
        _ if device.serial_groups => request.serial(&BOX.serial),
        _ => request
            .narrow()
            .unwrap_or_else(|| request.wide(&BOX.aligned, &BOX.shifted)),
    };
    choice.plan(Traffic {
        read: Some(source),
        written: Some(destination),
        bytes: 2 * source.bytes(),
    })
}

struct Request<'a> {
    device: &'a DeviceTraits,
    destination: &'a Region,
    source: &'a Region,
    merged: MergedBox,
}

impl Request<'_> {
    fn arguments(&self, size: Argument) -> Vec<Argument> {
        let [to, from] =
            [self.destination, self.source].map(|side| Argument::Pointer(side.start()));
        vec![to, from, size]
    }

    fn streams(&self) -> bool {
        streams(self.device, self.merged.extent[0], 2 * self.source.bytes())
    }

    fn misalignment(&self, alignment: u64) -> Option<String> {
        let source = self.source.misalignment(alignment);
        source.or_else(|| self.destination.misalignment(alignment))
    }

    /// A copy of one row.
    fn run(&self, bytes: u64) -> Choice {
        let arguments = self.arguments(Argument::value(bytes));
        if bytes < SHORT_BYTES {
            return Choice {
                variant: &COPY.short,
                reason: format!("only {bytes} bytes"),
                constants: Vec::new(),
                shape: Shape::over(self.device, [bytes, 1, 1]),
                arguments,
            };
        }
        let misaligned = match self.device.serial_groups {
            true if self.streams() => return self.serial(&COPY.streaming),
            true => &COPY.unaligned,
            false => &COPY.shifted,
        };
        Choice {
            arguments,
            ..self.wide(&COPY.aligned, misaligned)
        }
    }

    fn serial(&self, variant: &'static Variant) -> Choice {
        let (shape, rows_per_group) = serial_groups(self.merged.extent, SERIAL_GROUP_BYTES);
        let mut arguments = self.arguments(self.merged.argument());
        arguments.push(rows_per_group);
        // Shorter runs are slower for the mere presence of that code.
        let is_long = self.merged.extent[0] >= SERIAL_GROUP_BYTES;
        let interleaves = is_long && self.streams() && self.device.interleaves_pages;
        Choice {
            variant,
            reason: format!("runs of {} bytes on a CPU", self.merged.extent[0]),
            constants: vec![
                (constant::STREAMING, self.streams().into()),
                (constant::INTERLEAVED, interleaves.into()),
            ],
            shape,
            arguments,
        }
    }

    fn narrow(&self) -> Option<Choice> {
        let [row_bytes, rows, slices] = self.merged.extent;
        let of_size = WORD_BYTES.min(1 << row_bytes.trailing_zeros());
        let element_bytes = self.destination.alignment(self.source.alignment(of_size));
        let elements = row_bytes / element_bytes;
        (elements < NARROW_ELEMENTS).then(|| Choice {
            variant: &BOX.narrow,
            reason: match self.misalignment(of_size) {
                Some(cause) => format!("rows of {row_bytes} bytes, and {cause}"),
                None => format!("rows of {row_bytes} bytes"),
            },
            constants: vec![(constant::ELEMENT_BYTES, element_bytes)],
            shape: Shape::over(self.device, [elements, rows, slices]),
            arguments: self.arguments(self.merged.argument()),
        })
    }

    fn wide(&self, aligned: &'static Variant, misaligned: &'static Variant) -> Choice {
        let (variant, reason) = match self.misalignment(WORD_BYTES) {
            Some(cause) if !self.sides_are_in_step() => (misaligned, cause),
            _ => (aligned, "both sides align together".into()),
        };
        let rows = SplitRows::new(self.device, self.merged.extent);
        Choice {
            variant,
            reason,
            constants: vec![rows.constant()],
            shape: Shape::over(self.device, rows.items(self.device, 1)),
            arguments: self.arguments(self.merged.argument()),
        }
    }

    /// Whether in every row an aligned word of the destination comes from an aligned word.
    fn sides_are_in_step(&self) -> bool {
        let (to, from) = (self.merged.destination_pitches, self.merged.source_pitches);
        let starts = (self.destination.start().0, self.source.start().0);
        let mut steps = to.into_iter().zip(from).chain([starts]);
        steps.all(|(to, from)| to % WORD_BYTES == from % WORD_BYTES)
    }
}
